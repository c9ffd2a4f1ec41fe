"""Made-up assessors, whose fairness is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.findings.ratios import ranked_by_estimate, vertical_equity
from analysis.present.claims.assessments import PROGRESSIVE, REGRESSIVE, vertical_verdict

KNOWN_SPREAD = 0.35  # This is the standard deviation of the log value that the table's columns explain.
FOLDS = 5


@dataclass(frozen=True)
class Assessor:
    """Each spread is a standard deviation of logs."""

    error: float = 0.1
    luck: float = 0.1  # A price is this far from the home's value.
    unlisted: float = 0.05  # This much of the value is in things that the table lacks, and that the assessor sees.
    tilt: float = 0.0  # The log ratio changes by this much with the log of value.
    fraction: float = 1.0
    chased: float = 0.0  # This share of the homes is assessed at its price.
    is_rough: bool = False  # The errors have heavy tails, and are larger for cheap homes.

    def roll(self, known, random):
        """The prices and assessed values of homes, from the log values that their columns explain."""
        count, middle = len(known), known.mean()

        def noise(spread):
            if not self.is_rough:
                return random.normal(0, spread, count)
            return spread * random.standard_t(3, count) * np.exp(middle - known)

        value = known + random.normal(0, self.unlisted, count)
        price = value + noise(self.luck)
        assessed = value + self.tilt * (value - middle) + noise(self.error)
        assessed = np.where(random.uniform(size=count) < self.chased, price, assessed)
        return np.exp(price), self.fraction * np.exp(assessed)

    def ratios(self, count, seed):
        """Held-out least squares stands in for the valuation, so that thousands of runs take seconds."""
        random = np.random.default_rng(seed)
        columns = np.column_stack([np.ones(count), random.normal(size=(count, 4))])
        price, assessed = self.roll(columns @ [12, *[KNOWN_SPREAD / 2] * 4], random)
        estimate, fold = np.empty(count), np.arange(count) % FOLDS
        for held in (fold == number for number in range(FOLDS)):
            estimate[held] = columns[held] @ np.linalg.lstsq(columns[~held], np.log(price[~held]))[0]
        found = {"price": price, "assessed": assessed, "ratio": assessed / price, "estimate": np.exp(estimate)}
        return pd.DataFrame(found | {"draw": random.uniform(size=count)})


FAIR = {
    "precise assessor, noisy prices": Assessor(error=0.03, luck=0.15),
    "noisy assessor, precise prices": Assessor(error=0.2, luck=0.04),
    "equally noisy": Assessor(),
    "knows what the table lacks": Assessor(error=0.05, unlisted=0.25),
    "heavy tails, worse for cheap homes": Assessor(is_rough=True),
    "chases a third of the sales": Assessor(chased=1 / 3),
    "assesses at 35%": Assessor(fraction=0.35),
}
UNFAIR = {
    "mildly regressive": Assessor(tilt=-0.05),
    "regressive": Assessor(tilt=-0.15),
    "regressive, with a noisy assessor": Assessor(error=0.2, luck=0.04, tilt=-0.15),
    "progressive, with noisy prices": Assessor(error=0.03, luck=0.15, tilt=0.15),
}


def side_of(equity):
    """-1 for a verdict of regressive, 1 for progressive, and otherwise 0. That is the sign of a `tilt`."""
    return {REGRESSIVE: -1, PROGRESSIVE: 1}.get(vertical_verdict(equity), 0)


def sides(assessor, count, seeds):
    ranked = (ranked_by_estimate(assessor.ratios(count, seed)) for seed in seeds)
    return np.array([side_of(vertical_equity(rows["ratio"].to_numpy())) for rows in ranked])
