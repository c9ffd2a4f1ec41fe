"""Prices that are not those of the home described: fixed rules on gross faults, the same for every model."""

import numpy as np
import pandas as pd

from analysis.sales.columns.evidence import RISES, without_rents
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_is, values_are
from analysis.sales.reading.text import column_or_blank
from analysis.sales.rows.expected import Expected, expected_prices
from analysis.sales.rows.identity import SAME_AREA
from analysis.sales.rows.keyless import is_flat
from analysis.sales.rows.submarkets import in_a_submarket

# A lot sells under its home's expected price by so many robust standard deviations, within these bounds in logs.
LOT_SPREADS, LOT_GAP = 2.5, (0.3, np.log(2))
MANY_LOTS = 0.05  # Where a larger share of the sales are lots, the expected prices are fitted again without them.
LARGEST_JUDGED = 0.99
RENTS_IN_A_PRICE = (60, 600)  # A price is this many months' rent, for gross yields from 20% down to 2%.
MIN_RENTS = 10
TOKEN_PRICE = 100  # A deed names no more than this for a gift.
QUICK_RESALE_DAYS = 183
QUICK_RESALE_GAIN = 4 / 3
CONTRADICTION = 1.5
AGREEMENT = 1.05  # A printed price per area is rounded, so it agrees only roughly.
RATE_FACTOR = 10
MIN_OF_A_TYPE = 3  # The median of one or two homes cannot tell which of them is the error.
FIT_FACTOR, FIT_SPREADS = 4, 6
LAND_ELASTICITY = 0.5  # This is generous: four times the usual land for a home's size may double its price.


def rents(frame: pd.DataFrame) -> pd.Series:
    """Leases that nothing but their prices tells from the sales: a second market, at about a hundredth of the first.

    Gifts and token prices are as low, but do not rise with the home's size.
    """
    area = frame["living_area"].where(frame["living_area"] > 0)
    rates = (frame["price"] / area.fillna(area.median()))[frame["price"] > TOKEN_PRICE].dropna()
    none, high = pd.Series(False, index=frame.index), without_rents(rates)
    if min(len(high), len(rates) - len(high)) < MIN_RENTS:
        return none
    between = np.sqrt(high.median() * rates.drop(high.index).median())
    is_low = (rates < between).reindex(frame.index, fill_value=False)
    months = rates[rates >= between].median() / rates[rates < between].median()
    rise = frame["price"][is_low].rank().corr(area[is_low].rank())
    return is_low if RENTS_IN_A_PRICE[0] <= months <= RENTS_IN_A_PRICE[1] and rise >= RISES else none


def built_later(sales: pd.DataFrame, expected: Expected) -> pd.Series:
    """Sold in or before the year of building, at a lot's price. At a home's price, it was bought from the plans."""
    if "year_built" not in sales or "sale_date" not in sales:
        return pd.Series(False, index=sales.index)
    years_early = sales["year_built"] - sales["sale_date"].dt.year
    # The fit's line overshoots for the very largest homes, so each is judged as one a little smaller.
    beyond = np.log(sales["living_area"] / sales["living_area"].quantile(LARGEST_JUDGED)).clip(lower=0)
    gap = expected.gap[sales.index] + beyond
    is_cheap = gap < -np.clip(LOT_SPREADS * expected.spread, *LOT_GAP)
    # Most sales in the year of building are of finished homes, so it takes more, unless this table has many lots.
    is_plain = (years_early == 0) & (gap < -LOT_GAP[1])
    lots = is_cheap & (years_early >= (0 if is_plain.mean() > MANY_LOTS else 1))
    # A cheap new flat or mobile home has no land of its own to have been sold bare.
    return (lots | is_plain) & ~is_flat(sales) & ~_is_mobile(sales)


