"""Remarks and list prices as evidence."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import Valuer
from analysis.models.valuation.text import TextScore
from analysis.outputs.book import book_files
from analysis.outputs.estimates import estimates_csv
from analysis.pipeline import run
from analysis.present.page import Study
from analysis.project.value import valuation_files
from analysis.sales.columns.remarks import cleaned, themes_in
from analysis.sources import source_from
from tests import listings, made_up

pytestmark = pytest.mark.xdist_group("listings")
SALES, NEW = listings.market(600), listings.market(300, seed=1)
ON_OFFER = NEW.drop(columns="price")
NUMBER_WORDS = ["four", "Hundred", "fifty-two", "thousand", "mil", "dreihunderttausend", "quatre-vingt", "450K", "½"]


def error(estimates):
    return np.sqrt(np.mean(np.log(np.asarray(estimates) / NEW["price"]) ** 2))


@pytest.fixture(scope="module")
def valuer():
    return Valuer().fit(SALES)


@pytest.mark.parametrize(
    ("remark", "left"),
    [
        ("Lovely yard. Sold for $452,000 in 3 days! Sold as is.", "lovely yard sold as is"),
        ("Tidy. Went over asking with multiple offers; new roof", "tidy new roof"),
        ("Offered at four hundred fifty-two thousand dollars", "offered at"),
        ("Perfect for young families, near a synagogue and Hispanic shops", "perfect for near and shops"),
        ("Schöne Küche. Verkauft für vierhunderttausend.", "schone kuche"),
        ("Светлая квартира у парка", "светлая квартира парка"),
        ("$452,000", None),
    ],
)
def test_cleaning(remark, left):
    assert cleaned(remark) == left


@given(st.lists(st.sampled_from(NUMBER_WORDS) | st.integers(0, 10**7).map("${:,}".format), max_size=6))
def test_no_number_is_left(numbers):
    assert cleaned(" ".join(["Sunny", *numbers, "porch"])) == "sunny porch"


@given(st.text(max_size=60))
def test_cleaned_text_has_no_digit_and_is_stable(text):
    left = cleaned(text) or ""
    assert not any(map(str.isnumeric, left))
    assert set((cleaned(left) or "").split()) <= set(left.split())


def test_a_denied_theme_is_not_found():
    remarks = pd.Series(["Newly renovated, with lake views", "Needs to be renovated. Not on a busy road."]).map(cleaned)
    assert [list(row.index[row]) for _, row in themes_in(remarks).iterrows()] == [["Renovated", "View"], ["Needs work"]]


@pytest.mark.parametrize("header", ["PublicRemarks", "Marketing Remarks", "description", "listing.text"])
def test_public_remarks_are_read_and_private_ones_are_not(sales_of, header):
    table = SALES[:80].rename(columns={"remarks": header})
    private = dict.fromkeys(
        ["PrivateRemarks", "Agent Remarks", "private.remarks", "Showing Notes"], "Secret words here"
    )
    sales = sales_of(table.assign(**private))
    assert (sales.texts, sales.headers["remarks"]) == (("remarks",), (header,))
    assert "secret" not in sales.frame.to_csv().lower().replace("secret0", "")
    assert sales_of(table.drop(columns=header).assign(**private)).texts == ()


def test_a_list_of_features_is_text_and_a_list_of_people_is_not(sales_of):
    random = np.random.default_rng(0)
    items = [", ".join(random.choice(["Pool", "Deck", "Sauna", "Barn", "Dock", "Gym", "Shed"], 4)) for _ in range(80)]
    people = [f"{a}, {b}" for a, b in random.choice(["Okoro", "Thud", "Quux", "Zed", "Yan", "Foo"], (80, 2))]
    sales = sales_of(SALES[:80].drop(columns="remarks").assign(extras=items, parties=people))
    assert (sales.texts, sales.lists.keys) == (("feature_lists",), ("other_extras",))


def test_no_price_has_a_part_in_the_score_of_its_own_text():
    texts, folds = SALES["remarks"].map(cleaned), np.arange(600) % 5
    residuals, facts = np.random.default_rng(0).normal(0, 0.1, 600), SALES[["sqft"]].to_numpy()
    before, after = (
        TextScore().fit(texts, each, facts, folds) for each in (residuals, np.where(folds == 0, 0.4, residuals))
    )
    assert before.transform(texts)[folds == 0] == pytest.approx(after.transform(texts)[folds == 0])
    assert not before.is_informative_


def test_remarks_cut_the_error_and_their_range_holds(valuer):
    assert error(valuer.predict(ON_OFFER)) < 0.7 * error(valuer.predict(ON_OFFER.drop(columns="remarks")))
    assert 0.85 <= NEW["price"].between(*valuer.predict_interval(ON_OFFER).T).mean() <= 0.96
    parts = valuer.explain(ON_OFFER[:20])
    assert parts.sum(axis=1).to_numpy() == pytest.approx(valuer.predict(ON_OFFER[:20]))
    assert (
        parts["Remarks"][ON_OFFER["remarks"].str.contains("Needs some") & ~ON_OFFER["remarks"].str.contains("Gut")] < 0
    ).all()


@pytest.mark.parametrize("remarks", ["shuffled", "holding only the price"])
def test_idle_remarks_and_no_remarks_give_what_a_study_without_them_does(valuer, remarks):
    def rewritten(table):
        if remarks == "shuffled":
            return table.assign(remarks=table["remarks"].sample(frac=1, random_state=0).to_numpy())
        digits = np.array(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"])
        in_words = digits[table["price"].astype(int) // 100_000 % 10]
        return table.assign(
            remarks="Nice home at " + table["price"].map("${:,.0f} or ".format) + in_words + " hundred thousand"
        )

    idle, homes = Valuer().fit(rewritten(SALES)), rewritten(NEW)[:40].drop(columns="price")
    assert idle.predict(homes) == pytest.approx(valuer.predict(homes.drop(columns="remarks")))
    assert idle.predict_interval(homes.assign(remarks=None)) == pytest.approx(
        valuer.predict_interval(homes.assign(remarks=None))
    )


def test_themes_hold_the_truth(tmp_path):
    found = pd.concat(listings.theme_claims(seed, tmp_path / str(seed)) for seed in range(4))
    assert found["held"].mean() >= 0.85
    assert found["clear"][found["truth"].abs() > 0.1].all()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = made_up.write_study(tmp_path_factory.mktemp("listings") / "town", SALES, 'homes_file = "homes.csv"')
    homes = ON_OFFER[ON_OFFER["remarks"].str.contains("Needs some")][:2].drop(columns="sale_date")
    return source_from([made_up.write_study(folder, homes, name="homes.csv")])


def test_the_likely_price_follows_the_list_price_and_the_estimate_does_not(source, tmp_path):
    def estimated(homes):
        path = made_up.write_study(tmp_path, homes, name="offers.csv") / "offers.csv"
        lines = estimates_csv(made_up.estimate(source.folder, path, at_own_sale=True)).splitlines()
        return pd.read_csv(io.StringIO("\n".join(lines)))

    asked, dearer = estimated(ON_OFFER), estimated(ON_OFFER.eval("list_price = 1.2 * list_price"))
    assert asked[["estimate", "low", "high"]].equals(dearer[["estimate", "low", "high"]])
    assert (dearer["likely_price"] / asked["likely_price"]).dropna().between(1.1, 1.2).all()
    assert dearer["likely_price"].count() > 0.9 * len(dearer)
    assert error(asked["likely_price"]) < error(NEW["list_price"] * (SALES["price"] / SALES["list_price"]).median())
    assert 0.85 <= NEW["price"].between(asked["likely_low"], asked["likely_high"]).mean() <= 0.95
    assert "likely_price" not in estimated(ON_OFFER[:2].drop(columns="list_price"))


def test_the_report_and_the_valuation_explain_the_remarks_and_print_none(source):
    (study,), private = run.analyse([source]), run.valuation_of(source, None)
    files = book_files(source.folder, [Study(*study)])
    texts = {name: data.decode() for name, data in files.items() if not name.startswith(("common", "_fonts"))}
    texts["valuation"] = valuation_files(*private, source.folder)["index.qmd"].decode()
    assert not [name for name, text in texts.items() if re.search("(?i)xyzzy|charming|needs some", text)]
    assert "“needs work” takes off the most" in texts["town/features.qmd"]
    assert "Reading the remarks cuts the error" in texts["town/models.qmd"]
    assert [each.name for each in study[0].evidence] == ["facts", "remarks", "list_price"]
    for name in ("town/homes.qmd", "valuation"):
        assert re.search("(?s)the wording of its remarks takes off .*?needs work", texts[name])
        assert "the likely price starts from the asking price" in texts[name]
    assert not [name for name, text in texts.items() if "cannot see" in text]


def test_a_valuer_that_is_fitted_again_forgets_the_list_prices_of_its_first_sales():
    table = SALES[:100].drop(columns=["remarks", "sale_date"])
    valuer = Valuer().fit(table)
    homes = valuer.sales_.frame[:3]
    estimates = pd.DataFrame({"log_estimate": np.log(homes["price"]), "imputation_variance": 0.0})
    assert len(valuer.likely_prices(homes, estimates)) == 3
    assert valuer.fit(table.drop(columns="list_price")).likely_prices(homes, estimates).empty
