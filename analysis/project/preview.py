"""Serve a project's site, and build it again when anything that it is made from changes.

`quarto preview` does not see new data files, and it leaves the PDF and unvisited pages stale.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from watchfiles import Change, watch

from analysis.assets import GENERATED, SITE, files_under
from analysis.errors import InputError, explained
from analysis.outputs.markdown_syntax import pdf_name
from analysis.progress import shown_progress
from analysis.project.build import build_site, prepare
from analysis.project.folders import checksums
from analysis.project.quarto import OutdatedError
from analysis.project.quarto_inputs import authors_words, quarto_inputs
from analysis.project.renderer import Renderer, scratch_renderer
from analysis.project.server import Edition, Server
from analysis.receipts import RECEIPTS

WATCHED = ("data", "editions", "templates", "report", "index.qmd", "_extensions", "_brand")
# These match _quarto.yml, _variables.yml and their like.
CONFIGURATIONS = ("_*.yml", "_*.yaml", "_*.local", "_environment*")
NOT_WATCHED = re.compile(
    rf"^({GENERATED}|{SITE})(/|$)"  # These are our output.
    r"|^(site_libs|_freeze|index_files)(/|$)|^index\.(html|typ|pdf)$"  # Quarto makes these as it works.
    rf"|(^|/)(?!{re.escape(RECEIPTS)}$)(\.|~\$|__pycache__)|~$"  # These belong to editors and other tools.
)
IDLE_MILLISECONDS = 500
MOST_PAGES_AHEAD = 3  # Rendering more of them one by one takes as long as the whole site.
IN_HOME_PAGE = {f"{GENERATED}/_summary.md", f"{GENERATED}/_home-page.json"}


def serve(
    root: Path, port: int, quarto: str, tell: Callable[[str], None], ready: Callable[[str], None], *, use_cache: bool
) -> None:
    """Runs until interrupted. A failed render leaves the last site in place, so that is what is served."""
    root, changed, ended = root.resolve(), Event(), Event()
    with Server(port, root / SITE) as server, scratch_renderer(quarto, changed.is_set) as renderer:
        builder, watcher = _Builder(root, renderer, use_cache), _start_watching(root, changed, ended)

        def bring_up_to_date() -> None:
            while changed.is_set():
                changed.clear()
                server.is_rebuilding = True
                with suppress(OutdatedError):
                    for edition in builder.editions():
                        server.edition, fresh = edition, "page" if edition.ahead else "site"
                        tell(f"Error: {edition.mistake}" if edition.mistake else f"The {fresh} is up to date.")
            server.is_rebuilding = False

        try:
            changed.set()
            bring_up_to_date()
            Thread(target=server.serve_forever, daemon=True).start()
            ready(f"http://127.0.0.1:{server.server_port}/")
            while watcher.is_alive():
                if changed.wait(IDLE_MILLISECONDS / 1000):
                    bring_up_to_date()
        finally:
            ended.set()
            watcher.join()


class _Builder:
    def __init__(self, root: Path, renderer: Renderer, use_cache: bool) -> None:
        self.root, self.renderer, self.use_cache = root, renderer, use_cache
        self.in_site: Mapping[str, str] = {}  # This has the checksum of each file that the site was made from.
        self.shown_ahead: set[str] = set()

    def editions(self) -> Iterator[Edition]:
        """Each state to serve. If only the words of a few pages changed, those pages come before the whole site."""
        try:
            with shown_progress() as progress:
                prepare(self.root, progress, use_cache=self.use_cache)
                files = quarto_inputs(self.root) or {}
                now = checksums(files)
                if pages := self._reworded(now):
                    self.shown_ahead |= set(pages)
                    if ahead := self.renderer.pages_from(files, pages, progress):
                        yield Edition(ahead=ahead)
                build_site(self.root, self.renderer, progress, use_cache=self.use_cache)
            self.in_site, self.shown_ahead = now, set()
            yield Edition()
        except (InputError, OSError) as error:
            yield Edition(mistake=explained(error))

    def _reworded(self, now: Mapping[str, str]) -> list[str]:
        """A page that was shown ahead of the site stays among them, even if the edit has been undone."""
        changed = {name for name in now if now[name] != self.in_site.get(name) or name in self.shown_ahead}
        pages = {"index.qmd" if name in IN_HOME_PAGE else name for name in changed}
        pages = {name for name in pages if name.endswith(".qmd") and not name.startswith("report/chapters/")}
        return [] if f"{GENERATED}/results.json" in changed or len(pages) > MOST_PAGES_AHEAD else sorted(pages)


def _start_watching(root: Path, changed: Event, ended: Event) -> Thread:
    files = (*files_under(root, *WATCHED).values(), *root.iterdir())
    linked = {path.resolve() for path in files if path.is_symlink() and path.is_file()}

    def may_matter(change: Change, changed: str) -> bool:
        path = Path(changed)
        return not (path.is_relative_to(root) and NOT_WATCHED.search(path.relative_to(root).as_posix()))

    changes = watch(
        root,
        *linked,
        watch_filter=may_matter,
        stop_event=ended,
        yield_on_timeout=True,
        rust_timeout=IDLE_MILLISECONDS,
        ignore_permission_denied=True,
    )
    next(changes)  # Watching starts now, so that an edit during the first render is seen.

    def pass_on() -> None:
        for batch in changes:
            paths = {Path(path) for _, path in batch}
            if paths & linked or _any_is_used(root, paths):
                changed.set()

    (watcher := Thread(target=pass_on, daemon=True)).start()
    return watcher


def _any_is_used(root: Path, paths: set[Path]) -> bool:
    """Outside the usual places a file counts if the author names it, as a logo is named and a log is not."""
    for path in paths:
        if not path.is_relative_to(root) or path.relative_to(root).as_posix().partition("/")[0] in WATCHED:
            return True
        if path.parent == root and any(map(path.match, CONFIGURATIONS)):
            return True
    try:
        words = authors_words(root) if paths else ""
    except OSError:  # A file went while it was being read, which is itself a change.
        return True
    paths = paths - {root, root / pdf_name(words)}  # The PDF is named too, and Quarto makes it here before moving it.
    return any(re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w-])", words) for path in paths)
