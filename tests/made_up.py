"""Made-up sales whose true effects are known, and ways to run the product on them."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis import cli
from analysis.fitting import workers
from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.study import ReportJobs
from analysis.pipeline import run as pipeline
from analysis.progress import silent
from analysis.sales.load import load_sales
from analysis.settings import Settings
from analysis.sources import frame_source, source_from

ROOT = Path(__file__).resolve().parents[1]
MONTHLY_RISE = 0.008
EAST_PREMIUM = 0.2


def homes(count, seed=0):
    random = np.random.default_rng(seed)
    east = random.uniform(0, 1, count)
    area = np.exp(random.normal(7.4, 0.3, count)).round()
    return pd.DataFrame({
        "parcel": [f"{seed}-{7_000_000 + number}" for number in range(count)],
        "address": [f"{number + 1} Secret{seed} St" for number in range(count)],
        "sale_date": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 730, count), "D"),
        "sqft": area,
        "beds": np.clip((area / 600 + random.normal(0, 0.9, count)).round(), 1, 6),
        "baths": random.choice([1, 1.5, 2, 2.5], count),
        "lot_size": np.exp(random.normal(8.8, 0.4, count)).round(),
        "year_built": random.integers(1940, 2020, count),
        "zip": np.where(east > 0.5, "01002", "01001"),
        "latitude": (42.3 + random.uniform(0, 0.05, count)).round(6),
        "longitude": (-72.5 + 0.07 * east).round(6),
        "garage": random.choice(["attached", "detached", "carport"], count, p=[0.5, 0.3, 0.2]),
    })  # fmt: skip


def log_market(count, seed=0, noise=0.07):
    """Prices rise steadily with time, and from west to east."""
    table = homes(count, seed)
    months = (table["sale_date"] - pd.Timestamp("2022-01-01")).dt.days / 30.44
    log_price = (
        12.8 + 0.7 * np.log(table["sqft"] / 1600) + 0.15 * np.log(table["lot_size"] / 6600) + MONTHLY_RISE * months
        + EAST_PREMIUM * (table["longitude"] + 72.5) / 0.07 + np.random.default_rng(seed + 99).normal(0, noise, count)
    )  # fmt: skip
    return table.assign(price=np.exp(log_price).round(-2))


def dollar_market(count, detached=-20_000, per_bath=15_000, seed=0):
    table = homes(count, seed)
    price = 200 * table["sqft"] + per_bath * table["baths"] + detached * (table["garage"] == "detached")
    return table.assign(price=(price + np.random.default_rng(seed + 99).normal(0, 15_000, count)).round(-2))


def write_study(folder, table, settings=None, name="sales.csv"):
    """`table` is a DataFrame, text or bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    content = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    if settings is not None:
        (folder / "study.toml").write_text(settings, encoding="utf-8")
    return folder


def load(*paths):
    return load_sales(source_from(paths))


def run_here(*arguments):
    """The same in this process, which has the libraries loaded."""
    out, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(errors), patch.object(cli.signal, "signal"):
        try:
            cli.main(list(map(str, arguments)))
        except SystemExit as stop:
            return subprocess.CompletedProcess(arguments, stop.code, out.getvalue(), errors.getvalue())


def with_workers():
    """The environment of a command that shares out its work, as it does for users."""
    return os.environ | {"LOKY_MAX_CPU_COUNT": "2"}


def in_this_process():
    """Workers take two seconds to start."""
    return patch.object(workers, "worker_count", lambda: 0)


def results_of(folder, homes_file=None, use_cache=False):
    """The whole analysis, in this process."""
    with in_this_process():
        return pipeline.results_of(source_from([folder]), homes=homes_file, use_cache=use_cache)


def fitted(sales):
    fits = ReportJobs(frame_source(Settings()), sales)
    with in_this_process(), running(Cache(), silent) as runner:
        return fits.fitted(runner, folds_wanted=fits.folds)


def with_prices(sales, prices):
    return replace(sales, frame=sales.frame.assign(price=prices))


def estimate(folder, homes_file, at_own_sale=False, with_comparables=False, **settings):
    """From the tests' cache, where it can."""
    with in_this_process():
        return pipeline.estimate(
            source_from([folder]).with_settings(**settings), homes_file, at_own_sale, with_comparables=with_comparables
        )


def run(*arguments, **options):
    command = [sys.executable, "-m", "analysis", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
