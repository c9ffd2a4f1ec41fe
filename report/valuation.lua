-- A valuation numbers nothing, so Pandoc renders it alone. This gives it the captions and alt text that Quarto would.

local captions = {
  Div = function(div)
    if div.identifier:match("^tbl%-") then
      local whole, caption = table.unpack(div.content)
      whole.identifier, whole.caption = div.identifier, pandoc.Caption({ pandoc.Plain(caption.content) })
      return whole
    end
  end,
  Image = function(image)
    image.caption, image.attributes["fig-alt"] = pandoc.Inlines(image.attributes["fig-alt"]), nil
    return image
  end,
}

return { captions }
