"""Each table of a study, by the name that the templates use."""

from collections.abc import Callable

from analysis.present.markup import Table
from analysis.present.tables import data, effects, homes, models

TABLES: dict[str, Callable[..., Table]] = {
    "ledger": data.ledger,
    "exclusions": data.exclusions,
    "missing": data.missing,
    "tendencies": data.tendencies,
    "types": data.types,
    "files": data.files,
    "trend": data.trend,
    "weights": models.weights,
    "fit": models.fit,
    "search": models.search,
    "comparison": models.comparison,
    "measures": models.measures,
    "coverage": models.coverage,
    "ratios": models.ratios,
    "area-ratios": models.area_ratios,
    "recipes": effects.recipes,
    "fates": effects.fates,
    "effects": effects.effects,
    "published": effects.published,
    "stand-ins": effects.stand_ins,
    "estimates": homes.estimates,
    "grid": homes.grid,
    "comparables": homes.comparables,
}
