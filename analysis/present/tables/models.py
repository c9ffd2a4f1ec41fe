"""Tables that fit and compare the models."""

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital, decimal
from analysis.present.markup.table import Col, Table
from analysis.results import Results
from analysis.results.comparison import BASELINE
from analysis.stats.intervals import Estimate

CENT = 0.01


def weights(results: Results, voice: Voice) -> Table | None:
    if not results.first_model:
        return None
    rows = results.first_model.weights

    def cents(value: float) -> str:
        return voice.exact(value, places=2)

    def gap(value: float) -> str:
        return cents(value) if abs(value) >= CENT else f"under {cents(CENT)}"

    columns = [
        Col("Term", [row.label for row in rows]),
        Col("Ours", [row.ours for row in rows], cents),
        Col("scikit-learn", [row.theirs for row in rows], cents),
        Col("Difference", [round(row.difference, 6) + 0.0 for row in rows], gap),
    ]
    return Table("Our weights beside scikit-learn's", columns, most=8)


def fit(results: Results, voice: Voice) -> Table | None:
    if not results.first_model:
        return None
    rows = (results.first_model.validation, results.first_model.test)
    columns = [
        Col("Rows", [capital(row.part) for row in rows]),
        Col("Count", [row.count for row in rows], formats.count),
        Col("Our R²", [row.ours for row in rows], decimal),
        Col("scikit-learn's R²", [row.theirs for row in rows], decimal),
    ]
    return Table("R² on rows that the model did not learn from", columns)


def search(results: Results, voice: Voice) -> Table | None:
    if not results.forest:
        return None
    rows = sorted(results.forest.trials, key=lambda row: row.rmse)
    criteria = [row.setting.criterion.replace("_", " ") for row in rows]
    features = [phrases.SPLIT_FUNCTIONS.get(row.setting.features, row.setting.features) for row in rows]
    columns = [
        Col("Stage", ["Features per split" if row.stage == "features" else capital(row.stage) for row in rows]),
        *([Col("Criterion", criteria)] if len(set(criteria)) > 1 else []),
        Col("Trees", [row.setting.trees for row in rows], formats.count),
        Col("Depth", [row.setting.depth or "no limit" for row in rows], str),
        Col("Features per split", features, str),
        Col("Out-of-bag RMSE", [row.rmse for row in rows], voice.money, is_answer=True),
    ]
    return Table("The forest's search, the best trial first", columns, most=5, unfolds=True)


def _error_column(header: str, errors: list[Estimate], voice: Voice) -> Col:
    """Three digits, since models differ on the same rows by less than their own intervals suggest."""
    return Col(header, errors, lambda error: voice.with_span(error.value, error.low, error.high), is_answer=True)


def comparison(results: Results, voice: Voice) -> Table | None:
    if not (found := results.comparison):
        return None
    rows = list(found.scores.values())
    overfits = [None if row.name == BASELINE else "yes" if claims.overfits(row) else "not clearly" for row in rows]
    columns = [
        Col("Model", [formats.model_name(row.name) for row in rows]),
        Col("Training RMSE", [row.train_rmse for row in rows], voice.money),
        _error_column("Test RMSE (95% interval)", [row.test_rmse for row in rows], voice),
        Col("Against the lowest", [claims.models.against_best(row, found) for row in rows]),
        Col("Overfits", overfits),
    ]
    return Table(f"Training and test error of every model, on {formats.counted(found.test_count, 'test row')}", columns)


def measures(results: Results, voice: Voice) -> Table | None:
    if not results.comparison:
        return None
    rows = list(results.comparison.scores.values())
    columns = [
        Col("Model", [formats.model_name(row.name) for row in rows]),
        _error_column("Mean absolute error", [row.mae for row in rows], voice),
        Col("R²", [row.r_squared for row in rows], formats.decimal_with_range),
        Col("Median error", [row.median_error for row in rows], formats.share_with_range),
    ]
    return Table("Other measures on the test rows, with 95% intervals", columns)
