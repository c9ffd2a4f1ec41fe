"""Made-up markets whose every price is known before noise, and a study's claims set beside that truth."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings.study import read_market
from analysis.findings.worth import typical_homes
from analysis.fitting.held_out import fit_whole
from analysis.sales.reading.text import level_key
from tests import made_up

START = pd.Timestamp("2021-07-01")
DAYS = 3 * 365


def flat(years):
    return 0 * years


def rising(years):
    return 0.12 * years


def turning(years):
    """Up 15% a year, then down as fast for the last six months."""
    return 0.15 * (2.5 - np.abs(years - 2.5))


def garage_effect(homes):
    """Three columns describe a garage, and each adds a little."""
    return 0.025 * homes["garagespaces"] + 0.00008 * homes["garagearea"] + 0.02 * (homes["garagetype"] == "Attached")


def garages(random, appetite):
    """A home with more `appetite` has more spaces, and a larger garage is more often attached."""
    spaces = np.digitize(appetite + random.normal(0, 1, len(appetite)), [-1.0, -0.2, 1.0])
    kinds = np.where(random.random(len(spaces)) < 0.25 * spaces, "Attached", "Detached")
    areas = (240 * spaces * np.exp(random.normal(0, 0.12, len(spaces)))).round()
    return pd.DataFrame({"garagespaces": spaces, "garagearea": areas, "garagetype": np.where(spaces, kinds, "None")})


@dataclass(frozen=True)
class Market:
    level: object = flat
    sales: int = 400
    condos: float = 0.0
    noise_columns: int = 0
    noise: float = 0.1
    garage: bool = False
    interactions: bool = False  # Size is worth more in the north, and a pool or a bath in a larger home.
    uneven: bool = False  # Small and old homes scatter several times as much as large and new ones.
    heavy_tails: bool = False  # The noise has Student's t distribution with three degrees of freedom.
    together: bool = False  # Large homes are also newer, further north, and likelier to have a pool or a garage.

    def log_price(self, homes):
        """`homes` has the table's headers. Bedrooms are worth nothing."""
        is_condo = homes.get("property_type", "House") == "Condo"
        log_size, north = np.log(homes["living_area"] / 1800), homes["latitude"] - 47.25
        size = np.where(is_condo, 0.25 + np.log(homes["living_area"] / 900), 0.7 * log_size)
        extras = 0.05 * (homes["baths"] - 2) + np.log(1.1) * (homes["pool"] == "Yes")
        return (
            np.log(400_000) + size + extras + 0.002 * (homes["year_built"] - 1985) + 2 * north
            + self.interactions * log_size * (5 * north + extras) + (garage_effect(homes) if self.garage else 0)
            + self.level((homes["sale_date"] - START).dt.days / 365.25)
        )  # fmt: skip

    def table(self, seed):
        random, count = np.random.default_rng(seed), self.sales
        is_condo = random.random(count) < self.condos
        relative_size = np.exp(random.normal(0, 0.28, count))
        homes = pd.DataFrame({
            "address": [f"{number + 1} Example St" for number in range(count)],
            "sale_date": START + pd.to_timedelta(random.integers(0, DAYS, count), "D"),
            "living_area": (np.where(is_condo, 900, 1800) * relative_size).round(),
            "beds": np.clip((3 * relative_size + random.normal(0, 0.6, count)).round(), 1, 6),
            "baths": np.clip((2 * relative_size + random.normal(0, 0.6, count)).round(), 1, 5),
            "year_built": random.integers(1950, 2020, count),
            "pool": np.where(random.random(count) < 0.3, "Yes", "No"),
            "latitude": random.uniform(47.22, 47.28, count).round(6),
            "longitude": random.uniform(-122.49, -122.41, count).round(6),
        })  # fmt: skip
        standing = np.log(relative_size) / 0.28
        for key in ("year_built", "pool", "latitude") if self.together else ():
            order = np.argsort(np.argsort(standing + random.normal(0, 1, count)))
            homes[key] = np.sort(homes[key].to_numpy())[order]
        if self.garage:
            homes = homes.join(garages(random, self.together * standing))
        if self.condos:
            homes["property_type"] = np.where(is_condo, "Condo", "House")
        kinds = (
            lambda: random.normal(50, 10, count).round(1),
            lambda: random.choice(["Yes", "No"], count),
            lambda: random.choice(["red", "green", "blue"], count),
        )
        for number in range(self.noise_columns):
            homes[f"noise {'abcdef'[number]}"] = kinds[number % 3]()
        noise = self.noise * (random.standard_t(3, count) / 1.2 if self.heavy_tails else random.normal(size=count))
        if self.uneven:
            noise *= np.exp(-0.3 * standing - 0.015 * (homes["year_built"] - 1985))
        return homes.assign(price=np.exp(self.log_price(homes) + noise).round(-2))

    def true_change(self, change):
        windows = (pd.date_range(window.first, window.last) for window in (change.earlier, change.later))
        earlier, later = (np.mean(self.level((days - START).days.to_numpy() / 365.25)) for days in windows)
        return float(np.expm1(later - earlier))

    def true_worth(self, row, home, as_of):
        facts = {key.removeprefix("other_"): value for key, value in home.facts.items()}
        ends = [facts | {row.key.removeprefix("other_"): value} for value in (row.start, row.end)]
        ends = pd.DataFrame(ends).assign(sale_date=pd.Timestamp(as_of))
        log_prices = self.log_price(ends)
        if row.family:  # The truth is the average garage with that many spaces, among very many homes.
            many = replace(self, sales=20_000).table(0)
            average = garage_effect(many).groupby(many["garagespaces"]).mean()
            log_prices += average[[row.start, row.end]].to_numpy() - garage_effect(ends)
        before, after = np.exp(log_prices)
        return after - before

    def claims(self, seed, folder):
        """A row per claim: its interval, its truth, and whether it was called clear."""
        settings = (
            '[predictors]\ninclude = ["garagearea"]' if self.garage else None
        )  # By chance it can look like a fee.
        sales = made_up.load(made_up.write_study(folder, self.table(seed), settings))
        market = read_market(sales, typical_homes(sales, fit_whole(sales)))
        homes, rows = {home.property_type: home for home in market.typical_homes}, []
        for place, change in enumerate(market.trend.changes if market.trend else ()):
            name = f"change, {change.months} months" if place else "change, whole period"
            rows.append((name, change.total, self.true_change(change), bool(change.total.sign)))
        for row in market.worth:
            name = "noise" if "noise" in row.key else f"worth, {level_key(row.label)}"
            name += f" from {row.start:g}" if row.family else ""
            rows.append((name, row.dollars, self.true_worth(row, homes[row.property_type], sales.as_of), row.clear))
        return pd.DataFrame(
            {"run": seed, "claim": name, **vars(estimate), "truth": truth, "clear": clear}
            for name, estimate, truth, clear in rows
        ).assign(held=lambda claims: claims["truth"].between(claims["low"], claims["high"]))


MARKETS = {
    "flat": Market(),
    "rising": Market(rising),
    "turning": Market(turning),
    "thin": Market(turning, sales=100),
    "two types": Market(rising, condos=0.4),
    "noise": Market(rising, noise_columns=6),
    "interactions": Market(rising, garage=True, interactions=True),
    "uneven noise": Market(rising, garage=True, uneven=True),
    "heavy tails": Market(rising, garage=True, heavy_tails=True),
    "features together": Market(rising, garage=True, together=True),
    "all four": Market(turning, garage=True, interactions=True, uneven=True, heavy_tails=True, together=True),
}
