-- Runs before Quarto reads the document: inserts the Summary, and keeps what belongs to this format.

-- Each page has a short-lived Pandoc of its own, so freeing memory seldom saves a twentieth of a render.
collectgarbage("incremental", 500)

local in_print = FORMAT == "typst"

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

local function typst(code)
  return pandoc.RawBlock("typst", code)
end

-- Each of these functions is defined in typst-show.typ.
local function set_by(name)
  return function(div)
    return pandoc.Blocks({ typst("#" .. name .. "[") }) .. div.content .. { typst("]") }
  end
end

local printed = {
  ["headline"] = set_by("headline"),
  ["small-print"] = set_by("small-print"),
  ["keep-with-next"] = set_by("block(sticky: true)"),
  ["new-page"] = function()
    return typst("#pagebreak(weak: true)")
  end,
  ["fresh-page"] = function()
    return typst("#fresh-page()")
  end,
  ["table-note"] = function(div)
    return pandoc.utils.stringify(div):match("%S") and set_by("table-note")(div) or {}
  end,
  ["figure-block"] = function(div)
    return div.content:filter(function(block)
      return block.t ~= "RawBlock"
    end)
  end,
  -- The site folds away the rows after `data-rows`, and the PDF leaves them out.
  ["table-block"] = function(div)
    local most = tonumber(div.attributes["data-rows"])
    div.content = not most and div.content or div.content:walk({
      Table = function(whole)
        local rows = whole.bodies[1].body
        while #rows > most do
          rows:remove()
        end
        return whole
      end,
    })
    return div.classes:includes("with-note") and set_by("with-note")(div) or div.content
  end,
  -- A paragraph for each figure: the number in bold, and then what it is.
  ["key-figures"] = function(div)
    local blocks = pandoc.Blocks({ typst("#key-figures(") })
    for _, figure in ipairs(div.content) do
      local number, words = figure.content[1], { table.unpack(figure.content, 3) }
      blocks:extend({ typst("(["), pandoc.Plain(number), typst("], ["), pandoc.Plain(words), typst("]),") })
    end
    return blocks .. { typst(")") }
  end,
}

-- Quarto would pass each cell through dozens of filters, which takes a sixth of its time on a site.
local function as_html(whole)
  whole.classes = { "table" }
  return pandoc.RawBlock("html", pandoc.write(pandoc.Pandoc({ whole }), "html", { wrap_text = "none" }))
end

local on_site = {
  ["table-block"] = function(div)
    div.attributes["html-table-processing"] = "none"
    return div:walk({ Table = as_html })
  end,
}

local layouts = ({ typst = printed, html = on_site })[FORMAT] or {}

local function for_one_format(element)
  if element.classes:includes(in_print and "site-only" or "print-only") then
    return {}
  elseif #element.classes == 1 and element.classes[1]:match("^%a+%-only$") then
    return element.content
  end
end

-- An author may refer to a table, figure or section that is on the site alone.
local unprinted = {}
local function note_label(element)
  unprinted[element.identifier] = true
end

local labels = {
  Div = function(div)
    if div.classes:includes("site-only") then
      div:walk({ Div = note_label, Figure = note_label, Header = note_label, Image = note_label })
    end
  end,
}

local KINDS = { fig = "a figure", tbl = "a table", sec = "a section" }
local references = {
  Cite = function(cite)
    local label = cite.citations[1].id
    local kind = #cite.citations == 1 and unprinted[label] and KINDS[label:match("^%a+")]
    return kind and pandoc.Inlines(kind .. " on the website") or nil
  end,
}

local by_format = {
  Span = for_one_format,
  Header = function(heading)
    return in_print and heading.classes:includes("site-only") and {} or nil
  end,
  Div = function(div)
    local layout = layouts[div.classes[1]]
    return for_one_format(div) or layout and layout(div) or nil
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

return in_print and { summary, labels, references, by_format, headings } or { summary, by_format }
