"""A file as people save it gives the same sales as a clean one."""

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sales.reading import limits
from tests import made_up

CLEAN = made_up.log_market(30).assign(neighborhood=["Côte d'Or", "Old Town"] * 15)
COMPARED = ["price", "living_area", "baths", "lot_area", "sale_date", "zip", "longitude", "neighborhood", "part"]


def csv(table=CLEAN, **options):
    return table.to_csv(index=False, **options)


def changed(**columns):
    return csv(CLEAN.assign(**{name: CLEAN[name].map(change) for name, change in columns.items()}))


def dated(form):
    return changed(sale_date=lambda when: when.strftime(form))


SAVED = {
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "tabs": csv(sep="\t"),
    "byte-order mark": csv().encode("utf-8-sig"),
    "windows-1252": csv().encode("cp1252"),
    "utf-16": csv(sep="\t").encode("utf-16"),
    "windows line ends": csv(lineterminator="\r\n"),
    "old mac line ends": csv(lineterminator="\r"),
    "title": "Sales, 2022 to 2023\nExported: 3 May 2024\n\n" + csv(),
    "separator line": "sep=;\n" + csv(sep=";"),
    "blank rows": csv().replace("\n", "\n\n,,,\n", 3),
    "notice and footer": csv().replace("\n", '\n"By MLS rules, some are left out"\n', 1) + "Over 500 results.\n",
    "totals": csv() + f"Total,,,50000,90,60,,,,,,,{CLEAN['price'].sum()},\n",
    "pasted twice": csv() + csv(),
    "header case and spaces": csv(CLEAN.rename(columns=lambda name: f" {name.upper().replace('_', ' ')} ")),
    "column order": csv(CLEAN[CLEAN.columns[::-1]]),
    "r row names": csv().split("\n")[0] + "\n" + CLEAN.to_csv(header=False),
    "dollars": changed(price="${:,.0f}".format),
    "thousands points": changed(price=lambda price: f"{price:,.0f}".replace(",", ".")),
    "thousands as k": changed(price=lambda price: f"{price / 1000:g}K"),
    "exponents": changed(price="{:.6e}".format),
    "units in cells": changed(sqft="{:,.0f} sq ft".format),
    "acres": changed(lot_size=lambda lot: lot / 43_560),
    "acres in cells": changed(lot_size=lambda lot: f"{lot / 43_560} acres"),
    "typographic minus": changed(longitude=lambda east: str(east).replace("-", "−")),
    "zip+4": changed(zip="{}-1234".format),
    "zip as a number": changed(zip=float),
    "zip with a z": changed(zip="z{}".format),
    "redfin dates": dated("%B-%d-%Y"),
    "american dates": dated("%m/%d/%y"),
    "day-first dates": dated("%d.%m.%Y"),
    "dates in words": dated("%d %b %Y"),
    "compact dates": dated("%Y%m%dT000000"),
    "dates with a clock": dated("%a %b %d 00:00:00 EDT %Y"),
    "dates with a zone": dated("%Y-%m-%dT10:30:00+02:00"),
    "excel serial dates": changed(sale_date=lambda when: (when - pd.Timestamp("1899-12-30")).days),
    "epoch dates": changed(sale_date=lambda when: int(when.timestamp() * 1000)),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return made_up.load(made_up.write_study(tmp_path_factory.mktemp("clean"), CLEAN))


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_gives_the_clean_result(sales_of, clean, form):
    sales = sales_of(SAVED[form])
    pd.testing.assert_frame_equal(sales.frame[COMPARED], clean.frame[COMPARED])
    assert sales.frame["price"].sum() == CLEAN["price"].sum()
    assert set(sales.frame["zip"]) == {"01001", "01002"}


@pytest.mark.parametrize("name", ["sales.xlsx", "sales.parquet"])
def test_workbook_and_parquet(tmp_path, sales_of, name):
    if name.endswith("xlsx"):
        with pd.ExcelWriter(tmp_path / name) as book:
            pd.DataFrame({"About": ["these sales"]}).to_excel(book, sheet_name="About")
            CLEAN.to_excel(book, sheet_name="Sales", startrow=2, index=False)
    else:
        CLEAN.to_parquet(tmp_path / name)
    pd.testing.assert_frame_equal(made_up.load(tmp_path / name).frame[COMPARED], sales_of(CLEAN).frame[COMPARED])


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "-", "—", "#N/A"])
def test_blanks(sales_of, blank):
    sales = sales_of(f"price,sqft,beds\n200000,1000,{blank}\n300000,1500,3\n")
    assert sales.frame["beds"].count() == 1
    assert not sales.impossible


