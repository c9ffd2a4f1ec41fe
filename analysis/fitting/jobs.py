"""Jobs that depend on each other, each run once and taken from the cache where it can be.

`concurrent.futures` supplies the threads and the results. This adds what it lacks: the order of dependencies, the
cache, and a main thread that works while it waits, so that two cores take only one further process.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any, Generic

from analysis.fitting.cache import Cache
from analysis.fitting.workers import Made, Workers, workers
from analysis.garbage import give_back_memory
from analysis.progress import Progress


@dataclass(frozen=True, eq=False)
class Job(Generic[Made]):
    """`work` is called with what each of `needs` made. A list of jobs gives a list of what they made."""

    study: str
    stage: str  # This labels the progress, and is no part of the key.
    key: str | None  # A job with no key is not cached.
    work: Callable[..., Made]
    needs: tuple["Need", ...] = ()
    light: bool = False  # A light job is quicker to do here than to send to a worker.

    @property
    def all_needs(self) -> list["Job[Any]"]:
        return [job for need in self.needs for job in (need if isinstance(need, list) else [need])]


Need = Job[Any] | list[Job[Any]]


class Runner:
    """Only the thread that made it may call it."""

    def __init__(self, cache: Cache, pool: Workers, progress: Progress) -> None:
        self.cache, self.pool, self.progress = cache, pool, progress
        self._futures: dict[Job[Any], Future[Any] | None] = {}
        # A job is chosen only when a worker is free, so one that has just become ready keeps its place in the order.
        self.threads = ThreadPoolExecutor(max(pool.size, 1))  # Each waits for one worker.
        self._busy_workers = 0
        self._lock = RLock()

    def start(self, *jobs: Job[Any]) -> None:
        """The first started are the first served. No worker is started for them until a result is asked for."""
        for job in jobs:
            self._plan(job)
        if self.pool.is_running:
            self._hand_out()

    def result(self, wanted: Job[Made]) -> Made:
        self._plan(wanted)
        while not ((outcome := self._futures[wanted]) and outcome.done()):
            with self._lock:
                unfinished = [future for future in self._futures.values() if future and not future.done()]
                own = self._take(light=True) or self._take(light=False)
                self._hand_out()
            if own:
                self._run(*own, operator.call)
                give_back_memory()
            else:
                wait(unfinished, return_when=FIRST_COMPLETED)
        self.start()
        return outcome.result()

    def map(self, study: str, stage: str, work: Callable[[Any], Made], items: Iterable[Any]) -> Iterator[Made]:
        jobs = [Job(study, stage, None, partial(work, item)) for item in items]
        self.start(*jobs)
        yield from map(self.result, jobs)
        self.forget(study)

    def forget(self, study: str) -> None:
        """Frees the memory of a study's finished jobs."""
        with self._lock:
            finished = [job for job, future in self._futures.items() if job.study == study and _is_done(future)]
            for job in finished:
                del self._futures[job]
        give_back_memory()

    def _plan(self, job: Job[Any]) -> None:
        if job in self._futures:
            return
        if job.key and (made := self.cache.get(job.key)) is not None:
            self._claim(job).set_result(made)
            return
        for need in job.all_needs:
            self._plan(need)
        with self._lock:
            self._futures[job] = None

    def _claim(self, job: Job[Any]) -> Future[Any]:
        with self._lock:
            future = self._futures[job] = Future[Any]()
        return future

    def _is_ready(self, job: Job[Any]) -> bool:
        return self._futures[job] is None and all(_is_done(self._futures[need]) for need in job.all_needs)

    def _take(self, *, light: bool) -> tuple[Job[Any], Future[Any]] | None:
        """Claims the first job of that kind that is ready."""
        ready = (job for job in self._futures if job.light == light and self._is_ready(job))
        return (job, self._claim(job)) if (job := next(ready, None)) else None

    def _hand_out(self) -> None:
        with self._lock:
            while self._busy_workers < self.pool.size and (taken := self._take(light=False)):
                self._busy_workers += 1
                self.threads.submit(self._run_in_a_worker, *taken)

    def _run_in_a_worker(self, job: Job[Any], future: Future[Any]) -> None:
        self._run(job, future, self.pool.run)
        with self._lock:
            self._busy_workers -= 1
            self._hand_out()

    def _run(self, job: Job[Made], future: Future[Made], call: Callable[..., Made]) -> None:
        try:
            future.set_result(self._make(job, call))
        except Exception as error:  # It is raised again wherever the result is asked for.
            future.set_exception(error)

    def _make(self, job: Job[Made], call: Callable[..., Made]) -> Made:
        with self._lock:
            futures = self._futures.copy()
        inputs = {need: future.result() for need in job.all_needs if (future := futures[need])}
        arguments = [[inputs[each] for each in need] if isinstance(need, list) else inputs[need] for need in job.needs]
        finished = [_is_done(future) for other, future in futures.items() if other.study == job.study]
        self.progress(job.study, job.stage, sum(finished), len(finished))
        made = call(job.work, *arguments)
        if job.key:
            self.cache.put(job.key, made)
        return made


def _is_done(future: Future[Any] | None) -> bool:
    return future is not None and future.done()


@contextmanager
def running(cache: Cache, progress: Progress, *, in_parallel: bool = True) -> Iterator[Runner]:
    with workers(in_parallel) as pool:
        runner = Runner(cache, pool, progress)
        try:
            yield runner
        finally:
            runner.threads.shutdown(wait=False, cancel_futures=True)
