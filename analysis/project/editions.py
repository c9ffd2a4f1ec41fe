"""The `edition` command, and the check of a rendered site against the last edition."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from analysis.assets import GENERATED, SITE
from analysis.errors import InputError
from analysis.outputs.book import slugs
from analysis.outputs.editions import EDITIONS, edition_files, read_edition
from analysis.present.addresses import brief_page
from analysis.present.editions import Edition, Figures, breaks
from analysis.project.folders import move_all, staging, write_files
from analysis.receipts import DOWNLOADED, Receipt, as_data, receipts_in


def _rendered(root: Path) -> dict[str, dict[str, Any]]:
    try:
        studies = dict(json.loads((root / SITE / "results.json").read_bytes())["studies"])
    except (FileNotFoundError, ValueError, KeyError):
        studies = {}
    if not studies or not all("roles" in study for study in studies.values()):
        raise InputError(root / SITE, "there is no site from this version here.", "Run `quarto render` first.")
    return studies


def _last(root: Path) -> Edition | None:
    return read_edition(files[-1]) if (files := edition_files(root)) else None


def published_receipts(root: Path) -> dict[str, Receipt]:
    return {key: Receipt(**each) for key, each in last.downloads.items()} if (last := _last(root)) else {}


def record_edition(root: Path) -> str:
    """Returns what to tell the user. A site with the last edition's figures only brings that one up to date."""
    rendered, studies, downloads = _rendered(root), {}, dict[str, Receipt]()
    for (name, study), slug in zip(rendered.items(), slugs(rendered), strict=True):
        studies[name] = figures = Figures.of(study)
        if (page := root / SITE / GENERATED / slug / brief_page(figures.latest_month or "")).is_file():
            figures.brief = page.read_text(encoding="utf-8")
        used = {source["sha256"] for source in study["downloads"]}
        downloads |= {
            key: each for key, each in receipts_in(root / "data" / name / DOWNLOADED).items() if each.sha256 in used
        }
    edition, files, last = (
        Edition(recorded=date.today(), studies=studies, downloads=as_data(downloads)),
        edition_files(root),
        _last(root),
    )
    if (
        last
        and last.studies.keys() == studies.keys()
        and all(last.studies[name].is_like(studies[name]) for name in studies)
    ):
        path, edition.recorded = files[-1], last.recorded
        said = f"The figures are still those of {path}, so there is no new edition."
    else:
        number = int(files[-1].stem.partition("-")[0]) + 1 if files else 1
        path = root / EDITIONS / f"{number:04}-{edition.recorded}.json"
        said = f"Recorded {path}. Commit it, and the next report will be checked against it."
    with staging(root) as scratch:
        write_files(scratch, {path.name: edition.model_dump_json() + "\n"})
        move_all([(scratch / path.name, path)])
    return said


def check_against_last_edition(root: Path) -> bool:
    """Returns whether there was an edition to check against."""
    if not (last := _last(root)):
        return False
    now = {name: Figures.of(study) for name, study in _rendered(root).items() if name in last.studies}
    if found := [f"\n  - {name}: {each}." for name in now for each in breaks(last.studies[name], now[name])]:
        cause = f"the results break from this edition, so a source may be broken:{''.join(found)}\n"
        cure = "If the change is real, run `housing-report edition` and commit what it records."
        raise InputError(edition_files(root)[-1], cause, cure)
    return True
