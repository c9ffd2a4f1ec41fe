"""Quarters, volume, pace and places, on tables whose answers are known."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from analysis.findings.counts import quarters, sales_by_month
from analysis.findings.describe import describe
from analysis.findings.listings import sale_to_list, time_on_market
from analysis.outputs.narrative import Narrative
from analysis.present import claims
from analysis.present.figures import style
from analysis.present.figures.market import index
from analysis.present.formats import Voice
from analysis.present.page import Page, Study
from analysis.present.tables import TABLES
from analysis.results import Results
from analysis.results.market import Area, Change, Market
from analysis.sales.calendar import Calendar, Period
from analysis.settings import Settings
from analysis.stats.intervals import Estimate
from tests import made_up
from tests.changes import MovingMarket

pytestmark = pytest.mark.xdist_group(__name__)


def daily(first, last):
    dates = pd.date_range(first, last)
    return pd.DataFrame({"sale_date": dates, "price": 100_000.0 * dates.quarter, "living_area": 1000.0})


def quarters_of(frame):
    return quarters(frame, Calendar.from_dates(frame["sale_date"]))


def by_month(frame):
    return sales_by_month(frame["sale_date"], Calendar.from_dates(frame["sale_date"]))


def complete(frame):
    return {quarter.quarter: quarter.complete for quarter in quarters_of(frame)}


def test_a_quarter_is_complete_only_if_the_records_span_it():
    assert complete(daily("2022-02-01", "2022-10-20")) == {
        "2022Q1": False,
        "2022Q2": True,
        "2022Q3": True,
        "2022Q4": False,
    }
    assert all(complete(daily("2022-01-03", "2022-09-28")).values())  # a weekend at either end
    second = quarters_of(daily("2022-02-01", "2022-10-20"))[1]
    assert (second.sales, second.median_price, second.median_per_area) == (91, 200_000, 200)


def test_a_last_month_that_is_barely_recorded_leaves_its_quarter_incomplete():
    trickle = pd.concat([daily("2022-01-01", "2022-08-31"), daily("2022-09-29", "2022-09-30")], ignore_index=True)
    assert complete(trickle) == {"2022Q1": True, "2022Q2": True, "2022Q3": False}


def test_dates_that_are_months_cover_their_whole_month():
    frame = daily("2022-01-01", "2022-06-30")
    assert all(complete(frame.assign(sale_date=frame["sale_date"].dt.to_period("M").dt.start_time)).values())


def test_seasons_count_each_month_equally_often():
    counts = by_month(daily("2021-01-01", "2023-06-15"))
    assert (counts[0], counts[5], counts[6]) == (62, 60, 62)
    assert not by_month(daily("2021-01-01", "2022-11-15"))


def test_days_since_the_sale_are_not_time_on_the_market():
    frame = daily("2022-01-01", "2022-06-30")
    assert time_on_market(frame.assign(days_on_market=np.resize([10.0, 20, 60], len(frame))), True).median_days == 20
    for downloads in (["2022-07-01"], ["2022-07-01", "2023-07-01", "2024-07-01"]):
        since = pd.to_datetime(np.resize(downloads, len(frame))) - pd.DatetimeIndex(frame["sale_date"])
        assert time_on_market(frame.assign(days_on_market=since.days.astype(float)), True) is None


def test_the_sale_to_list_ratio():
    frame = daily("2022-01-01", "2022-01-30")
    found = sale_to_list(frame.assign(list_price=np.resize([125_000, 125_000, 80_000], 30)))
    assert (found.median_ratio, found.share_above) == (0.8, pytest.approx(1 / 3))


@pytest.fixture(scope="module")
def halved(tmp_path_factory):
    """A sale a day, until only every other day from 2023, when the homes sold are twice the size and price."""
    dates = pd.date_range("2022-01-01", "2022-12-31").append(pd.date_range("2023-01-01", "2023-04-20", freq="2D"))
    table = made_up.homes(len(dates)).assign(sale_date=dates, sqft=np.where(dates.year == 2023, 2000, 1000))
    sales = made_up.load(
        made_up.write_study(tmp_path_factory.mktemp("halved"), table.assign(price=200 * table["sqft"]))
    )
    return Results("a", "A", Settings(), sales, describe(sales))


def quarter_table(results):
    return {col.header: col.texts for col in TABLES["quarters"](results, Voice.of(results.sales)).columns}


def test_the_incomplete_quarter_is_marked_and_never_compared(halved):
    table = quarter_table(halved)
    assert table["Apr–Jun 2023 (incomplete)"] == ["$400,000", "$200", "10"]
    assert table["Change on the year"] == ["+100%", "0%", "−50%"]
    assert (claims.market.volume(halved).verdict, claims.market.volume(halved).size) == ("fewer", 0.5)


def test_a_capped_download_supports_no_claim_about_volume(halved):
    sales = replace(halved.sales, capped=True)
    capped = replace(halved, sales=sales, description=describe(sales))
    assert claims.market.volume(capped) is None
    assert quarter_table(capped)["Change on the year"] == ["+100%", "0%", "–"]


def test_the_mix_is_blamed_only_where_it_parts_the_median_from_the_index(halved):
    def mix(total):
        period = Period(date(2022, 1, 1), date(2023, 3, 31))
        return claims.market.mix(halved, Change("12m", 12, period, total, total, 20))

    assert mix(Estimate(0, -0.02, 0.02)) == claims.market.Mix("rose", 1.0, "dearer")
    assert mix(Estimate(0.95, 0.85, 1.05)) is None


def test_a_neighbourhood_with_a_towns_name_keeps_its_row_and_only_a_clear_premium_is_quoted(halved):
    def area(by, name, premium):
        return Area(by, name, 100, 1.0, 1.0, premium, None, None)

    clear, larger = Estimate(0.05, 0.01, 0.09), Estimate(0.2, -0.1, 0.5)
    areas = [area("city", "Ash", clear), area("city", "Elm", larger), area("neighborhood", "ASH", larger)]
    results = replace(halved, areas=tuple(areas))
    assert claims.places.of_kind(results, "neighborhood") == areas[2:]
    assert (claims.places.contrast(results).dearest.name, claims.places.contrast(results).cheapest) == ("Ash", None)


def test_the_index_is_said_to_have_dots_only_if_it_has(tmp_path):
    sales, trend = MovingMarket(sales=600).study(0, tmp_path)

    def alt(months):
        market = Market(0, (), None, replace(trend, months=months))
        with style.styled():
            return index(Results("a", "A", Settings(), sales, describe(sales), market=market), Voice.of(sales)).alt

    assert "a dot for each month" in alt(trend.months)
    assert "dot" not in alt(trend.months.assign(median=np.nan))


def test_prices_are_not_called_highest_where_a_thin_place_in_the_table_is_dearer(halved):
    def chapter(*rows):
        areas = tuple(Area("city", name, sales, median, 1.0, None, None, None) for name, sales, median in rows)
        context = Page(Study(replace(halved, areas=areas), {}), "town", {}, "").context()
        return Narrative(made_up.ROOT).write("places", context)

    steady = ("Ash", 100, 200_000), ("Elm", 100, 100_000)
    assert "## Prices are highest in Ash" in chapter(*steady)
    assert "## Among places with enough recent sales, prices are highest in Ash" in chapter(*steady, ("Oak", 5, 9e5))


@pytest.mark.parametrize("template", sorted((made_up.ROOT / "templates").glob("*.j2")), ids=lambda path: path.name)
def test_templates_neither_filter_sort_count_nor_judge(template):
    computing = r"\|\s*(select|reject|sort|length|sum|min|max|first|last)|\w\[-?\d*:?\d*\]|\.sign\s*[<>]"
    assert not re.findall(computing, template.read_text(encoding="utf-8"))
