"""Worker processes, one per core, each with one thread so that results do not depend on the core count."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import cache
from multiprocessing import resource_tracker
from typing import Any

MOST_WORKERS = 4  # each holds its own copy of a study
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@cache
def worker_count() -> int:
    from joblib.externals.loky import cpu_count

    return min(cpu_count(), MOST_WORKERS)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, by ending the workers

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # on Windows a launcher stands between them
        threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C cannot reach it before it has learnt to ignore it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its start would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _warm_up() -> None:
    import analysis.fitting.folds
    import analysis.fitting.stepwise  # noqa: F401


class Workers:
    """They start when first given work, so an answer from the cache waits for none."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._lock, self._ended = threading.Lock(), False

    def start(self) -> Executor:
        with self._lock:
            if self._ended:
                raise CancelledError
            if self._pool is None:
                from joblib.externals.loky import ProcessPoolExecutor

                # loky replaces a worker whose memory has grown, which is fine, and warns of it, which is noise.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                self._pool = ProcessPoolExecutor(
                    worker_count(), initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
                )
                with _ctrl_c_held_back():
                    self._pool.submit(int)  # the first work starts them all
            return self._pool

    def warm_up(self) -> None:
        """They load the modelling libraries while the parent does something else."""
        for _ in range(worker_count()):
            self.submit(_warm_up)

    def submit(self, work: Callable[..., Any], *arguments: object) -> Future[Any]:
        return self.start().submit(work, *arguments)

    def end(self) -> None:
        with self._lock:
            self._ended = True
            if self._pool:
                self._pool.shutdown(kill_workers=True)


@contextmanager
def workers() -> Iterator[Workers]:
    pool = Workers()
    try:
        yield pool
    finally:
        pool.end()
