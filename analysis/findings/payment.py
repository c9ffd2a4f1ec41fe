"""The monthly payment on one and the same home, and why it changed."""

import numpy as np
import pandas as pd

from analysis.results.market import Trend
from analysis.results.questions import DOWN_PAYMENT, LOAN_YEARS, Affordability, Payment
from analysis.sales.calendar import YEAR
from analysis.sales.series import INCOME, INFLATION, MORTGAGE_RATE
from analysis.sales.table import Sales
from analysis.settings import Settings


def monthly_payment(price: float, percent: float) -> float:
    """Principal and interest on a fixed loan.

    >>> round(monthly_payment(250_000, 6.0), 2)
    1199.1
    """
    loan, rate, months = (1 - DOWN_PAYMENT) * price, percent / 100 / YEAR, LOAN_YEARS * YEAR
    return loan * rate / (1 - (1 + rate) ** -months) if rate else loan / months


def find_affordability(sales: Sales, trend: Trend, settings: Settings) -> Affordability | None:
    if MORTGAGE_RATE not in sales.series:
        return None
    months = pd.DatetimeIndex(trend.months.index).to_period("M")
    incomes = sales.series[INCOME].at(months) if INCOME in sales.series else settings.series.income or np.nan
    given = {
        "price": trend.months["value"].to_numpy(),
        "rate": sales.series[MORTGAGE_RATE].at(months),
        "income": incomes,
    }
    payments = {}
    for month, price, rate, income in pd.DataFrame(given, months).dropna(subset=["price", "rate"]).itertuples():
        payment = monthly_payment(price, rate)
        payments[month] = Payment(
            str(month), payment, None if np.isnan(income) else YEAR * payment / income, price, rate
        )
    if len(payments) < 2:
        return None
    last = max(payments)
    first = last - YEAR if last - YEAR in payments else min(payments)
    then, now = payments[first], payments[last]
    # What prices added depends on whether the rate is taken to have moved first, so the two orders are averaged.
    from_prices = sum(monthly_payment(now.price - then.price, each.rate) for each in (then, now)) / 2
    before, after = (
        sales.series[INFLATION].at(pd.PeriodIndex([first, last])) if INFLATION in sales.series else (np.nan, np.nan)
    )
    real_change = float(now.payment / then.payment * before / after - 1)
    from_rates = now.payment - then.payment - from_prices
    return Affordability(
        tuple(payments.values()), then, from_prices, from_rates, None if np.isnan(real_change) else real_change
    )
