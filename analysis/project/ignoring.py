"""Keep private files out of git."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis import notice
from analysis.project.configuration import CONFIGURATION

GITIGNORE = ".gitignore"


def patterns_for(names: Iterable[str]) -> str:
    """The lines of a .gitignore that match just these paths below it."""
    return "".join("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) + "\n" for name in names)


def names_within(folder: Path, paths: Iterable[Path]) -> list[str]:
    inside = (path.resolve() for path in paths if path.resolve().is_relative_to(folder.resolve()))
    return [path.relative_to(folder.resolve()).as_posix() for path in inside]


def warn_if_not_ignored(paths: Sequence[Path]) -> None:
    if exposed := [
        str(path) for path in dict.fromkeys(paths) if path.is_file() and _would_be_committed(path.resolve())
    ]:
        notice(
            f"git does not ignore {', '.join(exposed)}, so a commit would publish what is private there. "
            "Move such files to a folder called private/ in a project, or add them to a .gitignore."
        )


def _would_be_committed(path: Path) -> bool:
    """A project that is not yet a repository is judged as if it were one."""
    repository, project = (_folder_with(name, path) for name in (".git", CONFIGURATION))
    if not (root := repository or project):
        return False
    if not (git := shutil.which("git")):
        return True

    def succeeds(*arguments: str) -> bool:
        return not subprocess.run([git, *arguments], cwd=root, capture_output=True, check=False).returncode

    if repository:
        return not succeeds("check-ignore", "--quiet", str(path))
    with TemporaryDirectory() as empty:
        succeeds("init", "--bare", empty)
        return not succeeds(f"--git-dir={empty}", f"--work-tree={root}", "check-ignore", "--quiet", str(path))


def _folder_with(name: str, path: Path) -> Path | None:
    return next((folder for folder in path.parents if (folder / name).exists()), None)
