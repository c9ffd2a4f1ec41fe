"""Events, payments and resales on real markets. Each measure is (what, value, lowest, highest)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings import events
from analysis.findings.payment import find_affordability
from analysis.findings.resales import find_resales
from analysis.findings.trend import Indices
from analysis.fitting.held_out import fit_whole
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.present.questions import event_verdict
from analysis.sales.load import load_sales
from analysis.settings import Event, Series
from analysis.sources import source_from
from analysis.stats.geometry import distance_km
from tests import made_up

MARKETS = {
    "Seattle": "dated/seattle_2010_2016.csv",
    "Lucas County": "dated/lucas_county_1993_1998.csv",
    "Bothell": "redfin/bothell_2022_sold.csv",
}
RUNS, REFITTED, RADIUS_KM, PLANTED = 200, 10, 0.8, 0.1


def indices_of(sales):
    return Indices.of(sales, AdditiveModel(valuation_columns(sales)).fit(sales.frame, sales.frame["price"]))


def random_events(sales, seed=1):
    """Each is at a sold home, and at least half a year from either end of the sales."""
    random, frame = np.random.default_rng(seed), sales.frame.dropna(subset=["latitude", "sale_date"])
    days = pd.date_range(*frame["sale_date"].quantile([0.002, 0.998]))[183:-183]
    for row in frame.sample(RUNS, random_state=seed).itertuples():
        spot = {"latitude": row.latitude, "longitude": row.longitude, "radius": RADIUS_KM / sales.units.distance_km}
        yield Event(name="Made up", date=days[random.integers(len(days))].date(), **spot)


def is_raised(event, frame):
    is_near = distance_km(frame["latitude"], frame["longitude"], event.latitude, event.longitude) <= RADIUS_KM
    return is_near & (frame["sale_date"] >= pd.Timestamp(event.date)).to_numpy()


def made_up_events(samples, scratch):
    """An effect is planted in the adjusted prices. A few are also planted in the prices themselves, before the fit."""
    for name, path in MARKETS.items():
        sales = made_up.load(samples / path)
        market = events.Market.of(sales, indices_of(sales).market.prices)
        idle, planted, gaps = [], [], []
        for number, event in enumerate(random_events(sales)):
            idle.append(events.find_event(event, sales, market))
            raised = replace(market, value=market.value + np.log1p(PLANTED) * is_raised(event, market.frame))
            planted.append(events.find_event(event, sales, raised))
            if number < REFITTED and planted[-1].effect:
                dearer = made_up.with_prices(
                    sales, sales.frame["price"] * (1 + PLANTED * is_raised(event, sales.frame))
                )
                refitted = events.find_event(event, dearer, events.Market.of(dearer, indices_of(dearer).market.prices))
                gaps.append(refitted.effect.value - planted[-1].effect.value)
        tested = [each for each in idle if each.effect]
        print(
            f"{name}: {len(tested)} of {RUNS} had the sales, "
            f"and {sum(each.obstacle == 'parting' for each in idle)} were "
            f"already parting. The median event could detect {np.median([each.detectable for each in tested]):.3f}, "
            f"with an interval widened {np.median([each.widening for each in tested]):.2f} times. A refit moved the "
            f"effect by {np.mean(gaps):+.4f} on average, and at most {np.abs(gaps).max():.4f}."
        )
        called = np.mean([event_verdict(each).startswith("prices") for each in tested])
        held = np.mean([each.effect.low <= PLANTED <= each.effect.high for each in planted if each.effect])
        yield f"{name}: made-up events that are called real", called, 0, 0.07
        yield f"{name}: planted effects that their interval holds", held, 0.88, 1


def repeat_sales(samples, scratch):
    sales = made_up.load(samples / MARKETS["Seattle"])
    indices = Indices.of(sales, fit_whole(sales).additive_)
    found, published = find_resales(sales, indices.market), pd.read_csv(samples / "series/case_shiller_seattle.csv")
    lines = pd.DataFrame({
        "Repeat sales": pd.Series({row.month: row.value for row in found.index}),
        "Our index": indices.whole.months["value"].rename(lambda day: f"{day:%Y-%m}"),
        "Case-Shiller": published.set_index(published["Date"].str[:7])["Indicator"],
    }).dropna()  # fmt: skip
    yearly = np.log(lines).diff(12).dropna()
    print(
        f"{found.gains}\n{found.gap}\nFrom {lines.index[0]} to {lines.index[-1]}:\n{lines.iloc[-1] / lines.iloc[0] - 1}"
    )
    print(f"The lowest months:\n{lines.idxmin()}\nCorrelations of yearly changes:\n{yearly.corr()}")
    yield "Seattle: the repeat-sales index's yearly changes against Case-Shiller's", yearly.corr().iloc[0, 2], 0.85, 1


def payments(samples, scratch):
    """Bothell's payment and real change in each month of 2022, against a calculation from the series' own files."""
    names = {"inflation": "us_cpi.csv", "mortgage_rate": "us_mortgage_rate_2019_2025.csv"}
    series = Series(**{name: str(samples / "series" / file) for name, file in names.items()})
    source = source_from([samples / MARKETS["Bothell"]]).with_settings(series=series)
    trend = indices_of(sales := load_sales(source)).whole
    cpi, rates = (pd.read_csv(path, index_col=0, parse_dates=True).iloc[:, 0] for path in source.series_files.values())
    by_month = trend.months.to_period("M")
    rate, level = rates.groupby(rates.index.to_period("M")).mean() / 1200, cpi.to_period("M").rolling(3).mean()
    loan_for_one_a_month = sum((1 + rate) ** -month for month in range(1, 361))
    expected = pd.DataFrame(
        {"payment": 0.8 * by_month["value"] / loan_for_one_a_month, "real": by_month["value"] / level}
    )
    expected["real"] = expected["real"] / expected["real"].shift(12)
    ours = {pd.Period(row.month): row.payment for row in find_affordability(sales, trend, source.settings).payments}
    found = pd.DataFrame({"payment": ours, "real": by_month["real"] / by_month["real"].shift(12)}).sort_index()
    print(found.loc["2022"].round(3), trend.over(12).real)
    yield (
        "Bothell: the largest gap to a separate calculation",
        (found / expected - 1).loc["2022"].abs().max().max(),
        0,
        1e-6,
    )
