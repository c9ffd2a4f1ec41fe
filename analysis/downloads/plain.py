"""A file at a fixed address."""

import re
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from analysis import web
from analysis.downloads.client import Client, public_address, refuse_an_error
from analysis.receipts import Stamp
from analysis.sales.reading import limits
from analysis.sources import MIXED_SUFFIXES, TABLE_SUFFIXES

CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# A file whose name does not give its format is known by a word in its media type, and is otherwise text.
MEDIA_TYPES = {
    "spreadsheetml": ".xlsx", "opendocument.spreadsheet": ".ods", "gzip": ".csv.gz", "zip": ".zip",
    "geo+json": ".geojson", "ndjson": ".jsonl", "json": ".json", "parquet": ".parquet",
}  # fmt: skip
TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
MEGABYTE = 1_000_000


class Fetched(NamedTuple):
    name: str  # The file is stored under this name, unless the settings give one.
    stamp: Stamp
    rows: int | None = None  # The service says that it has this many.
    is_narrowed: bool = False  # The service has already left out the columns that are not kept.


def fetch(client: Client, target: Path, known: Stamp, url: str | None = None) -> Fetched | None:
    """Like every way to fetch, it returns None where the server says that the `known` version is still the latest."""
    url = url or client.address.geturl()
    conditions = {asked: known[name] for name, asked in CONDITIONS.items() if name in known}
    return client.get(url, partial(_save, client, url, target), conditions)


def _save(client: Client, url: str, target: Path, reply: web.Reply) -> Fetched | None:
    if reply.status == HTTPStatus.NOT_MODIFIED:
        return None
    if "X-SODA2-Fields" in reply.headers:
        raise web.Failure(
            "it leads to a Socrata query, which gives only its first rows, and not to the data set itself"
        )
    where, name = public_address(client.download.url), _name(client, url, reply)
    limits.check_bytes(where, reply.length or 0)
    size = rows = quotes = 0
    with target.open("wb") as file:
        for block in reply.blocks():
            if not size:
                refuse_all_but_data(block)
            size += len(block)
            if name.endswith(TEXT_SUFFIXES):  # A line break within quotes starts no row.
                pieces = block.split(b'"')
                rows += b"".join(pieces[quotes % 2 :: 2]).count(b"\n")
                quotes += len(pieces) - 1
            limits.check_bytes(where, size)
            limits.check_shape(where, rows - 1)
            file.write(block)
            in_all = 0 if reply.is_packed else (reply.length or 0) // MEGABYTE
            client.count(
                "fetching megabytes" if in_all else f"fetched {size // MEGABYTE:,} MB", size // MEGABYTE, in_all
            )
    return Fetched(name, {name: reply.headers[name] for name in CONDITIONS if name in reply.headers})


def refuse_all_but_data(start: bytes) -> None:
    web.refuse_a_page(start)
    document = None
    with suppress(web.Failure):
        document = web.json_in(start)
    refuse_an_error(document)


def _name(client: Client, url: str, reply: web.Reply) -> str:
    """The address's own name lasts from month to month, where the one that the server offers may hold a date."""
    parts = urlsplit(public_address(url))
    named = PurePosixPath(client.scrubbed(unquote(parts.path))).name
    if _has_a_format(named):
        stem, suffix = re.fullmatch(r"(.*?)((?:\.\w+)?\.gz|\.\w+)", named.lower()).groups()  # type: ignore[union-attr]
    else:
        offered, media_type = reply.headers.get_filename("").lower(), reply.headers.get_content_type()
        by_type = next((suffix for word, suffix in MEDIA_TYPES.items() if word in media_type), ".csv")
        stem, suffix = named, PurePosixPath(offered).suffix if _has_a_format(offered) else by_type
    return file_name(" ".join([stem, parts.query.partition("=")[2] * parts.query.startswith("id=")]), suffix)


def _has_a_format(name: str) -> bool:
    return PurePosixPath(name.lower()).suffix in TABLE_SUFFIXES | MIXED_SUFFIXES


def file_name(words: str, suffix: str = ".csv") -> str:
    return ("-".join(re.findall(r"[^\W_]+", words))[:60] or "sales") + suffix
