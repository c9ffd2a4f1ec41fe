"""Each figure of a study, by the name that the templates use."""

import json
from collections.abc import Callable
from functools import partial

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.present.brand import PLAIN, Look
from analysis.present.figures import assessments, comparables, maps, market, models, patterns, places, questions, worth
from analysis.present.figures.drawing import Drawing
from analysis.present.figures.style import styled, to_svg
from analysis.present.formats import Voice
from analysis.present.page import sheet_name
from analysis.present.questions import event_names
from analysis.present.side_by_side import Overlap
from analysis.results import Results

# A function returns None where the study lacks what its figure needs. The slowest come first, so that the shares,
# which take them in turn, are about equal.
FIGURES: dict[str, Callable[[Results, Voice], Drawing | None]] = {
    "pairs": patterns.pairs,
    "map": maps.prices,
    "change-map": maps.changes,
    "location": maps.location,
    "ranking": places.ranking,
    "residuals": maps.residuals,
    "curves": worth.curves,
    "assessor-map": assessments.ratio_map,
    "area-correlations": patterns.area_correlations,
    "months": market.monthly_series,
    "index": market.index,
    "payment": questions.payment,
    "repeat-sales": questions.repeat_sales,
    "prices": market.prices,
    "volume": market.volume,
    "seasons": market.seasons,
    "type-indices": market.type_indices,
    "correlations": patterns.correlations,
    "first-model": models.first_model,
    "importances": models.importances,
    "errors": models.errors,
    "asking": models.asking,
    "assessor-fifths": assessments.fifths,
    "assessor-deciles": assessments.deciles,
}
# On a phone, these scroll sideways.
TOO_DENSE_FOR_A_PHONE = {"pairs", "area-correlations", "first-model", "importances"}


def figures_for(results: Results) -> dict[str, Callable[[Results, Voice], Drawing | None]]:
    """Those of every study, and one for each of this study's events."""
    return FIGURES | {name: partial(questions.event, event) for name, event in event_names(results).items()}


def draw(
    results: Results, share: int = 0, shares: int = 1, *, for_phones: bool = True, look: Look = PLAIN
) -> dict[str, bytes]:
    """The figures, or one share of them: NAME.svg, NAME-narrow.svg for a phone, and their words in NAME.json."""
    files: dict[str, bytes] = {}
    for name, function in list(figures_for(results).items())[share::shares]:
        figure = partial(function, results, Voice.of(results.sales))
        files |= _files(name, figure, for_phones and name not in TOO_DENSE_FOR_A_PHONE, look)
    return files


def figure_to_keep(name: str, results: Results, look: Look) -> Figure | None:
    """A figure for an author to restyle.

    Whatever matplotlib would look up in our style only when drawing is settled now.
    """
    with styled(look=look):
        if not (drawing := figures_for(results)[name](results, Voice.of(results.sales))):
            return None
        drawing.figure.draw_without_rendering()
        for line in drawing.figure.findobj(Line2D):
            line.set_color(to_rgba(line.get_color()))
    return drawing.figure


def draw_home(results: Results, place: int, look: Look = PLAIN) -> dict[str, bytes]:
    """The figures of the home at that place, as NAME-map and NAME-market."""
    assert results.homes
    home, name = results.homes.all[place], sheet_name(place)
    files: dict[str, bytes] = {}
    for kind, figure in (("map", comparables.comparables_map), ("market", comparables.market_change)):
        files |= _files(f"{name}-{kind}", partial(figure, results, Voice.of(results.sales), home), False, look)
    return files


def draw_overlap(name: str, overlap: Overlap, look: Look) -> dict[str, bytes]:
    """Several studies on one chart."""
    return _files(name, partial(market.studies, overlap), True, look)


def _files(name: str, figure: Callable[[], Drawing | None], with_narrow: bool, look: Look) -> dict[str, bytes]:
    with styled(look=look):
        if not (wide := figure()):
            return {}
        files = {f"{name}.svg": to_svg(wide.figure)}
    readings = [{"text": each.text, "wide": place} for each, place in zip(wide.readings, wide.places(), strict=True)]
    if with_narrow:
        with styled(narrow=True, look=look):
            if narrow := figure():
                files[f"{name}-narrow.svg"] = to_svg(narrow.figure)
                readings = [each | {"narrow": place} for each, place in zip(readings, narrow.places(), strict=True)]
    about = {"caption": wide.caption, "alt": wide.alt, "readings": readings}
    return files | {f"{name}.json": json.dumps(about).encode()}
