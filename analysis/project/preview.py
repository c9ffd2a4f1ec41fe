"""Serve a project's site, and build it again when anything that it is made from changes.

`quarto preview` does not see new data files, and it leaves the PDF and unvisited pages stale.
"""

import shutil
import threading
import time
from collections.abc import Callable
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.assets import files_under
from analysis.errors import InputError

WATCHED = ("data", "templates", "report", "index.qmd", "_quarto.yml")
POLL_SECONDS = 0.5
PROBLEM = "__problem.html"
EDITION_PATH = "/__edition"
RELOAD = """<script>setInterval(async () => {
  const answer = await fetch("%s").catch(() => null);
  if (answer && await answer.text() !== "%s") location.reload();
}, 1000)</script>"""


class _Server(ThreadingHTTPServer):
    edition: Path  # a copy of the site, since Quarto empties its own while it renders


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, request: Any, address: Any, server: _Server) -> None:
        self.edition = server.edition
        super().__init__(request, address, server, directory=server.edition)

    def do_GET(self) -> None:
        path = Path(self.translate_path(self.path))
        path = path / "index.html" if path.is_dir() else path
        path = self.edition / PROBLEM if (self.edition / PROBLEM).exists() else path
        if self.path == EDITION_PATH:
            self._send(self.edition.name.encode())
        elif path.suffix == ".html" and path.is_file():
            self._send(path.read_bytes() + (RELOAD % (EDITION_PATH, self.edition.name)).encode())
        else:
            super().do_GET()

    def _send(self, content: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *arguments: Any, **options: Any) -> None:
        """Requests are not news."""


def _state(root: Path) -> dict[Path, tuple[int, int]]:
    paths = [*files_under(root, *WATCHED).values(), *(root / "report" / "chapters").rglob("*")]
    try:
        return {path: ((status := path.stat()).st_mtime_ns, status.st_size) for path in paths}
    except FileNotFoundError:  # an editor is replacing a file
        return _state(root)


def serve(
    root: Path, port: int, build: Callable[[], None], tell: Callable[[str], None], ready: Callable[[str], None]
) -> None:
    """Runs until interrupted. After a mistake, the page says what it was, in place of stale figures."""
    with TemporaryDirectory(prefix="housing-report-") as scratch, _Server(("127.0.0.1", port), _Handler) as server:
        built_from = None
        while True:
            if (state := _state(root)) == built_from:
                time.sleep(POLL_SECONDS)
                continue
            edition = Path(scratch, str(time.time_ns()))
            try:
                build()
                shutil.copytree(root / "_site", edition)
                tell("The site is up to date.")
            except InputError as error:
                edition.mkdir()
                (edition / PROBLEM).write_text(f"<title>Error</title><p>{escape(str(error))}</p>", encoding="utf-8")
                tell(f"Error: {error}")
            previous, server.edition = server.edition if built_from is not None else None, edition
            if previous:
                shutil.rmtree(previous, ignore_errors=True)
            else:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                ready(f"http://127.0.0.1:{server.server_port}/")
            built_from = state
