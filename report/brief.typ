// A brief's PDF.
#import "sheet.typ": sheet, styled
#let brief = json(sys.inputs.data)
#show: styled.with(brief)
#sheet(brief)
