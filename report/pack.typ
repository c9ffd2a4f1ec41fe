// A month's pack: the league table, and then each place's brief.
#import "sheet.typ": *
#let pack = json(sys.inputs.data)
#show: styled.with(pack)
#set page(footer: context align(center, text(size: 9pt, fill: muted, counter(page).display())))

#let mark(name) = label("brief-" + name)
#let (header, ..rows) = pack.league.rows
#masthead(pack)
#caption(pack.league.caption)
#figures(header + ("Page",), rows.zip(pack.briefs).map(((row, name)) => (
  ..row, link(mark(name), context counter(page).at(mark(name)).first()),
)))
#small-print(pack.league.note)
#source(pack.source)

#for name in pack.briefs [
  #pagebreak()
  #metadata(name)#mark(name)
  #sheet(json(name + ".json"))
]
