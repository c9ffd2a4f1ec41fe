"""A study's figures as plain data: results.json, and what notes.md can quote. It holds no single sale."""

import dataclasses
import json
import math
import re
from datetime import date
from typing import Any

from analysis.present import claims, phrases, questions
from analysis.results import Results
from analysis.results.assessments import Assessments, Stratum
from analysis.results.comparison import BASELINE, Comparison, Score
from analysis.results.effects import Effects
from analysis.results.market import Area, Change, Market, Trend
from analysis.results.questions import Affordability, Resales
from analysis.results.valuation import Theme, VerticalEquity
from analysis.roles import ROLES
from analysis.sales.calendar import Period
from analysis.sales.table import BLANK, MIN_SALES_FOR_MEDIAN, Column, Sales
from analysis.stats.amounts import significant

FORMAT = 1
DIGITS = 10
COUNTS = ("rows_kept", "sales", "count")
MEDIANS = re.compile(r"median_\w+|\w+_quartile|price|price_per_area|living_area")


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return significant(value, DIGITS) if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, date) else value


def to_json(data: dict[str, Any]) -> str:
    return json.dumps(_without_thin_medians(data), indent=1, allow_nan=False)


def _score(score: Score, comparison: Comparison) -> dict[str, Any]:
    measures = {name: getattr(score, name) for name in ("test_rmse", "mae", "r_squared", "median_error")}
    return {
        "train_rmse": score.train_rmse,
        **{name: estimate.value for name, estimate in measures.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in measures.items()},
        "train_rows": score.train_count,
        "overfits": claims.overfits(score),
        "against": {
            "baseline" if name == BASELINE else name: {
                **plain(gap),
                "verdict": claims.models.paired_verdict(gap, comparison),
            }
            for name, gap in score.against.items()
        },
    }


def _effects(effects: Effects) -> dict[str, Any]:
    return {
        "recipe": effects.chosen.name,
        "powers": effects.powers,
        "effects": [
            {"feature": phrases.subject(row), "change": phrases.change(row), **plain(row.dollars), "count": row.count}
            for feature in effects.features
            for row in feature.effects
        ],
        "large_homes": {"verdict": claims.large_home_verdict(effects.large_homes), **plain(effects.large_homes)},
    }


def _column_name(column: Column) -> str:
    """The header that a homes file would give this column."""
    return column.key if column.key in ROLES else column.headers[0]


def _cell(value: float | str) -> float | str:
    """As a homes file holds it, where a blank would mean "not known"."""
    return "None" if value == BLANK else value


def _todays_market(market: Market, sales: Sales) -> dict[str, Any]:
    names = {column.key: _column_name(column) for column in sales.predictors}
    months = market.trend.months.to_dict("index") if market.trend else {}
    return {
        "typical_home": {
            home.property_type: {names[key]: _cell(value) for key, value in home.facts.items()}
            for home in market.typical_homes
        },
        "worth": [
            {
                "column": names[row.key],
                "label": row.label,
                "property_type": row.property_type,
                "from": _cell(row.start),
                "to": _cell(row.end),
                **plain(row.dollars),
                "count": row.count,
                "clear": row.clear,
                "unexpected": row.is_unexpected,
                "family": row.family,
            }
            for row in market.worth
        ],
        "index": [
            {
                "month": f"{month:%Y-%m}",
                **{name: row[name] for name in ("value", "low", "high")},
                **({"real": row["real"]} if "real" in row else {}),
                "median_price": row["median"],
                "sales": row["count"],
            }
            for month, row in months.items()
        ],
    }


def _area(area: Area, sales: Sales, typical_period: Period | None) -> dict[str, Any]:
    premium, boundaries = area.premium, sales.boundaries_of(area.by)
    return {
        "by": boundaries.label if boundaries else area.by if area.by in ROLES else sales.headers[area.by][0],
        **{name: getattr(area, name) for name in ("name", "sales", "median_price", "median_per_area")},
        "period": area.period or typical_period,
        "premium": premium and premium.value,
        "premium_low": premium and premium.low,
        "premium_high": premium and premium.high,
        "change": area.change,
        "trend": area.changes,
    }


def _changes(trend: Trend) -> list[Change]:
    """The single month goes second, so that the first and the last row are always read from the index."""
    whole, *others = trend.changes
    return [whole, *filter(None, [trend.latest_month]), *others]


def _theme(theme: Theme) -> dict[str, Any]:
    dollars = plain(theme.dollars) or dict.fromkeys(("value", "low", "high"))
    return {"name": theme.name, **dollars, "count": theme.count, "clear": theme.clear}


