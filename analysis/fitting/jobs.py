"""Work that runs side by side, each piece once, and from the cache where it can."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from threading import Condition, Thread
from typing import Any, Generic, TypeVar

from analysis.fitting.cache import Cache
from analysis.fitting.workers import Workers, worker_count, workers
from analysis.progress import Progress

Made = TypeVar("Made")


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
        self._futures: dict[Job[Any], Future[Any]] = {}
        self._ranks: dict[Job[Any], int] = {}
        self._waiting: list[Job[Any]] = []
        self._at_work: list[Job[Any]] = []
        self._lock, self._numbers = Condition(), count()

    def start(self, *jobs: Job[Any], rank: int | None = None) -> None:
        """Each waits for its needs and for a worker in a thread of its own. The first started are the first served."""
        with self._lock:
            for job in jobs:
                if job not in self._futures:
                    self._futures[job], self._ranks[job] = Future(), next(self._numbers) if rank is None else rank
                    Thread(target=self._finish, args=(job,), daemon=True).start()

    def result(self, job: Job[Made]) -> Made:
        self.start(job)
        return self._futures[job].result()

    def announce(self, study: str, doing: str) -> None:
        """With how many of the study's jobs are done. One more is counted for what follows them."""
        with self._lock:
            own = [made.done() for job, made in self._futures.items() if job.study == study]
            self.progress(study, doing, sum(own), len(own) + 1)

    def forget(self, study: str) -> None:
        """Frees the memory of a study's finished jobs."""
        with self._lock:
            self._futures = {job: made for job, made in self._futures.items() if job.study != study or not made.done()}
            self._ranks = {job: self._ranks[job] for job in self._futures}

    def _finish(self, job: Job[Any]) -> None:
        future = self._futures[job]
        try:
            made = self.cache.get(job.key) if job.key else None
            if made is None:
                made = self._make(job)
            future.set_result(made)
        except BaseException as error:  # raised again wherever the result is asked for
            future.set_exception(error)

    def _make(self, job: Job[Made]) -> Made:
        self.start(*job.needs, rank=self._ranks[job])
        needs = [self.result(need) for need in job.needs]
        if job.light:
            made = job.work(*needs)
        else:
            with self._turn(job):
                made = self.pool.submit(job.work, *needs).result()
        if job.key:
            self.cache.put(job.key, made)
        return made

    @contextmanager
    def _turn(self, job: Job[Any]) -> Iterator[None]:
        def has_come() -> bool:
            return len(self._at_work) < worker_count() and job is min(self._waiting, key=self._ranks.__getitem__)

        with self._lock:
            self._waiting.append(job)
            self._lock.wait_for(has_come)
            self._waiting.remove(job)
            self._at_work.append(job)
            self._lock.notify_all()
            self.announce(job.study, job.stage)
        try:
            yield
        finally:
            with self._lock:
                self._at_work.remove(job)
                self._lock.notify_all()
                if self._at_work and not self._waiting:
                    self.announce(self._at_work[0].study, self._at_work[0].stage)


@contextmanager
def running(cache: Cache, progress: Progress) -> Iterator[Runner]:
    with workers() as pool:
        yield Runner(cache, pool, progress)
