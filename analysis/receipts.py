"""What `download` has stored for a study. A render reads only this, and never the network."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from analysis import inputs
from analysis.settings import Download

DOWNLOADED = "downloaded"  # This folder lies beside the settings.
RECEIPTS = ".receipts.json"
Stamp = dict[str, str]  # It holds whatever the server gave by which to tell this version from the next.


@dataclass(frozen=True)
class Receipt:
    """It holds nothing private, so an edition can keep it."""

    file: str
    address: str
    fetched: str  # An example is "2024-06-30".
    sha256: str
    stamp: Stamp


def key_for(download: Download) -> str:
    """A download whose settings have changed has no receipt, so the old file cannot pass for the new."""
    return hashlib.sha256(json.dumps([download.url, download.file, download.keep]).encode()).hexdigest()[:16]


def receipts_in(folder: Path) -> dict[str, Receipt]:
    """Those whose files are still there. A damaged list counts as none, since it can be fetched again."""
    if not inputs.is_file(folder / RECEIPTS):
        return {}
    try:
        listed = {key: Receipt(**each) for key, each in json.loads(inputs.used(folder / RECEIPTS).read_bytes()).items()}
    except (ValueError, TypeError, AttributeError):
        return {}
    return {
        key: each
        for key, each in listed.items()
        if Path(each.file).name == each.file and inputs.is_file(folder / each.file)
    }


def as_data(receipts: Mapping[str, Receipt]) -> dict[str, dict[str, object]]:
    return {key: asdict(receipt) for key, receipt in receipts.items()}
