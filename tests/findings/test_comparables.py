import io
import re

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.findings.comparables import Comparer
from analysis.fitting.held_out import fit_whole
from analysis.fitting.valuer import as_homes
from analysis.outputs.estimates import comparables_csv
from analysis.outputs.narrative import Narrative
from analysis.present import claims
from analysis.present.page import Page, Study
from tests import made_up
from tests.findings.test_homes import HOME, TABLE
from tests.markets import Market

pytestmark = pytest.mark.xdist_group("homes")


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparables")

    def compare(*changes, table=TABLE):
        made_up.write_study(folder, pd.DataFrame([HOME | change for change in changes]), name="homes.csv")
        return made_up.estimate(
            made_up.write_study(folder / "sales", table), folder / "homes.csv", with_comparables=True
        )

    return compare


def rows_of(home):
    return [each.sale["row"] for each in home.comparables]


def test_comparables_are_recent_near_and_on_both_sides_of_the_home_in_size(compare):
    for home in compare(*({"sqft": area} for area in (1300, 1600, 2000))):
        sizes = [each.sale["living_area"] for each in home.comparables]
        assert min(sizes) <= home.facts["living_area"] <= max(sizes)
        assert max(each.age_months for each in home.comparables) <= 12
        assert max(each.distance for each in home.comparables) < 2  # miles, in a town of 3.5 by 3.5
        assert home.comparables_value == pytest.approx(home.estimate, rel=0.1)


def test_no_price_plays_a_part_in_the_choice(sales_of):
    """Every price is moved, the nearest sales' too, and so is the side of the estimate on which each lies."""
    sales = sales_of(TABLE)
    model, homes = (
        fit_whole(sales),
        as_homes(sales.frame[:20]).assign(use_comparables=[()] * 20, skip_comparables=[()] * 20),
    )

    def chosen(prices):
        found = Comparer(model, made_up.with_prices(sales, prices)).for_homes(homes)
        return [[each.sale["row"] for each in grid.comparables] for _, grid in found]

    prices = sales.frame["price"]
    assert chosen(prices) == chosen(prices.to_numpy()[::-1]) == chosen(3 * prices) == chosen(0 * prices + 400_000)


def test_no_line_adjusts_for_a_fact_that_the_sale_does_not_record(compare):
    (usual,) = compare({})
    first = usual.comparables[0].sale
    gaps = (TABLE.index == first["row"] - 2) | (TABLE.index % 9 == 0)
    table = TABLE.assign(lot_size=TABLE["lot_size"].mask(gaps), price=TABLE["price"].mask(gaps, TABLE["price"] * 0.8))
    (home,) = compare({"use_comparables": first["id"], "lot_size": 15_000}, table=table)
    assert home.comparables[0].lines["Lot size"] == 0 < max(each.lines["Lot size"] for each in home.comparables)


def test_no_line_adjusts_for_a_fact_that_was_not_given(compare):
    (home,) = compare({"lot_size": None, "baths": None})
    assert {"Living area", "Market change", "Location"} <= home.comparables[0].lines.keys()
    assert not {"Lot size", "Bathrooms"} & home.comparables[0].lines.keys()


def test_a_neighbour_on_the_block_is_not_adjusted_for_location(compare):
    sale = TABLE.iloc[7]
    spots = [{"latitude": sale["latitude"], "longitude": sale["longitude"] + east} for east in (0.0012, 0.01)]
    near, far = compare(*(spot | {"zip": sale["zip"], "use_comparables": sale["parcel"]} for spot in spots))
    assert near.comparables[0].lines["Location"] == 0 < far.comparables[0].lines["Location"]


def test_a_line_for_size_holds_nothing_of_the_type(compare):
    """Townhouses are small here, and gain little from size."""
    is_town = TABLE["property_type"] == "Townhouse"
    sized = TABLE["sqft"].mask(is_town, TABLE["sqft"] * 0.6).round()
    table = TABLE.assign(sqft=sized, price=TABLE["price"].mask(is_town, TABLE["price"] * (sized / 1000) ** -0.5))
    sale = table[is_town].nlargest(3, "sqft").iloc[-1]
    same_size = {"sqft": sale["sqft"], "use_comparables": sale["parcel"]}
    for home in compare(same_size | {"property_type": None}, same_size | {"property_type": "House"}, table=table):
        assert home.comparables[0].lines["Living area"] == 0


