"""One clock and one index, for the market and its places."""

import numpy as np
import pandas as pd
import pytest

from analysis.findings.counts import typical_period
from analysis.findings.describe import describe
from analysis.findings.local import find_local_markets
from analysis.findings.trend import find_trend
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.present import claims, sentences
from analysis.present.brief import Subject, brief_of
from analysis.settings import Settings
from tests import made_up
from tests.drifting import DRIFTING, SAYS_IT_CHANGED, DriftingMarket


def trend_of(sales):
    return find_trend(sales, AdditiveModel(valuation_columns(sales)).fit(sales.frame, sales.frame["price"]))


def test_no_place_of_a_flat_market_is_said_to_have_changed():
    sales = made_up.load(made_up.ROOT / "tests/cases/places/flat_places.csv")
    trend = trend_of(sales)
    subject = Subject("Town", Settings(), sales, trend, typical_period(sales))
    briefs = [brief_of(subject, market) for market in find_local_markets(sales, trend)]
    words = pd.Series([" ".join([each.headline, *each.sentences]) for each in briefs])
    assert len(words) >= 40
    assert not words.str.contains(SAYS_IT_CHANGED).any()


@pytest.mark.parametrize("name", ["east against west", "steady slopes"])
def test_a_places_change_follows_the_truth_and_its_interval_holds_it(tmp_path, name):
    found = pd.concat(DRIFTING[name].claims(seed, tmp_path / str(seed)) for seed in range(2))
    assert found["held"].mean() >= 0.88
    long = found[found["change"] == "36m"]
    assert (long["value"] - long["truth"]).std() < 0.8 * long["truth"].std()


def test_the_latest_twelve_months_are_complete_ones(sales_of):
    table = DriftingMarket(sales=1500).table(0)[0]
    table = table[table["sale_date"] <= "2024-06-12"]
    sales = sales_of(table)
    wanted, description = table["sale_date"].between("2023-06-01", "2024-05-31").sum(), describe(sales)
    assert description.typical.count == sales.frame["recent"].sum() == wanted
    assert trend_of(sales).over(12).later.last == description.typical_period.last == pd.Timestamp("2024-05-31").date()


def test_a_fall_in_the_latest_month_is_reported_as_a_turn(sales_of):
    table = DriftingMarket(rate=0.25, sales=9000).table(0)[0]
    table["price"] *= np.where(table["sale_date"] >= "2024-06-01", 0.9, 1)
    sales = sales_of(table)
    heading = sentences.direction_heading(claims.market.direction_of(trend_of(sales)), sales)
    assert heading.startswith("Prices have turned: they fell")
    assert heading.endswith("from May 2024 to June 2024")
