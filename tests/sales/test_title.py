import pytest

from analysis.sales.table import Column
from analysis.sales.title import title_of
from analysis.sources import source_from
from tests import made_up

TABLE = made_up.log_market(20)


@pytest.mark.parametrize(
    ("name", "towns", "title"),
    [
        ("old town", ["Amherst"], "Old town"),
        ("redfin_2024-05-01", ["AMHERST"], "Amherst home sales, 2022 to 2023"),
        ("redfin_2024-05-01", ["Hadley", "Amherst"], "Amherst and Hadley home sales, 2022 to 2023"),
        ("nyc_staten_island_sold", list("ABCD"), "NYC Staten Island home sales, 2022 to 2023"),
        ("export_1", list("ABCD"), "Home sales, 2022 to 2023"),
    ],
)
def test_a_files_name_is_no_title(tmp_path, name, towns, title):
    folder = made_up.write_study(tmp_path / name, TABLE.assign(city=towns * (20 // len(towns))))
    assert title_of(source_from([folder]), made_up.load(folder)) == title


def test_a_place_in_capitals_is_a_name_and_a_code_is_left_alone():
    levels = ["TODT HILL", "NEW DORP-BEACH", "SWISU 4", "NE", "NAmes", "SW1A"]
    assert list(map(Column("neighborhood").level, levels)) == ["Todt Hill", "New Dorp-Beach", *levels[2:]]