def _payment_change(found: Affordability) -> dict[str, Any]:
    change = {"since": found.earlier.month, "total": found.latest.payment / found.earlier.payment - 1}
    return change | {"real": found.real_change, "from_prices": found.from_prices, "from_rates": found.from_rates}


def _resales(found: Resales) -> dict[str, Any]:
    return {
        **plain(found.gains),
        "by_year_bought": [
            {"year": year, "label": str(year), **plain(gains)} for year, gains in found.by_year_bought.items()
        ],
        "index": found.index,
        "gap": found.gap,
        "verdict": questions.agreement(found),
    }


def _stratum(stratum: Stratum) -> dict[str, Any]:
    return {
        **plain(stratum.study),
        "cod_limit": claims.assessments.cod_range(stratum)[1],
        "uniformity": claims.assessments.uniformity(stratum),
    }


def _vertical(equity: VerticalEquity) -> dict[str, Any]:
    return {"verdict": claims.assessments.vertical_verdict(equity), **plain(equity)}


def _assessor(found: Assessments | None) -> list[dict[str, Any]]:
    """A row for all the sales, which also holds the rest of the study, and then a row for each area."""
    if not found:
        return []
    areas = list(map(_stratum, found.areas))
    whole = {
        **_stratum(found.overall),
        "period": found.period,
        "priced_at": found.priced_at,
        **_vertical(found.vertical),
        "fifths": [{"label": str(row.rank), **plain(row)} for row in found.fifths],
        "deciles": [{"label": str(row.rank), "decile": row.rank, **plain(row)} for row in found.deciles],
        "types": list(map(_stratum, found.types)),
        "areas": areas,
        "ours": found.ours,
    }
    return [whole, *areas]


def study_data(results: Results) -> dict[str, Any]:
    sales, description, accuracy, market = (results.sales, results.description, results.accuracy, results.market)
    comparison = results.comparison
    scores = {name: _score(score, comparison) for name, score in comparison.scores.items()} if comparison else {}
    data = {
        "title": results.title,
        "rows_read": sales.rows_read,
        "rows_kept": sales.rows_kept,
        "dropped": sales.dropped,
        "roles": [role for role in ROLES if role in sales.headers and (role not in sales.frame or sales.has(role))],
        "downloads": [
            {"file": file.name, "url": file.receipt.address, "fetched": file.receipt.fetched, "sha256": file.checksum}
            for file in sales.files
            if file.receipt
        ],
        "price_kind": sales.price_kind,
        "currency": sales.units.currency,
        "area_unit": "sqm" if sales.units.metric else "sqft",
        "median_price": sales.median_price,
        "period": description.period,
        "as_of": sales.as_of,
        "typical": {**plain(description.typical), "period": description.typical_period},
        "typical_by_type": description.by_type,
        "split": description.parts,
        "models": {name: score for name, score in scores.items() if name != BASELINE},
    }
    if comparison:
        data |= {"baseline": scores[BASELINE], "lowest_test_rmse": comparison.best.name}
    if results.effects:
        data |= _effects(results.effects)
    if results.forest:
        data["forest"] = results.forest.setting
    if accuracy:
        errors = ("cross_validated", "count", "median_error", "log_rmse", "blend")
        checks = ("coverage", "test_coverage", "ratios", "morans_i")
        tested = {name: getattr(accuracy, name) for name in (*errors, *checks)}
        data["accuracy"] = tested | {"vertical": _vertical(accuracy.vertical)}
        data["newest"] = results.newest
    if market:
        data |= {"trend": _changes(market.trend) if market.trend else None, "assessor": _assessor(results.assessments)}
        data |= _todays_market(market, sales)
    if results.themes:
        data["themes"] = list(map(_theme, results.themes))
    if results.affordability:
        data["payment"] = results.affordability.payments
        data["payment_change"] = _payment_change(results.affordability)
    if results.resales:
        data["resales"] = _resales(results.resales)
    if results.events:
        data["events"] = [{**plain(event), "verdict": questions.event_verdict(event)} for event in results.events]
    if results.evidence:
        data["evidence"] = results.evidence
    data |= {"months": description.months, "quarters": description.quarters, "bands": description.bands}
    data["areas"] = [_area(area, sales, description.typical_period) for area in results.areas]
    return plain(data)


def _without_thin_medians(data: Any) -> Any:
    """A median of very few sales could give one of them away, so it is blanked wherever the count is small."""
    if isinstance(data, list):
        return list(map(_without_thin_medians, data))
    if not isinstance(data, dict):
        return data
    is_thin = any(isinstance(data.get(name), int) and data[name] < MIN_SALES_FOR_MEDIAN for name in COUNTS)
    return {
        name: None if is_thin and MEDIANS.fullmatch(name) else _without_thin_medians(item)
        for name, item in data.items()
    }
