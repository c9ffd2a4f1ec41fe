import csv
import io
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from jinja2 import FileSystemLoader

from analysis.errors import InputError, Mistakes
from analysis.findings.compare import compare
from analysis.outputs.notes import notes_chapter
from analysis.present import claims, formats
from analysis.present.escape import to_csv
from analysis.present.templating import environment, render
from analysis.results.comparison import Comparison, Predictions, Score
from analysis.results.valuation import Coverage, RatioStudy
from analysis.sales.table import Units
from analysis.stats.intervals import Estimate, share
from tests import made_up

UP, DOWN, UNCLEAR = Estimate(5, 1, 9), Estimate(-5, -9, -1), Estimate(5, -1, 11)
VOICE = formats.Voice(Units(), asking=False)


def test_a_short_amount_has_at_most_one_decimal_of_thousands():
    assert list(map(VOICE.short, (0, 950, 2209, -2500, 102_500, 999_990, 1_250_000))) == [
        "$0", "$950", "$2,209", "−$2.5k", "$102.5k", "$1M", "$1.25M",
    ]  # fmt: skip


def test_a_verdict_needs_the_whole_interval():
    assert [claims.more_or_less(e) for e in (UP, DOWN, UNCLEAR)] == ["more", "less", ""]
    assert [claims.data.strength(r) for r in (0.696, -0.5, 0.2, 0.1)] == ["strong", "moderate", "weak", "negligible"]
    assert [claims.models.bias(Estimate(r, r - 0.01, r + 0.01)) for r in (1.05, 0.95)] == ["high", "low"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ((0.02, 0.001, 0.04), "rose"),
        ((-0.2, -0.39, -0.01), "fell"),
        ((0.01, -0.01, 0.03), "flat"),
        ((0.02, -0.01, 0.04), "too few sales to tell"),
        ((0.0, -0.07, 0.07), "too few sales to tell"),
        ((0.03, -0.001, 0.061), "too few sales to tell"),
    ],
)
def test_the_words_for_a_change_follow_its_interval(change, words):
    assert claims.movement(Estimate(*change)) == words


@pytest.mark.parametrize(
    ("inside", "count", "words"),
    [(16, 20, "too few to tell"), (10, 20, "too few to tell"), (800, 1000, "too narrow"), (450, 500, "about right")],
)
def test_coverage_is_judged_only_on_enough_sales(inside, count, words):
    covered = share([True] * inside + [False] * (count - inside))
    assert claims.models.coverage_verdict(Coverage("", count, covered, 0)) == words


def test_better_and_overfits():
    def score(name, train, test, gap, behind):
        return Score(name, 1, train, Estimate(test, test, test), UP, UP, UP, gap, behind)

    scores = [
        score("a", 99, 100, UP, Estimate(0, 0, 0)),
        score("b", 40, 105, UP, UNCLEAR),
        score("c", 90, 130, UNCLEAR, UP),
    ]
    ranking = claims.models.ranking(Comparison(90, {each.name: each for each in scores}))
    assert (ranking.best.name, ranking.tied, ranking.worse, ranking.overfitting) == ("a", ["b"], ["c"], ["b"])


def test_a_paired_test_finds_a_small_steady_lead_and_not_a_lucky_one():
    random = np.random.default_rng(0)
    price = pd.DataFrame({"price": random.uniform(1e5, 3e5, 300)})
    misses = random.normal(0, 2e4, 300)
    errors = {"first": misses, "closer": 0.98 * misses, "lucky": 0.98 * random.permutation(misses)}

    def compared(rows):
        truth = price["price"].to_numpy()[:rows]
        guesses = {name: truth + each[:rows] for name, each in errors.items()}
        sales = SimpleNamespace(test=price[:rows], learning=price[:rows], seed=0)
        found = compare({name: Predictions(each, truth, each) for name, each in guesses.items()}, sales)
        return found.scores, partial(claims.models.paired_verdict, comparison=found)

    scores, verdict = compared(300)
    first, closer, lucky = (scores[name] for name in errors)
    assert set(first.against) == {"mean", "closer", "lucky"}
    assert closer.against["first"].value == pytest.approx(-0.02 * first.test_rmse.value)
    assert closer.test_rmse.high > first.test_rmse.value
    gaps = closer.against["first"], first.against["closer"], lucky.against["first"]
    assert list(map(verdict, gaps)) == ["better", "worse", "too close to call"]
    scores, verdict = compared(19)
    assert verdict(scores["closer"].against["first"]) == "too few to tell"


