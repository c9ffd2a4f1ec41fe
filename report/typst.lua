-- Runs after Quarto's own filters. It makes the last repairs to the PDF's source, so that whatever users write
-- compiles, as typed and as PDF/UA.

if FORMAT ~= "typst" then
  return {}
end

local function quoted(text)
  return '"' .. text:gsub('[\\"]', "\\%0"):gsub("\n", " ") .. '"'
end

local repairs = {
  -- Quarto's book filter passes a part's title to Typst as markup.
  RawBlock = function(block)
    local title = block.format == "typst" and block.text:match("^#part%[(.*)%]$")
    return title and pandoc.RawBlock("typst", "#part(" .. quoted(title) .. ")") or nil
  end,

  -- The pages of places are on the site alone, so in print a link to one is only its words.
  Link = function(link)
    return link.target:match("local/[^/]+%.html$") and not link.target:match("^%a+:") and link.content or nil
  end,

  -- Pandoc leaves some punctuation that Typst reads as markup: a leading "1." or "-", quotes, "...".
  Str = function(word)
    if #word.text < 24 and (word.text:match("^%(?%+") or word.text:match("^%(?−")) then
      return pandoc.RawInline("typst", "#box(text(overhang: false, " .. quoted(word.text) .. "));") -- a sign stays with its amount
    end
    if word.text:match("^[-+=/.(]") or word.text:match("^%d+%.$") or word.text:match("[\"~;]") or word.text:match("%.%.%.") or word.text:match("%-[-?%d]") then
      return pandoc.RawInline("typst", "#" .. quoted(word.text) .. ";")
    end
  end,
}

return { repairs }
