"""Tables that test the assessor's values."""

from collections.abc import Sequence
from functools import partial

from analysis.present import claims, formats
from analysis.present.formats import Voice
from analysis.present.markup.table import Col, Table
from analysis.present.tables.accuracy import RATIO_HEADERS, RATIO_SHOWS, level_with_range, range_texts, ratio_summary
from analysis.results import Results
from analysis.results.assessments import Assessments, Stratum
from analysis.stats.ratio import USUAL_RANGES

MOST_AREAS = 10  # The site unfolds the rest.


def _level(found: Assessments) -> partial[str]:
    return partial(level_with_range, places=claims.assessments.level_places(found))


def _of_period(found: Assessments) -> str:
    return f", {formats.short_period(found.period)}" if found.period else ""


def overall(results: Results, voice: Voice) -> Table | None:
    if not (found := results.assessments):
        return None
    study, shows = found.overall.study, RATIO_SHOWS | {"median_ratio": _level(found)}
    usual = range_texts(USUAL_RANGES | {"cod": claims.assessments.cod_range(found.overall)})
    if claims.assessments.level(study) == "fraction":
        usual["median_ratio"] = "not judged"
    caption = f"Ratio study of the assessor's values, on {formats.counted(study.count, 'sale')}{_of_period(found)}"
    within = "share of ratios that close to their median", found.near_median
    return ratio_summary(caption, study, shows, "price", within, Col("Standard", list(usual.values())))


def deciles(results: Results, voice: Voice) -> Table | None:
    if not (found := results.assessments):
        return None
    columns = [
        Col("Tenth", [str(row.rank) for row in found.deciles]),
        Col("Sales", [row.count for row in found.deciles], formats.count),
        Col("Our median estimate", [row.median_value for row in found.deciles], voice.money),
        Col("Median ratio (95% interval)", [row.median_ratio for row in found.deciles], _level(found)),
    ]
    return Table(f"The assessor's values by tenth of our estimate{_of_period(found)}", columns)


def _by_stratum(found: Assessments, strata: Sequence[Stratum], kind: str) -> Table:
    shows = {
        name: partial(formats.unbroken, show) for name, show in (RATIO_SHOWS | {"median_ratio": _level(found)}).items()
    }
    columns = [
        Col(formats.capital(kind), [each.study.label for each in strata]),
        Col("Sales", [each.study.count for each in strata], formats.count),
        *(Col(RATIO_HEADERS[name], [getattr(each.study, name) for each in strata], shows[name]) for name in shows),
        Col("COD limit", [claims.assessments.cod_range(each)[1] for each in strata], formats.number),
    ]
    caption = f"Ratio study of the assessor's values by {kind}{_of_period(found)}, with 95% intervals"
    return Table(caption, columns, most=MOST_AREAS, unfolds=True)


def types(results: Results, voice: Voice) -> Table | None:
    return _by_stratum(found, found.types, "type") if (found := results.assessments) else None


def areas(results: Results, voice: Voice) -> Table | None:
    return _by_stratum(found, found.areas, "area") if (found := results.assessments) else None
