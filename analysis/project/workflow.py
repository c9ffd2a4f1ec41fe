"""A new project's publishing workflow, pinned to the version of the package that is in use."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit

from analysis.assets import EXAMPLE_CHAPTER, PACKAGE, bundled, files_under
from analysis.settings import Download

WORKFLOW = ".github/workflows/publish.yml"
MONTHLY = Path(__file__).with_name("monthly.yml")  # A project with downloads gets this workflow instead.
TOKENS = "          EVENT: ${{ github.event_name }}\n"  # The tokens' lines follow this one.
INSTALL = "pip install --constraint constraints.txt "
COPY = ".github/housing-report"  # Quarto does not look inside hidden folders.
COPIED = (
    "pyproject.toml",
    "README.md",
    "LICENSE",
    "constraints.txt",
    "_quarto.yml",
    "index.qmd",
    "report",
    "templates",
    "data/ames",
    WORKFLOW,
)


def remote_requirement(record: str | None) -> str | None:
    """From pip's record of where the package came from (PEP 610): its git URL and commit, if that is remote."""
    origin = json.loads(record or "{}")
    url, commit = urlsplit(origin.get("url", "")), origin.get("vcs_info", {})
    host = url.hostname or "localhost"
    is_local = "." not in host or host.startswith("127.") or host.endswith((".localhost", ".local"))
    if commit.get("vcs") != "git" or url.scheme not in ("https", "http", "ssh", "git") or is_local:
        return None
    user = "git@" if url.scheme == "ssh" else ""  # Any other name or password in the URL may be a secret.
    address = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}@{commit['commit_id']}"
    address += f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
    return f"housing-report[jupyter] @ git+{address}" if re.fullmatch(r"[\w:/@.~%#=+-]+", address) else None


def publishing_files(downloads: Sequence[Download] = ()) -> dict[str, Path | str]:
    try:
        requirement = remote_requirement(distribution("housing-report").read_text("direct_url.json"))
    except PackageNotFoundError:
        requirement = None
    target = requirement or f"./{COPY}[jupyter]"
    workflow = (MONTHLY if downloads else bundled() / WORKFLOW).read_text(encoding="utf-8")
    workflow = workflow.replace(f'{INSTALL}".[jupyter]"', f'{INSTALL}"{target}"')
    names = dict.fromkeys(filter(None, (download.token_env for download in downloads)))
    workflow = workflow.replace(
        TOKENS, TOKENS + "".join(f"          {name}: ${{{{ secrets.{name} }}}}\n" for name in names)
    )
    files: dict[str, Path | str] = {WORKFLOW: workflow, "constraints.txt": bundled() / "constraints.txt"}
    if not requirement:
        source = files_under(PACKAGE.parent, PACKAGE.name) | files_under(bundled(), *COPIED)
        source[EXAMPLE_CHAPTER] = bundled() / EXAMPLE_CHAPTER
        files |= {f"{COPY}/{name}": path for name, path in source.items()}
    return files
