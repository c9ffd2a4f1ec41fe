"""Quarto runs this last: add results.json to the site, and say where everything is."""

import os
import shutil
import sys
from pathlib import Path

site = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"])
generated = Path("report", "studies")
shutil.copyfile(generated / "results.json", site / "results.json")
if not os.environ.get("QUARTO_PROJECT_QUIET"):
    for name, path in (("Site", site / "index.html"), ("PDF", site / "report.pdf")):
        if path.exists():
            print(f"{name}: {path}", file=sys.stderr)
    print((generated / "_privacy.txt").read_text(encoding="utf-8"), file=sys.stderr)
