"""One study on its way from files to figures. Each stage is a job, so each comes from the cache where it can."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis import inputs
from analysis.errors import InputError
from analysis.fitting.jobs import Job, Runner
from analysis.fitting.keys import key_of, sales_stage, study_stage
from analysis.results import Results
from analysis.results.homes import Home, Roll
from analysis.sales.files import homes_files_among
from analysis.sales.homes.preparer import own_rates
from analysis.sales.homes.read import listings_as_homes, read_homes, read_parcels
from analysis.sales.load import load_sales
from analysis.sales.table import FileReport, Sales
from analysis.sources import Source

if TYPE_CHECKING:
    from analysis.fitting.study import ReportJobs
    from analysis.fitting.valuer import FittedValuer
    from analysis.present.brand import Look

FIGURE_SHARES = 2
MANY_TABLES = 8  # Fewer tables are read sooner than the workers can start.


class StudyRun:
    def __init__(self, source: Source, homes_file: Path | None, runner: Runner, sales: Sales | None = None) -> None:
        """`sales` are given where they have already been read, as a DataFrame's have."""
        self.source, self.homes_file, self.runner, self._given_sales = source, homes_file, runner, sales
        runner.progress(source.name, "opening", 0, 1)  # A large study takes seconds, even from the cache.
        self._findings = study_stage(runner.cache, "findings", source, homes_file)
        self._record = inputs.Record()  # This records all that the results depend on.

    @cached_property
    def sales(self) -> Sales:
        if self._given_sales:
            return self._given_sales
        stage = sales_stage(self.runner.cache, self.source)
        record = stage.current_record()
        if record is None or (sales := stage.result(record)) is None:
            shared_out = partial(self.runner.map, self.source.name, "reading")
            each = shared_out if len(self.source.tables) >= MANY_TABLES else map
            with inputs.recording(record := inputs.Record()):
                sales = load_sales(self.source, each, self.runner.progress)
            stage.keep(record, sales)
        self._depend_on(record)
        return sales

    @cached_property
    def given_homes(self) -> pd.DataFrame:
        sales = self.sales
        with inputs.recording(self._record):
            return read_homes(self.source, sales, self.homes_file)

    @cached_property
    def fits(self) -> "ReportJobs":
        from analysis.fitting.study import ReportJobs  # The modelling libraries load only when they are needed.

        return ReportJobs(self.source, self.sales)

    @cached_property
    def stored_results(self) -> Results | None:
        """None if there are none. The sales and the homes have then been read, so any mistake in them has shown."""
        if (record := self._findings.current_record()) and (results := self._findings.result(record)):
            self._depend_on(record)
            return results
        # The same files may have been analysed in another folder, or before an edit that was then undone.
        _ = self.given_homes
        if results := self._findings.result(self._record):
            self._findings.remember(self._record)
        return results

    def _depend_on(self, record: inputs.Record) -> None:
        with inputs.recording(self._record):
            inputs.depend_on(record)

    def find_results(self) -> Results:
        with inputs.recording(self._record):
            results = self.find_afresh()
        self._findings.keep(self._record, results)
        return results

    def find_afresh(self) -> Results:
        from analysis.findings.assessments import has_assessments
        from analysis.findings.study import find_market, with_homes, with_models
        from analysis.findings.worth import typical_homes
        from analysis.fitting.valuer import dated, fold_of_each

        homes_files = [FileReport(path.name, None, inputs.checksum(path)) for path in [self.homes_file] if path]
        sales = replace(self.sales, files=(*self.sales.files, *homes_files))
        groups = [rows for rows in (self.given_homes, listings_as_homes(sales)) if len(rows)]
        homes = dated(pd.concat(groups), sales) if groups else pd.DataFrame()
        typical, folds, fitted, count = [], set[int](), None, partial(self.runner.progress, self.source.name)
        if sales.can_model:  # The ratio study ranks every sale by a held-out estimate, so it needs every fold.
            folds = set(self.fits.folds if has_assessments(sales) else fold_of_each(homes, sales))
            self.fits.start(self.runner, folds)
            typical = typical_homes(sales, self.runner.result(self.fits.whole))
        results = find_market(self.source, sales, typical, self.runner.progress)
        if sales.can_model:
            fitted = self.fits.fitted(self.runner, folds)
            count("scoring the models", 0, 1)
            results = with_models(results, fitted, typical)
        if len(homes):
            given, from_file = len(self.given_homes), self.homes_file is not None
            results = with_homes(results, fitted.valuer if fitted else None, homes, given, from_file, count)
        self.runner.forget(self.source.name)
        return results

    def homes_to_value(self, file: Path | pd.DataFrame | None, at_own_sale: bool = False) -> pd.DataFrame:
        """Those of a file, else those of the settings, else the listings or the homes file among the sales."""
        from analysis.fitting.valuer_jobs import require_enough_sales

        source, sales = self.source, self.sales
        homes = read_homes(source, sales, file, dated=at_own_sale)
        require_enough_sales(source, sales)
        homes = homes if len(homes) else listings_as_homes(sales)
        if homes.empty and len(beside_the_sales := homes_files_among(source)) == 1:
            homes = read_homes(source, sales, beside_the_sales[0], dated=at_own_sale)
        if homes.empty:
            cure = "Give --homes FILE; `housing-report check TABLE --homes-template` prints one to fill in."
            raise InputError(source.where, "there are no homes to value.", cure)
        return homes

    def value(
        self, homes: pd.DataFrame, at_own_sale: bool = False, with_comparables: bool = False, candidates: int = 0
    ) -> tuple[tuple[Home, ...], "FittedValuer"]:
        from analysis.findings.homes import value_homes
        from analysis.fitting.valuer import dated, fold_of_each
        from analysis.fitting.valuer_jobs import ValuerJobs

        homes = dated(homes, self.sales, at_own_sale)
        rates = own_rates(self.source, self.sales) if with_comparables else {}
        jobs = ValuerJobs(self.source, self.sales)
        # A grid is read from the rates, and the line for the remarks needs the estimate without them.
        jobs = jobs if with_comparables else jobs.needed_for(homes)
        valuer = jobs.valuer(self.runner, set(fold_of_each(homes, self.sales)))
        compared, count = len(homes) if with_comparables else 0, partial(self.runner.progress, self.source.name)
        with threadpool_limits(1):
            return value_homes(
                homes, valuer, compared=compared, candidates=candidates, count=count, own_rates=rates
            ), valuer

    def roll(self, file: Path | None) -> Roll:
        """Of the parcels in a file, else in the settings, else in the homes file among the sales."""
        from analysis.findings.roll import value_roll
        from analysis.fitting.valuer import dated
        from analysis.fitting.valuer_jobs import ValuerJobs

        # Only a parcel that was offered for sale has remarks, so they must play no part.
        source, sales, runner = self.source, self.sales.without_remarks, self.runner
        jobs = ValuerJobs(source, sales)
        runner.progress(source.name, "reading the parcels", 0, 1)
        parcels = read_parcels(source, sales, file)
        if parcels.empty and len(beside_the_sales := homes_files_among(source)) == 1:
            parcels = read_parcels(source, sales, beside_the_sales[0])
        if parcels.empty:
            raise InputError(source.where, "there are no parcels to value.", "Give their table in --homes FILE.")
        parcels, valuer = dated(parcels, sales), jobs.valuer(runner)
        runner.forget(source.name)
        return value_roll(parcels, valuer, partial(runner.map, source.name, "valuing the parcels"))

    def figure_jobs(self, results: Results, look: "Look") -> list[Job[dict[str, bytes]]]:
        is_current = results is self.stored_results or self._record.is_current()
        return [
            Job(
                self.source.name,
                "figures",
                key_of("present", self._findings.key(self._record), share, look) if is_current else None,
                partial(_draw, results, look, share),
            )
            for share in range(FIGURE_SHARES)
        ]


def _draw(results: Results, look: "Look", share: int) -> dict[str, bytes]:
    from analysis.present.figures import draw

    return draw(results, share, FIGURE_SHARES, look=look)
