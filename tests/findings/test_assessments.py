import html
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis.findings.accuracy import assess
from analysis.findings.assessments import against_the_rest, find_assessments, housing_of
from analysis.findings.ratios import ratio_studies, ratio_studies_of
from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.outputs.export import study_data, to_json
from analysis.outputs.narrative import Narrative
from analysis.outputs.quotes import by_name
from analysis.pipeline import run
from analysis.present import figures
from analysis.present.claims import assessments as judge
from analysis.present.formats import Voice
from analysis.present.page import Page, Study
from analysis.progress import silent
from analysis.results.assessments import Stratum
from analysis.results.valuation import VerticalEquity
from analysis.sales.table import MIN_SALES_FOR_MEDIAN
from analysis.sources import source_from
from analysis.stats.intervals import Estimate
from tests import made_up, rolls

pytestmark = pytest.mark.xdist_group(__name__)

TILT = -0.3


@pytest.fixture(scope="module")
def table():
    """Its assessor is regressive, and values at the latest prices."""
    exact = made_up.log_market(300, noise=0)
    months = (exact["sale_date"].max() - exact["sale_date"]).dt.days / 30.44
    worth = exact["price"] * np.exp(made_up.MONTHLY_RISE * months)
    return made_up.log_market(300).assign(assessed_value=(worth * (worth / worth.median()) ** TILT).round())


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    return made_up.write_study(tmp_path_factory.mktemp("county"), table)


@pytest.fixture(scope="module")
def results(folder):
    return made_up.results_of(folder, use_cache=True)


@pytest.fixture(scope="module")
def assessed_at(folder, results):
    """The results with other columns in the sales, and the same fits."""

    jobs = ValuerJobs(source_from([folder]), results.sales)
    with running(Cache.if_wanted(True), silent, in_parallel=False) as runner:
        valuer = jobs.valuer(runner, jobs.folds)

    def found(housing=None, **columns):
        sales = replace(results.sales, frame=results.sales.frame.assign(**columns))
        return replace(results, sales=sales, assessments=find_assessments(sales, valuer, housing))

    return found


def chapter(results, name="assessments"):
    context = Page(Study(results, {}), "town", {}, "").context()
    return html.unescape(Narrative(made_up.ROOT).write(name, context))


@pytest.mark.parametrize("name", rolls.FAIR)
def test_a_fair_roll_is_seldom_called_unfair(name):
    assert np.mean(rolls.sides(rolls.FAIR[name], 400, range(150)) != 0) <= 0.05


@pytest.mark.parametrize("name", [name for name in rolls.UNFAIR if "mild" not in name])
def test_an_unfair_roll_is_found_out(name):
    assessor = rolls.UNFAIR[name]
    assert np.mean(rolls.sides(assessor, 600, range(30)) == np.sign(assessor.tilt)) >= 0.85


def test_an_area_is_named_for_its_level_and_seldom_by_chance():
    areas = [pd.RangeIndex(start, start + 40) for start in range(0, 400, 40)]
    drawn = [rolls.Assessor().ratios(400, seed)["ratio"] for seed in range(100)]
    assert np.mean([against_the_rest(ratios, areas)[1].any() for ratios in drawn]) <= 0.06
    gaps, clear = against_the_rest(drawn[0] * np.where(drawn[0].index < 40, 1.3, 1), areas)
    assert clear.tolist() == [True, *[False] * 9]
    assert gaps[0] == pytest.approx(0.3, abs=0.08)


