"""The private valuation, and the calculator in a real browser."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from analysis.present.calculator import calculator_block, calculator_data
from analysis.present.formats import Voice
from tests import made_up
from tests.calculators import faults
from tests.findings.test_homes import HOME, TABLE
from tests.project.reading import assert_accessible, pdf_pages, site_text, squeezed, tool

pytestmark = pytest.mark.xdist_group("homes")


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return made_up.write_study(tmp_path_factory.mktemp("valuation") / "sales", TABLE)


@pytest.fixture(scope="module")
def results(town):
    return made_up.results_of(town, use_cache=True)


def test_the_document(town, results, tmp_path):
    hostile = "7 $a$ *b* {{< env HOME >}} St"
    homes = pd.DataFrame([HOME | {"address": hostile, "lot_size": None}, TABLE.iloc[0].to_dict()])
    made_up.write_study(tmp_path, homes, name="homes.csv")
    out = tmp_path / "out"
    done = made_up.run_here("value", town, "--homes", tmp_path / "homes.csv", "--out", out)
    assert done.returncode == 0, done.stderr
    estimates, comparables = (pd.read_csv(out / name) for name in ("estimates.csv", "comparables.csv"))
    expected = made_up.estimate(town, tmp_path / "homes.csv")
    assert estimates["estimate"].tolist() == [round(home.estimate) for home in expected]
    pages, money = pdf_pages(out, "valuation.pdf"), Voice.of(results.sales).money
    assert 4 <= len(pages) <= 6
    for text in (squeezed("".join(pages)), squeezed(site_text(out))):
        wanted = [
            hostile,
            "from the most similar homes: lot size",
            "not an appraisal",
            f"itself sold for ${TABLE['price'][0]:,.0f}",
        ]
        wanted += [money(amount) for home in expected for amount in (home.estimate, home.low_50, home.high)]
        wanted += [*comparables["address"], *comparables["adjusted_price"].map("${:,.0f}".format)]
        assert not [words for words in wanted if squeezed(words) not in text]
        assert not re.search(r"\?@|:::|&#\d|\bnan\b", text)
    assert_accessible(out / "valuation.pdf")


def test_the_calculators_steps_are_the_reports(results):
    house = results.calculator.types[0]
    typical = {fact.key: fact.typical for fact in house.facts}
    steps = [step for step in results.market.worth if step.property_type == house.property_type and step.key in typical]
    rates = {fact.key: fact.worth for fact in house.facts}
    found = [
        house.typical_price * np.diff(np.exp(rates[step.key].at(pd.Series([step.start, step.end]))))[0]
        for step in steps
    ]
    assert len(steps) >= 5
    assert found == pytest.approx([step.dollars.value for step in steps], abs=1)
    as_it_starts = house.estimate(pd.DataFrame([typical]), pd.Series(house.places.points[:1]))
    assert as_it_starts["estimate"][0] == pytest.approx(house.typical_price)
    published = json.dumps(calculator_data(results))
    assert len(published) < 300_000
    assert not re.search(r"Secret|42\.3\d{3}|72\.4\d{3}", published)


def test_no_field_of_the_calculator_jumps_or_moves_the_wrong_way(results):
    assert [fault for tables in results.calculator.types for fault in faults(tables)] == []


def test_the_calculator_is_near_estimate_and_its_range_holds_nine_prices_in_ten(town, results, tmp_path):
    house, new = results.calculator.types[0], made_up.log_market(3000, seed=7)
    months = (pd.Timestamp(results.sales.as_of) - new["sale_date"]).dt.days / 30.44
    today = new["price"] * np.exp(made_up.MONTHLY_RISE * months)
    homes = new.rename(columns={"sqft": "living_area", "lot_size": "lot_area", "garage": "other_garage"})
    whole, bare = (
        house.estimate(homes, homes["zip"]),
        house.estimate(homes.assign(lot_area=np.nan), homes["zip"].mask(today > 0)),
    )
    for found in (whole, bare):
        # The range is calibrated on 300 sales, so the share has a standard error of two points.
        assert today.between(found["low"], found["high"]).mean() == pytest.approx(0.9, abs=0.06)
    assert (bare["high"] / bare["low"] > 1.05 * whole["high"] / whole["low"]).mean() > 0.95
    same_facts = new[:40].drop(columns=["parcel", "address", "latitude", "longitude", "sale_date", "price"])
    made_up.write_study(tmp_path, same_facts.assign(property_type="House"), name="homes.csv")
    estimates = [home.estimate for home in made_up.estimate(town, tmp_path / "homes.csv")]
    assert np.median(np.abs(whole["estimate"][:40] / estimates - 1)) < 0.04


FILL_IN = """([type, ...values]) => {
  const set = (control, value) => {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const controls = () => [...document.querySelectorAll(".fields :is(input, select)")];
  set(controls()[0], type);
  values.forEach((value, index) => set(controls()[index + 1], value));
  return document.querySelector("[role=status]").textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"))


def opened(browser, results, folder):
    block = str(calculator_block(results)).strip("`\n").removeprefix("{=html}")
    made_up.write_study(folder, f'<meta charset="utf-8">{block}<a href="other.html">Leave</a>', name="index.html")
    made_up.write_study(folder, "Another page", name="other.html")
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    return page


@pytest.fixture
def page(browser, results, tmp_path):
    return opened(browser, results, tmp_path)


def test_what_was_typed_outlasts_a_change_of_type_and_the_back_button(page):
    kind, area, status = (
        page.get_by_label("Property type"),
        page.get_by_label("Living area"),
        page.get_by_role("status"),
    )
    area.fill("1,850")
    page.get_by_label("ZIP code").select_option(label="01002")
    as_house = status.inner_text()
    kind.select_option(label="Townhouse")
    as_townhouse = status.inner_text()
    page.get_by_text("Leave").click()
    page.go_back()
    assert (kind.input_value(), area.input_value(), status.inner_text()) == ("1", "1,850", as_townhouse)
    kind.select_option(label="House")
    assert status.inner_text() == as_house != as_townhouse


def test_a_half_typed_field_outlasts_a_reload_and_the_rooms_a_change_of_type(page):
    rooms = [page.get_by_label(name) for name in ("Bedrooms", "Bathrooms")]
    before = [each.input_value() for each in rooms]
    page.get_by_label("Living area").fill("")
    page.keyboard.type("1777")
    page.reload()
    assert page.get_by_label("Living area").input_value() == "1777"
    page.get_by_label("Property type").select_option(label="Townhouse")
    assert [each.input_value() for each in rooms] == before


def test_the_calculator_asks_for_no_fact_twice_and_for_no_bare_measure(study):
    table = TABLE.drop(columns="property_type").assign(age=2024 - TABLE["year_built"], frontage=TABLE.index % 97 + 20)
    table["price"] *= np.exp(0.004 * table["frontage"])
    sales = made_up.load(study(table))
    (tables,) = made_up.fitted(sales).calculator.types
    assert sales.column("other_frontage").shown
    assert not {"other_age", "other_frontage"} & {fact.key for fact in tables.facts}


def test_the_calculator_refuses_no_home_that_sold_and_remarks_on_an_odd_one(page):
    houses, status = TABLE[TABLE["property_type"] == "House"], page.get_by_role("status")
    for label, column in (("Lot size", "lot_size"), ("Year built", "year_built"), ("Living area", "sqft")):
        for end in ("max", "min"):
            page.get_by_label(label).fill(str(houses[column].agg(end)))
            assert "Nine times in ten" in status.inner_text()
    page.get_by_label("Living area").fill("1000")
    page.get_by_label("Bedrooms").fill("2")
    assert "hardly any" not in status.inner_text()
    page.get_by_label("Bedrooms").fill("5")
    assert "hardly any house among the sales has 5 in 1,000 sq ft" in status.inner_text()
    page.get_by_label("Living area").fill("90000")
    (limit,) = re.findall(r"no house among the sales is above ([\d,]+) sq ft", status.inner_text())
    assert houses["sqft"].max() <= float(limit.replace(",", "")) < 1.1 * houses["sqft"].max()


def test_the_calculator_gives_its_date_reads_units_and_adds_up(page, results):
    status, answers = page.get_by_role("status"), set()
    for area, lot in (("1800", "10890"), ("1800 sq ft", "0.25 acres"), ("1,800sf", "10,890 Sq. Ft.")):
        page.get_by_label("Living area").fill(area)
        page.get_by_label("Lot size").fill(lot)
        answers.add(status.inner_text())
    assert len(answers) == 1
    assert f"Estimate at {results.sales.as_of:%B %Y} prices" in status.inner_text()
    *lines, total = (float(re.sub("[$,]", "", text.replace("−", "-"))) for text in page.locator("td").all_inner_texts())
    assert sum(lines) == total
    assert f"${total:,.0f}" == status.locator("strong").inner_text()
    page.get_by_label("Bathrooms").fill("2 acres")
    assert "Bathrooms: enter a number" in status.inner_text()


def test_dues_take_their_currency_and_a_place_list_with_no_places_goes(browser, study, tmp_path):
    table = made_up.log_market(90).drop(columns="zip").assign(hoa=np.arange(90) % 9 * 25)
    results = made_up.results_of(study(table[["price", "sqft", "hoa", "latitude", "longitude"]]))
    page = opened(browser, results, tmp_path)
    assert page.locator("select").count() == 0
    assert page.get_by_role("row", name="What usually comes with such a home").count() == 1
    page.get_by_label("HOA").fill("$50")
    assert "Nine times in ten" in page.get_by_role("status").inner_text()


def test_the_script_equals_python_on_random_homes_and_works_by_keyboard(page, results):
    random, money = np.random.default_rng(0), Voice.of(results.sales).money

    def pick(table, may_be_blank=True):
        """As Python takes it, and as it is typed."""
        if may_be_blank and random.random() < 0.25:
            return np.nan if table.is_curve else "not a level", ""
        if table.is_curve:
            return (value := round(random.uniform(table.points[0], table.points[-1]), 1)), f"{value:,}"
        return table.points[place := random.integers(len(table.points))], str(place)

    status = page.get_by_role("status")
    assert money(results.market.typical_homes[0].price) in status.inner_text()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert money(results.market.typical_homes[1].price) in status.inner_text()
    for key in ("Tab", "Tab", "9", "9", "9", "9", "9"):
        page.keyboard.press(key)
    assert "no estimate beyond that" in status.inner_text()
    for _ in range(200):
        tables = results.calculator.types[number := random.integers(len(results.calculator.types))]
        picks = [pick(tables.places), *(pick(fact.worth, fact is not tables.facts[0]) for fact in tables.facts)]
        (place, *values), typed = zip(*picks, strict=True)
        home = pd.DataFrame([values], columns=[fact.key for fact in tables.facts])
        expected = list(map(money, tables.estimate(home, pd.Series([place])).iloc[0]))
        assert re.findall(r"\$[\d,]*\d", page.evaluate(FILL_IN, [str(number), *typed])) == expected
