"""A Socrata data set, through version 2.1 of its API: https://dev.socrata.com/docs/paging."""

import csv
import io
import re
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from analysis import web
from analysis.downloads import plain
from analysis.downloads.client import Client, public_address, sound_json
from analysis.downloads.plain import Fetched
from analysis.receipts import Stamp
from analysis.sales.reading import limits

ID = r"(?P<id>[a-z0-9]{4}-[a-z0-9]{4})"
API = re.compile(rf"/(?:resource|api/id|api/v3/views)/{ID}(?:/query)?(?:\.\w+)?/?")
PAGE = re.compile(rf"(?:/[^/]+){{1,3}}?/{ID}(?:/(?:about_data|about|data|data_preview|explore)\b.*)?/?")
PAGE_ROWS = 50_000  # Version 2.0 of the API allows no more.
OURS_TO_SET = ("$limit", "$offset", "$order")
VERSION_HEADERS = ("X-SODA2-Truth-Last-Modified", "Last-Modified", "ETag")


def is_its(path: str) -> bool:
    return bool(API.fullmatch(path) or PAGE.fullmatch(path))


def fetch(client: Client, target: Path, known: Stamp) -> Fetched | None:
    own, path = replace(client, header=("X-App-Token", "")), client.address.path
    api = API.fullmatch(path)
    match = api or PAGE.fullmatch(path)
    assert match
    resource, where = f"/resource/{match['id']}", public_address(client.download.url)
    if "/explore/query/" in path or {"$query", "$group", "query"} & client.options.keys():
        raise web.Failure(
            "a whole query cannot be paged, so give the data set's own address, with any filter as $where"
        )
    options = {name: value for name, value in client.options.items() if api and name not in OURS_TO_SET}
    try:
        total, stamp = own.get(own.at(f"{resource}.json", options | {"$select": "count(*)"}), _count)
    except web.Failure as failure:
        if api or not (failure.status == HTTPStatus.NOT_FOUND or isinstance(failure, web.WebPage)):
            raise
        return plain.fetch(client, target, known)  # A name such as /files/home-sale only looked like a data set's.
    if stamp and stamp == known:
        return None
    limits.check_shape(where, total)
    options |= {"$select": ",".join(client.download.keep)} if client.download.keep else {}
    rows = 0
    with target.open("w", encoding="utf-8", newline="") as file:
        while rows < total:
            paging = {"$order": ":id", "$limit": PAGE_ROWS, "$offset": rows}
            page = own.get(own.at(f"{resource}.csv", options | paging), _page)
            if len(page) < 2:
                break
            csv.writer(file).writerows(page[bool(rows) :])  # Each page repeats the header.
            rows += len(page) - 1
            limits.check_bytes(where, file.tell())
            client.count("fetching rows", rows, total)
    return Fetched(plain.file_name(match["id"]), stamp, total, is_narrowed=True)


def _count(reply: web.Reply) -> tuple[int, Stamp]:
    """Any answer's headers give the version of the whole data set."""
    (total,) = sound_json(reply)[0].values()
    stamp = {name: reply.headers[name] for name in VERSION_HEADERS if name in reply.headers}
    return int(total), stamp and stamp | {"rows": str(total)}


def _page(reply: web.Reply) -> list[list[str]]:
    plain.refuse_all_but_data(body := reply.read())
    return list(filter(None, csv.reader(io.StringIO(body.decode("utf-8-sig"), newline=""))))
