"""A study as Python code sees it, in a script or in a chapter's cell."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis import NO_CACHE
from analysis.errors import InputError, suggestion
from analysis.fitting.workers import workers_warming_up
from analysis.outputs.estimates import estimate_rows
from analysis.pipeline import run
from analysis.present import claims
from analysis.present.brand import find_look, look_for
from analysis.present.formats import Voice
from analysis.present.markup.markdown import inline_figure, plain_table
from analysis.present.markup.spreadsheet import data_frame
from analysis.present.markup.table import Table
from analysis.present.tables import TABLES
from analysis.progress import Progress, also_logged, shown_progress, silent
from analysis.results import Results
from analysis.results.comparison import Score
from analysis.sales.load import sales_from_frame
from analysis.settings import settings_from
from analysis.sources import Source, frame_source, project_sources, source_from

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class LoadedStudy(Results):
    """A study's results, with its clean sales as `sales.frame`. `load_study` returns one."""

    source: Source

    def __repr__(self) -> str:
        """What a cell prints is published, so this shows no sale and no path."""
        return f"<Study {self.title!r} of {self.sales.rows_kept:,} rows>"

    def estimate(self, homes: pd.DataFrame | str | Path | None = None, *, at_own_sale: bool = False) -> pd.DataFrame:
        """Value homes, with a row for each as `housing-report estimate` prints it.

        Parameters
        ----------
        homes : DataFrame or path, optional
            The homes' facts, under the sales' headers or the roles' names. Default: the study's own homes.
        at_own_sale : bool
            Value each home at its own sale date, as `--as-of sold` does.

        Examples
        --------
        >>> found = load_study("town").estimate(pd.DataFrame({"living_area": [1200, 2400]}))
        >>> found["estimate"].is_monotonic_increasing
        True
        """
        given = Path(homes) if isinstance(homes, str) else homes
        with _progress() as progress:
            valued = run.estimate(self.source, given, at_own_sale, progress, use_cache=_uses_cache(), sales=self.sales)
        header, *rows = estimate_rows(valued)
        return pd.DataFrame(rows, homes.index if isinstance(homes, pd.DataFrame) else None, header)

    def table(self, name: str) -> pd.DataFrame:
        """One of the report's tables, with the values of its download, which are not rounded.

        Parameters
        ----------
        name : str
            As a `table` shortcode names it. `housing-report names` lists them.

        Examples
        --------
        >>> load_study("town").table("ledger")["Step"].iloc[-1]
        'Rows used'
        """
        return data_frame(self._table(name))

    def _table(self, name: str) -> Table:
        voice = Voice.of(self.sales)

        def with_rows(key: str) -> Table | None:
            table = TABLES[key](self, voice) if key in TABLES else None
            return table if table is not None and table.columns and len(table) else None

        if (found := with_rows(name)) is not None:
            return found
        known = [key for key in TABLES if with_rows(key) is not None]
        raise InputError(
            self.name, f'there is no table "{name}".', suggestion(name, known, f"It has: {', '.join(known)}.")
        )

    def figure(self, name: str) -> "Figure":
        """One of the report's figures, as a new matplotlib Figure to restyle or save.

        Parameters
        ----------
        name : str
            As a `figure` shortcode names it. `housing-report names` lists them.

        Examples
        --------
        >>> figure = load_study("town").figure("prices")
        >>> figure.axes[0].set_title("What homes cost").get_text()
        'What homes cost'
        """
        from analysis.present.figures import figure_to_keep, figures_for

        look = find_look(root) if (root := _project()) else look_for(self.source)
        if name in (known := figures_for(self)) and (figure := figure_to_keep(name, self, look)):
            return figure
        cure = (
            "The study lacks what it needs."
            if name in known
            else suggestion(name, known, "See `housing-report names`.")
        )
        raise InputError(self.name, f'there is no figure "{name}".', cure)

    def compare(self, models: Mapping[str, Any], *, encode: bool | None = None) -> "Compared":
        """Score scikit-learn regressors on the study's own split, beside its models, which are not fitted again.

        Parameters
        ----------
        models : dict
            A name for each regressor or pipeline. Each is cloned, and learns the price from the rows that ours do.
        encode : bool, optional
            Whether each category comes as columns of 0 and 1, or as one of text. By default it comes as text only
            to a pipeline with an encoder of its own. Numbers always have their blanks filled, and dates are years.

        Examples
        --------
        >>> from sklearn.dummy import DummyRegressor
        >>> compared = load_study("town").compare({"The median": DummyRegressor(strategy="median")})
        >>> compared.scores["The median"].test_rmse.value > compared.scores["valuation"].test_rmse.value
        True
        """
        from analysis.findings.compare import compare
        from analysis.fitting.other_models import predictions_of_other

        if not self.comparison:
            raise InputError(self.name, "the study has too few homes to compare models on.", "Add more sales.")
        if taken := [name for name in models if name in self.comparison.scores]:
            raise InputError("compare", f'one of our models is called "{taken[0]}".', "Give yours another name.")
        theirs = {name: predictions_of_other(name, model, self.sales, encode) for name, model in models.items()}
        return Compared(replace(self, comparison=compare(self.predictions | theirs, self.sales)))


