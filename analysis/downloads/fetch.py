"""Fetch a download by whichever way its address calls for, and check that a whole table came."""

import csv
from datetime import date
from pathlib import Path

from analysis import inputs, web
from analysis.downloads import arcgis, ckan, plain, socrata
from analysis.downloads.client import Client, public_address
from analysis.errors import InputError, suggestion
from analysis.progress import Count
from analysis.receipts import Receipt
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.reading.formats import read_grids
from analysis.sales.reading.grid import Grid, check_limits
from analysis.settings import Download, Settings

UNCHANGED = "Nothing was changed."
NOT_A_PAGE = "Give the address of the file or the data set itself; on ArcGIS Hub, that is under View Data Source."
# An answer that is not as its service documents shows up as one of these.
MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, StopIteration, OverflowError, csv.Error)


def fetch(download: Download, known: Receipt | None, settings: Settings, folder: Path, count: Count) -> Receipt | None:
    """The file goes in `folder`, which is empty. None where the server says that it has not changed since `known`."""
    address, client, target = public_address(download.url), Client(download, count), folder / ".part"
    try:
        client = Client.of(download, count)
        service = next((each for each in (arcgis, ckan, socrata) if each.is_its(client.address.path)), plain)
        count("asking the server", 0, 0)
        if not (fetched := service.fetch(client, target, known.stamp if known else {})):
            return None
    except web.Failure as failure:
        cure = NOT_A_PAGE if isinstance(failure, web.WebPage) else "Check the address, or try again later."
        raise InputError(address, f"{client.scrubbed(str(failure))}.", f"{UNCHANGED} {cure}") from None
    except MISSHAPEN:
        raise InputError(address, "its answer could not be read.", f"{UNCHANGED} Check the address.") from None
    count("checking the file", 0, 0)
    must_narrow = bool(download.keep) and not fetched.is_narrowed
    file = target.rename(folder / (fetched.name if must_narrow else download.file or fetched.name))
    try:
        grids = _tables(file, settings, fetched.rows)
        if must_narrow:
            file.unlink()
            file = folder / (download.file or plain.file_name(fetched.name.partition(".")[0]))
            _narrow(grids, download.keep, file)
    except InputError as error:
        raise InputError(address, client.scrubbed(error.args[1]), f"{UNCHANGED} {error.args[2]}") from None
    return Receipt(file.name, address, date.today().isoformat(), inputs.checksum(file), fetched.stamp)


def _tables(file: Path, settings: Settings, promised: int | None) -> list[Grid]:
    if promised is not None and file.suffix == ".csv":  # A grid would leave out the rows that are blank.
        with file.open(encoding="latin-1", newline="") as text:
            _check_count(file, sum(map(bool, csv.reader(text))) - 1, promised)
    check_limits([file], file.name)
    grids = [grid for grid in read_grids(file, settings) if len(grid.headers) > 1 and len(grid.cells)]
    if not grids:
        raise InputError(file, "it sent no table with rows and columns.", "Check the address, or try again later.")
    if promised is not None and file.suffix != ".csv":
        _check_count(file, len(grids[0].cells), promised)
    return grids


def _check_count(file: Path, rows: int, promised: int) -> None:
    if max(rows, 0) != promised:
        cause = f"it says that it has {promised:,} rows, but sent {max(rows, 0):,}."
        raise InputError(file, cause, "It may be in the middle of an update, so try again later.")


def _narrow(grids: list[Grid], keep: list[str], file: Path) -> None:
    if len(grids) > 1 or file.suffix.lower() != ".csv":
        raise InputError(file, "keep takes one table, and stores it as CSV.", "Remove keep, or end file with .csv.")
    (grid,) = grids
    places = {header_key(header): place for place, header in reversed(list(enumerate(grid.headers)))}
    for name in keep:
        if header_key(name) not in places:
            raise InputError(
                file, f'it has no column "{name}" to keep.', suggestion(name, grid.headers, "Correct keep.")
            )
    kept = [places[header_key(name)] for name in keep]
    header = [grid.headers[place] for place in kept]
    grid.cells[kept].to_csv(file, sep=grid.separator or ",", header=header, index=False, lineterminator="\n")
