"""Figures of the monthly payment, the repeat-sales index and events."""

from collections.abc import Callable

import pandas as pd
from matplotlib import dates

from analysis.present import claims, formats
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading
from analysis.present.figures.market import time_axis
from analysis.present.formats import Voice, named_month
from analysis.results import Results
from analysis.results.questions import EventEffect
from analysis.sales.calendar import Period


def _by_month(rows: tuple[object, ...], results: Results) -> pd.DataFrame:
    """On the index's months, so that a line breaks where a month has no row."""
    trend, table = claims.market.trend_of(results), pd.DataFrame(map(vars, rows))
    assert trend
    table = table.set_axis(pd.to_datetime(table["month"]) + pd.Timedelta(days=14))
    return table.reindex(trend.months.loc[table.index[0] : table.index[-1]].index)


def payment(results: Results, voice: Voice) -> Drawing | None:
    if not (found := results.affordability):
        return None
    table = _by_month(found.payments, results)
    panels: dict[str, tuple[str, Callable[[float], str]]] = {
        "payment": ("The monthly payment", voice.money),
        "share_of_income": ("As a share of income", formats.percent),
    }
    panels = {key: panel for key, panel in panels.items() if table[key].notna().any()}
    down, across = (len(panels), 1) if style.is_narrow() else (1, len(panels))
    figure, readings = style.new_figure(1.9 * down), list[Reading]()
    for place, (key, (title, show)) in enumerate(panels.items()):
        axes, values = figure.add_subplot(down, across, place + 1), table[key].astype(float)
        axes.plot(values.index, values, color=style.PRIMARY, linewidth=2)
        compared = values[table["month"].isin([found.earlier.month, found.latest.month])]
        axes.plot(compared.index, compared, "o", color=style.ACCENT, markersize=5)
        axes.set(title=title, ylim=(0, 1.1 * values.max()))
        style.label_ticks(axes.yaxis, show, 4)
        time_axis(axes, len(values), most=4)
        for when, value in values.dropna().items():
            text = (
                f"{title}, {formats.month(when)}: {show(value)}, at a rate of {formats.decimal(table['rate'][when])}%"
            )
            readings.append(Reading(float(dates.date2num(when)), value, text, place))
    first, last = (
        f"{voice.money(each.payment)} in {named_month(each.month)}" for each in (found.payments[0], found.latest)
    )
    caption = "The payment on one and the same home, if it were bought in each month"
    return Drawing(figure, caption, f"Line chart of the monthly payment, from {first} to {last}.", readings)


def repeat_sales(results: Results, voice: Voice) -> Drawing | None:
    if not (results.resales and results.resales.index and (trend := claims.market.trend_of(results))):
        return None
    theirs = _by_month(results.resales.index, results)
    ours = trend.months["value"][theirs.index]
    figure, axes = style.new_chart(2.2)
    band = axes.fill_between(theirs.index, theirs["low"], theirs["high"], color=style.ACCENT, alpha=0.15, linewidth=0)
    (line,) = axes.plot(theirs.index, theirs["value"], color=style.ACCENT, linestyle="dashed")
    (own,) = axes.plot(ours.index, ours, color=style.PRIMARY, linewidth=2)
    style.label_ticks(axes.yaxis, voice.short, 5)
    time_axis(axes, len(ours))
    style.legend(figure, [(own, "Our index"), ((band, line), "Repeat sales, with their 95% band")])
    readings = []
    for when, value in theirs["value"].dropna().items():
        window = formats.months_of(Period.ending(when, trend.window_months))
        text = f"{window}: repeat sales {voice.money(value)}, our index {voice.money(ours[when])}"
        readings.append(Reading(float(dates.date2num(when)), value, text))
    caption = "A repeat-sales index beside ours, scaled to the same average"
    return Drawing(figure, caption, "Line chart of the two indices of prices over time.", readings)


def event(found: EventEffect, results: Results, voice: Voice) -> Drawing | None:
    if not (periods := [(each, each.gap) for each in found.by_period if each.gap]):
        return None
    figure, axes = style.new_chart(1.9)
    readings, day = [], float(dates.date2num(found.date))
    for each, gap in periods:
        x = float(dates.date2num([each.period.first, each.period.last]).mean())
        colour, count = style.PRIMARY if each.after else style.MUTED, formats.counted(each.sales, voice.sale)
        if not style.is_narrow():
            axes.annotate(
                count, (x, gap.high), (0, 2), textcoords="offset points", ha="center", fontsize=8, color=colour
            )
        axes.vlines(x, gap.low, gap.high, color=colour)
        axes.plot(x, gap.value, "o", color=colour, markersize=5)
        text = f"{formats.months_of(each.period)}: {formats.change_with_range(gap)}, from {count}"
        readings.append(Reading(x, gap.value, text))
    axes.axhline(0, color=style.INK, linewidth=0.6)
    axes.margins(y=0.15)
    axes.axvline(day, color=style.ACCENT)
    top = ("data", "axes fraction")
    axes.annotate(
        formats.day(found.date), (day, 1), xycoords=top, xytext=(0, 3), textcoords="offset points", ha="center"
    )
    first, last = found.by_period[0].period.first, found.by_period[-1].period.last
    axes.set_xlim(*dates.date2num([first, last]))
    style.label_ticks(axes.yaxis, style.signed_percent, 4)
    time_axis(axes, Period(first, last).months)
    caption = (
        f"{found.name}: the touched homes' {voice.prices} against the others', "
        "by half-year, with 95% intervals. Zero is the usual gap before"
    )
    alt = f"Dot plot of the gap in {voice.prices} between the two groups, before and after {formats.day(found.date)}."
    return Drawing(figure, caption, alt, readings)
