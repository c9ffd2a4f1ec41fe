-- Runs before Quarto reads the document: inserts the Summary, and keeps what belongs to this format.

local in_print = quarto.doc.is_format("typst")

local summary = {
  Div = function(div)
    if div.identifier == "generated-summary" then
      -- index.qmd cannot include it, since Quarto checks includes before pre-render writes the file.
      local file = assert(io.open(quarto.project.directory .. "/report/studies/_summary.md", "rb"))
      local text = file:read("a")
      file:close()
      return pandoc.read(text, "markdown").blocks
    end
  end,
}

local by_format = {
  Div = function(div)
    if div.classes:includes(in_print and "site-only" or "print-only") then
      return {}
    elseif div.classes:includes("table-block") then
      return in_print and div.content or nil
    elseif in_print and div.classes:includes("keep-with-next") then
      return { pandoc.RawBlock("typst", "#block(sticky: true)["), div, pandoc.RawBlock("typst", "]") }
    elseif #div.classes == 1 and div.classes[1]:match("^%a+%-only$") then
      return div.content
    end
  end,
}

-- PDF/UA refuses a heading that skips a level.
local depth = 0
local headings = {
  Header = function(heading)
    heading.level = math.min(heading.level, depth + 1)
    depth = heading.level
    return heading
  end,
}

return { summary, by_format, in_print and headings or {} }
