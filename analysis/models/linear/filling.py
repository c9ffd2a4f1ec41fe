"""Missing numbers, filled from the training rows only."""

from collections.abc import Sequence
from typing import Self

import pandas as pd

from analysis.sales.reading.text import map_distinct
from analysis.sales.table import Column


class Filler:
    """Fills each number by its column's rule. The median is that of the property type, where it has one."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame) -> Self:
        self.overall_: dict[str, float] = {}
        self.by_type_: dict[str, pd.Series] = {}
        for column in self.columns:
            if column.kind != "number":
                continue
            values = X[column.key].dropna()
            if column.fill == "zero" or values.empty:
                self.overall_[column.key] = 0.0
            elif column.fill == "mode":
                self.overall_[column.key] = values.mode().min()
            else:
                self.overall_[column.key] = values.agg(column.fill)
            if column.fill == "median" and "property_type" in X:
                self.by_type_[column.key] = values.groupby(X["property_type"]).median()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        filled = {}
        for key, overall in self.overall_.items():
            if (values := X[key]).hasnans:
                if key in self.by_type_:
                    values = values.fillna(map_distinct(X["property_type"], self.by_type_[key].get, float))
                filled[key] = values.fillna(overall)
        return X.assign(**filled)
