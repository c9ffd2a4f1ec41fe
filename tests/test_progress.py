import sys
import time
from itertools import pairwise

from analysis import load_study, progress
from analysis.models.valuation import model
from analysis.pipeline import run
from analysis.sources import source_from
from tests import made_up


def test_a_long_stage_is_named_again_in_a_log_and_a_quick_command_says_nothing(monkeypatch, capsys):
    with progress.shown_progress(if_slow=True) as show:
        show("town", "reading", 0, 4)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0.01)
    monkeypatch.setattr(progress, "REMINDER_SECONDS", 0.02)
    lines = []
    with progress.shown_progress(if_slow=True) as show:
        show("town", "reading", 1, 4)
        for _ in range(1000):
            time.sleep(0.01)
            if len(lines := lines + capsys.readouterr().err.splitlines()) > 1:
                break
    assert lines[0] == "town: reading (1/4)"
    assert lines[1].startswith("town: reading (1/4), ")


def test_load_study_shows_its_progress_to_a_script_but_not_in_a_cell(study, monkeypatch, capsys, caplog):
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0.001)
    with caplog.at_level("INFO", "housing_report.progress"):
        load_study(study(made_up.log_market(12)))
    assert "reading" in caplog.text
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    load_study(study(made_up.log_market(13)))
    assert "checking the rows" in capsys.readouterr().err


def test_a_quick_count_takes_one_line_of_a_log(capsys):
    with progress.shown_progress() as show:
        for done in range(3):
            show("town", "valuing", done, 3)
        show("town", "drawing", 0, 2)
    assert capsys.readouterr().err.splitlines() == ["town: valuing (0/3)", "town: drawing (0/2)"]


def test_valuing_counts_the_homes_across_their_folds(study, monkeypatch):
    monkeypatch.setattr(model, "HOMES_AT_ONCE", 10)
    monkeypatch.setattr(model, "INCOMPLETE_HOMES_AT_ONCE", 10)
    town, told = study(made_up.log_market(120)), []
    run.estimate(source_from([town]), town / "sales.csv", False, lambda *state: told.append(state))
    done, totals = zip(*(state[2:] for state in told if state[1] == "valuing"), strict=True)
    assert set(totals) == {120}
    assert all(0 < later - earlier <= 10 for earlier, later in pairwise((*done, 120)))