def test_the_study_is_of_the_latest_twelve_months_at_one_date(table, results):
    latest = table[table["sale_date"] > table["sale_date"].max() - pd.DateOffset(months=12)]
    months = (latest["sale_date"].max() - latest["sale_date"]).dt.days / 30.44
    ratios = latest["assessed_value"] / (latest["price"] * np.exp(made_up.MONTHLY_RISE * months))
    found = results.assessments
    study = found.overall.study
    assert (study.count + study.trimmed, found.period.first) == (len(latest), latest["sale_date"].min().date())
    assert found.ours.count + found.ours.trimmed == len(latest)
    assert study.median_ratio.low < ratios.median() < study.median_ratio.high
    assert study.cod.value == pytest.approx(100 * (ratios / ratios.median() - 1).abs().mean(), abs=0.5)
    assert sum(row.count for row in found.deciles) == study.count


def test_the_chapter_gives_its_verdict_chart_and_map(results):
    text = chapter(results)
    assert "## Cheap homes are over-assessed compared with expensive ones {#sec-town-assessor}" in text
    assert "older or more varied housing, 5 to 15" in text
    assert all(f"#tbl-town-{name}" in text for name in ("assessor", "assessor-areas", "assessor-deciles"))
    assert "Secret" not in text
    voice = Voice.of(results.sales)
    chart, on_map = (figures.FIGURES[f"assessor-{name}"](results, voice) for name in ("fifths", "map"))
    drawn = chart.figure.axes[0].lines[-1].get_ydata()
    equity = results.assessments.vertical
    assert (len(drawn), drawn[0], drawn[-1]) == (5, equity.cheapest, equity.dearest)
    said = re.search(r"cheapest fifth of homes are assessed at (\d+%).* fifth at (\d+%)", text).groups()
    assert set(said) <= {label.get_text() for label in chart.figure.axes[0].texts}
    level = re.search(r"median home is assessed at (\d+%)", text)[1]
    assert f"| level of value against price | {level} (" in text
    assert len(figures.FIGURES["assessor-deciles"](results, voice).readings) == 10
    dots = on_map.figure.axes[0].collections[0].get_offsets()
    assert len(dots) == judge.sales_studied(results.assessments.ours) // MIN_SALES_FOR_MEDIAN


@pytest.mark.parametrize(
    ("gap", "words"),
    [
        ((0.03, 0.02, 0.04), "run slightly high for cheap homes"),
        ((-0.1, -0.15, -0.05), "run high for expensive homes"),
        ((0.02, 0.005, 0.035), "treat cheap and expensive homes about alike"),
        ((0.04, -0.02, 0.1), "do not clearly favour"),
    ],
)
def test_our_own_estimates_are_named_and_judged_by_the_fifths_whatever_prb_says(results, gap, words):
    tilted = replace(results.accuracy.ratios[0], prb=Estimate(-0.1, -0.12, -0.08))
    accuracy = replace(results.accuracy, ratios=(tilted,), vertical=VerticalEquity(1.04, 0.97, Estimate(*gap)))
    text = chapter(replace(results, accuracy=accuracy), "models")
    assert f"## Our own estimates {words}" in text
    assert "104% of the price in the fifth of homes that we value lowest, and 97%" in text
    assert bool(re.search("The tilt in [^.]*PRB", text)) == ("high for cheap" not in words)


def test_estimates_that_are_too_flat_are_found_to_run_high_for_cheap_homes(results):
    price = results.sales.frame["price"]
    flat = price * (price / price.median()) ** TILT
    held_out = pd.DataFrame({"estimate": flat, "low": 0.9 * flat, "high": 1.1 * flat})
    accuracy = assess(results.sales, SimpleNamespace(intervals=SimpleNamespace(held_out=held_out)))
    assert judge.vertical_verdict(accuracy.vertical) == judge.REGRESSIVE
    assert judge.vertical_verdict(results.accuracy.vertical) != judge.REGRESSIVE


def test_results_json_keeps_its_rows_and_the_first_holds_the_rest(results):
    data = json.loads(to_json(study_data(results)))
    whole, *areas = data["assessor"]
    assert [row["label"] for row in data["assessor"]] == ["All", *(row["label"] for row in whole["areas"])]
    assert {row["label"] for row in areas} == {"01001", "01002"}
    assert (whole["verdict"], whole["period"]["last"], len(whole["deciles"])) == ("regressive", data["as_of"], 10)
    assert whole["deciles"][0]["median_ratio"]["low"] > whole["deciles"][-1]["median_ratio"]["high"]
    assert dict(by_name(data))["assessor.All.cod.value"] == whole["cod"]["value"]