def soon_resold(sales: pd.DataFrame) -> pd.Series:
    """Bought and soon sold for much more: the row describes the home as it was after the work."""
    if "sale_date" not in sales:
        return pd.Series(False, index=sales.index)
    rows = sales.loc[sales["identified"] & sales["sale_date"].notna(), ["home", "sale_date", "price", "living_area"]]
    rows = rows[rows["home"].duplicated(keep=False)].sort_values(["sale_date", "price"])
    resale = rows.groupby("home")[["sale_date", "price", "living_area"]].shift(-1)
    is_soon = (resale["sale_date"] - rows["sale_date"]).dt.days <= QUICK_RESALE_DAYS
    # A smaller home at the first sale is another flat, or is described as it was before the work.
    is_no_larger = resale["living_area"] <= SAME_AREA * rows["living_area"]
    return is_soon & is_no_larger & (resale["price"] > QUICK_RESALE_GAIN * rows["price"])


def contradicted(rows: pd.DataFrame, records: Records) -> pd.Series:
    """The price is far from the row's own price per area times its area, where most rows agree with theirs."""
    found = pd.Series(False, index=rows.index)
    numbers = records.numbers.reindex(rows.index)
    for key in numbers:
        if header_is("price_per_area", records.header(key)):
            implied_area = rows["price"] / numbers[key].where(numbers[key] > 0)
            gap = np.log(implied_area / rows["living_area"]).dropna()
            unit = gap.median()  # The rate may be in another unit than the study's.
            if ((gap - unit).abs() < np.log(AGREEMENT)).mean() > 0.5:
                # The rate may be for another area, which in most homes equals the living area.
                agrees = numbers.drop(columns=key).div(implied_area, axis=0).sub(1).abs() < AGREEMENT - 1
                is_explained = agrees.loc[:, agrees.loc[gap.index].mean() > 0.5].any(axis=1)
                found[gap.index] |= ((gap - unit).abs() > np.log(CONTRADICTION)) & ~is_explained[gap.index]
    return found


def evident_errors(rows: pd.DataFrame, expected: Expected, records: Records) -> pd.Series:
    """Prices far from the usual rate or from the fit, unless others like them make a submarket."""
    limit, gap = max(np.log(FIT_FACTOR), FIT_SPREADS * expected.spread), expected.gap[rows.index]
    extreme = far_from_usual_rate(rows)
    if expected.is_fitted:
        extreme |= _far_from_expected(rows, gap, limit)
    extreme &= ~in_a_submarket(extreme, gap, limit, limit / 2, records)
    # The fit already allows for a place that is very cheap or dear, so that shows only against the whole market.
    from_the_market = (expected.gap + expected.by_place)[rows.index]
    return extreme & ~in_a_submarket(extreme, from_the_market, limit, np.log(FIT_FACTOR), records)


def mistyped_listings(rows: pd.DataFrame, on_offer: pd.Series, records: Records) -> pd.Series:
    """Asking prices that are far from the usual rate, unless the prices around them are too."""
    extreme = far_from_usual_rate(rows) & on_offer[rows.index]
    return extreme & evident_errors(rows, expected_prices(rows, on_offer), records) if extreme.any() else extreme


def far_from_usual_rate(rows: pd.DataFrame) -> pd.Series:
    rate = rows["price"] / rows["living_area"]
    by_type = rate.groupby(column_or_blank(rows, "property_type").fillna(""))
    usual = by_type.transform("median").where(by_type.transform("count") >= MIN_OF_A_TYPE, rate.median())
    return (rate > RATE_FACTOR * usual) | (rate < usual / RATE_FACTOR)


def _far_from_expected(rows: pd.DataFrame, gap: pd.Series, limit: float) -> pd.Series:
    """The fit knows nothing of land: a cottage on acres is expensive, and a mobile home may or may not own its plot."""
    land = pd.Series(0.0, index=rows.index)
    if "lot_area" in rows:
        lots = rows["lot_area"].where(rows["lot_area"] > 0) / rows["living_area"]
        land = (LAND_ELASTICITY * np.log(lots / lots.median())).clip(lower=0).fillna(0)
    return ((gap - land > limit) | (gap < -limit)) & ~_is_mobile(rows)


def _is_mobile(rows: pd.DataFrame) -> pd.Series:
    return values_are("mobile", column_or_blank(rows, "property_type"))
