// The page of a brief, for brief.typ and pack.typ. brief.css lays out the same page for the web.
// Every word comes from the data, as text. Sizes are in em, so that a whole page can be set smaller.
#let ink = rgb("#1d2731")
#let muted = rgb("#5b6770")
#let rule = rgb("#dfe4e8")
#let primary = rgb("#14608f")

#let styled(about, body) = {
  set document(title: about.title + ": " + about.dateline, date: none)
  set page(paper: "us-letter", margin: (x: 0.8in, y: 0.65in))
  set text(font: ("Source Sans 3", "DejaVu Sans"), size: 11pt, fill: ink, lang: "en")
  set par(leading: 0.55em)
  show heading: set text(font: ("Source Sans 3", "DejaVu Sans"), weight: 600)
  show heading: it => block(above: 0pt, below: 0.6em, par(leading: 0.4em, it.body))
  show regex("[A-Z][a-z]{2}–[A-Z][a-z]{2}"): box
  // A word too long for its line may break anywhere.
  show regex("\\S{40,}"): word => word.text.clusters().map(box).join()
  body
}

#let small-print(words) = block(above: 0.9em, text(size: 0.8em, fill: muted, words))
#let caption(words) = block(above: 1.7em, below: 0.7em, sticky: true, text(weight: 600, words))
#let source(words) = block(above: 1.4em, width: 100%, inset: (top: 0.7em), stroke: (top: 0.5pt + rule), small-print(words))

#let masthead(about) = {
  block(width: 100%, inset: (bottom: 0.9em), below: 1.6em, stroke: (bottom: 2.5pt + primary), grid(
    columns: (1fr, auto),
    column-gutter: 1em,
    align: horizon,
    [#heading(level: 1, text(fill: primary, about.title)) #text(fill: muted, about.dateline)],
    if about.logo != none { image(about.logo.path, alt: about.logo.alt, height: 0.55in, width: 1.5in, fit: "contain") },
  ))
  heading(level: 2, bookmarked: false, text(size: 1.55em, about.headline))
}

#let figures(header, rows) = text(size: 0.86em, number-width: "tabular", table(
  columns: (1fr, ..(auto,) * (header.len() - 1)),
  align: (x, _) => bottom + if x == 0 { left } else { right },
  inset: (x, _) => (left: if x == 0 { 0pt } else { 0.9em }, right: 0pt, y: 0.45em),
  stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.4pt + rule }),
  table.header(..header.map(cell => text(weight: 600, cell.replace(", ", ",\n").replace(" (", "\n(")))),
  ..rows.flatten(),
))

#let sheet(brief) = {
  let body = {
    masthead(brief)
    block(above: 1.2em, brief.sentences.join(" "))
    caption(brief.table.caption)
    figures(brief.table.rows.first(), brief.table.rows.slice(1))
    small-print((brief.table.note, ..brief.notes).join(" "))
    if brief.chart != none {
      caption(brief.chart.caption)
      image(bytes(brief.chart.svg), format: "svg", alt: brief.chart.alt, width: 45em)
      small-print(brief.chart.note)
    }
    source(brief.source)
  }
  // Long names or a wide font must not push anything onto a second page.
  layout(room => {
    let fits(size) = measure(text(size: size, body), width: room.width).height <= room.height
    let size = (11pt, 10.5pt, 10pt, 9pt, 8pt).find(fits)
    text(size: if size == none { 7pt } else { size }, body)
  })
}
