"""The index and the months, on markets whose answers are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.findings.describe import describe
from analysis.findings.monthly import Activity
from analysis.present import claims, sentences, side_by_side
from analysis.results import Results
from analysis.results.market import Market
from analysis.sales.calendar import Calendar
from analysis.sales.table import Units
from analysis.settings import Settings
from analysis.stats.medians import median_standard_error
from tests import made_up
from tests.changes import MOVING_MARKETS, MovingMarket

pytestmark = pytest.mark.xdist_group(__name__)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {
        name: market.study(100 + seed, tmp_path_factory.mktemp("moving"))
        for seed, (name, market) in enumerate(MOVING_MARKETS.items())
    }


def heading(sales, trend):
    return sentences.direction_heading(claims.market.direction_of(trend), sales)


def test_every_change_is_the_ratio_of_two_values_of_its_index(studies):
    for _, whole in studies.values():
        for trend in (whole, *whole.longer, *(each.trend for each in whole.segments)):
            values = trend.months["value"].to_period("M")
            for change in trend.changes:
                later, earlier = (values[pd.Period(each.last, "M")] for each in (change.later, change.earlier))
                assert change.total.value == pytest.approx(later / earlier - 1)
                assert change.months < 12 or change.months % 12 == 0
                assert change.later == whole.on_window(trend.window_months).changes[0].later


def test_changes_hold_the_truth(studies):
    found = pd.concat(MOVING_MARKETS[name].claims(*study) for name, study in studies.items())
    assert found["held"].mean() >= 0.88


def test_no_window_reaches_into_a_gap(studies):
    sales, trend = studies["gap"]
    values = trend.months["value"]
    assert values["2021-07":"2022-09"].isna().all()
    assert values["2022-10":].notna().all()
    assert [row.complete for row in describe(sales).months].count(False) == 13


def test_a_season_is_no_trend_and_no_peak(studies, tmp_path):
    assert heading(*studies["season"]).startswith("Prices in Apr–Jun 2024")
    assert not studies["season"][1].changes[0].total.sign
    assert MovingMarket(rate=0, season=-0.08).study(0, tmp_path)[1].peak is None  # It ends in its trough.


def test_months_that_are_still_registering_are_left_out(studies):
    sales, trend = studies["late registration"]
    latest = describe(sales).latest
    assert (str(latest.unfinished.first), str(latest.recent.period.last)) == ("2024-05-01", "2024-04-30")
    assert trend.changes[0].later.last == latest.recent.period.last
    assert not describe(sales).quarters[-1].complete


def test_types_that_move_apart_are_the_headline(studies):
    words = heading(*studies["segments apart"])
    assert words.startswith("In the year to Apr–Jun 2024, prices rose 1")
    assert "for a house but fell 1" in words
    assert studies["still"][1].split is None


def test_every_place_has_a_change_on_the_markets_months(studies):
    trend = studies["still"][1]
    zips = [each.yearly.period for each in trend.segments if each.by == "zip"]
    assert zips == [trend.over(12).period] * 3


def test_studies_are_compared_on_one_window_and_in_one_currency(studies):
    def results(name, currency="$", window=3):
        sales, trend = studies[name]
        market = Market(**dict.fromkeys(Market.__dataclass_fields__) | {"trend": trend.on_window(window)})
        sales = replace(sales, units=Units(currency))
        return Results(name, name, Settings(), sales, describe(sales), market=market)

    (group,) = side_by_side.by_currency([results("still"), results("gap", "£"), results("season", window=6)])
    table = {col.header: col.texts for col in side_by_side.table(group).columns}
    assert (table["Study"], table["Measured to"]) == (["still", "season"], ["Jan–Jun 2024"] * 2)
    assert side_by_side.overlap(group).changes.iloc[0].tolist() == [0, 0]
    assert not side_by_side.by_currency([results("still", ""), results("gap", "")])
    undated = replace(group[1], description=replace(group[1].description, typical_period=None))
    assert not side_by_side.by_currency([group[0], undated])
    assert not side_by_side.currencies_differ([group[0], undated])
    assert side_by_side.currencies_differ([group[0], results("gap", "£")])


def incomplete(counts, start="2021-01"):
    months = pd.period_range(start, periods=len(counts), freq="M").to_timestamp()
    calendar = Calendar.from_dates(pd.Series(months.repeat(counts)))
    return list(np.flatnonzero(~calendar.complete))


def test_a_quiet_season_is_complete_and_a_trickle_is_not():
    year = [30, 60, 80, 100, 100, 100, 100, 100, 100, 100, 100, 100]
    assert incomplete([*year, *year, 30]) == []
    assert incomplete([*year, *year, 30, 60, 20]) == [26]
    assert incomplete([8, 11, 7, 6, 15, 10, 8, 9, 11, 1, 1, 1]) == [9, 10, 11]


@pytest.mark.parametrize("usual", [3, 8, 20])
def test_chance_seldom_makes_a_month_incomplete(usual):
    counts = np.random.default_rng(0).poisson(usual, (100, 48)).clip(1)
    assert np.mean([47 in incomplete(each) for each in counts]) <= 0.04


def test_a_month_that_is_cut_short_is_incomplete():
    dates = pd.Series(pd.bdate_range("2023-01-01", "2023-08-29").repeat(10))
    assert list(Calendar.from_dates(dates).complete[[0, -2, -1]]) == [True, True, False]


@pytest.mark.parametrize("count", [10, 30, 200])
def test_chance_is_seldom_called_a_change_in_the_median(count):
    samples = np.random.default_rng(0).lognormal(0, 0.4, (1000, 2, count))
    scores = [np.subtract(*np.median(pair, axis=1)) / np.hypot(*map(median_standard_error, pair)) for pair in samples]
    assert np.mean(np.abs(scores) > 1.96) < 0.07


@pytest.fixture(scope="module")
def listings():
    """A listing a day. Of every four, one expires after 90 days, and the others go pending after 20."""
    listed = pd.date_range("2022-01-01", "2023-12-31")
    table = made_up.homes(len(listed))[["sqft"]].assign(list_date=listed, list_price=lambda rows: 250 * rows["sqft"])
    expires = np.arange(len(table)) % 4 == 0
    gone = listed + pd.to_timedelta(np.where(expires, 90, 20), "D")
    closed = gone + pd.Timedelta(days=30)
    status = np.select([gone > listed[-1], expires, closed > listed[-1]], ["Active", "Expired", "Pending"], "Closed")
    return table.assign(
        address=[f"{number % 600 + 1} Example St" for number in range(len(table))],  # Some are listed twice.
        status=status,
        off_market_date=gone.where(status != "Active"),
        close_date=closed.where(status == "Closed"),
        close_price=(0.98 * table["list_price"]).where(status == "Closed"),
    )


def test_inventory_counts_each_listing_once_and_no_lease(sales_of, listings):
    leases = listings.assign(list_price=listings["sqft"] * 1.5, address="9 Rent Rd")
    leases = leases.assign(close_price=leases["list_price"].where(leases["status"] == "Closed"))
    months = describe(sales_of(pd.concat([listings, listings[-200:], leases[::5]]))).months
    for row in months[3:]:
        end = pd.Period(row.month).end_time
        on_offer = (listings["list_date"] <= end) & ~(listings["off_market_date"] <= end)
        assert (row.new_listings, row.inventory) == (end.day, on_offer.sum())
    assert months[-1].months_of_supply == months[-1].inventory / np.mean([row.sales for row in months[-12:]])
    assert months[-1].sale_to_list == pytest.approx(0.98)


def test_supply_is_shown_only_where_the_download_supports_it(sales_of, listings):
    def supply(statuses, settings=None):
        found = describe(sales_of(listings[listings["status"].isin(statuses)], settings))
        assert not any(row.new_listings for row in found.months)
        return found.latest.supply, [row.inventory for row in found.months if row.inventory is not None]

    assert supply(["Closed"]) == supply(["Closed", "Expired"]) == ("none", [])
    assert supply(["Closed", "Active", "Pending"]) == ("today", [listings["status"].eq("Active").sum()])
    assert supply(listings["status"], "as_of = 2023-06-30") == ("hidden", [])


def test_a_thin_market_gets_the_quarter_and_no_median_of_a_few(studies):
    activity = Activity(studies["still"][0])
    assert activity.of({}).latest().recent.period.months == 1
    assert activity.of({"zip": ("01002",)}).latest().recent.period.months == 3
    assert all((row.median_price is None) == (row.sales < 5) for row in activity.of({"zip": ("01003",)}).months())


def test_bands_share_out_the_latest_year_and_the_one_before(studies):
    found = describe(studies["still"][0])
    sales = [row.sales for row in found.months]
    assert sum(band.sales for band in found.bands) == sum(sales[-12:])
    assert sum(band.sales_year_before for band in found.bands) == sum(sales[-24:-12])


def test_austins_condos(samples):
    months = {row.month: row for row in describe(made_up.load(samples / "mls/austin_condos_all_statuses.csv")).months}
    assert sum(row.sales for month, row in months.items() if month.startswith("2025")) == 114
    assert (months["2026-02"].inventory, months["2026-02"].complete) == (110, False)
