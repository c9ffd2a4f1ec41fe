"""Tables that fit, compare and test the models."""

from collections.abc import Callable, Sequence

from analysis.present import claims, formats
from analysis.present.formats import Voice, capital, decimal, percent
from analysis.present.markup import Col, Table
from analysis.results import Results
from analysis.results.comparison import BASELINE
from analysis.results.valuation import RatioStudy
from analysis.stats.intervals import Estimate
from analysis.stats.ratio import USUAL_RANGES

RATIO_HEADERS = {"median_ratio": "Median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}
RATIO_COLUMNS = {name: (header, claims.RATIO_PLACES[name]) for name, header in RATIO_HEADERS.items()}
FEATURE_WORDS = {"sqrt": "square root", "log2": "base-2 logarithm"}
STAGES = {
    "depth": "Depth",
    "features": "Features per split",
    "criterion": "Criterion",
    "trees": "Trees",
    "grid": "Grid",
}


def _with_range(places: int) -> Callable[[Estimate], str]:
    return lambda e: f"{decimal(e.value, places)} ({formats.decimal_range(e, places)})"


def _percent_with_range(places: int) -> Callable[[Estimate], str]:
    return lambda e: f"{percent(e.value, places)} ({formats.percent_range(e, places)})"


def _money_with_range(voice: Voice) -> Callable[[Estimate], str]:
    return lambda e: f"{voice.money(e.value)} ({voice.money(e.low)} to {voice.money(e.high)})"


def weights(results: Results, voice: Voice) -> Table:
    assert results.first_model
    rows = results.first_model.weights

    def cents(value: float) -> str:
        return voice.exact(value, places=2)

    return Table([
        Col("Term", [row.label for row in rows]),
        Col("Ours", [row.ours for row in rows], cents),
        Col("scikit-learn", [row.theirs for row in rows], cents),
        Col("Difference", [round(row.difference, 6) + 0.0 for row in rows], lambda value: decimal(value, 6)),
    ])  # fmt: skip


def fit(results: Results, voice: Voice) -> Table:
    assert results.first_model
    rows = (results.first_model.validation, results.first_model.test)
    return Table([
        Col("Rows", [capital(row.part) for row in rows]),
        Col("Count", [row.count for row in rows], formats.count),
        Col("Our R²", [row.ours for row in rows], lambda value: decimal(value, 4)),
        Col("scikit-learn's R²", [row.theirs for row in rows], lambda value: decimal(value, 4)),
    ])  # fmt: skip


def search(results: Results, voice: Voice) -> Table:
    assert results.forest
    rows = results.forest.trials
    rows = tuple(sorted(rows, key=lambda row: row.rmse)) if rows[0].stage == "grid" else rows
    criteria = [row.setting.criterion.replace("_", " ") for row in rows]
    return Table([
        Col("Stage", [STAGES[row.stage] for row in rows]),
        *([Col("Criterion", criteria)] if len(set(criteria)) > 1 else []),
        Col("Trees", [row.setting.trees for row in rows], formats.count),
        Col("Depth", [row.setting.depth or "no limit" for row in rows], str),
        Col("Features per split", [FEATURE_WORDS.get(row.setting.features, row.setting.features) for row in rows], str),
        Col("Out-of-bag RMSE", [row.rmse for row in rows], voice.exact),
    ])  # fmt: skip


def comparison(results: Results, voice: Voice) -> Table:
    assert results.comparison
    rows = list(results.comparison.scores.values())
    return Table(
        [
            Col("Model", [formats.model_name(row.name) for row in rows]),
            Col("Training RMSE", [row.train_rmse for row in rows], voice.money),
            Col("Test RMSE (95% interval)", [row.test_rmse for row in rows], _money_with_range(voice)),
            Col("Against the lowest", [claims.against_best(row, results.comparison) for row in rows]),
            Col(
                "Overfits",
                [None if row.name == BASELINE else "yes" if claims.overfits(row) else "not clearly" for row in rows],
            ),
        ]
    )


def measures(results: Results, voice: Voice) -> Table:
    assert results.comparison
    rows = list(results.comparison.scores.values())
    return Table([
        Col("Model", [formats.model_name(row.name) for row in rows]),
        Col("MAE", [row.mae for row in rows], _money_with_range(voice)),
        Col("R²", [row.r_squared for row in rows], _with_range(2)),
        Col("Median error", [row.median_error for row in rows], _percent_with_range(1)),
    ])  # fmt: skip


def coverage(results: Results, voice: Voice) -> Table:
    assert results.accuracy
    rows = list(results.accuracy.test_coverage)
    rows += [results.accuracy.coverage] if results.accuracy.cross_validated else []
    rows += [results.newest.coverage] if results.newest else []
    return Table([
        Col("Rows", [row.label for row in rows]),
        Col("Count", [row.count for row in rows], formats.count),
        Col("Covered (95% interval)", [row.covered for row in rows], _percent_with_range(0)),
        Col("Typical width", [row.half_width for row in rows], lambda share: "±" + percent(share)),
    ])  # fmt: skip


def ratios(results: Results, voice: Voice, studies: Sequence[RatioStudy]) -> Table:
    overall = studies[0]
    values: list[Estimate] = [*(getattr(overall, name) for name in RATIO_COLUMNS), overall.within_ten]
    shows = [*(_with_range(places) for _, places in RATIO_COLUMNS.values()), _percent_with_range(0)]
    texts = {value: show(value) for value, show in zip(values, shows, strict=True)}
    meanings = (
        f"level of value against {voice.price}",
        "scatter of the ratios, in percent",
        "above 1: cheap homes run high",
        "below 0: cheap homes run high",
        "share valued that closely",
    )
    usual = [f"{formats.number(low)} to {formats.number(high)}" for low, high in USUAL_RANGES.values()]
    return Table([
        Col("Statistic", [*(name for name, _ in RATIO_COLUMNS.values()), "Within 10%"]),
        Col("Meaning", meanings),
        Col("Result (95% interval)", values, texts.__getitem__),
        Col("Usual range", [*usual, None], str),
    ])  # fmt: skip


def area_ratios(results: Results, voice: Voice, studies: Sequence[RatioStudy]) -> Table:
    rows = studies[1:]
    return Table(
        [
            Col("Area", [row.label for row in rows]),
            Col("Count", [row.count for row in rows], formats.count),
            *(
                Col(header, [getattr(row, name) for row in rows], _with_range(min(places, 2)))
                for name, (header, places) in RATIO_COLUMNS.items()
            ),
        ]
    )
