"""What a brief needs: the sales, and the one model that says what each home is worth."""

from collections.abc import Sequence
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from analysis.errors import InputError
from analysis.findings.counts import typical_period
from analysis.findings.local import LocalMarkets
from analysis.findings.trend import Indices
from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.pipeline.study import StudyRun
from analysis.present.brief import Subject
from analysis.progress import Progress
from analysis.results.market import LocalMarket
from analysis.sales.segments import column_named, parse_selection
from analysis.sales.title import title_of
from analysis.sources import Source


class Briefed(NamedTuple):
    subject: Subject
    main: LocalMarket
    each: dict[tuple[str, str], LocalMarket]  # The key is the column and the value that set the market apart.


def briefed(
    source: Source, where: Sequence[str], each: str | None, progress: Progress, *, use_cache: bool = True
) -> Briefed:
    with running(Cache.if_wanted(use_cache), progress, in_parallel=False) as runner:
        sales = StudyRun(source, None, runner).sales
        if sales.price_kind != "sold" or not sales.has("sale_date"):
            cure = "Give a table of sold homes with their dates. `housing-report check` shows how this one was read."
            raise InputError(source.where, "a brief is about a month's sales, and no sale here has a date.", cure)
        selection = parse_selection(where, sales)
        key = column_named(each, sales, "--each").key if each else ""
        model = runner.result(ValuerJobs(source, sales).whole).additive_ if sales.can_model else None
    with threadpool_limits(1):
        indices = Indices.of(sales, model) if model else None
        trend, markets = indices.with_segments() if indices else None, LocalMarkets(sales, indices)
        main, others = markets.of(selection, trend), markets.each(key, selection) if each else {}
    if not main:
        cure = "Add sales that cover a whole calendar month, each with its day or month of sale."
        raise InputError(source.where, "the records cover no month in full.", cure)
    subject = Subject(title_of(source, sales), source.settings, sales, trend, typical_period(sales))
    return Briefed(subject, main, {(key, value): market for value, market in others.items()})
