from datetime import date

import numpy as np
import pandas as pd
import pytest

from analysis.findings.adjustments import ONE_RATE_WITHIN
from analysis.outputs.check import homes_template
from analysis.outputs.estimates import estimates_csv
from analysis.present import claims
from analysis.present.phrases import home_note
from analysis.stats.amounts import adjustments
from tests import made_up

pytestmark = pytest.mark.xdist_group("homes")  # these files share one study's fits, through the cache
TABLE = made_up.log_market(400).assign(property_type=["House", "House", "Townhouse", "House"] * 100)
HOME = {
    "sqft": 1600, "beds": 3, "baths": 2, "lot_size": 6600, "year_built": 1980, "zip": "01001", "latitude": 42.32,
    "longitude": -72.48, "garage": "attached", "property_type": "House",
}  # fmt: skip
CASES = {
    "whole": {},
    "unseen zip": {"zip": "99999"},
    "no lot": {"lot_size": None},
    "huge": {"sqft": 3 * TABLE["sqft"].max()},
    "no area": {"sqft": None},
    "other spelling": {"property_type": "Single Family Residential", "sqft": "148.6449 m2"},
    "far": {"latitude": 44},
    "castle": {"property_type": "Castle"},
    "only area": dict.fromkeys(HOME.keys() - {"sqft"}),
}


@pytest.fixture(scope="module")
def value(tmp_path_factory):
    """The study is fitted once, and then comes from the cache."""
    folder = tmp_path_factory.mktemp("homes")

    def value(homes, at_own_sale=False, table=TABLE, **settings):
        made_up.write_study(folder, pd.DataFrame(homes), name="homes.csv")
        return made_up.estimate(
            made_up.write_study(folder / "sales", table), folder / "homes.csv", at_own_sale, **settings
        )

    return value


