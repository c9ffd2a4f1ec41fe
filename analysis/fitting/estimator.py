"""`Valuer`, the valuation as a scikit-learn regressor of tables as people have them."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import InputTags, Tags, TargetTags
from sklearn.utils.validation import check_is_fitted

from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.valuer import FittedValuer, dated
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.fitting.workers import on_one_thread
from analysis.models.roles import TIME
from analysis.models.valuation.spread import WIDE
from analysis.progress import silent
from analysis.sales.columns.cells import NOT_A_NUMBER
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.homes.read import read_homes
from analysis.sales.load import sales_from_frame
from analysis.settings import settings_from
from analysis.sources import frame_source
from analysis.stats.amounts import adjustments

BASE, NEARBY, OWN_SALE, IN_REMARKS = "Average home", "Nearby and similar sales", "Own earlier sale", "Remarks"


class Valuer(FittedValuer, RegressorMixin, BaseEstimator):
    """Values homes from a table of sales. It is a scikit-learn regressor, and can be cloned and pickled.

    Where the sales have remarks, only a home that has them is valued with their help.

    Parameters
    ----------
    settings : mapping or path, optional
        What a `study.toml` would hold, or the path of one.

    Attributes
    ----------
    sales_ : Sales
        The sales as they were read. `sales_.frame` has the rows that were kept, and `sales_.dropped` counts the rest.
    feature_names_in_ : ndarray
        The headers of `X`. Homes whose columns differ from these get a `UserWarning`.
    n_features_in_ : int
        How many there were.

    Examples
    --------
    >>> sales = pd.read_csv("data/town/sales.csv")
    >>> valuer = Valuer().fit(sales.drop(columns="price"), sales["price"])
    >>> homes = pd.DataFrame({"living_area": [1500, 2200]})
    >>> prices, (lows, highs) = valuer.predict(homes), valuer.predict_interval(homes, level=0.8).T
    >>> bool(all(lows < prices) and all(prices < highs))
    True
    >>> np.allclose(valuer.explain(homes).sum(axis=1), prices)
    True
    """

    def __init__(self, settings: Mapping[str, Any] | str | Path | None = None) -> None:
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Read `X` as a file of sales is read, and learn from the rows that it keeps.

        Parameters
        ----------
        X : DataFrame
            The sales, under headers that say what each column is.
        y : array-like, optional
            The prices, in the order of the rows. Without it, `X` must have a column of prices.
        """
        source, table = frame_source(settings_from(self.settings)), _table(X)
        sales = sales_from_frame(table, source.settings, None if y is None else _prices(y, len(table)))
        with running(Cache(), silent, in_parallel=False) as runner:
            fitted = ValuerJobs(source, sales).valuer(runner)
        self.source_, self.sales_, self.model_ = source, fitted.sales_, fitted.model_
        self.calibration_, self.folds_, self.with_remarks_ = fitted.calibration_, fitted.folds_, fitted.with_remarks_
        self.feature_names_in_, self.n_features_in_ = np.array(list(map(str, table)), object), table.shape[1]
        self.price_unit_ = 1.0 if y is None else source.settings.price_scale or 1.0
        self.__dict__.pop("_likely", None)  # An earlier fit may have cached this from other sales.
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(two_d_array=False, categorical=True, string=True, allow_nan=True)
        tags.target_tags = TargetTags(required=False, positive_only=True)
        return tags

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each home's median price: at its sale date if its row has one, and otherwise at the valuation date.

        There is one for every row, in order and in the units of `y`. A home with no living area gets NaN.

        Parameters
        ----------
        X : DataFrame
            The homes, under the sales' headers or the roles' names. A blank is taken from similar sales.
        """
        return self._for_each(X, self.value, ["estimate"])["estimate"].to_numpy() / self.price_unit_

    def predict_interval(self, X: pd.DataFrame, level: float = WIDE) -> np.ndarray:
        """A low and a high column, with a row for each home.

        Parameters
        ----------
        X : DataFrame
            The homes, as for `predict`.
        level : float
            The chance that a price falls between the two.
        """
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9, and not {level}.")
        check_is_fitted(self)
        errors = min(len(each.calibration_.intervals.scores) for each in filter(None, (self, self.with_remarks_)))
        if level > (highest := errors / (errors + 1)):
            cause = f"{errors:,} held-out sales cannot calibrate a level of {level}"
            raise ValueError(f"{cause}. The highest is {np.floor(highest * 1e4) / 1e4}; more sales would raise it.")
        return self._for_each(X, partial(self.value, level=level), ["low", "high"]).to_numpy() / self.price_unit_

    def explain(self, X: pd.DataFrame) -> pd.DataFrame:
        """Amounts that sum to each estimate: the average home, what each feature adds by the rates, and the rest.

        Parameters
        ----------
        X : DataFrame
            The homes, as for `predict`.
        """
        return self._for_each(X, self._amounts).set_axis(X.index) / self.price_unit_

    def _amounts(self, homes: pd.DataFrame) -> pd.DataFrame:
        found, rates, parts = self.estimates(homes), self.rates_, self.model_.explain(homes)
        lines = parts.T.groupby(rates.line_labels(), sort=False).sum().T
        lines[NEARBY] = found["log_estimate"] - found["from_own_sale"] - rates.intercept_ - parts.sum(axis=1)
        lines[OWN_SALE] = found["from_own_sale"]
        if self.with_remarks_:
            lines[IN_REMARKS] = self.added_by_remarks(homes).reindex(homes.index, fill_value=0.0)
        base = float(np.exp(rates.intercept_))
        amounts = pd.DataFrame([adjustments(base, row) for row in lines.to_numpy()], homes.index, lines.columns)
        return pd.concat([pd.Series(base, homes.index, name=BASE), amounts], axis=1)

    def _for_each(
        self, X: pd.DataFrame, answer: Callable[[pd.DataFrame], pd.DataFrame], columns: list[str] | None = None
    ) -> pd.DataFrame:
        """Read the homes, and answer for those that can be valued. The others get a row of NaN."""
        check_is_fitted(self)
        assert self.source_
        if not len(_table(X)):
            return pd.DataFrame(columns=columns or [BASE], dtype=float)
        homes = read_homes(self.source_, (self.with_remarks_ or self).sales_, X, dated=True)
        for warning in self._differences(X, homes):
            warnings.warn(warning, UserWarning, stacklevel=3)
        homes = dated(homes, self.sales_, at_own_sale=homes[TIME].notna().to_numpy())
        usable = homes[homes["problem"].isna()]
        found = on_one_thread(answer, usable) if len(usable) else pd.DataFrame(columns=columns or [BASE], dtype=float)
        return found.reindex(index=homes.index, columns=columns)

    def _differences(self, X: pd.DataFrame, homes: pd.DataFrame) -> Iterator[str]:
        """How the columns of `X` differ from those that were fitted. Another spelling of a header is no difference."""
        fitted, given = (set(map(header_key, map(str, names))) for names in (self.feature_names_in_, X.columns))
        unused = [header for header in homes["unused"].iloc[0] if header_key(header) not in fitted]
        if unknown := [header for header in unused if header_key(header) != "price"]:
            yield f"These columns were not among those fitted, and are not used: {', '.join(unknown)}."
        asked = (column for column in self.model_.columns if column.kind != "date" and homes[column.key].isna().all())
        wanted = [header for column in asked for header in column.headers if header_key(header) in fitted - given]
        if wanted:
            yield f"These fitted columns are missing, so they are taken from similar sales: {', '.join(wanted)}."
        unread = [note for notes in homes["notes"] for note in notes if NOT_A_NUMBER in note]
        if unread:
            yield f"{len(unread):,} cells of columns that were fitted as numbers hold text. The first is {unread[0]}."


def _table(X: object) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        raise TypeError(f"X must be a pandas DataFrame, since its headers say what each column is; got {type(X)}.")
    return X


def _prices(y: ArrayLike, rows: int) -> np.ndarray:
    prices = np.ravel(y)
    if len(prices) != rows:
        raise ValueError(f"X has {rows:,} rows, but y has {len(prices):,} prices.")
    return prices
