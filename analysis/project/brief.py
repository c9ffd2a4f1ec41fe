"""The `brief` command: the latest month on one page, as a PDF and a web page."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from analysis import notice
from analysis.assets import bundled
from analysis.errors import InputError
from analysis.outputs.book import fallback_fonts, slugs
from analysis.outputs.brief import BriefWriter
from analysis.pipeline.brief import briefed
from analysis.present.addresses import address_of
from analysis.present.brand import PLAIN, find_look, look_for
from analysis.present.brief import Brief, brief_of, by_rank, league_of
from analysis.present.markup.table import Table
from analysis.progress import Progress
from analysis.project import site
from analysis.project.folders import write_files
from analysis.project.quarto import compile_typst
from analysis.sources import Source

PDF, PAGE, PACK = site.BRIEF, "index.html", "pack.pdf"
OTHER_SCRIPT = re.compile("[^\x00-\u052f\u2000-\u22ff]")  # This matches anything but Latin, Greek, Cyrillic and signs.


class Pack(NamedTuple):
    league: Table
    folders: list[str]  # These hold its briefs, in the league's order.


class Briefs(NamedTuple):
    """Each goes by its folder, which ends in a slash unless it is the top one."""

    pages: dict[str, Brief]
    packs: dict[str, Pack]


def write_briefs(
    sources: Sequence[Source],
    where: Sequence[str],
    each: str | None,
    out: Path,
    root: Path | None,
    quarto: str,
    progress: Progress,
    *,
    use_cache: bool = True,
) -> int:
    """`root` is the project, if there is one. Returns the number of briefs."""
    _check_out(out)
    look = find_look(root) if root else look_for(sources[0])
    briefs = find_briefs(sources, where, each, progress, use_cache=use_cache)
    with TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True) as scratch:
        finished = _typeset(briefs, BriefWriter(root or bundled(), look), Path(scratch), quarto, progress)
        _check_out(out)  # A site may have been written meanwhile.
        site.install(finished, out)
    return len(briefs.pages)


def find_briefs(
    sources: Sequence[Source], where: Sequence[str], each: str | None, progress: Progress, *, use_cache: bool = True
) -> Briefs:
    """The first study's own brief has the top folder.

    In a project of several studies, one that lacks the dates, the column or the place is passed over.
    """
    found, failures = {}, []
    for source in sources:
        try:
            found[source.name] = briefed(source, where, each, progress, use_cache=use_cache)
        except InputError as error:
            failures.append(error)
    if not found:
        raise failures[0]
    for failure in failures:
        notice(f"No brief was written for one study. {failure}")
    briefs = Briefs({}, {})
    for slug, (subject, main, others) in zip(slugs(found), found.values(), strict=True):
        folder = f"{slug}/" if briefs.pages else ""
        briefs.pages[folder] = brief_of(subject, main)
        ranked = {
            f"{address_of(*pair, subject.sales)}/": others[pair]
            for pair in sorted(others, key=lambda pair: by_rank(others[pair]))
        }
        briefs.pages.update({folder + own: brief_of(subject, market) for own, market in ranked.items()})
        if others:
            league = league_of(subject, next(iter(others))[0], [(own + PAGE, market) for own, market in ranked.items()])
            briefs.packs[folder] = Pack(league, [folder + own for own in ranked])
    return briefs


def _check_out(out: Path) -> None:
    site.check_holds_no_valuation(out)
    site.check_free(out, (PDF, PAGE))


def _typeset(found: Briefs, writer: BriefWriter, scratch: Path, quarto: str, progress: Progress) -> Path:
    """Returns the folder of finished files."""
    briefs, packs = found
    typst, finished, look = scratch / "typst", scratch / "finished", writer.look
    names = {folder: str(number) for number, folder in enumerate(briefs)}
    write_files(typst, writer.typst_files({names[folder]: briefs[folder] for folder in briefs}) | fallback_fonts())
    options = ["--font-path", "fonts"]
    # Searching the system's fonts is slow, and only a firm's font or another script needs them.
    words = "".join(brief.title + brief.dateline + brief.headline + brief.source for brief in briefs.values())
    if OTHER_SCRIPT.search(words) is None and look.font == look.heading_font == PLAIN.font:
        options.append("--ignore-system-fonts")
    jobs = [["brief.typ", f"{name}.pdf", "--input", f"data={name}.json", *options] for name in names.values()]
    for folder, pack in packs.items():  # These take longest, so they start first.
        name = f"pack-{names[folder]}"
        write_files(
            typst,
            {f"{name}.json": writer.pack_file(briefs[folder], pack.league, [names[each] for each in pack.folders])},
        )
        jobs.insert(0, ["pack.typ", f"{name}.pdf", "--input", f"data={name}.json", *options])
    compile_typst(quarto, typst, jobs, progress)

    in_a_league = {folder for pack in packs.values() for folder in pack.folders}
    others = [
        (brief.title, f"{folder}{PAGE}") for folder, brief in briefs.items() if folder and folder not in in_a_league
    ]
    for folder, brief in briefs.items():
        links = [*[("Every page in one PDF", PACK)] * (folder in packs), *(() if folder else others)]
        page = writer.page_to_send(brief, links, packs[folder].league if folder in packs else None)
        write_files(finished, {f"{folder}{PAGE}": page, f"{folder}{PDF}": typst / f"{names[folder]}.pdf"})
    write_files(finished, {f"{folder}{PACK}": typst / f"pack-{names[folder]}.pdf" for folder in packs})
    return finished
