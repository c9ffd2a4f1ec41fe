"""What the commands ask for: whole reports, results alone, and estimates."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis import notice
from analysis.errors import InputError
from analysis.fitting.cache import Cache
from analysis.fitting.jobs import Runner, running
from analysis.pipeline.study import StudyRun
from analysis.present.advice import how_cells_were_read, unused_columns, unused_headers
from analysis.present.brand import PLAIN, Look
from analysis.progress import Progress, silent
from analysis.results import Results
from analysis.results.homes import Home, Roll
from analysis.sales.homes.preparer import with_own_lines
from analysis.sales.table import Sales
from analysis.sources import Source

Analysed = tuple[Results, dict[str, bytes]]  # The results come with their figures, by name.
HOMES_A_SHARE = 5  # Drawing this many homes takes as long as starting a worker.
MOST_SHARES = 10  # Each share takes a copy of the results to its worker.
CANDIDATES = 15  # A valuation lists this many sales that are next in line.
MOST_VALUATIONS = 200  # Each takes two or three pages, and Typst holds them all in memory.


def analyse(
    sources: Sequence[Source],
    progress: Progress = silent,
    homes: Path | None = None,
    *,
    use_cache: bool = True,
    look: Look = PLAIN,
) -> list[Analysed]:
    with _runner(progress, use_cache) as runner:
        if runner.pool.is_running:  # They would be idle while the sales are read.
            runner.pool.warm_up("analysis.present.figures")
        studies, drawing = [StudyRun(source, homes, runner) for source in sources], []
        for study, results in zip(studies, _results(studies, runner), strict=True):
            jobs = study.figure_jobs(results, look)
            runner.start(*jobs)
            drawing.append((results, jobs))
        return [
            (results, {name: svg for job in jobs for name, svg in runner.result(job).items()})
            for results, jobs in drawing
        ]


def results_of(
    source: Source, progress: Progress = silent, homes: Path | None = None, *, use_cache: bool = True
) -> Results:
    with _runner(progress, use_cache) as runner:
        return next(_results([StudyRun(source, homes, runner)], runner))


def results_of_sales(source: Source, sales: Sales, progress: Progress = silent, *, use_cache: bool = True) -> Results:
    """The results of sales that came from no file.

    Their fits are cached by content like any others, but not their findings.
    """
    with _runner(progress, use_cache) as runner, threadpool_limits(1):
        return StudyRun(source, None, runner, sales).find_afresh()


def estimate(
    source: Source,
    homes_file: Path | pd.DataFrame | None,
    at_own_sale: bool,
    progress: Progress = silent,
    *,
    with_comparables: bool = False,
    use_cache: bool = True,
    sales: Sales | None = None,
) -> tuple[Home, ...]:
    with _runner(progress, use_cache) as runner:
        study = StudyRun(source, None, runner, sales)
        valued = study.value(study.homes_to_value(homes_file, at_own_sale), at_own_sale, with_comparables)[0]
    _note_unused(valued)
    return valued


def roll_of(source: Source, parcels_file: Path | None, progress: Progress = silent, *, use_cache: bool = True) -> Roll:
    with _runner(progress, use_cache) as runner:
        roll = StudyRun(source, None, runner).roll(parcels_file)
    if sentence := unused_headers(roll.unused, "a roll goes only by the features of a home that the model has"):
        notice(sentence)
    return roll


def valuation_of(
    source: Source,
    homes_file: Path | None,
    progress: Progress = silent,
    *,
    adjustments: Path | None = None,
    use_cache: bool = True,
    look: Look = PLAIN,
) -> Analysed:
    """What a private valuation needs, and no other model."""
    with _runner(progress, use_cache) as runner:
        study = StudyRun(source, None, runner)
        homes = study.homes_to_value(homes_file)
        if len(homes) > MOST_VALUATIONS:
            cause = f"{len(homes):,} homes are over the limit of {MOST_VALUATIONS} for a document."
            raise InputError(homes_file or source.where, cause, "Give fewer in --homes FILE, or use `estimate`.")
        if adjustments:
            homes = with_own_lines(homes, adjustments, source, study.sales)
        if len(homes) > HOMES_A_SHARE:
            runner.pool.warm_up("analysis.present.figures")
        valued, valuer = study.value(homes, with_comparables=True, candidates=CANDIDATES)
        _note_unused(valued)
        for sentence in how_cells_were_read(valued):
            notice(sentence)
        from analysis.findings.study import find_for_homes

        results = find_for_homes(source, study.sales, valuer, valued)
        runner.forget(source.name)
        count = min(-(-len(valued) // HOMES_A_SHARE), MOST_SHARES)
        shares = [range(first, len(valued), count) for first in range(count)]
        drawn = runner.map(source.name, "drawing", partial(_draw_homes, results, look), shares)
        return results, {name: file for figures in drawn for name, file in figures.items()}


def _draw_homes(results: Results, look: Look, places: range) -> dict[str, bytes]:
    from analysis.present.figures import draw_home

    return {name: file for place in places for name, file in draw_home(results, place, look).items()}


def _runner(progress: Progress, use_cache: bool) -> AbstractContextManager[Runner]:
    return running(Cache.if_wanted(use_cache), progress)


def _results(studies: Sequence[StudyRun], runner: Runner) -> Iterator[Results]:
    # This reads every study before any is modelled, so that a mistake shows at once.
    stale = [study for study in studies if not study.stored_results]
    for study in stale:
        if study.sales.can_model:
            study.fits.start(runner, ())
    for study in studies:
        if study.stored_results:
            runner.progress(study.source.name, "unchanged", 1, 1)
        with threadpool_limits(1):  # As in the workers, this keeps results the same on any number of cores.
            results = study.stored_results or study.find_results()
        _note_unused(results.homes.given if results.homes else ())
        yield results


def _note_unused(homes: Sequence[Home]) -> None:
    if sentence := unused_columns(homes):
        notice(sentence)