def test_a_legal_fraction_changes_only_the_level(results, assessed_at):
    tenth = assessed_at(assessed_value=lambda frame: frame["assessed_value"] / 10)
    assert tenth.assessments.overall.study.cod.value == pytest.approx(results.assessments.overall.study.cod.value)
    assert tenth.assessments.near_median == results.assessments.near_median
    assert "we judge the evenness and not the level" in chapter(tenth)
    assert "not judged" in chapter(tenth)


def test_few_sales_take_a_longer_period_and_too_few_have_no_chapter(assessed_at):
    def only(count):
        return assessed_at(assessed_value=lambda frame: frame["assessed_value"].where(frame.index < count))

    assert only(70).assessments.years == 2
    assert "alone had too few" in chapter(only(70))
    assert min(row.count for row in only(55).assessments.deciles) >= 5
    assert only(35).assessments.deciles == ()
    assert "# Assessments" in chapter(only(35))
    assert only(29).assessments is None


def test_the_area_furthest_from_the_rest_is_named(assessed_at):
    raised = assessed_at(assessed_value=lambda frame: frame["price"] * np.where(frame["zip"] == "01002", 1.3, 1))
    (named,) = re.findall(r"Homes in \w+ (?:code )?(\d+) are assessed about (\d+)% (\w+)", chapter(raised))
    assert (named[0], int(named[1]), named[2]) == ("01002", pytest.approx(30, abs=3), "higher")


def test_an_areas_gap_is_that_of_the_trimmed_medians_in_its_table(assessed_at):
    def values(frame):
        ratios = 1 + 0.4 * frame["draw"].rank(pct=True)
        return frame["price"] * ratios * np.where(frame["zip"] == "01002", np.where(frame.index % 12, 1.3, 50), 1)

    areas = {area.study.label: area for area in assessed_at(assessed_value=values).assessments.areas}
    high, other = areas["01002"], areas["01001"]
    assert high.study.trimmed
    assert high.against_the_rest == pytest.approx(high.study.median_ratio.value / other.study.median_ratio.value - 1)


def test_sales_outside_the_market_are_not_studied(results, assessed_at):
    marked = assessed_at(market=lambda frame: frame["zip"] == "01001").assessments
    own_area = next(area for area in results.assessments.areas if area.study.label == "01001")
    assert marked.overall.study.count == own_area.study.count


def test_an_area_whose_column_is_not_shown_is_not_named(results):
    hidden = tuple(replace(column, shown=False) for column in results.sales.predictors)

    frame = results.sales.frame
    studies = ratio_studies(frame["assessed_value"], frame["price"], replace(results.sales, predictors=hidden))
    assert [study.label for study in studies] == ["All"]


def test_a_class_at_another_fraction_is_not_trimmed_to_a_few_sales():
    rows = rolls.Assessor(error=0.05, luck=0.05).ratios(400, 0)
    values = rows["assessed"] * np.where(rows.index < 30, 0.6, 1)
    (study,) = ratio_studies_of([("Flats", rows.index[:30])], values, rows["price"], 0)
    assert (study.count, study.median_ratio.value) == (30, pytest.approx(0.6, abs=0.03))


def test_the_limit_for_cod_follows_the_kind_of_housing(results, assessed_at):
    sales, frame = results.sales, results.sales.frame
    changes = ({}, {"year_built": 2015}, {"lot_area": 200_000}, {"property_type": "Mobile/Manufactured Home"})
    assert [housing_of(frame.assign(**each), sales) for each in changes] == ["older", "newer", "other", "other"]
    assert "5 to 10, as the study's settings say" in chapter(assessed_at(housing="newer"))
    study = replace(results.assessments.overall.study, cod=Estimate(14.6, 13.9, 15.3))
    verdicts = [judge.uniformity(Stratum(study, housing)) for housing in ("newer", "older", "other")]
    assert verdicts == ["too uneven", "near the limit", "even enough"]


