"""A grid's lines as a reviewer checks them: each amount is a printed rate times a printed difference or price."""

from collections.abc import Iterable

import numpy as np

from analysis.errors import InputError
from analysis.results.homes import HALF_WEIGHT_GROSS, PREPARERS, Adjustment
from analysis.sales.homes.preparer import OwnLine
from analysis.stats.amounts import significant

RATE_DIGITS, SHARE_PLACES, ROUNDED_TO = 3, 3, 100
ONE_RATE_WITHIN = 0.025  # One rate serves all the comparables if it moves none by more than this share of its price.
Line = list[Adjustment]  # A line has an entry for each comparable.


def as_shares(amounts: np.ndarray, prices: np.ndarray) -> Line:
    shares = (amounts / prices).round(SHARE_PLACES)
    return [Adjustment(_rounded(share * price), float(share)) for share, price in zip(shares, prices, strict=True)]


def per_unit(amounts: np.ndarray, differences: np.ndarray, prices: np.ndarray, count: int) -> Line | None:
    """The adjustments of the first `count` sales, at one rate for a unit.

    It is None where the curve bends too much over them for that.

    Where none of them differs from the home, the rate is that of the others, so that a workbook still has one.
    """
    used = slice(count if differences[:count].any() else None)
    is_noise = np.abs(amounts[used]).max() < ROUNDED_TO / 2 or not differences.any()
    rate = 0.0 if is_noise else amounts[used] @ np.sign(differences[used]) / np.abs(differences[used]).sum()
    reach = ONE_RATE_WITHIN * prices.clip(np.median(prices[:count]))  # One cheap sale is no bend in the curve.
    if (np.abs(rate * differences - amounts) > reach)[:count].any():
        return None
    return [_at_rate(round(significant(rate, RATE_DIGITS), 4), difference) for difference in differences[:count]]


def at_own_rate(rate: float, differences: np.ndarray, ours: Line) -> Line:
    """The preparer's rate, in the place of our line."""
    return [
        _at_rate(rate, difference, is_preparers=True, replaces=before.amount)
        for difference, before in zip(differences, ours, strict=True)
    ]


def own_lines(given: Iterable[OwnLine], rows: np.ndarray, prices: np.ndarray) -> dict[str, Line]:
    """A row for one comparable takes the place of a row for all of them."""
    lines: dict[str, Line] = {}
    for each in sorted(given, key=lambda each: each.sale is not None):
        if each.sale is not None and each.sale not in rows:
            cure = "Name it in the home's use_comparables too, or remove this row."
            raise InputError(each.where, "that sale is not among this home's comparables.", cure)
        line = lines.setdefault(each.name + PREPARERS, [Adjustment(0.0, is_preparers=True) for _ in rows])
        for place in range(len(rows)) if each.sale is None else [list(rows).index(each.sale)]:
            amount = _rounded(each.amount * prices[place]) if each.is_share else float(round(each.amount))
            if amount <= -prices[place]:
                raise InputError(each.where, "this takes off more than a comparable's whole price.", "Correct it.")
            line[place] = Adjustment(amount, each.amount if each.is_share else None, is_preparers=True, note=each.note)
    return lines


def weights(gross: np.ndarray) -> np.ndarray:
    """Each comparable's weight, in whole percentages that total 100 by the largest remainders."""
    closeness = 1 / (gross + HALF_WEIGHT_GROSS)
    exact = 100 * closeness / closeness.sum()
    whole = np.floor(exact)
    whole[np.argsort(whole - exact, kind="stable")[: round(100 - whole.sum())]] += 1
    return whole / 100


def _at_rate(rate: float, difference: float, is_preparers: bool = False, replaces: float = 0.0) -> Adjustment:
    return Adjustment(_rounded(rate * difference), rate, float(difference), is_preparers, replaces)


def _rounded(amount: float) -> float:
    """To the nearest hundred, with a half going away from zero as it does in a spreadsheet."""
    return float(np.sign(amount) * np.floor(round(abs(amount) / ROUNDED_TO, 6) + 0.5) * ROUNDED_TO) + 0.0
