"""Python's search for cycles, which takes a tenth of a short command."""

import atexit
import gc

OBJECTS_BETWEEN_SEARCHES = 30_000


def collect_seldom() -> None:
    """For a process of our own. Nearly all that it makes belongs to libraries, and lasts until it ends."""
    gc.set_threshold(OBJECTS_BETWEEN_SEARCHES)
    atexit.register(gc.freeze)
