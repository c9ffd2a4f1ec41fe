// The PDF's layout. The colours are also in theme.scss and analysis/present/figures/style.py.
#let ink = rgb("#1d2731")
#let muted = rgb("#5b6770")
#let rule = rgb("#dfe4e8")
#let blue = rgb("#14608f")
#let link-color = rgb("#14608f")
#let heading-font = ("Source Sans 3", "DejaVu Sans")

// No page is left half empty, because nothing moves to the next page unless it needs less than half of one.
#let text-height = 9.2in
#let most-left-empty = 0.44 * text-height
#let tallest-whole-table = 0.33 * text-height // This leaves room for a heading and a paragraph to move with it.
// What follows starts a new page, unless this one has that much room.
#let needs-room(height) = {
  block(breakable: false, height: height, above: 0pt, below: 0pt)
  v(-height)
}
#let fresh-page() = {
  place.flush()
  needs-room(most-left-empty)
}

#let part(title) = {
  fresh-page()
  [#heading(level: 1, numbering: none, title) <part>]
}

// Opens the lines of the report's end a little, where its last page would be half empty. Page breaks waste some room,
// so one that measures as nearly full may spill over too.
#let filling-last-page(body) = context {
  let opened(extra) = { set par(leading: 0.62em + extra, spacing: 1em + extra); body }
  let pages(extra) = measure({ show pagebreak: none; opened(extra) }, width: 6.5in).height / text-height
  let length = pages(0em)
  let last = calc.fract((here().position().y - 0.95in) / text-height + length)
  let lacking = if last < 0.6 { 0.6 - last } else if last > 0.82 { 1.6 - last } else { 0 }
  opened(if lacking == 0 { 0em } else { calc.min(0.1 * lacking / calc.max(pages(0.1em) - length, 0.01), 0.25) * 1em })
}

#let appendices(title, hide-parent: false, body) = {
  fresh-page()
  counter(heading).update(0)
  state("appendix-state", none).update(title)
  set heading(numbering: (..n) => if n.pos().len() < 3 { numbering("A.1", ..n) })
  show heading.where(level: 1): set heading(supplement: [Appendix])
  set text(size: 8.8pt)
  filling-last-page(body)
}

#let headline(body) = block(above: 0.9em, below: 1.1em, {
  set par(leading: 0.4em)
  text(size: 19pt, weight: 600, body)
})
#let small-print(body) = text(size: 8.5pt, fill: muted, body)
$if(handout)$
#let with-note(body) = block(sticky: true, above: 1.4em, below: 1.5em, body)
$else$
// A block that sticks to its note moves whole, however long it is.
#let with-note(body) = context {
  block(sticky: measure(body, width: 6.5in).height <= tallest-whole-table, above: 1.4em, below: 1.5em, body)
}
$endif$
#let table-note(body) = block(above: 0pt, below: 1.3em, inset: (top: -0.7em), small-print(body))
#let key-figures(..figures) = block(below: 1.3em, grid(
  columns: if figures.pos().len() == 3 { (2fr, 3fr, 3fr) } else { (1fr,) * 4 },
  column-gutter: 1.2em,
  ..figures.pos().map(((number, words)) => block(width: 100%, inset: (top: 0.7em), stroke: (top: 1.5pt + blue), {
    block(below: 0.6em, layout(column => {
      // A price in won or rupiah is too long for its column, and cannot be broken.
      let size = if figures.pos().len() == 3 { 13pt } else { 19pt }
      let fit = if figures.pos().len() == 3 { 1 } else { calc.min(1, column.width / measure(text(size: size, number)).width) }
      text(size: size * fit, fill: blue, number)
    }))
    text(size: 9pt, fill: muted, par(leading: 0.45em, words))
  })),
))

#let in-chapter(pattern) = number => {
  let first = if state("appendix-state", none).get() == none { "1" } else { "A" }
  numbering(pattern.replace("#", first), counter(heading).get().first(), number)
}

#set document(title: [$title$]$if(by-author)$, author: ($for(by-author)$content-to-string([$it.name.literal$]), $endfor$)$endif$, date: none)
#set text(font: ("Source Sans 3", "DejaVu Sans"), size: 10pt, fill: ink, lang: "$lang$")
#set par(leading: 0.62em, spacing: 1em)
#set list(spacing: 0.7em, indent: 0.4em)
// PDF/UA refuses what has no alternative text, and an author's own chapter may give none.
#set math.equation(alt: "A formula")
#set image(alt: "An image")
#set strong(delta: 200)
#show link: set text(fill: link-color)
#show ref: set text(fill: blue)
#show quote.where(block: true): it => block(inset: (left: 1em, y: 0.2em), stroke: (left: 2pt + rule), text(size: 9pt, it.body))

