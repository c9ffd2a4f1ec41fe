"""When memory is freed. Python's search for cycles would take a tenth of a short command."""

import atexit
import ctypes
import gc
import sys

OBJECTS_BETWEEN_SEARCHES = 30_000


def collect_seldom() -> None:
    """Search for cycles seldom, which suits only a process of our own.

    Nearly all that it makes belongs to libraries, and lasts until it ends.
    """
    gc.set_threshold(OBJECTS_BETWEEN_SEARCHES)
    atexit.register(gc.freeze)


def give_back_memory() -> None:
    """Arrow and GNU's C library otherwise keep what was freed: most of a gigabyte of a large study."""
    import pyarrow as pa  # A command's start must not wait for it.

    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
