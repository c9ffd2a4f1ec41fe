"""Inflation, payments, resales and events, on a made-up market whose truth is known."""

import json
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from analysis import load_study
from analysis.assets import bundled
from analysis.errors import InputError
from analysis.findings import events
from analysis.findings.resales import case_shiller, find_resales
from analysis.findings.trend import Indices
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.outputs.export import study_data, to_json
from analysis.outputs.narrative import Narrative
from analysis.outputs.quotes import by_name
from analysis.present import advice, claims, questions, sentences
from analysis.present.formats import Voice
from analysis.present.page import Page, Study
from analysis.settings import Event
from analysis.stats.geometry import distance_km
from tests import made_up

pytestmark = pytest.mark.xdist_group("questions")
SPOT, DAY, RISE = {"latitude": 42.325, "longitude": -72.465, "radius": 0.8}, date(2023, 1, 1), 0.1
MONTHS = pd.period_range("2021-01", "2023-12", freq="M")
CPI = pd.Series(100 * 1.005 ** np.arange(len(MONTHS)), MONTHS)
RATES = pd.Series(np.linspace(3, 7, len(MONTHS)), MONTHS)[:-1]
SETTINGS = f"""
series = {{ inflation = "cpi.csv", mortgage_rate = "rates.csv", income = 90000 }}
events = [
  {{ name = "A station", date = {DAY}, latitude = 42.325, longitude = -72.465, radius = 0.8 }},
  {{ name = "Carports *banned*", date = {DAY}, column = "garage", values = ["Carport"] }},
  {{ name = "Too late", date = 2030-01-01, column = "zip", values = ["01001"] }},
]
"""


def is_near(table):
    return distance_km(table["latitude"], table["longitude"], SPOT["latitude"], SPOT["longitude"]) <= 0.8 * 1.609344


def market():
    """Those that sold in the first months sell again a year later, for a twelfth more or a twentieth less."""
    table = made_up.log_market(650)
    table["price"] *= 1 + RISE * (is_near(table) & (table["sale_date"] >= str(DAY)))
    again = table[(table["sale_date"] < "2022-11-01") & ~is_near(table)][:120]
    factor = np.where(np.arange(len(again)) % 10, 1.11, 0.95)
    return pd.concat(
        [table, again.assign(sale_date=again["sale_date"] + pd.Timedelta(days=365), price=again["price"] * factor)]
    )


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = made_up.write_study(tmp_path_factory.mktemp("questions") / "town", market(), SETTINGS)
    for name, series in (("cpi", CPI.drop(MONTHS[15])), ("rates", RATES)):
        series.rename_axis("date").rename("value").to_csv(folder / f"{name}.csv")
    return load_study(folder)


@pytest.fixture(scope="module")
def indices(town):
    return Indices.of(
        town.sales, AdditiveModel(valuation_columns(town.sales)).fit(town.sales.frame, town.sales.frame["price"])
    )


@pytest.fixture(scope="module")
def data(town):
    return json.loads(to_json(study_data(town)))


def test_a_real_change_is_the_ratio_of_two_points_on_the_second_line(town, data):
    index = {row["month"]: row for row in data["index"]}
    for change in [row for row in (*data["trend"], *data["areas"][0]["trend"]) if row["name"] == "12m"]:
        assert change["real"]["value"] == pytest.approx((1 + change["total"]["value"]) / 1.005**12 - 1)
    yearly = town.market.trend.over(12)
    assert index["2023-12"]["real"] / index["2022-12"]["real"] - 1 == pytest.approx(yearly.real.value)
    assert index["2023-12"]["real"] == pytest.approx(index["2023-12"]["value"])
    direction = claims.market.direction(town)
    assert "After inflation of 6.2%" in " ".join(sentences.direction_details(direction, town.sales))
    longer = replace(direction, key=replace(yearly, months=48, inflation=None))
    assert "(before inflation)" in sentences.direction_details(longer, town.sales)[0]
    assert "lacks April 2022, which we bridge" in questions.series_notes(town, "inflation")[0]


def test_the_payment_pays_off_the_loan_and_its_parts_add_up(town, data):
    last, found = data["payment"][-1], town.affordability
    owed = 0.8 * next(row["value"] for row in data["index"] if row["month"] == last["month"])
    for _ in range(360):
        owed += owed * RATES.iloc[-1] / 1200 - last["payment"]
    assert (last["month"], owed) == ("2023-11", pytest.approx(0, abs=1))
    assert last["share_of_income"] == pytest.approx(12 * last["payment"] / 90_000)
    assert found.from_prices == pytest.approx(
        found.earlier.payment * (found.latest.price / found.earlier.price - 1), rel=0.1
    )
    said = " ".join(
        [questions.payment_heading(found, voice := Voice.of(town.sales)), *questions.payment_change(found, voice)]
    )
    now, before, by_prices, by_rates = (int(each.replace(",", "")) for each in re.findall(r"\$([\d,]*\d)", said))
    assert before + by_prices + by_rates == now
    assert "ends in November 2023, so there is no later payment" in questions.series_notes(town, "mortgage_rate")[0]


