"""Made-up listings whose remarks and list prices say known things about the price."""

import numpy as np
import pandas as pd

from analysis.findings.worth import priced_themes
from analysis.fitting.themes import fit_themes
from tests import made_up

# Each theme's phrase, the share of homes that have it, and what it adds to log price.
THEMES = {
    "Renovated": ("Gut renovated throughout.", 0.25, 0.15),
    "Needs work": ("Needs some work, and is sold as is.", 0.15, -0.25),
    "View": ("Sweeping views.", 0.2, 0.0),
    "Busy road": ("On a busy road.", 0.1, -0.06),
    "Quiet street": ("On a cul-de-sac.", 0.3, 0.0),
}
FILLER = ["sunny", "charming", "xyzzy", "porch", "near", "shops", "bright", "tidy", "garden", "hall", "oak", "gem"]


def market(count, seed=0):
    """Older homes are likelier to be renovated or to need work. Agents know each price to within 3%."""
    random, table = np.random.default_rng(seed + 7), made_up.log_market(count, seed)
    remarks = pd.Series([" ".join(random.choice(FILLER, 6)).capitalize() + "." for _ in table.index])
    for name, (phrase, share, rise) in THEMES.items():
        chance = (
            share * np.where(table["year_built"] < 1980, 1.5, 0.5) if name in ("Renovated", "Needs work") else share
        )
        has_it = random.random(count) < chance
        remarks, table["price"] = remarks.mask(has_it, remarks + " " + phrase), table["price"] * np.exp(rise * has_it)
    asked = table["price"] * np.exp(0.02 + random.normal(0, 0.03, count))
    return table.assign(price=table["price"].round(-2), remarks=remarks, list_price=asked.round(-3))


def theme_claims(seed, folder):
    themes = priced_themes(fit_themes(made_up.load(made_up.write_study(folder, market(600, seed)))), 1.0)
    rows = pd.DataFrame(
        {"run": seed, "truth": np.expm1(THEMES[theme.name][2]), "clear": theme.clear, **vars(theme.dollars)}
        for theme in themes
        if theme.name in THEMES
    )
    return rows.assign(held=rows["truth"].between(rows["low"], rows["high"]))