def roll_of(folder, parcels, tmp_path):
    parcels.to_csv(tmp_path / "parcels.csv", index=False)
    return run.roll_of(source_from([folder]), tmp_path / "parcels.csv")


def test_parcels_that_differ_only_in_having_sold_get_the_same_value(folder, table, results, tmp_path):
    sold = table[:60]
    unsold = sold.assign(parcel=sold["parcel"] + "9", address=None, price=None, sale_date=None)
    parcels = roll_of(folder, pd.concat([sold, unsold]), tmp_path).parcels[["estimate", "low", "high", "notes"]]
    assert parcels[:60].to_numpy().tolist() == parcels[60:].to_numpy().tolist()
    ordinary = made_up.estimate(folder, tmp_path / "parcels.csv")
    assert parcels["estimate"][60:].tolist() == pytest.approx([home.estimate for home in ordinary[60:]], rel=1e-5)
    assert parcels["estimate"][:60].tolist() != pytest.approx([home.estimate for home in ordinary[:60]], rel=1e-3)


def test_the_terms_and_remarks_of_a_parcels_sale_do_not_change_its_value(study, tmp_path):
    table = made_up.log_market(90).drop(columns="sale_date").assign(financing=["Cash", "Loan", "Loan"] * 30)
    table["price"] *= np.where(table["financing"] == "Cash", 0.7, 1)
    said = ["Needs a lot of work and is sold as is, so bring a builder", "Renovated all through, with a new kitchen"]
    is_dear = table["price"] > table["price"].median()
    table["remarks"] = [f"{said[dear]} number {row}" for row, dear in enumerate(is_dear)]
    twins = made_up.homes(1, seed=1).iloc[[0, 0, 0]]
    twins = twins.assign(financing=["Cash", "Loan", None], remarks=[said[0], None, said[1]])
    folder = study(table, '[predictors]\ninclude = ["financing"]')
    roll = roll_of(folder, twins, tmp_path)
    assert (roll.parcels["estimate"].nunique(), roll.valued_at) == (1, None)
    assert roll.parcels["estimate"][0] == pytest.approx(made_up.estimate(folder, tmp_path / "parcels.csv")[1].estimate)


def test_the_command_keeps_each_parcels_number_and_assessment(folder, table, results, tmp_path):
    parcels = table[:3].drop(columns=["price", "sale_date", "address"]).astype({"sqft": object, "beds": object})
    parcels = parcels.assign(parcel=["0012-03", "000450", "7"], assessed_value=[250_000, None, 90_500])
    parcels.loc[1, "beds"], parcels.loc[2, "sqft"] = None, None
    parcels.to_csv(tmp_path / "parcels.csv", index=False)
    done = made_up.run_here("estimate", folder, "--homes", tmp_path / "parcels.csv", "--roll")
    header, *rows = (line.split(",", 7) for line in done.stdout.splitlines())
    assert header == ["row", "id", "assessed_value", "estimate", "low", "high", "valued_at", "note"]
    assert [row[:3] for row in rows] == [["2", "0012-03", "250000"], ["3", "000450", ""], ["4", "7", "90500"]]
    assert rows[0][6:] == [str(table["sale_date"].max().date()), ""]
    assert "taken from similar homes: beds" in rows[1][7]
    assert rows[2][3:] == ["", "", "", "", "not valued: it has no living area"]
    assert "not used" not in done.stderr
    refused = made_up.run_here("estimate", folder, "--roll", "--as-of", "sold")
    assert (refused.returncode, "Leave out --as-of sold" in refused.stderr) == (2, True)
