"""The runner, with a real worker."""

import inspect
import io
import operator
import os
import pickle
import threading
from functools import cached_property, partial

import pandas as pd
import pytest

from analysis.fitting import workers
from analysis.fitting.cache import Cache
from analysis.fitting.calibration import size_trial
from analysis.fitting.held_out import fit_whole
from analysis.fitting.jobs import Job, running
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.progress import silent
from analysis.settings import Settings
from analysis.sources import frame_source
from tests import made_up


@pytest.fixture(params=[0, 1], ids=["alone", "with a worker"])
def runner(request, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "worker_count", lambda: request.param)
    with running(Cache(tmp_path), silent) as runner:
        yield runner


def test_work_is_shared_and_all_of_it_is_kept(runner):
    first, second = (Job("study", name, name, os.getpid) for name in ("first", "second"))
    is_shared = runner.result(Job("study", "both", None, operator.ne, (first, second), light=True))
    assert (is_shared, runner.result(first)) == (runner.pool.size == 1, os.getpid())
    assert list(runner.map("study", "each", abs, range(0, -9, -1))) == list(range(9))
    runner.pool.end()
    assert all(map(runner.cache.get, ("first", "second")))


def test_a_job_that_becomes_ready_late_still_goes_before_those_started_after_it(monkeypatch):
    monkeypatch.setattr(workers, "worker_count", lambda: 1)
    begun, all_begun = [], threading.Event()

    def note(study, stage, done, total):
        begun.append(stage)
        if len(begun) == 4:
            all_begun.set()

    first = Job("study", "first", None, int)
    here = Job("study", "here", None, partial(all_begun.wait, 60), light=True)
    with running(Cache(), note) as runner:
        runner.start(Job("study", "second", None, abs, (first,)), third := Job("study", "third", None, int))
        assert (runner.result(here), runner.result(third)) == (True, 0)
    assert [stage for stage in begun if stage != "here"] == ["first", "second", "third"]


def test_a_list_of_needs_arrives_as_a_list_even_if_it_is_empty(runner):
    one, two = (Job("study", "number", None, partial(int, number)) for number in (1, 2))
    assert runner.result(Job("study", "all", None, lambda *made: made, ([two, one], [], one), True)) == ([2, 1], [], 1)


def test_a_jobs_key_is_its_work_and_not_its_label(sales_of):
    jobs = ValuerJobs(frame_source(Settings()), sales_of(made_up.log_market(80)))
    assert jobs.job("reworded", fit_whole).key == jobs.whole.key != jobs.job(jobs.whole.stage, size_trial).key


def test_a_failed_job_fails_whatever_needs_it_and_nothing_else(runner):
    sound, failing = Job("study", "sound", None, int), Job("study", "failing", None, partial(divmod, 1, 0))
    needing = Job("study", "second", None, max, (sound, failing))
    with pytest.raises(ZeroDivisionError):
        runner.result(Job("study", "third", None, abs, (needing,)))
    assert runner.result(sound) == 0


def test_a_worker_that_dies_is_an_error_and_not_a_wait(monkeypatch):
    monkeypatch.setattr(workers, "worker_count", lambda: 1)
    here, away = Job("study", "here", None, int), Job("study", "away", None, partial(os._exit, 1))
    with running(Cache(), silent) as runner, pytest.raises(RuntimeError, match="terminated"):
        runner.result(Job("study", "both", None, max, (here, away)))


class Interrupted(pickle.Pickler):
    """Fills the cached properties of an object that is half pickled, as the main thread may at any moment."""

    def __init__(self):
        super().__init__(io.BytesIO())
        self.unfilled, self.filled = [], 0

    def reducer_override(self, value):
        if isinstance(value, pd.DataFrame):
            while self.unfilled:
                getattr(*self.unfilled.pop())
                self.filled += 1
        elif type(value).__module__.startswith("analysis."):
            members = inspect.getmembers(type(value), lambda member: isinstance(member, cached_property))
            self.unfilled += [(value, name) for name, _ in members if name not in vars(value)]
        return NotImplemented


def test_what_a_worker_is_sent_can_be_used_here_while_it_is_pickled(study):
    folder = study(made_up.log_market(80))
    for sent in (made_up.results_of(folder), made_up.fitted(made_up.load(folder)).valuer):
        (pickler := Interrupted()).dump(sent)
        assert pickler.filled
