"""The files of a private valuation, ready for Quarto's Pandoc."""

import json
from pathlib import Path

from analysis.assets import bundled, files_under
from analysis.outputs.book import fallback_fonts, logo_options
from analysis.outputs.narrative import Narrative
from analysis.present import escape, phrases
from analysis.present.brand import PLAIN, Look
from analysis.present.page import Page, Study, sheet_name
from analysis.results import Results

SLUG = "figures"


def valuation_files(results: Results, figures: dict[str, bytes], root: Path, look: Look = PLAIN) -> dict[str, bytes]:
    """The document is index.qmd. `root` is a folder whose templates, if it has any, take the place of ours."""
    assert results.homes
    homes = results.homes.all
    sheets = [{"name": sheet_name(place), "home": home} for place, home in enumerate(homes)]
    files = {name: path.read_bytes() for name, path in files_under(bundled(), "report").items() if path.suffix != ".py"}
    files = {name: look.applied_to(name, content) for name, content in files.items()}
    files |= {f"report/{name}": content for name, content in look.files().items()}
    context = Page(Study(results, figures), SLUG, files, f"{SLUG}/").context() | {"sheets": sheets, "logo": look.logo}
    subject = phrases.home_title(homes[0].facts, results) if len(homes) == 1 else results.title
    title = escape.metadata(f"Valuation: {subject}")
    settings = {"title": title, "lang": "en", "handout": True, **logo_options(look, "report")}
    text = f"---\n{json.dumps(settings, indent=1)}\n---\n\n{Narrative(root).write('valuation', context)}"
    return files | fallback_fonts() | {"index.qmd": text.encode()}
