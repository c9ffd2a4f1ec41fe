"""What an edition keeps, what the next report says of it, and what may not be published after it."""

import shutil
from datetime import date

import pandas as pd
import pytest

from analysis.assets import GENERATED, SITE
from analysis.errors import InputError
from analysis.findings.describe import describe
from analysis.outputs.export import study_data
from analysis.present.editions import Edition, Figures, breaks, since
from analysis.present.formats import Voice
from analysis.project.build import prepare
from analysis.project.editions import check_against_last_edition, record_edition
from analysis.results import Results
from analysis.sales.load import sales_from_frame
from analysis.sales.table import Sales, Units
from analysis.settings import Settings
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

TABLE = made_up.log_market(1400).drop(columns=["latitude", "longitude", "garage", "lot_size", "address"])
DATES = TABLE["sale_date"]
IS_LATE = (DATES >= "2023-08-01") & (TABLE.index % 5 == 0)
THEN, NOW = TABLE[(DATES < "2023-11-01") & ~IS_LATE], TABLE[DATES < "2023-12-01"]


def figures(table, **settings):
    sales = sales_from_frame(table, Settings(**settings))
    return Figures.of(study_data(Results("town", "Town", Settings(), sales, describe(sales))))


@pytest.fixture(scope="module")
def then():
    return figures(THEN)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (NOW, None),
        (NOW[NOW["sale_date"] >= "2022-02-10"], None),  # The source keeps a fixed span.
        (NOW[NOW.index % 50 > 0], None),
        (NOW[::2], "lost many sales"),
        (NOW[NOW["sale_date"].dt.to_period("M") != "2022-07"], "in July 2022, 0 are left"),
        (NOW[NOW["sale_date"] >= "2023-01-01"], "lost many sales"),
        (NOW.rename(columns={"beds": "x17"}), "no column is read as beds"),
        (NOW.assign(year_built=None), "no column is read as year_built"),
        (NOW[NOW["sale_date"] < "2023-10-01"], "it was October 2023, and is now September 2023"),
        (NOW.assign(price=NOW["price"] * 1.2), "past prices have jumped"),
        (NOW.assign(sqft=NOW["sqft"] * 0.7), "past prices for a unit of area have jumped"),
        (pd.concat([THEN, NOW[NOW["sale_date"] >= "2023-11-01"].eval("price = price / 1000")]), "more can be used"),
    ],
)
def test_late_sales_pass_and_a_broken_source_does_not(then, table, expected):
    found = breaks(then, figures(table))
    assert any(expected in each for each in found) if expected else found == []


def test_a_revised_change_is_read_from_the_new_index_at_the_old_month(then):
    def with_index(figures, values, change):
        months = {month: row.model_copy(update={"index": values.get(month)}) for month, row in figures.months.items()}
        return figures.model_copy(update={"months": months, "yearly_change": change, "window_months": 3})

    edition = Edition(recorded=date(2023, 11, 10), studies={"town": with_index(then, {}, 0.1)})
    now = with_index(figures(NOW), {"2022-10": 100, "2023-10": 108}, 0.05)
    found = since([edition], "town", now, Voice(Units(), asking=False))
    assert found.revisions.rows()[1] == (
        "Like-for-like change in the year to Aug–Oct 2023",
        "+10.0%",
        "+8.0%",
        "−2.0 points",
    )
    assert found.sentences == [
        f"The last edition, of 10 November 2023, ran to October 2023. This one adds November 2023, with "
        f"{(NOW['sale_date'] >= '2023-11-01').sum()} sales.",
        f"The months that it covered have since gained {(IS_LATE & (DATES < '2023-11-01')).sum()} sales.",
    ]


def test_the_cycle_of_a_project(tmp_path, monkeypatch):
    """The site stands in for Quarto's, which copies these files. No model is needed, so none is fitted."""
    monkeypatch.setattr(Sales, "can_model", False)
    monkeypatch.setattr("analysis.present.figures.draw", lambda *arguments, **options: {})

    def render(table):
        made_up.write_study(tmp_path / "data/town", table)
        prepare(tmp_path, use_cache=False)
        shutil.copytree(tmp_path / GENERATED, tmp_path / SITE / GENERATED, dirs_exist_ok=True)
        shutil.copy(tmp_path / GENERATED / "results.json", tmp_path / SITE)
        return (tmp_path / GENERATED / "_summary.md").read_text(encoding="utf-8")

    assert "Since the last edition" not in render(THEN)
    assert not check_against_last_edition(tmp_path)
    record_edition(tmp_path)
    assert "no new edition" in record_edition(tmp_path)
    (first,), brief = (tmp_path / "editions").iterdir(), tmp_path / GENERATED / "town/briefs/2023-10.html"
    published = brief.read_bytes()
    assert (first.stat().st_size < 20_000, "0-70000" in first.read_text(encoding="utf-8")) == (True, False)

    summary = render(NOW)
    assert check_against_last_edition(tmp_path)
    assert all(
        words in summary for words in ("## Since the last edition", "Sales in October 2023", "town/briefs/2023-10.html")
    )
    assert brief.read_bytes() == published
    record_edition(tmp_path)
    assert render(NOW) == summary

    render(NOW[::2])
    with pytest.raises(InputError, match="town: earlier months have lost many sales"):
        check_against_last_edition(tmp_path)
    record_edition(tmp_path)
    assert check_against_last_edition(tmp_path)