@pytest.mark.parametrize(("cod", "missed"), [(4, []), (10, []), (16, ["COD"])])
def test_our_own_estimates_cannot_be_too_even(cod, missed):
    study = RatioStudy("", 1, *(Estimate(value, value, value) for value in (1, cod, 1, 0)), UP)
    assert claims.models.outside_usual_ranges(study) == missed


def test_money_is_rounded_to_what_the_interval_supports():
    assert VOICE.about(Estimate(14_203.77, 11_020, 17_390)) == "$14,000"
    assert VOICE.about(Estimate(4_912, 4_300, 5_600)) == "$4,900"
    assert VOICE.between(Estimate(400, -912, 1688), signed=True) == "−$900 to +$1,700"
    assert VOICE.between(Estimate(20_000, 40, 39_960)) == "$40 to $40,000"
    assert VOICE.about(Estimate(2.534, 2.1, 3)) == "$2.50"
    assert formats.Voice(Units(""), False).about(Estimate(-4_912, -5_600, -4_300)) == "−4,900"
    assert formats.Voice(Units("CHF"), False).exact(999_950) == "CHF\u00a0999,950"
    assert (formats.quantity(1995), formats.quantity(1995, "sq ft"), formats.percent(-0.0001)) == (
        "1995",
        "1,995 sq ft",
        "0%",
    )


def test_a_change_is_rounded_to_what_the_interval_supports():
    assert formats.change_with_range(Estimate(0.0834, 0.051, 0.117)) == "+8% (+5% to +12%)"
    assert formats.change_with_range(Estimate(0.0834, 0.079, 0.088)) == "+8.3% (+7.9% to +8.8%)"
    assert formats.change_with_range(Estimate(0.04, 0.002, 0.078)) == "+4.0% (+0.2% to +7.8%)"
    assert formats.change_with_range(Estimate(0.019, 0.0003, 0.038)) == "+1.9% (+0.03% to +3.8%)"


def test_csv_text_is_no_formula_and_numbers_stay_numbers():
    (row,) = csv.reader(io.StringIO(to_csv([["=1+1", "+a", "-a", "@a", " =a", "-5", -5.5, "a=b"]])))
    assert row == ["'=1+1", "'+a", "'-a", "'@a", "' =a", "-5", "-5.5", "a=b"]


def test_an_undefined_name_in_a_template_is_an_error(tmp_path):
    (tmp_path / "a.j2").write_text("fine\n{{ missing }}")
    with pytest.raises(InputError, match=r"a\.j2: line 2.*missing"):
        render(lambda: environment(FileSystemLoader(tmp_path)).get_template("a.j2"), tmp_path / "a.j2", {})


@pytest.fixture
def notes(study):
    folder = study("price,sqft\n200000,1000\n")

    def chapter(text):
        (folder / "notes.md").write_text(text)
        written, _ = notes_chapter(folder / "notes.md", made_up.results_of(folder), str, mistakes := Mistakes())
        mistakes.stop_if_any()
        return written

    return chapter


def test_notes_quote_results(notes):
    assert notes("Median: {{ median_price | exact }} {#keep}").endswith("Median: &#36;200,000 {#keep}")


@pytest.mark.parametrize(
    "text",
    [
        "{{ title.__class__.__mro__ }}",
        "{% include 'study.toml' %}",
        "{{ sales.frame }}",
        "{{ 1 +",
        "![a](../secret.png)",
    ],
)
def test_notes_are_sandboxed(notes, text):
    with pytest.raises(InputError, match=r"notes\.md"):
        notes(text)
