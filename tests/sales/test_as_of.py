"""Nothing after the valuation date is seen."""

from datetime import date

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sales.rows import ledger
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

AS_OF = "as_of = 2022-09-30"
TABLE = made_up.log_market(240).assign(deck=range(240), status="Sold")
EARLY = TABLE[TABLE["sale_date"] <= "2022-09-30"]
LATE = TABLE.drop(EARLY.index)
FUTURES = {
    "dearer": LATE.assign(price=LATE["price"] * 30),
    "lots in acres": LATE.assign(lot_size=2),
    "other spellings": LATE.assign(garage=LATE["garage"].str.upper(), deck="large"),
    "a column that gives the price away": LATE.assign(deck=LATE["price"]),
    "quick resales": EARLY.assign(sale_date=pd.Timestamp("2022-10-01"), price=EARLY["price"] * 2),
}


@pytest.fixture(scope="module")
def then(tmp_path_factory):
    return made_up.load(made_up.write_study(tmp_path_factory.mktemp("then"), EARLY, AS_OF))


@pytest.mark.parametrize("future", FUTURES)
def test_later_sales_move_nothing(sales_of, then, future):
    now = sales_of(pd.concat([EARLY, FUTURES[future]]), AS_OF)
    pd.testing.assert_frame_equal(now.frame, then.frame)
    assert (now.predictors, now.notes, now.excluded) == (then.predictors, then.notes, then.excluded)
    assert (now.dropped, now.as_of) == ({ledger.LATER: len(FUTURES[future])}, date(2022, 9, 30))


def test_undated_sales_go_only_if_some_sale_is_later_and_listings_stay(sales_of):
    others = LATE[:3].assign(sale_date=None, status=["Sold", "Active", "Active"])
    relisted = LATE[1:2]
    assert sales_of(pd.concat([EARLY, others]), AS_OF).rows_kept == len(EARLY) + 1
    sales = sales_of(pd.concat([EARLY, others, relisted]), AS_OF)
    assert sales.dropped == {ledger.LATER: 1, ledger.UNDATED: 1, ledger.LISTING: 2}


def test_a_date_before_every_sale(sales_of):
    with pytest.raises(InputError, match="every sale is after the valuation date"):
        sales_of(LATE, AS_OF)
