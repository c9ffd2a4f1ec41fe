"""The whole analysis, as far as the text of the chapters."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from analysis.outputs.book import book_files
from analysis.outputs.export import study_data
from analysis.present import formats
from analysis.present.figures import draw
from analysis.present.page import Study
from tests import made_up


def chapters(results):
    files = book_files(made_up.ROOT, [Study(results, draw(results, for_phones=False))])
    json.loads(files["results.json"])
    text = "\n".join(content.decode() for name, content in files.items() if name.endswith((".qmd", ".md")))
    labels, references = (re.findall(r"\{#((?:fig|tbl)-[\w-]+)", text), re.findall(r"@((?:fig|tbl)-[\w-]*\w)", text))
    assert len(labels) == len(set(labels))
    assert set(references) <= set(labels)
    assert set(re.findall(r"@(sec-[\w-]*\w)", text)) <= set(re.findall(r"\{#(sec-[\w-]+)", text))
    assert not re.search(r"(?m)^## .*\n+(#{1,2} |\Z)", text)  # no section is an empty frame
    assert not re.search(r"\{\{|\{%|\b(nan|None|inf|NaT)\b|\S\n#", text)
    return html.unescape(text)


def effect(results, label, level=None):
    every = (effect for feature in results.effects.features for effect in feature.effects)
    return next(e for e in every if e.label == label and getattr(e, "level", None) == level).dollars


@pytest.mark.parametrize(("sign", "word"), [(1, "more"), (-1, "less")])
def test_known_effects_are_recovered_and_reversing_one_reverses_its_sentence(study, sign, word):
    table = made_up.dollar_market(900, detached=sign * 20_000, per_bath=sign * 15_000).drop(columns="sale_date")
    results = made_up.results_of(study(table, '[predictors]\nalways = ["baths", "garage"]'))
    assert effect(results, "garage", "detached").value == pytest.approx(sign * 20_000, abs=3500)
    assert effect(results, "Bathrooms").value == pytest.approx(sign * 15_000, abs=3000)
    assert effect(results, "Living area").value == pytest.approx(200, abs=12)
    text = chapters(results)
    assert re.search(rf"“detached” homes sold for \$[\d,]+ {word} than similar “attached” ones", text)
    assert re.search(rf"Bathrooms:\*\* each extra one goes with \$[\d,]+ {word}", text)
    quoted = re.search(r"\| Bathrooms \| [\d.]+ to [\d.]+ \| (.)\$1[3-7],\d00 ", text)
    assert (quoted and quoted[1]) == ("+" if sign > 0 else "−")
    assert ("Against what one would expect" in text) == (sign < 0)


def fitted(results):
    data = study_data(results)
    training = {name: model["train_rmse"] for name, model in data["models"].items()}
    return (training, data["effects"], results.forest, results.effects.recipes, results.first_model.weights)


def test_the_test_rows_prices_change_no_fitted_model_and_row_order_changes_nothing(study):
    table = made_up.log_market(260)
    before = made_up.results_of(study(table, 'title = "A"'))
    in_test = table["address"].isin(before.sales.test["address"])
    after = made_up.results_of(study(table.assign(price=table["price"].mask(in_test, table["price"] * 1.3))))
    assert fitted(after) == fitted(before)
    assert after.comparison.best.test_rmse != before.comparison.best.test_rmse
    assert study_data(made_up.results_of(study(table[::-1], 'title = "A"'))) == study_data(before)


def odd_tables():
    table, random = made_up.log_market(130).drop(columns="sale_date"), np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(62, 55)).round(2)).add_prefix("c")
    many = (
        made_up.log_market(600)
        .drop(columns="sale_date")
        .assign(neighborhood=[f"n{int(n)}" for n in random.pareto(0.4, 600) % 300])
    )
    return {
        "only price and area": table[["price", "sqft"]],
        "one zip, one place, a constant": table.assign(zip="01001", latitude=42.0, longitude=-72.0, pool=1),
        "more columns than rows": pd.concat([table[:62], wide], axis=1),
        "hundreds of levels": many,
        "one price": table[:70].assign(price=300_000),
        "one area": table[:70].assign(sqft=1500),
        "mostly blank": made_up.log_market(90).mask(
            lambda t: (random.random(t.shape) < 0.8) & ~t.columns.isin(["price", "sqft"])
        ),
    }


@pytest.mark.parametrize("name", odd_tables())
def test_odd_but_valid_tables(study, name):
    results = made_up.results_of(study(odd_tables()[name]))
    assert len(study_data(results)["models"]) == 6
    assert "Which model to trust" in chapters(results)


@pytest.mark.parametrize("rows", [1, 2, 59])
def test_too_few_homes_are_described_and_not_modelled(study, rows):
    text = chapters(made_up.results_of(study(made_up.log_market(rows))))
    assert "too few to model" in text
    assert {"# The market", "# The data"} <= set(re.findall(r"(?m)^(# .*) \{", text))
    assert not re.search("# (What features|The linear|Which model)", text)


def test_listings_in_other_units_never_speak_of_sales_dollars_or_feet(study):
    table = made_up.log_market(120).drop(columns="sale_date").rename(columns={"price": "list_price", "sqft": "area"})
    table[["area", "lot_size"]] /= 10
    text = chapters(made_up.results_of(study(table, 'currency = "€"\narea_unit = "sqm"')))
    text = text.replace((made_up.ROOT / "report/methods.qmd").read_text(encoding="utf-8"), "")  # it serves every study
    text = re.sub(r"(?s)<script.*?</script>", "", text)
    assert not re.findall(r".{,40}(?:\$|sq ft|square foot|\bmiles?\b|dollars|sold for|\bsales\b(?!\.csv)).{,40}", text)
    assert "The median home is listed for €" in text


def test_typical_means_the_latest_twelve_months(study):
    table = made_up.log_market(300)
    results = made_up.results_of(study(table))
    recent = table[table["sale_date"] > table["sale_date"].max() - pd.DateOffset(months=12)]
    price = results.description.tendencies[0]
    assert (price.count, price.median, price.sd) == (
        len(recent),
        recent["price"].median(),
        pytest.approx(recent["price"].std()),
    )
    text = chapters(results)
    assert re.search(r"Prices in .* were \d+% higher than a year before", text)
    assert f"**{formats.share(results.newest.median_error)}** typical miss" in text
