"""Tables that describe the rows and columns that were read."""

from itertools import count

from analysis.present import formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table
from analysis.results import Results


def ledger(results: Results, voice: Voice) -> Table:
    sales = results.sales
    left_out = {f"Left out: {why}": number for why, number in sales.dropped.items()}
    rows = {"Rows read": sales.rows_read, **left_out, "Rows used": sales.rows_kept}
    columns = [Col("Step", list(rows)), Col("Rows", list(rows.values()), formats.count)]
    return Table("From rows read to rows used", columns, bold_rows=(len(rows) - 1,))


def exclusions(results: Results, voice: Voice) -> Table:
    reasons = phrases.exclusions(results.sales)
    columns = [Col("Reason", list(map(capital, reasons))), Col("Columns", list(map(", ".join, reasons.values())))]
    return Table("Columns kept out of the models", columns)


def missing(results: Results, voice: Voice) -> Table:
    counts, sales = results.description.missing, results.sales
    words = {"median": "the median", "mean": "the mean", "mode": "the mode", "zero": "zero"}
    fills = {column.label: words[column.fill] for column in sales.predictors if column.kind == "number"}
    shares = [blank / sales.rows_kept for blank in counts.values()]
    columns = [
        Col("Feature", list(counts)),
        Col("Treated as", [fills.get(label, "a level of its own") for label in counts]),
        Col("Blank", list(counts.values()), formats.count),
        Col("Share", shares, lambda share: formats.percent(share, 1) if share >= 0.0005 else "under 0.1%"),
    ]
    return Table("Features with blanks", columns, most=5)


def files(results: Results, voice: Voice) -> Table:
    rows = results.sales.files
    tables = count(1)  # Where there are several files, a home is named by this number as well as its row.
    columns = [
        Col("No.", [None if row.rows is None else next(tables) for row in rows]),
        Col("File", [row.name for row in rows]),
        Col("Rows", [row.rows for row in rows], formats.count),
        Col("SHA-256", [row.checksum for row in rows], lambda checksum: checksum[:16] + "…"),
    ]
    return Table("Files read, with the start of each checksum", columns, most=12, unfolds=True)
