"""How the valuation did on sales that it had not seen: at random, looking forward, and with more kinds of evidence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.findings.ratios import ranked_by_estimate, ratio_studies, ratios_by_price, vertical_equity
from analysis.fitting.calibration import Calibration
from analysis.fitting.valuer import FittedValuer
from analysis.models.folds import MIN_TEST_ROWS
from analysis.models.roles import MIN_LOCATED, TIME
from analysis.models.valuation.likely import LIKELY
from analysis.models.valuation.model import MEMBERS
from analysis.results.valuation import (
    AMPLE_BACK_TEST,
    FACTS,
    WITH_LIST_PRICE,
    WITH_REMARKS,
    Accuracy,
    Ahead,
    Coverage,
    Evidence,
    NewestTest,
)
from analysis.sales.calendar import Period
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.table import Sales
from analysis.stats import errors
from analysis.stats.geometry import centre, project_km
from analysis.stats.intervals import Estimate, bootstrap, share
from analysis.stats.spatial import morans_i

MIN_ROWS = 10  # A group with fewer rows gets no line of its own.
THIRDS = ("Lowest third", "Middle third", "Highest third")
RANGE = ["estimate", "low", "high"]


def assess(sales: Sales, calibration: Calibration) -> Accuracy:
    every_row = sales.frame.join(calibration.intervals.held_out, how="inner")
    tested = every_row[every_row["part"] == "test"]
    cross_validated = len(tested) < MIN_TEST_ROWS
    unseen = every_row if cross_validated else tested
    by_estimate = np.array_split(np.argsort(tested["estimate"].to_numpy(), kind="stable"), len(THIRDS))
    thirds = [(name, tested.iloc[rows]) for name, rows in zip(THIRDS, by_estimate, strict=True)]
    residuals, moran, moran_p = None, None, None
    if sales.has("latitude", "longitude") and len(located := unseen.dropna(subset="latitude")) >= MIN_LOCATED:
        residuals = located[["latitude", "longitude"]].assign(ratio=located["estimate"] / located["price"])
        moran, moran_p = _clustering(located, sales.seed)
    ranked = ranked_by_estimate(unseen.assign(ratio=unseen["estimate"] / unseen["price"]))
    return Accuracy(
        cross_validated=cross_validated,
        count=len(unseen),
        median_error=_median_error(unseen, sales.seed),
        log_rmse=bootstrap(errors.log_rmse, unseen["estimate"], unseen["price"], seed=sales.seed),
        blend=dict(MEMBERS),
        test_coverage=(
            _coverage("All test rows", tested),
            *(_coverage(name, rows) for name, rows in thirds if len(rows) >= MIN_ROWS),
        ),
        coverage=_coverage("All rows, cross-validated" if cross_validated else "All test rows", unseen),
        ratios=ratio_studies(unseen["estimate"], unseen["price"], sales),
        vertical=vertical_equity(ranked["ratio"].to_numpy()),
        residuals=residuals,
        morans_i=moran,
        morans_p=moran_p,
        ratios_by_price=ratios_by_price(unseen["estimate"], unseen["price"], sales.seed),
    )


def back_test(sales: Sales, calibration: Calibration) -> NewestTest | None:
    forecasts = calibration.backtest
    if sum(len(each.coming) for each in forecasts) < MIN_ROWS:
        return None
    valued = pd.concat(each.coming.assign(ahead=_months_after(each.date, each.coming[TIME])) for each in forecasts)
    return NewestTest(
        period=Period(valued[TIME].min().date(), valued[TIME].max().date()),
        train_count=forecasts[-1].known,
        median_error=_median_error(valued, sales.seed),
        median_ratio=bootstrap(errors.median_ratio, valued["estimate"], valued["price"], seed=sales.seed),
        coverage=_coverage("Back-test", valued),
        dates=tuple(each.date.date() for each in forecasts),
        by_months_ahead=tuple(
            Ahead(int(months), len(rows), _median_error(rows, sales.seed), _coverage("", rows).covered)
            for months, rows in valued.groupby("ahead")
            if len(rows) >= MIN_ROWS
        ),
    )


def weigh_evidence(valuer: FittedValuer) -> tuple[Evidence, ...]:
    """What remarks and list prices add to the facts, on the back-test's sales that have all of them."""
    if not valuer.calibration_.backtest:
        return ()
    kinds = dict(_estimates_by_kind(valuer))
    rows = pd.concat(kinds, axis=1).dropna().index
    if len(kinds) < 2 or len(rows) < AMPLE_BACK_TEST:
        return ()
    price, seed, found = valuer.sales_.frame["price"][rows], valuer.sales_.seed, []
    before: pd.Series | None = None
    for name, valued in kinds.items():
        estimate, low, high = (valued[column][rows] for column in RANGE)
        median, rmse = (bootstrap(each, estimate, price, seed=seed) for each in (errors.median_error, errors.log_rmse))
        gain = None if before is None else bootstrap(_gain, estimate, before, price, seed=seed)
        found.append(Evidence(name, len(rows), median, rmse, share(price.between(low, high)), gain))
        before = estimate
    return tuple(found)


def _back_tested(calibration: Calibration) -> pd.DataFrame:
    return pd.concat(forecast.coming for forecast in calibration.backtest)


def _estimates_by_kind(valuer: FittedValuer) -> Iterator[tuple[str, pd.DataFrame]]:
    valued = _back_tested(valuer.calibration_)
    yield FACTS, valued[RANGE]
    if valuer.with_remarks_:
        valued = _back_tested(valuer.with_remarks_.calibration_)
        yield WITH_REMARKS, valued[RANGE][valuer.sales_.frame[REMARKS][valued.index].notna()]
    if valued.reindex(columns=LIKELY).dropna().shape[0] >= AMPLE_BACK_TEST:
        yield WITH_LIST_PRICE, valued[LIKELY].set_axis(RANGE, axis=1)


def _gain(estimate: np.ndarray, before: np.ndarray, price: np.ndarray) -> np.ndarray:
    return 1 - errors.log_rmse(estimate, price) / errors.log_rmse(before, price)


def _months_after(start: pd.Timestamp, dates: pd.Series) -> pd.Series:
    return 1 + sum(dates > start + pd.DateOffset(months=months) for months in (1, 2))


def _median_error(rows: pd.DataFrame, seed: int) -> Estimate:
    return bootstrap(errors.median_error, rows["estimate"], rows["price"], seed=seed)


def _coverage(label: str, rows: pd.DataFrame) -> Coverage:
    width = (rows["high"] - rows["low"]) / 2 / rows["estimate"]
    return Coverage(label, len(rows), share(rows["price"].between(rows["low"], rows["high"])), float(width.median()))


def _clustering(rows: pd.DataFrame, seed: int) -> tuple[float, float] | tuple[None, None]:
    """One error per home, so that a home's own resale is no neighbour."""
    homes = rows.assign(error=np.log(rows["estimate"] / rows["price"]))
    homes = homes.groupby("home", sort=False)[["latitude", "longitude", "error"]].mean()
    if len(homes) < MIN_LOCATED:
        return None, None
    places = homes["latitude"], homes["longitude"]
    return morans_i(homes["error"].to_numpy(), project_km(*places, centre(*places)), seed)
