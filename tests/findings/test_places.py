"""Every named place has a price and a premium, and a premium is as sure as it says."""

import pandas as pd
import pytest

from analysis.findings.areas import find_areas
from analysis.findings.describe import describe
from analysis.present import claims
from analysis.results import Results
from analysis.settings import Settings
from tests import made_up
from tests.places import PLACES


def test_a_place_with_a_thin_year_has_a_price_from_a_longer_period(sales_of):
    table = made_up.log_market(300).sort_values("sale_date", ignore_index=True).assign(neighborhood="Busy")
    table.loc[[*range(20), 298, 299], "neighborhood"] = "Quiet"
    table.loc[[290, 291, 292], "neighborhood"] = "Tiny"
    table.loc[[280, 281], "neighborhood"] = None
    sales = sales_of(table)
    results = Results("town", "Town", Settings(), sales, describe(sales), areas=find_areas(sales, None))
    busy, quiet = claims.places.of_kind(results, "neighborhood")
    assert (busy.name, busy.period, quiet.sales, quiet.older_sales) == ("Busy", None, 22, 20)
    assert quiet.median_price == table["price"][table["neighborhood"] == "Quiet"].median()
    assert (str(quiet.period.first), str(quiet.period.last)) == ("2022-01-01", "2023-12-31")
    assert claims.places.unlisted(results, "neighborhood") == 5


@pytest.mark.parametrize("name", ["no effect", "large premiums", "no coordinates"])
def test_premiums_hold_the_truth_and_chance_names_no_dearest_place(tmp_path, name):
    found = pd.concat(PLACES[name].claims(seed, tmp_path / str(seed)) for seed in range(4))
    assert found["held"].mean() >= 0.88
    runs_naming_one = found.groupby("run")["named"].any().sum()
    assert runs_naming_one <= 1 if name == "no effect" else runs_naming_one == 4


def test_the_heatmaps_show_the_number_that_goes_most_with_price(sales_of):
    table = made_up.log_market(300)
    table["quality"] = table.index % 10
    found = describe(sales_of(table.eval("price = price * 1.15 ** quality")))
    assert found.with_price[0].second == "quality"
    assert "quality" in found.correlations
    assert "quality" in found.area_correlations
