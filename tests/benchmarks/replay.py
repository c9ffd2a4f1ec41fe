"""A year of Stafford's sales through a local server and the steps of a new project's own workflow.

Each run starts from a fresh clone with an empty cache, as GitHub's would.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from analysis.project.workflow import WORKFLOW
from tests.portal import serving

MEAN_DELAY_DAYS = 12  # A sale reaches the source this long after it closes, on average.


def shell(command, folder, **variables):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment = os.environ | path | {name: str(value) for name, value in variables.items()}
    return subprocess.run(["bash", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True)


def run_workflow(scratch, event):
    """Returns "published", "unchanged", or what the failed step said."""
    runner, committer, output = scratch / "runner", scratch / "committer", scratch / "output"
    for folder in (runner, committer, scratch / "cold"):
        shutil.rmtree(folder, ignore_errors=True)
    shell("git clone origin.git runner; git clone origin.git committer", scratch).check_returncode()
    output.write_text("")
    jobs, outcome = yaml.safe_load((runner / WORKFLOW).read_text())["jobs"], "published"
    for step in (step for step in jobs["render"]["steps"] if "pip install" not in step.get("run", "pip install")):
        if "unchanged != 'true'" in step.get("if", "") and "unchanged=true" in output.read_text():
            outcome = "unchanged"
        elif (
            done := shell(step["run"], runner, EVENT=event, GITHUB_OUTPUT=output, XDG_CACHE_HOME=scratch / "cold")
        ).returncode:
            outcome = done.stderr[done.stderr.find("Error") :][:400]
            break
    if outcome == "published":
        shutil.copytree(runner / "editions", committer / "editions", dirs_exist_ok=True)
        shutil.rmtree(scratch / "pages", ignore_errors=True)
        shutil.copytree(runner / "_site", scratch / "pages")
    shell(jobs["commit"]["steps"][-1]["run"], committer, EVENT=event).check_returncode()
    return outcome


def measure(samples, scratch):
    every = pd.read_csv(samples / "mls/stafford_2020_2024.csv", dtype=str)
    closed = pd.to_datetime(every["Close Date"], format="%m/%d/%y")
    arrived = closed + pd.to_timedelta(np.random.default_rng(0).exponential(MEAN_DELAY_DAYS, len(every)), "D")
    days = pd.date_range(end=closed.max(), periods=13, freq="MS") + pd.Timedelta(days=9)
    with serving(every[arrived <= days[0]]) as portal:
        setup = (
            f"housing-report new stafford {portal.url}/files/sales.csv; cd stafford; git init -b main; git add .; "
            "git -c user.name=Author -c user.email=author@example.org commit -m Start; git clone --bare . ../origin.git"
        )
        shell(setup, scratch).check_returncode()
        ordinary = [run_workflow(scratch, "push")]
        for day in days[1:]:
            portal.table = every[arrived <= day]
            ordinary.append(run_workflow(scratch, "schedule"))
            print(f"{day:%Y-%m}: {ordinary[-1]}", flush=True)
        portal.asked.clear()
        is_quiet = run_workflow(scratch, "schedule") == "unchanged"
        yield "Requests in a month with no change", len(portal.asked) if is_quiet else np.inf, 0, 1
        whole, broken = portal.table, []
        in_thousands = whole["Close Price"].str.replace("[$,]", "", regex=True).astype(float) / 1000
        for portal.table in (
            whole.rename(columns={"Beds": "F17"}),
            whole[::2],
            whole.assign(**{"Close Price": in_thousands}),
        ):
            broken.append(run_workflow(scratch, "schedule"))
            print(broken[-1], flush=True)
    yield "Ordinary months that were stopped", sum(each != "published" for each in ordinary), 0, 0
    yield "Broken months that were published", sum("Error" not in each for each in broken), 0, 0
    briefs = list((scratch / "pages").rglob("briefs/*.html"))
    print(f"{len(briefs)} briefs are on the site, of {len(list((scratch / 'runner/editions').iterdir()))} editions.")
