"""A CKAN resource: its DataStore's dump, or else its file.

Both are documented at https://docs.ckan.org/en/latest/maintaining/datastore.html.
"""

import re
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import Any

from analysis import web
from analysis.downloads import plain
from analysis.downloads.client import Client, public_address
from analysis.downloads.plain import Fetched
from analysis.receipts import Stamp
from analysis.sales.reading import limits

RESOURCE = re.compile(
    r"(?P<root>.*?)/(?:dataset/[^/]+/resource/(?P<page>[^/.]+)(?:/view/[^/]+)?|datastore/dump/(?P<dump>[^/]+)"
    r"|api/(?:3/)?action/datastore_search)/?"
)
KEPT_OPTIONS = ("filters", "q", "fields")
VERSION_FIELDS = ("last_modified", "metadata_modified", "hash", "size")


def is_its(path: str) -> bool:
    return bool(RESOURCE.fullmatch(path))


def fetch(client: Client, target: Path, known: Stamp) -> Fetched | None:
    client, match = replace(client, header=("Authorization", "")), RESOURCE.fullmatch(client.address.path)
    assert match
    root, name = match["root"], match["page"] or match["dump"] or client.options["resource_id"]
    options = {key: client.options[key] for key in KEPT_OPTIONS if key in client.options}
    resource = _action(client, root, "resource_show", {"id": name})
    # A table that is written through the API, or a file on another server, changes with no trace in the resource.
    is_dated = resource.get("last_modified") and resource.get("url_type", "upload") == "upload"
    stamp = {key: str(resource.get(key)) for key in VERSION_FIELDS} if is_dated else {}
    if stamp and stamp == known:
        return None
    known = {} if stamp else known
    # An uploaded file is the original, which the DataStore copies only some time later.
    if resource and not options and (resource.get("url_type") == "upload" or not resource.get("datastore_active")):
        fetched = plain.fetch(client, target, known, resource["url"])
        return fetched and fetched._replace(stamp=stamp or fetched.stamp)
    counted = _action(client, root, "datastore_search", {"resource_id": name, "limit": 0, **options})
    total = None if counted.get("total_was_estimated") else counted.get("total")
    limits.check_shape(public_address(client.download.url), total or 0)
    fetched = plain.fetch(client, target, known, client.at(f"{root}/datastore/dump/{name}", options))
    return fetched and Fetched(plain.file_name(name), stamp or fetched.stamp, total)


def _action(client: Client, root: str, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Empty where the portal does not offer it, since the dump can be had without."""
    try:
        return dict(client.json(client.at(f"{root}/api/3/action/{name}", options))["result"])
    except web.Failure as failure:
        if failure.status != HTTPStatus.NOT_FOUND:
            raise
        return {}
