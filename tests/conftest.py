import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from analysis.garbage import collect_seldom
from analysis.models import forest
from tests import made_up

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
collect_seldom()
# The tests already fill the cores, and a worker takes seconds to start. Tests that need one use made_up.with_workers.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As in the product's workers. The tests already run side by side."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def small_forests():
    """In this process only. The commands that the tests run grow whole ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("analysis.models.forest.TREES", (20, 40))
        patch.setattr("analysis.models.forest.RANKING_TREES", 20)
        patch.setattr("analysis.models.forest.TREES_AT_ONCE", 20)
        patch.setattr("analysis.models.forest.FIRST_SETTING", replace(forest.FIRST_SETTING, trees=20))
        yield


@pytest.fixture
def study(tmp_path):
    """Writes a table and its settings into a folder of their own."""
    numbers = count()
    return lambda *given, **named: made_up.write_study(tmp_path / f"study{next(numbers)}", *given, **named)


@pytest.fixture
def sales_of(study):
    return lambda *given, **named: made_up.load(study(*given, **named))


@pytest.fixture(scope="session")
def samples():
    if not (folder := os.environ.get("HOUSING_REPORT_SAMPLES")):
        pytest.skip("HOUSING_REPORT_SAMPLES does not name the folder of real files")
    return Path(folder)
