"""The places, ranked."""

from collections.abc import Sequence

from analysis.present import claims, formats, phrases
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.results.market import Area
from analysis.stats.intervals import Estimate

MOST_ROWS, ROW_HEIGHT = 26, 0.14  # At this height in inches, the chart shares a page with a map.


def ranking(results: Results, voice: Voice) -> Drawing | None:
    """By their change in a year or, in a study with none, by their premium."""
    areas, movers = claims.places.leading(results), claims.places.movers(results)
    values = {area: area.change.total if movers and area.change else None if movers else area.premium for area in areas}
    known = {area: value for area, value in values.items() if value}
    if len(known) < 2:
        return None
    kind, ranked = phrases.place_kind(areas[0].by, results.sales), sorted(known, key=lambda area: -known[area].value)
    rows, which = _that_fit(ranked, movers.named if movers else (), voice)
    marked = {area for area in rows if movers and area.change and area.change.sign_against_market}
    usual, usual_name = (movers.market.total.value, "The whole market") if movers else (0.0, "The average place")

    figure, axes = style.new_chart(0.75 + ROW_HEIGHT * len(rows))
    estimates: list[Estimate] = [known[area] for area in rows]
    colours = [style.ACCENT if area in marked else style.PRIMARY for area in rows]
    axes.hlines(range(len(rows)), [each.low for each in estimates], [each.high for each in estimates], color=style.GREY)
    axes.scatter([each.value for each in estimates], range(len(rows)), 18, colours, zorder=3)
    line = axes.axvline(usual, color=style.INK, linewidth=0.8)
    names = [style.wrapped(area.name, 18 if style.is_narrow() else 34, 1) for area in rows]
    axes.set_yticks(range(len(rows)), names, fontsize=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    style.label_ticks(axes.xaxis, style.signed_percent, 4 if style.is_narrow() else 8)
    entries = [(line, usual_name), *([(style.marker("o", style.ACCENT), "Clearly apart from it")] if marked else [])]
    style.legend(figure, entries)

    what = f"change in the year to {formats.months_of(movers.market.later)}" if movers else "premium for the same home"
    texts = [f"{capital(area.name)}: {formats.change_with_range(known[area])}" for area in rows]
    return Drawing(
        figure,
        f"Each {kind}'s {what}, with its 95% interval{which}",
        f"Ranked dot plot of each {kind}'s {what}, from {texts[0]} to {texts[-1]}.",
        # A row is read anywhere along its length, so all the rows' readings stand in one column.
        [Reading(usual, row, text) for row, text in enumerate(texts)],
    )


def _that_fit(ranked: list[Area], named: Sequence[Area], voice: Voice) -> tuple[list[Area], str]:
    """The rows to draw, and the end of a caption that says which they are."""
    if len(ranked) <= MOST_ROWS:
        return ranked, ""
    steady = claims.places.well_known(ranked)
    which = f" of those with {phrases.enough_recent(voice)}" if len(steady) > 1 else ""
    pool = steady if which else ranked
    if len(pool) <= MOST_ROWS:
        return pool, f", for all {len(pool)}{which}"
    ends = {*pool[: MOST_ROWS // 2], *pool[-MOST_ROWS // 2 :], *named}
    return [area for area in pool if area in ends], f": the top and the bottom{which}, {len(pool)} in all"
