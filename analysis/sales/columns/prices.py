"""Each row's status and price. That is a sold or an asking price, and neither ever stands in for the other."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.sales.columns.cells import Reading, RoleCells, fits_better_scaled
from analysis.sales.columns.evidence import PRICE_ROLES
from analysis.sales.columns.vocabulary import is_no_home, scale_in, values_are
from analysis.sales.reading import numbers
from analysis.sales.reading.text import map_distinct

CURRENCY_IN_HEADER = re.compile(r"[$€£¥₹₩]|\b(USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|INR)\b")


class Prices(NamedTuple):
    price: Reading
    beside: dict[str, Reading]  # These are the other sums of money that a row gives, by role.
    currency: str | None
    headers: dict[bool, str]  # Listings and sales may take their prices from different columns.


def read_statuses(table: RoleCells) -> pd.DataFrame:
    """Flags for what each row is (a sale, a listing, a rental or a builder's plan), and its status as written."""
    status, sale_type = table.cells("status"), table.cells("sale_type")

    def marked(kind: str) -> pd.Series:
        return values_are(kind, sale_type) | values_are(kind, status)

    blank = pd.Series(np.nan, index=table.index)
    closed = table.values.get("sold_price", blank) > 0
    only_asked = table.values.get("list_price", blank).notna() & ~closed & table.values.get("price", blank).isna()
    has_sold_prices = bool({"sold_price", "price", "last_sale_price"} & table.roles.keys())
    sold = marked("sold") | values_are("yes", table.cells("sold_flag"))
    ended = values_are("ended", status) & ~values_are("sold", sale_type) & ~closed
    ended |= values_are("no", table.cells("sold_flag"))
    # Beside a sold price, a county's one-letter "A" means arm's length and not active.
    on_offer = marked("listing") & ~(closed & status.str.len().eq(1))
    listing = (~sold & (on_offer | only_asked | ended)) | ("list_price" in table.roles and not has_sold_prices)
    # An MLS has a broad type, such as "Residential Lease", beside the sub-type that takes the role.
    broad, narrow = table.cells("broad_type"), table.cells("property_type")
    return pd.DataFrame({
        "plan": marked("plan"),
        "rental": marked("rental") | values_are("rental", broad) | values_are("rental", narrow),
        "ended": ended,
        "not_residential": is_no_home(broad),
        "from_portal": sale_type.notna(),
        "listing": listing,
        "sold": sold | closed,
        "status": status,
    })  # fmt: skip


def read_prices(table: RoleCells, listing: pd.Series) -> Prices | None:
    amounts = {role: _scaled(table, role) for role in PRICE_ROLES if role in table.roles}
    if not amounts:
        return None
    blank = pd.Series(np.nan, index=table.index)
    closed, plain, asked, last = (amounts.get(role, blank) for role in PRICE_ROLES)
    sold_price = closed if "sold_price" in amounts else plain if "price" in amounts else last
    asking_price = closed if amounts.keys() == {"sold_price"} else asked.fillna(plain)
    orders = {True: ("list_price", "price"), False: ("sold_price", "price", "last_sale_price")}
    roles = {kind: next(role for role in (*order, *PRICE_ROLES) if role in amounts) for kind, order in orders.items()}
    used = roles[bool(listing.mean() > 0.5)]
    # Beside only a last sale's price, a list price is that of another offer or a copy.
    has_both = "list_price" in amounts and bool({"sold_price", "price"} & amounts.keys())
    beside: list[str] = [role for role in ("original_list_price", "concessions") if role in table.roles]
    if has_both or (table.habits and "list_price" in amounts):
        beside.append("list_price")
    return Prices(
        Reading(sold_price.mask(listing, asking_price), (used,)),
        {role: Reading(_scaled(table, role).where(lambda sums: sums >= 0), (role,)) for role in beside},
        _currency(table, used),
        {kind: table.header(role) for kind, role in roles.items() if (listing == kind).any()},
    )


def _scaled(table: RoleCells, role: str) -> pd.Series:
    values, setting = table.values[role], table.settings.price_scale
    scale = setting or scale_in(table.header(role))
    if scale == 1:
        return values
    applies = ~map_distinct(table.cells(role), numbers.names_its_scale, float).eq(1)
    if setting and table.habits and table.habits.usual_price:  # A home's price may be typed in full.
        applies &= fits_better_scaled(values, scale, table.habits.usual_price)
        table.doubt(table.roles[role], applies, f"was multiplied by {scale:,g}, as the sales' prices are")
    return values.mask(applies, (values * scale).round(2))


def scaled_like_prices(table: RoleCells, amounts: pd.Series, prices: pd.Series) -> pd.Series:
    """Assessed values may be in the prices' thousands or in full, and their size shows which."""
    scale = table.settings.price_scale
    is_scaled = scale and prices.median() > 0 and fits_better_scaled(amounts, scale, prices.median()).mean() > 0.5
    return amounts * scale if is_scaled else amounts


def _currency(table: RoleCells, role: str) -> str | None:
    in_header = CURRENCY_IN_HEADER.search(table.header(role).upper().replace("_", " "))
    in_column = table.cells("currency").mode()
    named = in_header[0] if in_header else next(iter(in_column), None)
    return numbers.currency_shown(pd.Series([f"{named}1"]) if named else table.cells(role))
