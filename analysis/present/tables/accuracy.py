"""Tables that test the estimates: the back-test, the ranges and the ratio study."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from analysis.present import claims, formats
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table
from analysis.results import Results
from analysis.results.valuation import FACTS, WITH_LIST_PRICE, WITH_REMARKS, RatioStudy
from analysis.stats.intervals import Estimate
from analysis.stats.ratio import USUAL_RANGES

EVIDENCE = {FACTS: "The facts alone", WITH_REMARKS: "With the remarks", WITH_LIST_PRICE: "With the list price too"}
RATIO_HEADERS = {"median_ratio": "Median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}
Shows = Mapping[str, Callable[[Estimate], str]]  # Each statistic has its format.
RATIO_MEANINGS = ("scatter of the ratios, in percent", "above 1: cheap homes run high", "below 0: cheap homes run high")


def level_with_range(ratio: Estimate, places: int = 0) -> str:
    """A median ratio is a share of the price, as it is in the text and the charts."""
    return f"{formats.percent(ratio.value, places)} ({formats.percent_range(ratio, places)})"


RATIO_SHOWS: dict[str, Callable[[Estimate], str]] = {
    name: partial(formats.decimal_with_range, places=claims.models.RATIO_PLACES[name]) for name in RATIO_HEADERS
} | {"median_ratio": level_with_range}


def back_test(results: Results, voice: Voice) -> Table | None:
    if not (tested := results.newest):
        return None
    rows, whole = tested.by_months_ahead, tested.coverage
    columns = [
        Col("Looking ahead", [*(f"Month {row.months}" for row in rows), "All"]),
        Col(capital(voice.sales), [*(row.count for row in rows), whole.count], formats.count),
        Col("Median error", [*(row.median_error for row in rows), tested.median_error], formats.share_with_range),
        Col("Inside the 90% range", [*(row.covered for row in rows), whole.covered], formats.share_with_range),
    ]
    caption = f"The back-test, on {voice.sales} of {formats.short_period(tested.period)}, with 95% intervals"
    return Table(caption, columns, bold_rows=(len(rows),))


def evidence(results: Results, voice: Voice) -> Table | None:
    if not (rows := results.evidence):
        return None
    columns = [
        Col("Evidence", [EVIDENCE[row.name] for row in rows]),
        Col("Median error", [row.median_error for row in rows], formats.share_with_range),
        Col("RMSE of log price", [row.log_rmse.value for row in rows], lambda rmse: formats.decimal(rmse, 3)),
        Col("Inside the 90% range", [row.covered for row in rows], formats.share_with_range),
    ]
    caption = f"The back-test by kind of evidence, on the same {formats.counted(rows[0].count, voice.sale)}"
    return Table(f"{caption}, with 95% intervals", columns)


def coverage(results: Results, voice: Voice) -> Table | None:
    if not (accuracy := results.accuracy):
        return None
    rows = [results.newest.coverage] if results.newest else []
    rows += [accuracy.coverage] if accuracy.cross_validated else []
    rows += accuracy.test_coverage
    columns = [
        Col("Rows", [row.label for row in rows]),
        Col("Count", [row.count for row in rows], formats.count),
        Col("Inside (95% interval)", [row.covered for row in rows], formats.share_with_range),
        Col("Typical range", [row.half_width for row in rows], lambda share: "±" + formats.percent(share)),
        Col("Verdict", list(map(claims.models.coverage_verdict, rows))),
    ]
    note = f"The thirds are of the test rows, by estimated {voice.price}." if len(accuracy.test_coverage) > 1 else ""
    return Table(f"How often the 90% range held the {voice.price}", columns, note)


def ratio_summary(
    caption: str, study: RatioStudy, shows: Shows, price: str, within: tuple[str, Estimate], ranges: Col
) -> Table:
    """A row for each statistic. `within` is the meaning and the value of the last, which has no range."""
    meaning, share = within
    meanings = [f"level of value against {price}", *RATIO_MEANINGS, meaning]
    names = [Col("Statistic", [*RATIO_HEADERS.values(), "Within 10%"]), Col("Meaning", meanings)]
    values = [*(getattr(study, name) for name in RATIO_HEADERS), share]
    texts = [*(show(getattr(study, name)) for name, show in shows.items()), formats.share_with_range(share)]
    columns = [*names, Col("Result (95% interval)", texts, str), Col(ranges.header, [*ranges.values, None], str)]
    trimmed = formats.counted(study.trimmed, "extreme ratio was", "extreme ratios were")
    note = (
        f"{trimmed} trimmed, as the standard's 2013 edition allows, and never over a tenth."
        if study.trimmed
        else "No ratio was trimmed."
    )
    return Table(caption, columns, note, csv_columns=[*names, Col("Result", values)])


def range_texts(ranges: Mapping[str, tuple[float, float]]) -> dict[str, str]:
    return {
        name: " to ".join(formats.percent(end) if name == "median_ratio" else formats.number(end) for end in ends)
        for name, ends in ranges.items()
    }


def ratios(results: Results, voice: Voice) -> Table | None:
    if not results.accuracy:
        return None
    study = results.accuracy.ratios[0]
    caption = f"Ratio study of our estimates, on {formats.counted(study.count, voice.sale)}"
    ranges = Col("Usual range", list(range_texts(USUAL_RANGES).values()))
    within = "share valued that closely", study.within_ten
    return ratio_summary(caption, study, RATIO_SHOWS, voice.price, within, ranges)


def _by_group(rows: Sequence[RatioStudy], group: str, names: Sequence[str], voice: Voice) -> list[Col]:
    return [
        Col(group, [row.label for row in rows]),
        Col(capital(voice.sales), [row.count for row in rows], formats.count),
        *(Col(RATIO_HEADERS[name], [getattr(row, name) for row in rows], RATIO_SHOWS[name]) for name in names),
    ]


def area_ratios(results: Results, voice: Voice) -> Table | None:
    areas = results.accuracy.ratios[1:] if results.accuracy else ()
    if len(areas) < 2:  # One area would only repeat the whole.
        return None
    shown = _by_group(areas, "Area", ("median_ratio", "cod", "prb"), voice)
    every = _by_group(areas, "Area", list(RATIO_HEADERS), voice)
    caption = "Ratio study of our estimates by area, with 95% intervals"
    return Table(caption, shown, most=5, unfolds=True, csv_columns=every)


def price_ratios(results: Results, voice: Voice) -> Table | None:
    if not results.accuracy:
        return None
    columns = _by_group(results.accuracy.ratios_by_price, "Tenth", ("median_ratio", "cod"), voice)
    caption = "Ratio study of our estimates by tenth of the estimate, the cheapest first, with 95% intervals"
    return Table(caption, columns)
