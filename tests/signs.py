"""Made-up markets in which one feature with an expected sign has a known effect, of either sign."""

import numpy as np
import pandas as pd

from analysis.findings.worth import TypicalPricer
from analysis.fitting.held_out import fit_valuation
from analysis.models.valuation.hyperparameters import FAST
from analysis.models.valuation.typical import profiles
from tests import made_up

GRADES = ["Fair", "Average", "Good"]
FEATURES = {
    "baths": lambda random, count: random.integers(1, 4, count),
    "hoa": lambda random, count: random.integers(5, 40, count) * 10,
    "view": lambda random, count: pd.Categorical.from_codes(random.integers(0, 2, count), ["No", "Yes"]),
    "condition": lambda random, count: pd.Categorical.from_codes(random.integers(0, 3, count), GRADES),
    "year_built": lambda random, count: random.integers(1985, 2020, count),
    "lot_size": lambda random, count: random.integers(40, 120, count) * 100,
}


def verdicts(feature, effect, seed, folder, count=400):
    """1 or -1 where the report calls the feature's effect clear, by its sign, and otherwise 0.

    `effect` is what one standard deviation more of the feature adds to log price.
    """
    random = np.random.default_rng(seed)
    table = made_up.homes(count, seed)[["parcel", "sale_date", "sqft", "zip"]]
    table = table.assign(**{name: draw(random, count) for name, draw in FEATURES.items()})
    amounts = table[feature].cat.codes if table[feature].dtype == "category" else table[feature]
    log_price = 0.7 * np.log(table["sqft"]) + effect * amounts / amounts.std() + random.normal(0, 0.1, count)
    table["price"] = (4e5 * np.exp(log_price - log_price.mean())).round(-2)

    sales = made_up.load(made_up.write_study(folder, table))
    model = fit_valuation(sales, sales.frame, FAST)
    steps = TypicalPricer(sales, model, profiles(sales.frame, model.additive_)[0]).worth()
    own = [step for step in steps if step.clear and feature in sales.headers[step.key]]

    def rank(value):
        return GRADES.index(value) if value in GRADES else value == "Yes" if isinstance(value, str) else value

    return int(np.sign(sum(step.dollars.value * (rank(step.end) - rank(step.start)) for step in own)))
