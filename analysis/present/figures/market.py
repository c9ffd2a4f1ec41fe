"""Figures of prices and sales over time."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes

from analysis.present import claims, formats, phrases
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading
from analysis.present.formats import Voice, capital
from analysis.present.side_by_side import Overlap
from analysis.present.tables.monthly import measures
from analysis.results import Results
from analysis.sales.calendar import Period, recent_rows

MIN_QUARTERS = 5
MIN_MONTHS, MOST_MONTHS = 6, 60
MOST_TYPES = 4
COUNTS = ("sales", "new_listings", "inventory", "months_of_supply")  # Their axes start at zero.
LEAST_REACH = 0.1  # The axis reaches this far either way, so that a flat market does not look stormy.


def prices(results: Results, voice: Voice) -> Drawing:
    values, median = recent_rows(results.sales.frame)["price"], results.description.typical.price
    figure, axes = style.new_chart(1.8)
    low, high = values.min() / 1.01, values.max() * 1.01
    edges = np.geomspace(low, high, int(np.clip(1.6 * len(values) ** 0.5, 8, 60)))
    counts, _, _ = axes.hist(values, list(edges), color=style.PRIMARY, edgecolor="white", linewidth=0.4)
    style.log_axis(axes, "x", low, high, voice.short, most=5 if style.is_narrow() else 9)
    style.label_ticks(axes.yaxis, formats.number, 4, integer=True)
    axes.axvline(median, color=style.ACCENT)
    label, top = f"Median {voice.exact(median)}", ("data", "axes fraction")
    axes.annotate(label, (median, 1), xycoords=top, xytext=(0, 3), textcoords="offset points", ha="center")
    axes.set(xlabel=f"{capital(voice.price)} (log scale)", ylabel="Homes")
    axes.grid(axis="x", visible=False)
    return Drawing(
        figure,
        f"The spread of {voice.prices}{phrases.typical_period(results)}",
        f"Histogram of {voice.prices} on a log scale, with a median of {voice.exact(median)}.",
        [
            Reading(np.sqrt(start * end), count, f"{voice.span(start, end)}: {formats.counted(int(count), 'home')}")
            for start, end, count in zip(edges[:-1], edges[1:], np.asarray(counts), strict=True)
        ],
    )


def time_axis(axes: Axes, months: int, most: int | None = None) -> None:
    most = most or (4 if style.is_narrow() else 8)
    every = next((step for step in (1, 2, 3, 6) if months <= most * step), None)
    if every:
        axes.xaxis.set_major_locator(dates.MonthLocator(range(1, 13, every)))
        axes.xaxis.set_major_formatter(lambda value, _: formats.short_month(dates.num2date(value)))
    else:
        axes.xaxis.set_major_locator(dates.YearLocator(months // (12 * (most + 2)) + 1))
        axes.xaxis.set_major_formatter(lambda value, _: str(dates.num2date(value).year))
    axes.grid(axis="x", visible=False)


def index(results: Results, voice: Voice) -> Drawing | None:
    if not (trend := claims.market.trend_of(results)):
        return None
    months = trend.months
    figure, axes = style.new_chart(2.7)
    band = axes.fill_between(months.index, months["low"], months["high"], color=style.PRIMARY, alpha=0.15, linewidth=0)
    medians = months["median"]
    (dots,) = axes.plot(months.index, medians, "o", color=style.GREY, markersize=3)
    (line,) = axes.plot(months.index, months["value"], color=style.PRIMARY, linewidth=2)
    alone = months["value"].where(months["value"].shift(1).isna() & months["value"].shift(-1).isna())
    axes.plot(months.index, alone, "o", color=style.PRIMARY, markersize=3)
    change = claims.market.key_change(trend)
    compared = months["value"].iloc[[months.index.searchsorted(pd.Timestamp(change.earlier.last)) - 1, -1]]
    (marks,) = axes.plot(compared.index, compared, "o", color=style.ACCENT, markersize=5.5)
    style.label_ticks(axes.yaxis, voice.short, 5)
    time_axis(axes, len(months))
    entries: list[tuple[object, str]] = [((band, line), "The same home, with its 95% band")]
    if "real" in months:
        (real,) = axes.plot(months.index, months["real"], color=style.INK, linewidth=1, linestyle="dashed")
        money = _window(months["real"].last_valid_index(), trend.window_months)
        entries.append((real, f"After inflation, in the money of {money}"))
    entries += [(dots, "The month's median")] if medians.notna().any() else []
    entries += [(marks, f"{formats.duration(change.months).capitalize()} apart")]
    style.legend(figure, entries, 2 if "real" in months else None)
    known = months.dropna(subset="value")
    readings = [
        Reading(float(dates.date2num(when)), row["value"], _month_reading(when, row, trend.window_months, voice))
        for when, row in zip(known.index, known.to_dict("records"), strict=True)
    ]
    first, last = (formats.month(known.index[end]) for end in (0, -1))
    window = phrases.windows(trend.window_months, voice.sales)
    with_dots = ", with a dot for each month's median" if medians.notna().any() else ""
    peak = f" It peaks in {formats.months_of(trend.peak.window)}." if trend.peak else ""
    return Drawing(
        figure,
        f"The {voice.price} of one and the same home, from {window} to each date",
        f"Line chart of the like-for-like {voice.price}, from {voice.money(known['value'].iloc[0])} in {first} "
        f"to {voice.money(known['value'].iloc[-1])} in {last}{with_dots}.{peak}",
        readings,
    )


def _window(last: pd.Timestamp, months: int) -> str:
    return formats.months_of(Period.ending(last, months))


def _month_reading(when: pd.Timestamp, row: dict, window: int, voice: Voice) -> str:
    text = f"{_window(when, window)}: the same home {voice.with_span(row['value'], row['low'], row['high'])}."
    if pd.notna(row.get("real")):
        text += f" After inflation {voice.money(row['real'])}."
    if pd.notna(row["median"]):
        sold = formats.counted(int(row["count"]), voice.sale)
        text += f" Median in {formats.month(when)} {voice.exact(row['median'])}, of {sold}."
    return text


def type_indices(results: Results, voice: Voice) -> Drawing | None:
    trend = claims.market.trend_of(results)
    if not trend or len(kinds := trend.by_type[:MOST_TYPES]) < 2:
        return None
    across = 2 if style.is_narrow() or len(kinds) == MOST_TYPES else len(kinds)
    down = -(-len(kinds) // across)
    figure, readings = style.new_figure(0.4 + 1.3 * down), list[Reading]()
    levels = [kind.trend.months["value"] / kind.trend.months["value"].mean() - 1 for kind in kinds]
    # Types mostly move together, so each has a panel of its own, with the others in grey behind it.
    for panel, (kind, level) in enumerate(zip(kinds, levels, strict=True)):
        axes = figure.add_subplot(down, across, panel + 1)
        for other in levels:
            axes.plot(other.index, other, color=style.GREY, linewidth=0.7)
        axes.plot(level.index, level, color=style.PRIMARY, linewidth=1.8)
        axes.set_title(style.wrapped(capital(kind.label), 60 // (across + style.is_narrow()), 1))
        style.label_ticks(axes.yaxis, style.signed_percent, 4)
        axes.update_datalim([(axes.dataLim.x0, side * LEAST_REACH) for side in (-1, 1)])
        axes.autoscale_view()
        time_axis(axes, len(trend.months), most=2)
        for when, value in level.dropna().items():
            window = _window(when, kind.trend.window_months)
            text = f"{capital(kind.label)}, {window}: {formats.percent(value, signed=True)}"
            readings.append(Reading(float(dates.date2num(when)), value, text, panel))
    return Drawing(
        figure,
        f"Each type's like-for-like {voice.price} against its own average over the period, with the others in grey",
        f"Line charts of the like-for-like {voice.price} over time for {formats.listed(k.label for k in kinds)}.",
        readings,
    )


def studies(overlap: Overlap) -> Drawing:
    figure, axes = style.new_chart(2.4)
    changes, entries, readings = overlap.changes, [], []
    for (title, change), colour, dashes in zip(changes.items(), style.PALETTE, cycle(style.DASHES), strict=False):
        (line,) = axes.plot(changes.index, change, color=colour, linestyle=dashes)
        entries.append((line, style.wrapped(str(title), 45, 1)))
        for when, value in change.dropna().items():
            text = f"{title}, {_window(when, overlap.window_months)}: {formats.percent(value, signed=True)}"
            readings.append(Reading(float(dates.date2num(when)), value, text))
    axes.axhline(0, color=style.INK, linewidth=0.6)
    style.label_ticks(axes.yaxis, style.signed_percent, 5)
    time_axis(axes, len(changes))
    style.legend(figure, entries, 2)
    start = _window(changes.index[0], overlap.window_months)
    caption = f"Like-for-like prices against {start}, over the months that the studies share"
    alt = f"Line chart of the change in prices since {start} for {formats.listed(map(str, changes))}."
    return Drawing(figure, caption, alt, readings)


def volume(results: Results, voice: Voice) -> Drawing | None:
    quarters, found = results.description.quarters, claims.market.volume(results)
    if not found or len(quarters) < MIN_QUARTERS:
        return None
    figure, axes = style.new_chart(1.8)
    middles = [float(dates.date2num(pd.Period(each.quarter).start_time + pd.Timedelta(days=45))) for each in quarters]
    compared = (found.latest, found.year_ago)
    faces = ["white" if not each.complete else style.PRIMARY if each in compared else style.GREY for each in quarters]
    edges = [style.PRIMARY if each in compared else style.GREY for each in quarters]
    axes.bar(middles, [each.sales for each in quarters], 75, color=faces, edgecolor=edges)
    style.label_ticks(axes.yaxis, formats.count, 4, integer=True)
    time_axis(axes, round((middles[-1] - middles[0]) / 30) + 3)
    entries = [(style.marker("s", style.PRIMARY), "The latest complete quarter, and a year before")]
    if not all(each.complete for each in quarters):
        entries.append((style.marker("s", style.GREY, markerfacecolor="white"), "Incomplete"))
    style.legend(figure, entries)
    texts = [
        f"{formats.quarter(each.quarter)}: {formats.counted(each.sales, 'sale')}" + ", incomplete" * (not each.complete)
        for each in quarters
    ]
    return Drawing(
        figure,
        "Sales in each quarter",
        f"Bar chart of sales by quarter. {formats.quarter(found.latest.quarter)} had {found.latest.sales:,}, "
        f"against {found.year_ago.sales:,} a year before.",
        [Reading(x, each.sales, text) for x, each, text in zip(middles, quarters, texts, strict=True)],
    )


def seasons(results: Results, voice: Voice) -> Drawing | None:
    trend = claims.market.trend_of(results)
    if not (trend and (found := claims.market.price_season(trend))):
        return None
    figure, axes = style.new_chart(1.5)
    months = range(len(trend.seasons))
    axes.vlines(months, [each.low for each in trend.seasons], [each.high for each in trend.seasons], color=style.GREY)
    axes.plot(months, [each.value for each in trend.seasons], "o", color=style.PRIMARY, markersize=4)
    axes.axhline(0, color=style.INK, linewidth=0.6)
    axes.set_xticks(months, [name[: 1 if style.is_narrow() else 3] for name in formats.MONTHS])
    axes.grid(axis="x", visible=False)
    style.label_ticks(axes.yaxis, style.signed_percent, 4)
    return Drawing(
        figure,
        f"Each month's {voice.prices} against the year's average, with 95% intervals",
        f"Dot plot of the season's effect by month: highest in {found.dearest}, lowest in {found.cheapest}.",
        [
            Reading(month, season.value, f"{formats.MONTHS[month]}: {formats.change_with_range(season)}")
            for month, season in enumerate(trend.seasons)
        ],
    )


def monthly_series(results: Results, voice: Voice) -> Drawing | None:
    if not (latest := results.description.latest) or not results.description.months:
        return None
    table = pd.DataFrame(map(vars, results.description.months))
    table = table.set_axis(pd.to_datetime(table["month"]) + pd.Timedelta(days=14))
    table = table[: pd.Timestamp(latest.recent.period.last)].tail(MOST_MONTHS)
    lines = measures(voice, latest.counts_the_market)
    values = table[list(lines)].astype(float).where(table["complete"], axis=0)
    if not (keys := [key for key in lines if values[key].count() >= MIN_MONTHS]):
        return None
    across = 1 if style.is_narrow() else 3 if len(keys) in (3, 5, 6) else 2
    down = -(-len(keys) // across)
    figure, readings = style.new_figure(1.35 * down), list[Reading]()
    for place, key in enumerate(keys, 1):
        axes, (label, show) = figure.add_subplot(down, across, place), lines[key]
        axes.plot(values.index, values[key], color=style.PRIMARY, linewidth=1.2, marker="o", markersize=1.5)
        axes.plot(dates.date2num(values.index[-1]), values[key].iloc[-1], "o", color=style.ACCENT, markersize=4.5)
        axes.set_title(label)
        if key in COUNTS:
            axes.set_ylim(0, 1.1 * max(np.nanmax(values[key]), 1))
        ticks = {"median_price": voice.short, "months_of_supply": formats.number}.get(key, show)
        style.label_ticks(axes.yaxis, ticks, 3, integer=key != "sale_to_list")
        time_axis(axes, len(values), most=2)
        for when, value in values[key].dropna().items():
            text = f"{label}, {formats.month(when)}: {show(value)}"
            readings.append(Reading(float(dates.date2num(when)), value, text, place - 1))
    last = formats.month(latest.recent.period.last)
    names = formats.listed(lines[key][0].lower() for key in keys)
    return Drawing(
        figure,
        f"Month by month, to {last}. A line breaks where a month is incomplete or has too few sales",
        f"Line charts of {names}, from {formats.month(values.index[0])} to {last}.",
        readings,
    )
