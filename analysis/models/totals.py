"""Columns that add up to another, as a home's floors do to its living area.

With every part held fixed, the total cannot change, so a step in it would price a home that cannot exist.
One column of each such sum is therefore left out, and takes up the difference.
"""

import numpy as np
import pandas as pd
import scipy

from analysis.models.folds import seeded_sample
from analysis.models.roles import AREA, TIME
from analysis.sales.table import FEW_VALUES, Column, Sales

SAMPLE_ROWS = 400
MOST_MEASURES = 80  # The search's time grows with the square of this.
NEARLY_ALL = 0.95  # Records have slips, so a sum need hold in only this share of the rows.


def valuation_columns(sales: Sales) -> tuple[Column, ...]:
    """Every predictor but the parts of the sale date, which the market level holds, and those that the others imply."""
    date_parts = set(sales.headers.get(TIME, ()))
    columns = [column for column in sales.predictors if column.kind == "date" or not date_parts & set(column.headers)]
    implied = _implied_columns(sales.frame, [column.key for column in columns if column.kind == "number"])
    return tuple(column for column in columns if column.key not in implied)


def _implied_columns(frame: pd.DataFrame, numbers: list[str]) -> set[str]:
    """The largest part of each sum, which the total and the other parts imply.

    Where living area is a part, the total, since every model needs living area.
    """
    sample = seeded_sample(frame, SAMPLE_ROWS)[sorted(numbers, key=lambda key: key != AREA)].fillna(0)
    measures = sample.loc[:, (sample.min() >= 0) & (sample.nunique() >= FEW_VALUES)].iloc[:, :MOST_MEASURES]
    implied: set[str] = set()
    for total in measures:
        if total not in implied and (parts := _parts_of(measures[total], measures.drop(columns=[total, *implied]))):
            implied.add(total if AREA in parts else measures[parts].sum().idxmax())
    return implied


def _parts_of(total: pd.Series, others: pd.DataFrame) -> list[str]:
    amounts, whole = others.to_numpy(float), total.to_numpy(float)
    fits = np.mean(amounts <= whole[:, None], axis=0) >= NEARLY_ALL
    if fits.sum() < 2:
        return []
    is_part = scipy.optimize.nnls(amounts[:, fits], whole, maxiter=50 * len(fits))[0].round() == 1
    adds_up = np.isclose(amounts[:, fits] @ is_part, whole, rtol=0.01) | (whole == 0)
    return list(others.columns[fits][is_part]) if is_part.sum() > 1 and adds_up.mean() >= NEARLY_ALL else []
