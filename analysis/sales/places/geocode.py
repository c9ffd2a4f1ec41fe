"""The `geocode` command: which addresses to look up, and what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.error import HTTPError, URLError

import pandas as pd
from geopy import exc

from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.sales.files import read_records
from analysis.sales.places import places
from analysis.sales.places.addresses import Address, Parts, address_from
from analysis.sales.places.services import FAILURES, KEY_VARIABLE, service_for
from analysis.sales.rows.impossible import set_aside_impossible
from analysis.sources import GOOGLE_DAYS, Source, geocoded_path, google_path, split_member

FAILURES_IN_A_ROW = 3
REFUSALS = (exc.GeocoderAuthenticationFailure, exc.GeocoderInsufficientPrivileges, exc.GeocoderQuotaExceeded)
FAILURE_WORDS = {
    exc.GeocoderRateLimited: "too many requests, HTTP 429",
    exc.GeocoderQuotaExceeded: "the quota is used up, or billing is not set up",
    exc.GeocoderTimedOut: "it timed out",
    TimeoutError: "it timed out",
    exc.GeocoderUnavailable: "it could not be reached",
    URLError: "it could not be reached",
    exc.GeocoderAuthenticationFailure: f"it refused the key; check {KEY_VARIABLE} and what that key may use",
    exc.GeocoderInsufficientPrivileges: "it refused access",
}


@dataclass
class Outcome:
    provider: str
    stored_before: int = 0
    found: int = 0
    not_found: int = 0
    too_coarse: int = 0  # These are also counted among the addresses that were not found.
    remaining: int = 0
    far: int = 0
    failure: str = ""

    def summary(self) -> str:
        lines = [f"Found: {self.found:,}. Not found: {self.not_found:,}. Already stored: {self.stored_before:,}."]
        if self.too_coarse:
            lines.append(f"Counted as not found, since the answer was not the house itself: {self.too_coarse:,}.")
        if self.not_found and self.provider in places.VARYING_PROVIDERS:
            lines.append("The Census geocoder's answers vary, so the next run asks again for those not found.")
        if self.far:
            lines.append(f"Set aside as far from the other homes: {self.far:,}.")
        if self.provider == "google":
            lines.append(f"Google's terms let its results be kept {GOOGLE_DAYS} days. Do not commit them.")
        if self.remaining:
            lines.append(
                f"The service failed ({self.failure}). Left to look up: {self.remaining:,}; run this again to resume."
            )
        return "\n".join(lines)


def geocode_study(source: Source, progress: Progress = silent) -> Outcome:
    """Each answer is stored as it comes, so an interrupted run resumes. A failure is never stored."""
    provider, records = source.settings.geocoder.provider, read_records(source, needs_price=False).records
    set_aside_impossible(records.frame)
    wanted = {places.query_key(address.query): (address, table) for address, table in _wanted(source, records.frame)}
    if not wanted and not {"address", "latitude"} & set(records.frame):
        cure = 'Name it in study.toml: under [columns], address = "HEADER".'
        raise InputError(source.where, "no address column was recognised.", cure)
    entries = places.read_entries(source.geocoded_files)
    settled = places.settled(entries, provider)
    pending = [wanted[key] for key in sorted(wanted.keys() - settled)]
    outcome = Outcome(provider, stored_before=len(wanted) - len(pending), remaining=len(pending))
    if pending:
        _look_up(pending, source, set(entries), outcome, progress)
    outcome.far = places.apply_stored(records, places.read_stored(source.geocoded_files), source.settings)[1]
    return outcome


def _wanted(source: Source, frame: pd.DataFrame) -> Iterator[tuple[Address, Path]]:
    """Each address, with the table beside which its answer is stored."""
    for landmark in source.settings.landmarks:
        if (written := landmark.address) and landmark.latitude is None:
            yield address_from(written, Parts(written), is_house=written[0].isdigit()), source.tables[0]
    tables = {table.name: table for table in source.tables}
    queries = places.address_queries(frame, source.settings)
    if queries.empty:
        return
    fields = ["address", "city", "state", "zip", "file"]
    rows = frame.loc[queries.index].reindex(columns=fields).astype("str").fillna("")
    rows["address"] = places.without_unit(rows["address"])
    for query, (*columns, file) in zip(queries, rows.itertuples(index=False), strict=True):
        yield address_from(query, Parts(*columns), source.settings.geocoder.region or ""), tables[split_member(file)[0]]


def _look_up(
    pending: list[tuple[Address, Path]], source: Source, known: set[places.Entry], outcome: Outcome, progress: Progress
) -> None:
    provider = outcome.provider
    service = service_for(source, len(pending), asked_before=any(entry.provider == provider for entry in known))
    failures = 0
    for start in range(0, len(pending), service.batch):
        batch = pending[start : start + service.batch]
        try:
            answers = service.ask([address for address, _ in batch])
        except FAILURES as error:
            outcome.failure, failures = _failure(error), failures + 1
            if failures == FAILURES_IN_A_ROW or isinstance(error, REFUSALS):
                return
            continue
        failures = 0
        for (address, table), answer in zip(batch, answers, strict=True):
            path = google_path(table, date.today()) if provider == "google" else geocoded_path(table)
            if places.Entry(places.query_key(address.query), provider, answer.point, is_checked=True) not in known:
                places.store(path, address.query, answer.point, provider)
            outcome.remaining -= 1
            outcome.found += answer.point is not None
            outcome.not_found += answer.point is None
            outcome.too_coarse += answer.too_coarse
        progress(source.name, "looking up addresses", start + len(batch), len(pending))


def _failure(error: Exception) -> str:
    """Only the kind of failure is shown: its text can hold the request, and so the key."""
    if isinstance(error, HTTPError):
        return f"it gave the error HTTP {error.code}"
    known = (words for kind, words in FAILURE_WORDS.items() if isinstance(error, kind))
    return next(known, "it gave an error or an unreadable reply")
