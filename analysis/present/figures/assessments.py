"""The assessor's ratios, by level of value and on the map."""

from collections.abc import Sequence

import numpy as np

from analysis.present import claims, formats
from analysis.present.figures import maps, style
from analysis.present.figures.base_map import draw_map
from analysis.present.figures.drawing import Drawing, Reading
from analysis.present.formats import Voice
from analysis.results import Results
from analysis.results.assessments import Assessments, ValueGroup

LEAST_REACH = 0.1  # The axis covers at least this share on each side of the median, so that noise looks small.


def fifths(results: Results, voice: Voice) -> Drawing | None:
    return _by_value(found, found.fifths, "fifth", voice) if (found := results.assessments) else None


def deciles(results: Results, voice: Voice) -> Drawing | None:
    return _by_value(found, found.deciles, "tenth", voice) if (found := results.assessments) and found.deciles else None


def _by_value(found: Assessments, rows: Sequence[ValueGroup], group: str, voice: Voice) -> Drawing:
    ranks, level = [row.rank for row in rows], found.overall.study.median_ratio.value
    ratios, lows, highs = np.transpose([(r.median_ratio.value, r.median_ratio.low, r.median_ratio.high) for r in rows])
    places = claims.assessments.level_places(found)
    figure, axes = style.new_chart(2.9)
    axes.axhline(level, color=style.MUTED, linewidth=0.9, linestyle="dashed")
    axes.vlines(ranks, lows, highs, color=style.PRIMARY, linewidth=1.2, alpha=0.55)
    axes.plot(ranks, ratios, "o-", color=style.PRIMARY, linewidth=1.6, markersize=5)
    axes.annotate(
        f"All homes\n{formats.percent(level, places)}", (1, level), xycoords=axes.get_yaxis_transform(),
        xytext=(4, 0), textcoords="offset points", va="center", color=style.MUTED,
    )  # fmt: skip
    first, last = (formats.percent(ratio, places) for ratio in (ratios[0], ratios[-1]))
    for end, text, side in ((0, first, -1), (-1, last, 1)):
        axes.annotate(
            text, (ranks[end], ratios[end]), xytext=(6 * side, 0), textcoords="offset points",
            ha="left" if side > 0 else "right", va="center", color=style.PRIMARY,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )  # fmt: skip
    axes.margins(x=0.3 if style.is_narrow() else 0.1)
    axes.update_datalim([(1, level * (1 - LEAST_REACH)), (1, level * (1 + LEAST_REACH))])
    axes.autoscale_view()
    labelled = rows[:: 2 if group == "fifth" else 3] if style.is_narrow() else rows
    values = (round(row.median_value, formats.places_for(row.median_value, 3)) for row in labelled)
    axes.set_xticks([row.rank for row in labelled], [voice.short(value) for value in values])
    axes.set(xlabel=f"Each {group} of the homes, by our median estimate", ylabel="Assessed value, as a share of price")
    axes.grid(axis="x", visible=False)
    style.label_ticks(axes.yaxis, lambda share: f"{formats.number(round(100 * share, 7))}%")
    readings = []
    for row in rows:
        ratio = row.median_ratio
        share = f"{formats.percent(ratio.value, places)} of price ({formats.percent_range(ratio, places)})"
        text = f"Homes worth about {voice.money(row.median_value)}: assessed at {share}, in {row.count:,} sales"
        readings.append(Reading(row.rank, ratio.value, text))
    return Drawing(
        figure,
        f"Median assessed value as a share of price, from the cheapest {group} to the dearest, with 95% intervals",
        f"Chart of assessed value as a share of price: {first} in the cheapest {group} and {last} in the dearest.",
        readings,
    )


def ratio_map(results: Results, voice: Voice) -> Drawing | None:
    if not (found := results.assessments) or (rows := found.points) is None:
        return None
    apart = rows["ratio"] / found.overall.study.median_ratio.value - 1
    spots = maps.squares(rows, apart, lambda median: f"{formats.percent(median, signed=True)} against the median ratio")
    caption = "Where homes are assessed high (blue) or low (orange) for their price"
    alt = "Map of the sold homes, as dots coloured by how far the ratio of assessed value to price is from the median."
    return draw_map(results, rows, apart, maps.about_zero(apart, "Against the median ratio"), spots, caption, alt)