def test_resales_give_their_gains_and_no_single_sale(town, data, indices):
    found = data["resales"]
    assert (found["count"], found["median_gain"], found["share_at_a_loss"]) == (120, pytest.approx(0.11), 0.1)
    assert found["median_real_gain"] == pytest.approx(1.11 / 1.005**12 - 1)
    assert found["verdict"] in ("agree", "cannot tell")
    frame = town.sales.frame
    second = frame.index[frame.sort_values("sale_date")["home"].duplicated().sort_index()]
    dates = frame["sale_date"].mask(
        frame["home"] == frame["home"][second[0]], frame["sale_date"] - pd.Timedelta(days=800)
    )
    early = find_resales(replace(town.sales, frame=frame.assign(sale_date=dates)), None).by_year_bought
    assert (early[min(early)].count, early[min(early)].median_gain, early[min(early)].share_at_a_loss) == (
        1,
        None,
        None,
    )
    flipped = made_up.with_prices(town.sales, frame["price"] * (1 + 0.2 * frame.index.isin(second)))
    assert questions.agreement(find_resales(flipped, indices.market)) == "faster"


def test_the_repeat_sales_interval_holds_the_truth():
    random, truth, held = np.random.default_rng(0), 0.01 * np.arange(40), []
    for _ in range(150):
        ends = np.sort(random.integers(40, size=(500, 2)))
        ends = ends[np.diff(ends)[:, 0] >= 6]
        noise = random.standard_t(4, len(ends)) * np.sqrt(0.003 + 0.0002 * np.diff(ends)[:, 0])
        levels, covariance = case_shiller(ends, np.diff(truth[ends])[:, 0] + noise, 40)
        change = np.r_[[-1] * 3, [0] * 34, [1] * 3] / 3
        held.append(abs(change @ (levels - truth)) < 1.96 * np.sqrt(change @ covariance @ change))
    assert 0.9 <= np.mean(held) < 1


def test_events_get_their_verdicts_their_sections_and_their_names(town, data):
    station, carports, late = data["events"]
    assert (station["verdict"], late["verdict"]) == ("prices rose", "cannot tell")
    assert station["effect"]["low"] < RISE < station["effect"]["high"]
    assert [row["after"] for row in station["by_period"]] == [False, False, True, True]
    assert (carports["effect"]["low"] < 0 < carports["effect"]["high"], late["effect"]) == (True, None)
    assert any("in the two years before 1 January 2030" in each for each in advice.for_the_author(town))
    names = dict(by_name(data))
    assert {
        "events.A station.effect.value",
        "payment.last.payment",
        "resales.by_year_bought.2022.count",
    } <= names.keys()
    chapter = Narrative(bundled()).write("market", Page(Study(town, {}), "town", {}, "").context())
    assert all(
        f"{{#sec-town-{name}}}" in chapter for name in ("payment", "resales", "event-a-station", "event-too-late")
    )
    assert "*banned*" not in chapter
    assert all(town.figure(name).axes for name in ("payment", "repeat-sales", "event-a-station", "index"))


def test_groups_that_were_already_parting_get_no_verdict(town, indices):
    dated = events.Market.of(town.sales, indices.market.prices)
    drifting = replace(dated, value=dated.value + is_near(dated.frame) * (dated.day - dated.day.min()) / 365 * 0.3)
    found = events.find_event(Event(name="A station", date=DAY, **SPOT), town.sales, drifting)
    assert (found.obstacle, questions.event_verdict(found)) == ("parting", "cannot tell")


def test_the_interval_widens_where_neighbourhoods_drift(town, indices):
    dated, event = events.Market.of(town.sales, indices.market.prices), Event(name="A", date=DAY, **SPOT)
    wave = 0.15 * np.sin(2 * dated.points[:, 0]) * np.cos(2 * dated.points[:, 1]) * (dated.day >= np.median(dated.day))
    calm, drifting = (
        events.find_event(event, town.sales, replace(dated, value=dated.value + each)) for each in (0, 2 * wave)
    )
    assert calm.widening < 1.3 < drifting.widening


def test_the_planted_station_in_ames(samples):
    sales = made_up.load(samples / "ames/ames_planted_station.csv")
    prices = Indices.of(
        sales, AdditiveModel(valuation_columns(sales)).fit(sales.frame, sales.frame["price"])
    ).market.prices
    event = Event(name="Station", date=date(2008, 7, 1), latitude=42.04, longitude=-93.615, radius=0.497)
    found = events.find_event(event, sales, events.Market.of(sales, prices))
    assert (0 < found.effect.low < 0.1 < found.effect.high, found.obstacle) == (True, None)


def test_another_model_is_scored_on_our_rows_with_or_without_its_own_encoder(town):
    encoder = make_column_transformer((OneHotEncoder(), ["zip", "garage"]), remainder="passthrough")
    compared = town.compare({"Plain": LinearRegression(), "Own": make_pipeline(encoder, LinearRegression())})
    assert compared.scores["Plain"].test_rmse.value == pytest.approx(compared.scores["Own"].test_rmse.value, rel=0.01)
    assert compared.scores["valuation"].test_rmse == town.comparison.scores["valuation"].test_rmse
    assert compared.verdicts["mean"] == "worse"
    assert "Plain" in list(compared.table["Model"]) and "Plain" in repr(compared)
    assert "Plain" in [label.get_text() for label in compared.figure.axes[0].get_yticklabels()]
    assert "Plain" not in list(town.table("comparison")["Model"])
    with pytest.raises(InputError, match='Did you mean "resales"'):
        town.table("resale")
