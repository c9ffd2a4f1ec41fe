"""`make bench`. It needs the real files, in the folder that HOUSING_REPORT_SAMPLES names."""

import os
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import (
    accuracy,
    assessments,
    baselines,
    believability,
    calculator,
    comparables,
    forward,
    honesty,
    listings,
    places,
    questions,
    replay,
    scale,
    speed,
    tuning,
)

PARTS = {
    "accuracy": accuracy.measure,
    "forward": forward.measure,
    "comparables": comparables.measure,
    "listings": listings.measure,
    "listings_speed": listings.timed,
    "believability": believability.measure,
    "calculator": calculator.measure,
    "tuning": tuning.measure,
    "honesty": honesty.measure,
    "halves": places.halves,
    "drifts": places.made_up_markets,
    "signs": honesty.signs,
    "events": questions.made_up_events,
    "resales": questions.repeat_sales,
    "payments": questions.payments,
    "replay": replay.measure,
    "assessments": assessments.verdicts,
    "roll": assessments.roll,
    "speed": speed.measure,
    "every_sale": speed.every_sale,
    "register": speed.register,
    "scale": scale.measure,
    "limits": scale.at_the_limits,
}
TIMED = ("listings_speed", "roll", "speed", "every_sale", "register", "scale", "limits")
# A figure is clearly worse if it has moved by this share. Times vary by about a tenth between runs, and a share of
# 100 made-up markets by a few points whenever the model changes.
TIME_SLACK, ERROR_SLACK, SHARE_SLACK = 0.25, 0.01, 0.08
TIME_NOISE = 0.03  # A share says nothing of a time near zero, so one that meets its goal may move by this much.


def verdict(value, low, high, recorded=None, is_timed=False):
    """A measure with no floor is an error or a cost. One with no baseline has only its goal."""
    is_met = low <= value <= high
    if recorded is None:
        return "ok" if is_met else "WORSE"
    if is_timed and is_met and value <= recorded + TIME_NOISE:
        return "ok"
    slack = TIME_SLACK if is_timed else ERROR_SLACK
    if value < recorded * (1 - SHARE_SLACK) if low else value > recorded * (1 + slack):
        return "WORSE"
    return "ok" if is_met else "unmet"


def main(arguments):
    names, measured = [each for each in arguments if each != "--record"], {}
    samples = Path(os.environ.get("HOUSING_REPORT_SAMPLES") or "../shared/data").resolve()
    if not samples.is_dir():
        sys.exit("Set HOUSING_REPORT_SAMPLES to the folder of real sample files.")
    if hasattr(os, "sched_setaffinity"):  # The goals are for two cores.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}")
    recorded, lines = baselines.recorded_figures(), {"ok": [], "unmet": [], "WORSE": []}
    for name in names or PARTS:
        with TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))  # A first run must find nothing cached.
            for what, value, low, high in PARTS[name](samples, Path(scratch)):
                measured[what] = value, low, high
                found = verdict(value, low, high, recorded.get(what), name in TIMED)
                reach = f"{low:g} to {high:g}" if low else f"at most {high:g}"
                lines[found].append(f"{found:6} {what}: {value:.3f} ({reach})")
                print(lines[found][-1], flush=True)
    for found, heading in (("unmet", "Goals that are known to be unmet"), ("WORSE", "Worse than the baseline")):
        if lines[found]:
            print(f"\n{heading}:", *lines[found], sep="\n")
    if "--record" in arguments:
        baselines.record(measured)
    sys.exit(bool(lines["WORSE"]))


if __name__ == "__main__":
    main(sys.argv[1:])
