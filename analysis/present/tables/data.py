"""Tables that describe the rows and the market."""

from collections.abc import Callable

from analysis.present import formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup import Col, Table
from analysis.results import Results


def ledger(results: Results, voice: Voice) -> Table:
    sales = results.sales
    rows = {
        "Rows read": sales.rows_read,
        **{f"Left out: {why}": n for why, n in sales.dropped.items()},
        "Rows used": sales.rows_kept,
    }
    return Table([Col("Step", list(rows)), Col("Rows", list(rows.values()), formats.count)])


def exclusions(results: Results, voice: Voice) -> Table:
    reasons = phrases.exclusions(results.sales)
    return Table(
        [
            Col("Reason", list(map(capital, reasons))),
            Col("Columns", [", ".join(headers) for headers in reasons.values()]),
        ]
    )


def missing(results: Results, voice: Voice) -> Table:
    counts = results.description.missing
    columns = {column.label: column for column in results.sales.predictors}
    rules = {"median": "the median", "mean": "the mean", "mode": "the mode", "zero": "zero"}
    return Table(
        [
            Col("Feature", list(counts)),
            Col(
                "Treated as",
                [
                    rules[columns[label].fill] if columns[label].kind == "number" else "a level of its own"
                    for label in counts
                ],
            ),
            Col("Blank", list(counts.values()), formats.count),
            Col(
                "Share",
                [n / results.sales.rows_kept for n in counts.values()],
                lambda share: formats.percent(share, 1) if share >= 0.0005 else "under 0.1%",
            ),
        ]
    )


class _Formatted(float):
    """A number that brings its own format, for a column whose rows are in different units."""

    text: str


def _formatted(value: float | None, show: Callable[[float], str]) -> _Formatted | None:
    if value is None:
        return None
    number = _Formatted(value)
    number.text = show(value)
    return number


def tendencies(results: Results, voice: Voice) -> Table:
    rows = results.description.tendencies
    shows = [voice.exact if row.key in ("price", "price_per_area", "hoa") else formats.number for row in rows]
    return Table(
        [
            Col("Measure", [phrases.tendency_label(row.key, voice) for row in rows]),
            Col("Homes", [row.count for row in rows], formats.count),
            *(
                Col(
                    header,
                    [_formatted(getattr(row, name), show) for row, show in zip(rows, shows, strict=True)],
                    lambda n: n.text,
                )
                for header, name in (("Mean", "mean"), ("Median", "median"), ("Standard deviation", "sd"))
            ),
        ]
    )


def types(results: Results, voice: Voice) -> Table:
    rows = results.description.by_type
    return Table(
        [
            Col("Type", [row.label for row in rows]),
            Col("Homes", [row.count for row in rows], formats.count),
            Col(f"Median {voice.price}", [row.price for row in rows], voice.exact),
            Col(f"Median {voice.units.area}", [row.living_area for row in rows], formats.count),
            Col(
                f"Median per {voice.units.area}",
                [row.price_per_area if row.living_area else None for row in rows],
                voice.exact,
            ),
        ]
    )


def trend(results: Results, voice: Voice) -> Table:
    assert results.market and results.market.trend
    rows = results.market.trend.changes
    return Table(
        [
            Col(
                "Period",
                [f"{formats.short_month(row.period.first)} to {formats.short_month(row.period.last)}" for row in rows],
            ),
            Col("Months", [row.months for row in rows], formats.count),
            Col(
                "Change (95% interval)",
                [row.total for row in rows],
                lambda e: f"{formats.percent(e.value, 1, True)} ({formats.percent_range(e, 1, True)})",
            ),
            Col(
                "Per month",
                [row.per_month for row in rows],
                lambda e: f"{formats.percent(e.value, 2, True)} ({formats.percent_range(e, 2, True)})",
            ),
        ]
    )


def files(results: Results, voice: Voice) -> Table:
    rows = results.sales.files
    return Table([
        Col("File", [row.name for row in rows]),
        Col("Rows", [row.rows for row in rows], formats.count),
        Col("SHA-256", [row.checksum for row in rows], lambda checksum: checksum[:16] + "…"),
    ])  # fmt: skip