@pytest.fixture(scope="module")
def valued(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    made_up.write_study(folder, pd.DataFrame([HOME | change for change in CASES.values()]), name="homes.csv")
    results = made_up.results_of(made_up.write_study(folder / "sales", TABLE), folder / "homes.csv", use_cache=True)
    return dict(zip(CASES, results.homes.given, strict=True))


def width(home):
    return home.high / home.low


def test_a_whole_home_is_valued_near_its_true_worth_at_the_latest_date(valued):
    home = valued["whole"]
    truth = np.exp(12.8 + 24 * made_up.MONTHLY_RISE + made_up.EAST_PREMIUM * 2 / 7)
    assert home.estimate == pytest.approx(truth, rel=0.05)
    assert (home.valued_at, home_note(home)) == (TABLE["sale_date"].max().date(), "")


@pytest.mark.parametrize(
    ("case", "words", "wider"),
    [
        ("unseen zip", "ZIP code", False),
        ("no lot", "lot size", True),
        ("castle", "property type", True),
        ("only area", "latitude", True),
    ],
)
def test_an_odd_home_gets_a_sane_estimate_and_the_right_note(valued, case, words, wider):
    assert valued[case].estimate == pytest.approx(valued["whole"].estimate, rel=0.12)
    assert words in home_note(valued[case])
    assert not wider or width(valued[case]) > 1.01 * width(valued["whole"])


def test_another_sources_type_and_unit_mean_the_same_home(valued):
    assert valued["other spelling"].estimate == pytest.approx(valued["whole"].estimate, rel=1e-4)


def test_beyond_the_sales(valued):
    huge = valued["huge"]
    assert huge.estimate / valued["whole"].estimate == pytest.approx((huge.facts["living_area"] / 1600) ** 0.7, rel=0.3)
    assert "larger than any" in home_note(huge)
    assert "far from any" in home_note(valued["far"])
    assert min(width(huge), width(valued["far"])) > 1.3 * width(valued["whole"])


def test_no_row_is_dropped_or_reordered(valued):
    assert [home.facts["row"] for home in valued.values()] == list(range(2, 2 + len(CASES)))
    assert estimates_csv([valued["no area"]]).splitlines()[1] == "6,,,,,not valued: it has no living area"


def test_a_homes_estimate_is_the_same_alone_beside_others_and_in_the_report(valued, value):
    for case in ("whole", "no lot", "only area"):
        (alone,) = value([HOME | CASES[case]])
        assert (alone.estimate, alone.low) == pytest.approx((valued[case].estimate, valued[case].low), abs=0.5)


def true_worth(home):
    months = (home["sale_date"] - pd.Timestamp("2022-01-01")).days / 30.44
    east = made_up.EAST_PREMIUM * (home["longitude"] + 72.5) / 0.07
    return home["living_area"] ** 0.7 * home["lot_area"] ** 0.15 * np.exp(made_up.MONTHLY_RISE * months + east)


def test_a_grid_moves_each_price_by_the_true_difference_between_the_two_homes(valued):
    home = valued["whole"]
    assert len(home.comparables) == 5
    for sale in home.comparables:
        assert sale.sale["property_type"] == "House"
        truth = true_worth(home.facts) / true_worth(sale.sale)
        assert sale.adjusted_price / sale.sale["price"] == pytest.approx(truth, rel=0.04)
        by_size = 0.7 * np.log(1600 / sale.sale["living_area"])
        change = np.log(sale.adjusted_price / sale.sale["price"])
        per_log = (sale.adjusted_price - sale.sale["price"]) / change  # the lines share the whole change
        assert sale.lines["Living area"] / per_log == pytest.approx(by_size, abs=0.02 + ONE_RATE_WITHIN)
    assert all(sale.weak for sale in valued["huge"].comparables)


def test_adjustments_sum_to_the_whole_change():
    assert adjustments(300_000, np.array([0.1, -0.03, 0.2])).sum() == pytest.approx(300_000 * np.expm1(0.27))


DEARER = TABLE.assign(price=TABLE["price"].mask(TABLE.index == 0, TABLE["price"] * 1.2))
OWN = TABLE[:1].assign(sqft=TABLE["sqft"] + 1)
AS_TYPED = {
    "by parcel": OWN,
    "by full address": OWN.drop(columns=["parcel", "zip"]).assign(address=OWN["address"] + "reet, Amherst, MA"),
    "by street alone": OWN.drop(columns=["parcel", "zip", "latitude", "longitude"]),
    "by rounded place": OWN.drop(columns=["parcel", "address"]).round({"latitude": 4, "longitude": 4}),
}


@pytest.mark.parametrize("typed", AS_TYPED)
def test_a_sale_informs_the_homes_later_value_and_never_its_value_at_that_sale(value, typed):
    (before,), (after,) = (value(AS_TYPED[typed], True, table) for table in (TABLE, DEARER))
    assert (after.estimate, after.valued_at) == (before.estimate, OWN["sale_date"][0].date())
    (before,), (after,) = (value(AS_TYPED[typed], False, table) for table in (TABLE, DEARER))
    assert 1.02 < after.estimate / before.estimate < 1.2
    assert "own earlier sale" in home_note(after)


def test_a_description_makes_no_match(value):
    (home,) = value(TABLE[:1].drop(columns=["parcel", "address", "latitude", "longitude", "price", "sale_date"]))
    assert home.earlier_sale is None


@pytest.mark.parametrize("known", [list(HOME), ["sqft"], ["sqft", "zip", "beds"]], ids=["all", "size", "some"])
def test_intervals_hold_nine_new_prices_in_ten_whatever_is_given(value, known):
    new = made_up.log_market(600, seed=5).assign(property_type="House")
    found = value(new[[*known, "sale_date"]], at_own_sale=True)
    prices = list(zip(found, new["price"], strict=True))
    assert 0.85 < np.mean([home.low <= price <= home.high for home, price in prices]) < 0.96
    assert 0.41 < np.mean([home.low_50 <= price <= home.high_50 for home, price in prices]) < 0.61


def test_a_date_after_the_last_sale_is_a_forecast(value, valued):
    (late,) = value([HOME], as_of=date(2026, 1, 1))
    assert "after the last" in home_note(late)
    assert width(late) > 1.05 * width(valued["whole"])


def test_the_template_can_be_filled_in_and_an_asking_price_is_judged(value, sales_of):
    header = homes_template(sales_of(TABLE)).strip().split(",")
    facts = HOME | {"living_area": 1600, "lot_area": 6600}
    homes = pd.DataFrame([facts | {"list_price": price} for price in (200_000, 460_000, 900_000)])
    found = value(homes.reindex(columns=header))
    assert list(map(claims.asking_verdict, found)) == ["low", "within", "high"]
    assert not found[0].lacking
