"""Every verdict in the report, and every choice of what to quote, as a function of the results."""

from analysis.present.claims import assessments, data, evidence, homes, linear, market, models, places, worth
from analysis.present.claims.homes import asking_verdict
from analysis.present.claims.linear import agreeing, large_home_verdict, more_or_less
from analysis.present.claims.market import movement
from analysis.present.claims.models import overfits

__all__ = [
    "agreeing", "asking_verdict", "assessments", "data", "evidence", "homes", "large_home_verdict", "linear", "market",
    "models", "more_or_less", "movement", "overfits", "places", "worth",
]  # fmt: skip
