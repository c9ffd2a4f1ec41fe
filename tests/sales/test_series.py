"""A series as FRED and the statistics offices export it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.sales.series import _by_month, read_series
from analysis.sources import source_from
from tests import made_up

MONTHS = pd.period_range("2021-01", "2023-12", freq="M")
LEVELS = pd.Series(np.round(250 * 1.004 ** np.arange(len(MONTHS)), 1), MONTHS)


def rows(pattern, levels=LEVELS):
    return "".join(f"{month.start_time:{pattern}}".replace("#", str(level)) + "\n" for month, level in levels.items())


@pytest.fixture
def read(study):
    def run(text, name="inflation"):
        folder = made_up.write_study(study("price,sqft\n1,1\n", f'series.{name} = "s.csv"'), text, name="s.csv")
        source = source_from([folder])
        assert len(source.tables) == 1
        return read_series(source)[name]

    return run


@pytest.mark.parametrize(
    "text",
    [
        "observation_date,CPIAUCNS\n" + rows("%Y-%m-%d,#"),
        rows("%d/%m/%Y,#", LEVELS[::-1]),
        "Date,Index,Inflation\n" + rows("%m/%d/%Y,#,0.%m"),
        "Series ID,Year,Period,Value\n" + rows("CUUR0000SA0,%Y,M%m,#") + "CUUR0000SA0,2023,M13,1\n",
        '"Title","CPIH INDEX 2015=100"\n"CDID","L522"\n"2021","1"\n"2022","2"\n"2021 Q1","3"\n' + rows('"%Y %b","#"'),
        "geo,freq,TIME_PERIOD,OBS_VALUE,DECIMALS\n" + rows("DE,M,%Y-%m,#,1"),
        "Monat;Index\n" + rows("01_%m_%Y;#").replace(".", ",").replace("_", "."),
        "CPI for All Urban Consumers\n\nYear," + ",".join(MONTHS[:12].strftime("%b")) + ",HALF1\n"
        + "".join(f"{year},{','.join(map(str, LEVELS[str(year)]))},1\n" for year in (2021, 2022, 2023)),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_months(read, text):
    assert read(text).values.to_dict() == LEVELS.to_dict()


def test_weeks_are_averaged_and_a_year_stands_for_its_months(read):
    weekly = read("DATE,MORTGAGE30US\n2022-01-06,3\n2022-01-13,.\n2022-01-20,4\n2022-02-03,5\n", "mortgage_rate")
    assert weekly.values.tolist() == [3.5, 5]
    yearly = read('Year,Median income\n2020,"61,000"\n2021,64000\n', "income")
    np.testing.assert_equal(
        yearly.at(pd.PeriodIndex(["2020-01", "2021-12", "2022-01"], freq="M")), [61_000, 64_000, np.nan]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,rate\n" + rows("%Y-%m,%m.1"), "looks like a rate of inflation"),
        ("date,north,south\n" + rows("%Y-%m,#,#"), "any of north, south"),
        ("date,value\n" + rows("%Y-%m,#") + rows("%Y-%m,1#"), "several values for one date"),
        ("name,colour\na,red\nb,blue\n", "no column of values"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.integers(1, 20), st.integers(1, 8))
def test_only_a_short_gap_is_bridged(start, length):
    kept = LEVELS.drop(MONTHS[start : start + length])
    found = _by_month(pd.Series(kept.index.to_timestamp()), kept, "a file")
    assert list(found.bridged) == list(MONTHS[start : start + length]) * (length <= 3)
    assert found.values.isna().sum() == length * (length > 3)
    assert (found.values / LEVELS - 1).abs().max() < 0.001