def test_none_is_a_real_level_and_case_makes_no_new_one(sales_of):
    table = CLEAN.assign(veneer=["None", "Brick Face", "Brick Face", "BRICK  FACE", "None"] * 6)
    sales = sales_of(table, '[predictors]\nalways = ["veneer"]')
    assert sales.frame["other_veneer"].value_counts().to_dict() == {"Brick Face": 18, "None": 12}


@pytest.mark.parametrize("settings", [None, '[columns]\nsale_date = "Yr Sold"\nsale_month = "Mo Sold"'])
def test_year_and_month_in_two_columns(sales_of, settings):
    sales = sales_of("price,sqft,Yr Sold,Mo Sold\n200000,1000,2021,March\n300000,1500,2020,11\n", settings)
    assert set(sales.frame["sale_date"]) == {pd.Timestamp("2021-03-01"), pd.Timestamp("2020-11-01")}


def test_utf_8_full_of_accents_is_not_taken_for_windows_1252(sales_of):
    assert set(sales_of(CLEAN.assign(neighborhood="ÉÉÉ")).frame["neighborhood"]) == {"ÉÉÉ"}


def test_rows_are_numbered_as_a_spreadsheet_does(sales_of):
    sales = sales_of("Title\n\nprice,sqft\n200000,1000\n\n300000,1500\n")
    assert dict(zip(sales.frame["price"], sales.frame["row"], strict=True)) == {200_000: 4, 300_000: 6}


def test_files_stack_whatever_their_headers_spelling(study):
    folder = study("SalePrice,GrLivArea,OverallQual\n200000,1000,5\n")
    made_up.write_study(folder, "Sale Price;Gr.Liv.Area;overall_qual\n300000;1500;7\n", name="more.csv")
    made_up.write_study(folder, "price,sqft\n", name="empty.csv")
    sales = made_up.load(folder)
    assert sorted(sales.frame["other_overallqual"]) == [5, 7]
    assert sales.notes == ("empty.csv has no rows.",)


@pytest.mark.parametrize(
    ("table", "cause", "settings"),
    [
        ("price,sqft,date\n200000,1000,01/02/2024\n", "date_order", 'date_order = "day-first"'),
        ("Sale Price,Sold Price,sqft\n200000,210000,1000\n", "equally likely", '[columns]\nprice = "Sale Price"'),
        ("price;sqft;lot size\n200000;1000;1.234\n", "decimal", 'decimal = ","'),
        ("price,area\n200000,95\n", "area_unit", 'area_unit = "sqm"'),
        ("paid,sqft\n200000,1000\n", "no price column", '[columns]\nprice = "paid"'),
        ("price,inside\n200000,1000\n", "no living area column", '[columns]\nliving_area = "inside"'),
        ("price,sqft\n500,1000\n200,900\n", "price_scale.*min_price", "min_price = 300"),
    ],
)
def test_the_message_names_the_file_and_the_setting_that_cures_it(sales_of, table, cause, settings):
    with pytest.raises(InputError, match=f"sales.csv.*{cause}"):
        sales_of(table)
    assert sales_of(table, settings).rows_kept == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "no rows"),
        ("price,sqft\n", "no rows"),
        ("address,price,sqft\n1 Elm St,200000,900\n2 Elm St, Apt 4,300000,1000\n", "row 3 has 4 cells"),
        ('price,sqft,beds,a\n200000,900,3,"x\n300000,1000,3,y\n310000,1100,3,z\n', "never closed"),
        ("price,sqft,date\n200000,1000,13/02/2024\n210000,1100,02/13/2024\n", "both"),
        ("price,sqft,date\n" + "200000,1000,spring 2024\n210000,1000,2024-06-30\n" * 3, "cannot be read"),
    ],
)
def test_broken_tables(sales_of, table, cause):
    with pytest.raises(InputError, match=cause):
        sales_of(table)


def test_limits(sales_of, study):
    with pytest.raises(InputError, match="1,002 columns"):
        sales_of("price,sqft," + ",".join(f"c{n}" for n in range(1000)) + "\n200000,1000\n")
    with pytest.raises(InputError, match="2,000,000 rows"):
        sales_of("price,sqft\n" + "200000,900\n" * (limits.MAX_ROWS + 1))
    folder = study("price,sqft\n")
    with (folder / "sales.csv").open("ab") as file:
        file.truncate(limits.MAX_BYTES + 10**8)
    with pytest.raises(InputError, match="limit of 1 GB"):
        made_up.load(folder)
