"""What the linear models show."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.present.claims import worth
from analysis.present.formats import by_sign
from analysis.results import Results
from analysis.results.comparison import FirstModel
from analysis.results.effects import Beside, Effects, Feature, LargeHomes, LevelEffect, NumberEffect, StandIn
from analysis.stats.intervals import Estimate

Effect = NumberEffect | LevelEffect
AGREEMENT = 1e-6
STANDS_IN_FROM, LOOSELY_FROM = 0.5, 0.2
LEADING_FEATURES = 4


def is_worth_printing(results: Results) -> bool:
    """The stepwise model's account of the features, which the settings can ask for by naming some."""
    settings = results.settings
    return worth.prices_several(results) or bool(settings.published or settings.predictors.always)


def weights_agree(model: FirstModel) -> bool:
    return model.largest_relative_difference <= AGREEMENT


def explains_any(r_squared: float) -> bool:
    return round(r_squared, 2) > 0


def more_or_less(estimate: Estimate) -> str:
    """Empty where the interval includes zero."""
    return by_sign(estimate, "more", "less", "")


def large_home_verdict(homes: LargeHomes) -> str:
    if homes.difference is None:
        return "cannot tell"
    return by_sign(homes.difference, "premium", "discount", "no clear difference")


def is_clear(feature: Feature) -> bool:
    return any(effect.dollars.sign for effect in feature.effects)


def quoted(feature: Feature) -> list[Effect]:
    """Every number's effect; or the level that says most, by its size and the homes that it touches."""
    if isinstance(feature.effects[0], NumberEffect):
        return list(feature.effects)
    return [max(feature.effects, key=lambda e: (abs(e.dollars.sign), e.dollars.value**2 * e.count))]


@dataclass(frozen=True)
class Reading:
    """The features that the prose interprets: the leading ones, and those that are always included."""

    leading: list[Feature]
    required: list[Feature]  # These are the other features with a clear effect.
    required_unclear: list[str]
    with_absent_numbers: list[LevelEffect]

    @property
    def first(self) -> Feature | None:
        return next(iter(self.leading), None)

    @property
    def interpreted(self) -> list[Feature]:
        return [*self.leading, *self.required]


def reading(effects: Effects) -> Reading:
    leading = list(filter(is_clear, effects.features))[:LEADING_FEATURES]
    always = [feature for feature in effects.features if feature.always and feature not in leading]
    every = (effect for feature in effects.features for effect in feature.effects)
    return Reading(
        leading,
        list(filter(is_clear, always)),
        [feature.label for feature in always if not is_clear(feature)],
        [effect for effect in every if isinstance(effect, LevelEffect) and effect.also_lacks],
    )


def agreeing(rows: Sequence[Beside]) -> list[Beside]:
    return [row for row in rows if row.ours.dollars.low <= row.published <= row.ours.dollars.high]


def agreement(effects: Effects) -> tuple[int, int]:
    """How many published effects lie within our intervals, and how many were compared."""
    return len(agreeing(effects.published)), len(effects.published)


def candidates(effects: Effects) -> int:
    return len(effects.chosen.fates)


def searched_a_sample(effects: Effects) -> bool:
    return effects.searched_rows < effects.rows


def stand_in(pair: StandIn) -> str:
    if pair.rho >= STANDS_IN_FROM:
        return pair.kept
    return f"{pair.kept}, but only loosely" if pair.rho >= LOOSELY_FROM else "nothing"
