import pytest

from tests.benchmarks import baselines
from tests.benchmarks.__main__ import verdict


@pytest.mark.parametrize(
    ("value", "goal", "recorded", "is_timed", "expected"),
    [
        (0.31, (0, 0.4), 0.29, True, "ok"),
        (0.39, (0, 0.4), 0.29, True, "WORSE"),
        (0.02, (0, 0.3), 0.005, True, "ok"),
        (0.051, (0, 0.05), 0.025, True, "WORSE"),
        (2.4, (0, 2), 2.3, True, "unmet"),
        (0.95, (0, 0.93), 0.937, False, "WORSE"),
        (0.7, (0.88, 1), 0.72, False, "unmet"),
        (0.8, (0.88, 1), None, False, "WORSE"),
    ],
)
def test_a_figure_is_judged_against_its_baseline_and_then_against_its_goal(value, goal, recorded, is_timed, expected):
    assert verdict(value, *goal, recorded, is_timed) == expected


def test_the_manuals_tables_are_the_baselines():
    written = baselines.MANUAL.read_text(encoding="utf-8")
    assert (written, baselines.TABLE.findall(written)) == (baselines.manual(), list(baselines.tables()))
