"""Which model to trust, and how far."""

from dataclasses import dataclass

from analysis.present.formats import by_sign
from analysis.results import Results
from analysis.results.comparison import BASELINE, Comparison, ForestResult, Importance, Score
from analysis.results.valuation import Accuracy, Coverage, NewestTest, RatioStudy
from analysis.stats.intervals import Estimate
from analysis.stats.ratio import USUAL_RANGES

ESTIMATOR = "valuation"  # This model makes the report's estimates.
MIN_ROWS_TO_RANK = 20
DOMINANT_MISS = 0.35
OVERFIT_FACTOR = 1.15
NOMINAL_COVERAGE = 0.9
COVERAGE_SLACK = 0.015  # On very many rows, a miss this small is clear and does not matter.
WIDEST_TO_JUDGE = 0.1
TOO_FEW, TOO_NARROW = "too few to tell", "too narrow"
SLIGHT_CLUSTERING = 0.1
SIGNIFICANCE = 0.05
RATIO_PLACES = {"median_ratio": 2, "cod": 1, "prd": 3, "prb": 3}  # A verdict goes by the figure as it is printed.
RATIO_NAMES = {"median_ratio": "the median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}


def overfits(score: Score) -> bool:
    """Test error is clearly above training error, and by enough to matter."""
    return score.gap.sign > 0 and score.test_rmse.value > OVERFIT_FACTOR * score.train_rmse


def can_rank(comparison: Comparison) -> bool:
    """A bootstrap of a handful of rows gives intervals that are far too narrow."""
    return comparison.test_count >= MIN_ROWS_TO_RANK


def against_best(score: Score, comparison: Comparison) -> str:
    if score.name == comparison.best.name:
        return "lowest"
    return "worse" if score.behind_best.sign > 0 and can_rank(comparison) else "too close to call"


def paired_verdict(gap: Estimate, comparison: Comparison) -> str:
    """On a model whose test RMSE is `gap` above another's."""
    return by_sign(gap, "worse", "better", "too close to call") if can_rank(comparison) else TOO_FEW


def one_miss_dominates(comparison: Comparison) -> bool:
    return can_rank(comparison) and comparison.worst_miss_share >= DOMINANT_MISS


@dataclass(frozen=True)
class Ranking:
    best: Score
    tied: list[str]
    worse: list[str]
    overfitting: list[str]


def ranking(comparison: Comparison) -> Ranking:
    scores = sorted(comparison.scores.values(), key=lambda score: score.test_rmse.value)
    return Ranking(
        best=scores[0],
        tied=[score.name for score in scores if against_best(score, comparison) == "too close to call"],
        worse=[score.name for score in scores if against_best(score, comparison) == "worse"],
        overfitting=[score.name for score in scores if score.name != BASELINE and overfits(score)],
    )


def trust(comparison: Comparison) -> str:
    """Where the model behind the estimates stands: unranked, no use, best, unbeaten or beaten."""
    if not can_rank(comparison):
        return "unranked"
    ranked = ranking(comparison)
    if BASELINE not in ranked.worse:
        return "no use"
    if ESTIMATOR in ranked.worse:
        return "beaten"
    return "unbeaten" if ranked.tied else "best"


def scored_on_a_sample(results: Results) -> int | None:
    """The rows on which the slowest models' training error was measured, where those are not all."""
    assert results.comparison
    rows = results.comparison.scores[ESTIMATOR].train_count
    return rows if rows < len(results.sales.learning) else None


@dataclass(frozen=True)
class Headline:
    """The one account of accuracy that the report quotes."""

    looks_forward: bool
    median_error: Estimate
    coverage: Coverage


def headline(results: Results) -> Headline | None:
    """The back-test wherever it has the sales, since an estimate is always for a sale that is yet to come."""
    tested = results.newest if results.newest and results.newest.is_ample else results.accuracy
    return Headline(tested is results.newest, tested.median_error, tested.coverage) if tested else None


def stood_more_than_once(back_test: NewestTest) -> bool:
    return len(back_test.dates) != 1


def coverage_verdict(coverage: Coverage) -> str:
    if coverage.covered.high - coverage.covered.low > WIDEST_TO_JUDGE:
        return TOO_FEW
    shortfall = coverage.covered.map(lambda share: share - NOMINAL_COVERAGE)
    if abs(shortfall.value) < COVERAGE_SLACK:
        return "about right"
    return by_sign(shortfall, "wider than needed", TOO_NARROW, "about right")


def bias(ratio: Estimate) -> str:
    """Empty where estimates are neither clearly high nor low."""
    return by_sign(miss(ratio), "high", "low", "")


def miss(ratio: Estimate) -> Estimate:
    return ratio.map(lambda value: value - 1)


def relied_on(forest: ForestResult) -> tuple[Importance, Importance]:
    """The first by impurity, and the first by permutation."""
    return forest.impurity[0], forest.permutation[0]


def searched_trees(forest: ForestResult) -> bool:
    return len({trial.setting.trees for trial in forest.trials}) > 1


def searched_a_sample(results: Results) -> bool:
    return bool(results.forest and results.forest.searched_rows < len(results.sales.learning))


def is_usual(study: RatioStudy, name: str) -> bool:
    low, high = USUAL_RANGES[name]
    return low <= round(getattr(study, name).value, RATIO_PLACES[name]) <= high


def outside_usual_ranges(study: RatioStudy) -> list[str]:
    """COD's floor is there to catch values that were set to the prices, which held-out estimates cannot be."""
    missed = (name for name in USUAL_RANGES if not is_usual(study, name))
    return [RATIO_NAMES[name] for name in missed if name != "cod" or study.cod.value > USUAL_RANGES["cod"][1]]


def overall(studies: tuple[RatioStudy, ...]) -> RatioStudy:
    return studies[0]


def clustering(accuracy: Accuracy) -> str:
    """Empty where neighbours' errors are no more alike than chance would make them."""
    if accuracy.morans_i is None or accuracy.morans_p is None or accuracy.morans_p > SIGNIFICANCE:
        return ""
    return "cluster slightly" if accuracy.morans_i < SLIGHT_CLUSTERING else "cluster"


def against_interval(published: float, ours: Estimate) -> str:
    return "below" if published < ours.low else "above" if published > ours.high else "within"


def since_widened(tested: Headline) -> bool:
    """The back-test's misses stretch the ranges of today's estimates."""
    return tested.looks_forward and coverage_verdict(tested.coverage) == TOO_NARROW
