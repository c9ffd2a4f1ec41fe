"""Work that runs side by side, each piece once, and from the cache where it can.

The thread that asks for a result works while it waits, so two cores take only one further process.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Condition
from typing import Any, Generic

from analysis.fitting.cache import Cache
from analysis.fitting.workers import Made, Workers, workers
from analysis.garbage import give_back_memory
from analysis.progress import Progress


@dataclass(frozen=True, eq=False)
class Job(Generic[Made]):
    """`work` is called with what each of `needs` made."""

    study: str
    stage: str  # as the progress shows it
    key: str | None  # in the cache; with none, it is not kept
    work: Callable[..., Made]
    needs: tuple["Job[Any]", ...] = ()
    light: bool = False  # quicker to do here than to send to a worker


class Runner:
    def __init__(self, cache: Cache, pool: Workers, progress: Progress) -> None:
        self.cache, self.pool, self.progress = cache, pool, progress
        self._outcomes: dict[Job[Any], Future[Any]] = {}
        self._waiting: list[Job[Any]] = []
        self._away: list[Job[Any]] = []
        self._lock = Condition()

    def start(self, *jobs: Job[Any]) -> None:
        """The first started are the first served. No worker is started for them until a result is asked for."""
        with self._lock:
            for job in jobs:
                self._plan(job)
            if self.pool.is_running:
                self._send_away()

    def result(self, job: Job[Made]) -> Made:
        with self._lock:
            self._plan(job)
        while next_job := self._next_until_done(job):
            self._do(next_job)
            give_back_memory()
        return self._outcomes[job].result()

    def map(self, study: str, stage: str, work: Callable[[Any], Made], items: Iterable[Any]) -> Iterator[Made]:
        jobs = [Job(study, stage, None, partial(work, item)) for item in items]
        self.start(*jobs)
        yield from map(self.result, jobs)
        self.forget(study)

    def forget(self, study: str) -> None:
        """Frees the memory of a study's finished jobs."""
        with self._lock:
            self._outcomes = {
                job: made for job, made in self._outcomes.items() if job.study != study or not made.done()
            }
        give_back_memory()

    def _announce(self, begun: Job[Any]) -> None:
        """With how many of its study's jobs are done."""
        own = [made.done() for job, made in self._outcomes.items() if job.study == begun.study]
        self.progress(begun.study, begun.stage, sum(own), len(own))

    def _plan(self, job: Job[Any]) -> None:
        if job in self._outcomes:
            return
        self._outcomes[job] = Future()
        if job.key and (made := self.cache.get(job.key)) is not None:
            self._outcomes[job].set_result(made)
            return
        for need in job.needs:
            self._plan(need)
        self._waiting.append(job)

    def _next_until_done(self, wanted: Job[Any]) -> Job[Any] | None:
        """Something for this thread to do, while the wanted job is not done."""
        with self._lock:
            while not self._outcomes[wanted].done():
                job = self._take(light=True) or self._take(light=False)
                self._send_away()
                if job:
                    self._announce(job)
                    return job
                if self._away:
                    self._announce(self._away[0])
                    self._lock.wait()
            self._send_away()
        return None

    def _take(self, *, light: bool) -> Job[Any] | None:
        """The first job whose needs are met. One whose need has failed fails too."""
        for job in list(self._waiting):
            needs = [self._outcomes[need] for need in job.needs]
            if error := next(filter(None, (need.exception() for need in needs if need.done())), None):
                self._waiting.remove(job)
                self._outcomes[job].set_exception(error)
            elif job.light == light and all(need.done() for need in needs):
                self._waiting.remove(job)
                return job
        return None

    def _do(self, job: Job[Any]) -> None:
        try:
            made = job.work(*self._needs_of(job))
        except Exception as error:  # raised again wherever the result is asked for
            self._outcomes[job].set_exception(error)
        else:
            self._outcomes[job].set_result(made)
            self.start()
            self._keep(job, made)

    def _send_away(self) -> None:
        while self._waiting and len(self._away) < self.pool.size and (job := self._take(light=False)):
            self._away.append(job)
            self._announce(job)
            self.pool.submit(job.work, *self._needs_of(job)).add_done_callback(partial(self._arrived, job))

    def _arrived(self, job: Job[Any], sent: Future[Any]) -> None:
        """In the pool's own thread."""
        error = CancelledError() if sent.cancelled() else sent.exception()
        with self._lock:
            self._away.remove(job)
            if error:
                self._outcomes[job].set_exception(error)
            else:
                self._outcomes[job].set_result(sent.result())
                self._send_away()
            self._lock.notify_all()
        if not error:
            self._keep(job, sent.result())

    def _needs_of(self, job: Job[Any]) -> list[Any]:
        return [self._outcomes[need].result() for need in job.needs]

    def _keep(self, job: Job[Any], made: object) -> None:
        if job.key:
            self.cache.put(job.key, made)


@contextmanager
def running(cache: Cache, progress: Progress) -> Iterator[Runner]:
    with workers() as pool:
        yield Runner(cache, pool, progress)
