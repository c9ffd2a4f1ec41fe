"""Nothing that a public report is made from holds a private value, or the price of a lone sale."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest

from analysis.outputs.book import book_files
from analysis.outputs.export import study_data, to_json
from analysis.pipeline import run
from analysis.present.page import Study
from analysis.project.value import valuation_files
from analysis.sources import source_from
from tests import made_up
from tests.sales.test_cases import CASES

pytestmark = pytest.mark.xdist_group("privacy")
LONE_PRICE, ODD_NUMBERS = 432_109, [71_113, 82_229, 93_337]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The two columns that we cannot identify move prices more than any feature does."""
    table = pd.read_csv(CASES / "split_address_and_buyer.csv").sort_values("sale_date", ignore_index=True)
    kind, size = np.random.default_rng(0).integers(0, 3, (2, len(table)))
    table["zork"], table["blort"] = np.take(["Xyzzy", "Plugh", "Quux"], kind), np.take(ODD_NUMBERS, size)
    table["price"] = (table["price"] * 1.2**kind * 1.15**size).round(-2)
    table.loc[0, ["sale_date", "price"]] = "2020-11-05", LONE_PRICE
    folder = made_up.write_study(tmp_path_factory.mktemp("private") / "town", table, 'homes_file = "homes.csv"')
    homes = pd.read_csv(CASES / "split_address_homes.csv").assign(zork="Plugh", blort=ODD_NUMBERS[0], view="lake")
    return source_from([made_up.write_study(folder, homes, name="homes.csv")])


@pytest.fixture(scope="module")
def report(source):
    (study,) = run.analyse([source])
    files = book_files(source.folder, [Study(*study)])
    return study[0], {name: data.decode() for name, data in files.items() if not name.startswith(("common", "_fonts"))}


def test_no_private_or_unidentified_value_is_in_any_file(report):
    results, files = report
    assert {"other_zork", "other_blort"} <= {column.key for column in results.homes.columns}
    table = pd.read_csv(CASES / "split_address_and_buyer.csv")
    words = {"Xyzzy", "Plugh", "Quux", *table["ST_NAME"], *table["Sold To"]}
    secret = re.compile(rf"(?i)\b({'|'.join(words)})\b|(?<![\d.])(71,?113|82,?229|93,?337)\b")
    assert {name: found[0] for name, text in files.items() if (found := secret.search(text))} == {}
    assert "Unpublished feature 1" in files["town/homes.qmd"]


def test_no_median_of_under_five_sales(report):
    _, files = report
    data = json.loads(files["results.json"])["studies"]["town"]
    assert [(row["sales"], row["median_price"]) for row in (data["index"][0], data["quarters"][0])] == [(1, None)] * 2
    downloads = [text for name, text in files.items() if name.endswith(".csv")]
    assert not [row for text in downloads for row in csv.reader(text.splitlines()) if f"{LONE_PRICE}.0" in row]


def test_a_study_of_three_sales_publishes_no_median(study):
    data = json.loads(to_json(study_data(made_up.results_of(study(made_up.log_market(3))))))
    assert (data["median_price"], data["typical"]["price"], data["typical"]["upper_quartile"]) == (None, None, None)


def test_the_run_names_the_columns_that_were_not_used_and_the_client_is_spared_them(source, report, caplog):
    run.analyse([source])  # from the cache
    assert "“Sold To” and “view” were given but not used" in caplog.text
    caplog.clear()
    files = valuation_files(*run.valuation_of(source, None), source.folder)
    assert "“view” were given but not used" in caplog.text
    assert "given but not used" not in files["index.qmd"].decode()
    assert "Unpublished feature" not in files["index.qmd"].decode()
