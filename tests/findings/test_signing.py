"""A grid that a reviewer can follow, what its preparer adds, and the workbook."""

import html
import io
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.outputs.estimates import candidates_csv, comparables_csv
from analysis.outputs.workbook import valuation_workbook
from analysis.own_outputs import kind_of_output
from analysis.pipeline import run
from analysis.present import provenance
from analysis.present.formats import Voice
from analysis.present.tables.grid import grid
from analysis.project.value import valuation_files
from analysis.sources import source_from
from tests import made_up
from tests.findings.test_homes import HOME, TABLE

pytestmark = pytest.mark.xdist_group("homes")
SETTINGS = 'prepared_by = "Example & Co"\n[rates]\nbaths = 7500\n'
HOMES = [
    HOME | {"address": "1 First St", "opinion": "$455,000", "prepared_for": "=A lender", "use_comparables": "row 2"},
    HOME | {"address": "2 Second St", "sqft": 2600, "lot_size": 30_000},
]
HEADER = "home,comparable,line,amount,note\n"
LINES = HEADER + '1 First St,,Condition,"-$5,000",=1+1\nrow 2,row 2,condition,(800),Newer roof\n3,,=View,2.5%,\n'


@pytest.fixture(scope="module")
def value(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signing")
    table = TABLE.assign(concessions=np.where(TABLE.index % 7 == 0, 4000, 0))

    def value(lines=LINES, settings=SETTINGS, homes=HOMES):
        made_up.write_study(folder, pd.DataFrame(homes), name="homes.csv")
        made_up.write_study(folder, lines, name="lines.csv")
        source = source_from([made_up.write_study(folder / "sales", table, settings)]).with_settings(
            show_addresses=True
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("analysis.present.figures.draw_home", lambda *arguments: {})
            return run.valuation_of(source, folder / "homes.csv", adjustments=folder / "lines.csv")[0]

    return value


@pytest.fixture(scope="module")
def results(value):
    return value()


def numbers_in(text):
    found = re.findall(r"([−+]?)\$?(\d[\d,]*\.?\d*)", text)
    return [float(digits.replace(",", "")) * (-1 if sign == "−" else 1) for sign, digits in found]


def test_a_calculator_gets_from_every_printed_price_to_the_value(results):
    for home in results.homes.all:
        names, own, *sales = (column.texts for column in grid(results, Voice.of(results.sales), home).columns)
        at, checked = {name: row for row, name in enumerate(names)}, 0
        lines = [row for row in range(at["Adjusted price"]) if re.match(r"–|All other|.*preparer's", names[row])]
        for cells in sales:
            (price,), amounts = numbers_in(cells[at["Price"]]), [numbers_in(cells[row])[0] for row in lines]
            for row, amount in zip(lines, amounts, strict=True):
                if "%" in cells[row]:
                    expected = price * numbers_in(cells[row])[1] / 100
                elif "per " in names[row] and amount:
                    rate = [*numbers_in(cells[row])[1:], *numbers_in(names[row])][0]
                    expected = rate * (numbers_in(own[row - 1])[0] - numbers_in(cells[row - 1])[0])
                else:
                    assert not amount or names[row].endswith("(preparer's)")
                    continue
                assert amount == pytest.approx(expected, abs=50.01)
                checked += 1
            adjusted, net, gross, weight, share = (
                numbers_in(cells[at[name]])[0]
                for name in ("Adjusted price", "Net adjustment", "Gross adjustment", "Weight", names[-1])
            )
            assert (adjusted, share) == (price + sum(amounts), round(adjusted * weight / 100))
            assert [net, gross] == pytest.approx(np.sum([amounts, np.abs(amounts)], axis=1) / price * 100, abs=0.051)
        assert checked > 15
        assert sum(numbers_in(cells[at["Weight"]])[0] for cells in sales) == 100
        assert sum(numbers_in(cells[-1])[0] for cells in sales) == numbers_in(own[-1])[0] == home.comparables_value


def test_what_the_preparer_supplies_is_marked_and_moves_no_estimate(value, results, tmp_path):
    first, second = results.homes.all
    assert [sale.lines["Condition (preparer's)"] for sale in first.comparables] == [-800, *[-5000] * 4]
    for sale in second.comparables:
        assert sale.lines["=View (preparer's)"] == pytest.approx(0.025 * sale.sale["price"], abs=50)
        assert sale.lines["Bathrooms"] == pytest.approx(7500 * (2 - sale.sale["baths"]), abs=50)
    plain = value(HEADER, "", [home | {"opinion": None, "prepared_for": None} for home in HOMES]).homes.all
    assert [home.estimate for home in plain] == [first.estimate, second.estimate]
    assert (first.unused, first.opinion, second.opinion) == ((), 455_000, None)
    text = re.sub(
        r"&#(\d+);", lambda code: chr(int(code[1])), valuation_files(results, {}, tmp_path)["index.qmd"].decode()
    )
    for words in (
        "In the preparer's opinion, this home is worth $455,000",
        "Prepared by Example & Co for =A lender.",
        "at the preparer's $7,500 per bathroom",
        "Condition (preparer's), sale 1: Newer roof",
        "came with concessions from the seller",
        f"the comparables point to ${round(first.comparables_value, -3):,}",
        "statistical model of the sales, and are no person's opinion",
    ):
        assert words in text
    marked = pd.read_csv(io.StringIO(comparables_csv([first])))["from_preparer"]
    assert set(marked) == {"Bathrooms; Condition (preparer's)"}
    assert "7500" not in "".join(provenance.settings_lines(results))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lines": HEADER + "9 No St,,View,1,\n"}, r'row 2, home: "9 No St" matches no home'),
        ({"lines": HEADER + ",,View,1,\n"}, "row 2: no home is named"),
        ({"lines": HEADER + "2,,View,1,\n2,9 No St,View,1,\n"}, r'row 3, comparable: "9 No St" matches no sale'),
        ({"lines": HEADER + "3,row 2,View,1,\n"}, "row 2: that sale is not among this home's comparables"),
        ({"lines": HEADER + "2,,View,lots,\n"}, r'row 2, amount: "lots" is not an amount'),
        ({"lines": HEADER + "2,,View,15.000,\n"}, "row 2, amount: .* two ways"),
        ({"lines": HEADER + "2,,View,1,\n2,,view,2,\n"}, 'row 3: "View" was already given'),
        ({"homes": [HOME | {"opinion": "455"}]}, "row 2, opinion: .* not a price"),
        ({"settings": "[rates]\ngarage = 5"}, "no numeric feature"),
    ],
)
def test_what_cannot_be_read_is_an_error_that_gives_the_row(value, changes, message):
    with pytest.raises(InputError, match=message):
        value(**changes)


