// Pandoc's template for a valuation. It has the report's look, but no cover, contents or numbers.
#let content-to-string(it) = it.at("text", default: it.at("children", default: ()).map(content-to-string).join())
${ page.typ() }

${ typst-show.typ() }

#set heading(numbering: none)
#set figure(numbering: none)
#set page(numbering: "1", number-align: right, margin: (y: 0.7in))
#show heading.where(level: 1): set text(size: 20pt)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.where(kind: table): set block(breakable: true)
#show table: set text(size: 8.2pt)
#set table(inset: (x: 4pt, y: 2.8pt))
$if(firm-logo)$
#set page(header: align(right, firm-logo(0.3in)))
$endif$

$body$