@dataclass(frozen=True, repr=False)
class Compared:
    """What `compare` returns. As the last line of a cell, it shows the table and the chart."""

    study: LoadedStudy

    @property
    def scores(self) -> dict[str, Score]:
        """Each model's scores, by its name. `behind_best` is its paired gap in RMSE to the model with the lowest."""
        assert self.study.comparison
        return self.study.comparison.scores

    @property
    def verdicts(self) -> dict[str, str]:
        """Each model's verdict, which is "lowest", "too close to call" or "worse"."""
        assert self.study.comparison
        return {name: claims.models.against_best(score, self.study.comparison) for name, score in self.scores.items()}

    @property
    def table(self) -> pd.DataFrame:
        return self.study.table("comparison")

    @property
    def figure(self) -> "Figure":
        return self.study.figure("errors")

    def __repr__(self) -> str:
        header, *rows = self.study._table("comparison").rows()
        return pd.DataFrame(rows, columns=header).to_string(index=False)

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        from analysis.present.figures.style import to_svg

        chart = inline_figure(to_svg(self.figure), "Bar chart of each model's training and test RMSE.")
        display(Markdown(f"{plain_table(self.study._table('comparison'))}\n\n{chart}"))


def load(study: str | Path | pd.DataFrame, settings: Mapping[str, Any] | str | Path | None = None) -> LoadedStudy:
    with _progress() as progress:
        if isinstance(study, pd.DataFrame):
            source = frame_source(settings_from(settings))
            sales = sales_from_frame(study, source.settings)
            results = run.results_of_sales(source, sales, progress, use_cache=_uses_cache())
        else:
            source = _source_named(study, settings)
            with workers_warming_up([source], use_cache=_uses_cache()):
                results = run.results_of(source, progress, use_cache=_uses_cache())
    return LoadedStudy(**vars(results), source=source)


def _project() -> Path | None:
    here = Path(os.environ.get("QUARTO_PROJECT_DIR") or Path.cwd()).resolve()
    return next((folder for folder in (here, *here.parents) if (folder / "_quarto.yml").is_file()), None)


def _source_named(study: str | Path, settings: Mapping[str, Any] | str | Path | None) -> Source:
    root = _project()
    sources = {source.name: source for source in project_sources(root)} if root and (root / "data").is_dir() else {}
    if sources and study not in sources and not Path(study).exists():
        cure = suggestion(str(study), sources, f"The studies are: {', '.join(sources)}.")
        raise InputError(study, "there is no such study or file.", cure)
    source = sources[str(study)] if study in sources else source_from([Path(study)])
    if settings is None:
        return source
    path = None if isinstance(settings, Mapping) else Path(settings)
    return replace(source, settings=settings_from(settings), settings_path=path)


def _uses_cache() -> bool:
    return not os.environ.get(NO_CACHE)


@contextmanager
def _progress() -> Iterator[Progress]:
    """What a cell prints is published, so there the progress goes only to the log."""
    is_in_a_cell = sys.stderr is not sys.__stderr__
    with nullcontext(silent) if is_in_a_cell else shown_progress(if_slow=True) as shown:
        yield also_logged(shown)