def test_a_sale_is_named_by_address_parcel_or_row_and_is_then_used_or_skipped(compare):
    (usual,) = compare({})
    first, second = rows_of(usual)[:2]
    far = [row for row in range(2, 12) if row not in rows_of(usual)][:2]
    by_name = f"{TABLE['address'][far[0] - 2]}reet, Amherst; {TABLE['parcel'][far[1] - 2]}"
    home, other = compare({"use_comparables": by_name, "skip_comparables": f"row {first}, {second}"}, {})
    assert (rows_of(home)[:2], len(home.comparables)) == (far, 5)
    assert not {first, second} & set(rows_of(home))
    assert [each.named for each in home.comparables] == [True, True, False, False, False]
    assert (rows_of(other), home.estimate) == (rows_of(usual), pytest.approx(usual.estimate))


def test_a_name_that_matches_no_sale_or_several_is_an_error(compare):
    with pytest.raises(InputError, match=r'homes.csv, row 2, skip_comparables: "9 Nowhere Rd" matches no sale'):
        compare({"skip_comparables": "9 Nowhere Rd"})
    resold = pd.concat([TABLE, TABLE[:1].assign(sale_date=pd.Timestamp("2021-01-05"))])
    with pytest.raises(InputError, match=r'matches 2 sales.*"row 2", "row 402"'):
        compare({"use_comparables": TABLE["address"][0]}, table=resold)


def test_the_csv_adds_up(compare):
    rows = pd.read_csv(io.StringIO(comparables_csv(compare({}, {"sqft": None}, {"sqft": 2200}))))
    assert list(zip(rows["row"], rows["rank"], strict=True)) == [(row, rank) for row in (2, 4) for rank in range(1, 6)]
    assert (rows["price"] + rows.filter(like="adjustment: ").sum(axis=1) == rows["adjusted_price"]).all()
    assert rows["price"].tolist() == TABLE["price"][rows["sale_row"] - 2].tolist()


def test_a_listing_in_a_homes_file_keeps_its_status_and_days_on_market(compare):
    (home,) = compare({"list_price": 400_000, "status": "Active", "days_on_market": 12})
    assert (home.facts["status"], home.facts["days_on_market"], home.asking) == ("Active", 12, 400_000)


def test_listings_are_ranked_within_their_own_ranges(study):
    """The second is cheaper by the percentage, but nothing is known of it, so its range is far wider."""
    listings = pd.DataFrame([HOME | {"price": 400_000}, {"sqft": 1600, "price": 405_000}]).assign(status="Pending")
    table = pd.concat([TABLE.assign(status="Sold"), listings.assign(address=["1 Known St", "2 Vague St"])])
    results = made_up.results_of(study(table), use_cache=True)
    known, vague = results.homes.listings
    chapter = Narrative(made_up.ROOT).write("homes", Page(Study(results, {}), "town", {}, "").context())
    assert re.search(r"<summary>[^<]*\(Pending\).*?Its listing shows\S+ Pending.*?</details>", chapter)
    assert known.facts["address"] == "1 Known St"
    assert vague.asking_premium < known.asking_premium


def test_a_grid_allows_for_a_shore_that_the_smooth_map_misses(samples):
    """With the smooth map alone, about half of these estimates lie below every adjusted price."""
    homes = made_up.estimate(samples / "redfin/oxnard_2025_saved_by_r.csv", None, with_comparables=True)
    verdicts = list(map(claims.homes.reconcile, homes))
    assert (len(homes), sum(bool(each.outside) for each in verdicts) <= 3) == (22, True)
    assert all(each.start + sum(reason.amount for reason in each.reasons) == each.end for each in verdicts)


def test_a_line_is_zero_where_the_facts_above_it_are_alike_or_missing_and_the_rest_is_small(sales_of):
    table = Market(sales=400, garage=True, noise=0.05).table(0)
    sales = sales_of(table.assign(baths=table["baths"].mask(table.index % 6 == 0)))
    homes = as_homes(sales.frame[:40]).assign(use_comparables=[()] * 40, skip_comparables=[()] * 40)
    for _, grid in Comparer(fit_whole(sales), sales).for_homes(homes):
        for place, sale in enumerate(grid.comparables, 1):
            assert abs(sale.lines.get("All other features", 0)) <= 0.031 * sale.sale["price"]
            for line, keys in grid.line_keys.items():
                facts = grid.grid_facts.loc[[0, place], list(keys)].dropna(axis=1)
                assert facts.nunique().gt(1).any() or not sale.lines[line], line


def test_two_spellings_of_a_school_get_no_adjustment_and_a_real_difference_does(compare):
    school = np.array(["Ottoson", "Ottoson Middle", "Gibbs"])[TABLE.index % 3]
    table = TABLE.assign(school=school, price=TABLE["price"] * np.where(school == "Gibbs", 0.85, 1))
    (home,) = compare({"school": "Ottoson", "use_comparables": "row 3; row 4"}, table=table)
    assert home.comparables[0].lines["school"] == 0 < home.comparables[1].lines["school"]