#set heading(numbering: (..n) => if n.pos().len() < 3 { numbering("1.1", ..n) })
#show heading: set text(font: heading-font, weight: 600, fill: blue)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set heading(supplement: [Chapter])
#show heading.where(level: 1): set text(size: 17pt)
#show heading.where(level: 2): set text(size: 12.5pt)
#show heading.where(level: 3): set text(size: 10.5pt, fill: ink)
#show heading.where(level: 1): it => {
  for kind in ("quarto-float-fig", "quarto-float-tbl") { counter(figure.where(kind: kind)).update(0) }
  counter(math.equation).update(0)
  if it.numbering == none {
    block(width: 100%, sticky: true, inset: (bottom: 0.5em), stroke: (bottom: 1.5pt + blue), text(size: 24pt, fill: ink, it.body))
  } else { it }
}

#set figure(numbering: in-chapter("#.1"), gap: 0.7em)
#show figure: set block(above: 1.4em, below: 1.5em)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, above: 0pt, below: 0pt, align(left, text(size: 9pt, fill: muted, it)))

#set table(
  inset: (x: 5pt, y: 3.5pt),
  stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.4pt + rule }),
)
#set table.hline(stroke: 0.7pt + ink)
#set table.cell(breakable: false)
#show table: set text(size: 8.8pt, number-width: "tabular")
#show table: set par(leading: 0.45em)
#show table.cell.where(y: 0): set text(weight: 600)
// A word too long for its cell or line may break anywhere.
#let breakable(word) = word.text.clusters().map(box).join()
#show regex("\\S{70,}"): breakable
#show table: it => { show regex("\\S{22,}"): breakable; it }
// A short table stays on one page; a long one breaks, under a repeated header.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.where(kind: "quarto-float-tbl"): it => context {
  block(breakable: measure(it.body, width: 6.5in).height > tallest-whole-table, it)
}
// The text goes on past a figure too tall to wait for.
#show figure.where(kind: "quarto-float-fig"): it => context {
  if measure(it, width: 6.5in).height > 0.48 * text-height { place(bottom, float: true, it) } else { it }
}

$if(firm-logo)$
#let firm-logo(height) = image("$firm-logo$", alt: content-to-string([$firm-logo-alt$]), height: height, width: 3 * height, fit: "contain")
$endif$

$if(handout)$
$else$
// Sections are listed only while they fit on one page.
#let contents-depth() = if query(heading.where(level: 2, outlined: true)).len() > 30 { 1 } else { $toc-depth$ }
// Contents that would leave their own page half empty go on the cover.
#let contents-are-short() = query(heading.where(outlined: true)).filter(it => it.level <= contents-depth()).len() <= 22
#let contents() = {
  // The standard entry puts a word joiner before its page number, which some PDF readers then see in every digit.
  show outline.entry: it => link(it.element.location(), it.indented(it.prefix(), it.body() + h(1fr) + it.page()))
  show outline.entry.where(level: 1): it => {
    let is-part = it.element.numbering == none
    set block(sticky: true, above: if is-part { 1.3em } else { 0.75em })
    set text(weight: 600, size: if is-part { 11.5pt } else { 10pt }, fill: if is-part { blue } else { ink })
    it
  }
  show link: set text(fill: ink)
  heading(level: 1, numbering: none, outlined: false, bookmarked: true)[Contents]
  v(1em)
  outline(title: none, depth: contents-depth(), indent: 1.1em)
}

#page[
$if(firm-logo)$
  #place(top + right, firm-logo(0.8in))
$endif$
  #context v(if contents-are-short() { 0.9in } else { 2in })
  #line(length: 100%, stroke: 3pt + blue)
  #show title: set text(font: heading-font, size: 32pt, weight: 600)
  #title[$title$]
  #text(size: 17pt, fill: muted)[$subtitle$]
$if(by-author)$

  #v(1.5em)
  #text(size: 13pt)[$for(by-author)$$it.name.literal$$sep$, $endfor$]
$endif$
$for(cover-lines)$

  #text(size: 13pt)[$cover-lines$]
$endfor$
$if(date)$

  #text(size: 13pt)[$date$]
$endif$
  #v(1fr)
  #context if contents-are-short() { contents() + v(1fr) }
  #text(fill: muted)[Every figure and every verdict in this report is computed from the tables named under Provenance. It is a statistical study, not an appraisal.]
]

#set page(
  numbering: "1",
  number-align: right,
  header: context {
    let parts = query(heading.where(level: 1, numbering: none, outlined: true)).filter(it => it.location().page() <= here().page())
    if parts.len() > 0 and parts.last().location().page() < here().page() {
      text(size: 8.5pt, fill: muted, parts.last().body)
    }
  },
)

#context if not contents-are-short() {
  contents()
  pagebreak(weak: true)
}
$endif$