def rows_by_name(sheet):
    return {row[0].value: row for row in sheet.iter_rows()}


def test_the_workbook_keeps_text_as_text_and_is_never_read_as_sales(results, tmp_path):
    (path := tmp_path / "renamed.xlsx").write_bytes(valuation_workbook(results))
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Home 1", "Home 2", "Rates", "Market level", "Candidates"]
    texts = [
        cell for sheet in book for row in sheet.iter_rows() for cell in row if re.search("View|lender", str(cell.value))
    ]
    assert {cell.data_type for cell in texts} == {"s"}
    assert book["Market level"].max_row >= 2 + 12
    assert kind_of_output(path) == "valuation workbook"
    assert kind_of_output(made_up.write_study(tmp_path, LINES, name="lines.csv") / "lines.csv")


def test_a_row_named_for_a_fact_holds_that_fact_even_where_nothing_is_adjusted(value):
    twins = "; ".join(f"row {row + 2}" for row in TABLE.index[TABLE["baths"] == 2][:5])
    found = value(HEADER, "", [HOME | {"use_comparables": twins}])
    sheet = openpyxl.load_workbook(io.BytesIO(valuation_workbook(found)))["Home 1"]
    assert [cell.value for cell in rows_by_name(sheet)["Bathrooms"][1:7]] == [2] * 6


def test_a_candidates_name_makes_it_a_comparable_with_the_gross_that_was_listed(value):
    (home,) = (found := value(HEADER, "", [HOME])).homes.all
    listed = pd.read_csv(io.StringIO(candidates_csv(found)))
    assert len({*listed["sale_row"]} - {each.sale["row"] for each in home.comparables}) == 15
    (home,) = value(HEADER, "", [HOME | {"use_comparables": listed["use_comparables"][7]}]).homes.all
    assert home.comparables[0].sale["row"] == listed["sale_row"][7]
    assert home.comparables[0].gross == pytest.approx(listed["gross"][7], abs=0.02)


def test_the_step_to_the_estimate_adds_up_and_what_is_unusual_is_said(value, tmp_path):
    found = value(
        HEADER + ",,Roof,-9000,\n",
        "",
        [HOME | {"sqft": 7000, "opinion": 5e6, "baths": "some", "colour": "red", "zip": None}],
    )
    text = html.unescape(valuation_files(found, {}, tmp_path)["index.qmd"].decode())
    (sentence,) = re.findall(r"Rounded, the comparables point to.*", text)
    start, *steps, end = numbers_in(sentence.replace("takes off $", "−$").rstrip("."))
    assert start + sum(steps) == end == float(f"{found.homes.all[0].estimate:.3g}")
    assert "It is above every comparable's adjusted price." in text
    assert re.search(r"weak matches\.\s+\w+ need adjustments of over a quarter.*living area", text)
    assert not re.search('colour|“some”|"some"|assumed\\)', text)


def test_libreoffice_recalculates_the_value_when_a_rate_or_a_weight_changes(results, tmp_path):
    office = shutil.which("soffice") or pytest.skip("LibreOffice is not installed")
    book = openpyxl.load_workbook(io.BytesIO(valuation_workbook(results)))  # It drops the stored answers on saving.
    changed = book.copy_worksheet(book["Home 1"])
    rows_by_name(changed)["– the preparer's rate per bathroom"][1].value = 27_500
    rows_by_name(changed)["Weight"][2].value = 0
    book.save(tmp_path / "in.xlsx")
    command = [office, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", tmp_path / "out", tmp_path / "in.xlsx"], check=True, capture_output=True)
    found = openpyxl.load_workbook(tmp_path / "out/in.xlsx", data_only=True)
    values = [
        rows_by_name(found[name])["The comparables' value"][1].value for name in ("Home 1", "Home 2", changed.title)
    ]
    first, second = results.homes.all
    others = first.comparables[1:]
    prices = [sale.adjusted_price + 20_000 * (2 - sale.sale["baths"]) for sale in others]
    expected = np.average(prices, weights=[sale.weight for sale in others])
    assert values == pytest.approx([first.comparables_value, second.comparables_value, expected], abs=1)
