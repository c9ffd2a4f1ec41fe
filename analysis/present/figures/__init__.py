"""Each figure of a study, by the name that the templates use."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from analysis.present.figures import effects, maps, models, patterns
from analysis.present.figures.style import styled, to_svg
from analysis.present.formats import Voice
from analysis.results import Results

# A function returns None where the study lacks what its figure needs.
FIGURES: dict[str, Callable[[Results, Voice], Figure | None]] = {
    "pairs": patterns.pairs,
    "map": maps.prices,
    "location": maps.location,
    "residuals": maps.residuals,
    "prices": patterns.prices,
    "correlations": patterns.correlations,
    "area-correlations": patterns.area_correlations,
    "trend": patterns.trend,
    "first-model": models.first_model,
    "importances": models.importances,
    "errors": models.errors,
    "asking": models.asking,
    "effects": effects.leading,
    "required": effects.required,
    "curves": effects.curves,
    "summary": effects.summary,
}


def draw(results: Results, share: int = 0, shares: int = 1) -> dict[str, bytes]:
    """The study's figures as SVG, or one share of them."""
    names: Sequence[str] = list(FIGURES)[share::shares]
    with styled():
        drawn = ((name, FIGURES[name](results, Voice.of(results.sales))) for name in names)
        return {name: to_svg(figure) for name, figure in drawn if figure}
