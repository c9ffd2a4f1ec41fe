"""Jobs that depend on each other, each run once and taken from the cache where it can be.

`concurrent.futures` supplies the queue and the results. This adds what it lacks: the order of dependencies, the
cache, and a main thread that works while it waits, so that two cores take only one further process.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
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
        # A job sent to a process pool cannot be cancelled. These threads hold jobs back until a worker is free, so
        # that the main thread can still take one for itself.
        self.queue = ThreadPoolExecutor(max(pool.size, 1))

    def start(self, *jobs: Job[Any]) -> None:
        """The first started are the first served. No worker is started for them until a result is asked for."""
        for job in jobs:
            self._plan(job)
        if self.pool.is_running:
            self._queue_ready_jobs()

    def result(self, wanted: Job[Made]) -> Made:
        self._plan(wanted)
        while not ((outcome := self._futures[wanted]) and outcome.done()):
            unfinished = [future for future in self._futures.values() if future and not future.done()]
            own = self._take()
            self._queue_ready_jobs()
            if own:
                self._run_here(*own)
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
        self._futures = {job: each for job, each in self._futures.items() if job.study != study or not _is_done(each)}
        give_back_memory()

    def _plan(self, job: Job[Any]) -> None:
        if job in self._futures:
            return
        if job.key and (made := self.cache.get(job.key)) is not None:
            self._claim(job).set_result(made)
            return
        for need in job.all_needs:
            self._plan(need)
        self._futures[job] = None

    def _claim(self, job: Job[Any]) -> Future[Any]:
        future = self._futures[job] = Future[Any]()
        return future

    def _is_ready(self, job: Job[Any]) -> bool:
        return self._futures[job] is None and all(_is_done(self._futures[need]) for need in job.all_needs)

    def _take(self) -> tuple[Job[Any], Future[Any]] | None:
        """A light job if one is ready, or else the first that no worker has begun."""
        for job, future in sorted(self._futures.items(), key=lambda item: not item[0].light):
            if future.cancel() if future else self._is_ready(job):
                return job, self._claim(job)
        return None

    def _queue_ready_jobs(self) -> None:
        for job in [job for job in self._futures if self.pool.size and not job.light and self._is_ready(job)]:
            self._futures[job] = self.queue.submit(self._run, job, self.pool.run)

    def _run_here(self, job: Job[Any], future: Future[Any]) -> None:
        try:
            future.set_result(self._run(job, operator.call))
        except Exception as error:  # It is raised again wherever the result is asked for.
            future.set_exception(error)
        give_back_memory()

    def _run(self, job: Job[Made], call: Callable[..., Made]) -> Made:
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
            runner.queue.shutdown(wait=False, cancel_futures=True)
