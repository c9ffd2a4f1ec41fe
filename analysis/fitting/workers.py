"""A worker process for each core but this one's. They come from joblib, and this makes them end with their parent."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from analysis.fitting.cache import Cache
from analysis.fitting.keys import sales_stage
from analysis.garbage import collect_seldom, give_back_memory
from analysis.sources import BYTES_TO_MODEL, Source

Made = TypeVar("Made")
MOST_CORES = 4  # Each process holds its own copy of a study, so more would take too much memory.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@cache
def worker_count() -> int:
    from joblib.externals.loky import cpu_count

    return min(cpu_count(), MOST_CORES) - 1


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, by ending the workers.
    collect_seldom()

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # On Windows a launcher stands between them, and this is false.
        threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C cannot reach it before it has learnt to ignore it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # If it started later, it would unblock the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def on_one_thread(work: Callable[..., Made], *arguments: object) -> Made:
    """BLAS and OpenMP sum in an order that depends on their threads, so this keeps results the same on any machine."""
    with _thread_pools().limit(limits=1):
        return work(*arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    import sklearn  # noqa: F401 (a limit reaches only the libraries that are already loaded)

    return ThreadpoolController()


def _tidily(work: Callable[..., Made], *arguments: object) -> Made:
    """Sending a result takes memory of its own, so what the work has freed is given back first."""
    made = work(*arguments)
    give_back_memory()
    return made


def _load(module: str) -> None:
    import_module(module)  # The module is not returned, since it could not be pickled.


class Workers:
    """They start when first given work, so an answer from the cache waits for none."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool: Any = None
        self._lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._pool is not None

    def warm_up(self, module: str) -> None:
        """They import this while the parent does something else."""
        for _ in range(self.size):
            self._started().submit(_load, module)

    def run(self, work: Callable[..., Made], *arguments: object) -> Made:
        return self._started().submit(_tidily, work, *arguments).result()

    def end(self) -> None:
        with self._lock:
            self.size = 0
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def _started(self) -> Executor:
        with self._lock:
            if not self.size:
                raise CancelledError
            if self._pool is None:
                from joblib.externals.loky import ProcessPoolExecutor

                # loky replaces a worker whose memory has grown, which is fine, and warns of it, which is noise.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                self._pool = ProcessPoolExecutor(
                    self.size, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
                )
                with _ctrl_c_held_back():
                    self._pool.submit(int)  # The first job starts all the processes.
            return self._pool


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def workers(in_parallel: bool = True) -> Iterator[Workers]:
    """Inside another `workers` block, this takes over that block's pool."""
    pool = (_current.get() or Workers(worker_count())) if in_parallel else Workers(0)
    before = _current.set(pool)
    try:
        yield pool
    finally:
        _current.reset(before)
        pool.end()


@contextmanager
def workers_warming_up(sources: Sequence[Source], *, use_cache: bool) -> Iterator[None]:
    """Only where some sales are new, so that an answer from the cache starts no process."""
    cache = Cache.if_wanted(use_cache)
    large = [each for each in sources if sum(table.stat().st_size for table in each.tables) >= BYTES_TO_MODEL]
    with workers() as pool:
        if not all(sales_stage(cache, source).current_record() for source in large):
            pool.warm_up("analysis.fitting.study")
        yield
