"""Which rows are the same home, and which part of the split a home falls in."""

import re
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from analysis.sales.reading.text import column_or_blank, level_key, map_distinct, whole_number

KEY_KINDS = ("id", "url", "address")
TRAINING_SHARE, VALIDATION_SHARE = 0.6, 0.2
BY_SIZE = " of size "  # Where homes share an address, this joins the size to each one's identity.
SAME_AREA = 1.05
# This matches ", Tacoma, WA 98466" in "1 Oak St, Apt 2, Tacoma, WA 98466".
TOWN_ONWARDS = r", *[^\d#,]+(,.*| \d{5}.*)$"
# Excel shows a long number as 7.1293E+09 and saves it so, which makes many homes look like one.
ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d{1,5})?[eE]\+?\d+")
SEPARATORS, DIGIT = re.compile(r"[\s,-]|\.(?=\d{3})"), re.compile(r"\d")
WORD, NOT_ZERO = re.compile(r"\w+"), re.compile("[1-9]")
SCHEME, REDFIN_LINK = re.compile(r"^https?://(www\.)?"), re.compile(r"(redfin\.\w+)/.*(/home/\d+)")
STREET_WORDS = {
    "street": "st", "avenue": "ave", "road": "rd", "drive": "dr", "lane": "ln", "court": "ct", "place": "pl",
    "boulevard": "blvd", "north": "n", "south": "s", "east": "e", "west": "w", "unit": "", "apt": "",
}  # fmt: skip


def _id_key(text: str) -> str | None:
    if ROUNDED_BY_EXCEL.fullmatch(text):
        return None
    key = whole_number(SEPARATORS.sub("", text.lower()))
    return f"id {key}" if key != "0" and DIGIT.search(key) else None


def _url_key(text: str) -> str:
    url = SCHEME.sub("", text.lower()).rstrip("/")
    # The words in a Redfin link change with the address's spelling; the number at its end does not.
    return "url " + ("".join(parts.groups()) if (parts := REDFIN_LINK.match(url)) else url)


def spelt_alike(address: str) -> str:
    """The same for "1 Oak Street" and "1 OAK ST."."""
    words = WORD.findall(address.casefold())
    return " ".join(filter(None, map(STREET_WORDS.get, words, words)))


def _address_key(text: str) -> str | None:
    words = (key := spelt_alike(text)).split()
    is_one_home = NOT_ZERO.search(text) and "undisclosed" not in words and words[0] != "0"
    return key if is_one_home else None


def home_keys(frame: pd.DataFrame) -> pd.DataFrame:
    """Each row's parcel number, link and address, where it has them, in a form that can be compared."""
    written = column_or_blank(frame, "address")
    street = written.str.replace(TOWN_ONWARDS, "", regex=True) + " " + column_or_blank(frame, "unit").fillna("")
    code = column_or_blank(frame, "zip").fillna(written.str.extract(r",.*\b(\d{5})(?:-\d{4})?$", expand=False))
    area = code.fillna(map_distinct(column_or_blank(frame, "city"), level_key)).fillna("")
    return pd.DataFrame({
        "id": map_distinct(column_or_blank(frame, "id"), _id_key),
        "url": map_distinct(column_or_blank(frame, "url"), _url_key),
        "address": "address " + map_distinct(street, _address_key) + "|" + area,
    })  # fmt: skip


def identify(keys: pd.DataFrame, frame: pd.DataFrame) -> pd.Series:
    """A row's strongest key. One with only a weaker key joins the one home that shares it."""
    address, area = keys["address"], frame["living_area"].round()
    # One address with many sizes is a building or a masked block, and its homes go by size.
    is_shared = area.groupby(address).transform("nunique") > 2
    keys = keys.assign(address=address.mask(is_shared, address + BY_SIZE + area.astype("str").fillna("")))
    home = keys["id"]
    for kind in KEY_KINDS[1:]:
        lacking = home.isna() & keys[kind].notna()
        if lacking.any():
            known = keys[kind][lacking].map(sole_homes(keys[kind], home)).astype("str")
            home = home.fillna(known).fillna(keys[kind])
    return _across_sources(home, keys, frame) if keys["id"].notna().any() else home


def _across_sources(home: pd.Series, keys: pd.DataFrame, frame: pd.DataFrame) -> pd.Series:
    """Each source has its own keys, so between files a home goes by its address and size."""
    rows = pd.DataFrame({"home": home, "file": frame["file"], "area": frame["living_area"], "address": keys["address"]})
    rows = rows.dropna(subset=["address"])
    if rows["file"].nunique() < 2:
        return home
    rows["in_file"] = rows.groupby(["address", "file"])["home"].transform("nunique")
    by_address = rows.sort_values("home").groupby("address")
    other_size = by_address["area"].transform("max") > SAME_AREA * by_address["area"].transform("min")
    one_home = (by_address["in_file"].transform("max") == 1) & ~other_size
    same = by_address["home"].transform("first")[one_home].groupby(home).min()
    return home.map(same).astype("str").fillna(home)


def sole_homes(keys: pd.Series, homes: pd.Series) -> pd.Series:
    """Key to home, for the keys that belong to one home only."""
    pairs = pd.DataFrame({"key": keys, "home": homes}).dropna().drop_duplicates()
    return pairs.drop_duplicates("key", keep=False).set_index("key")["home"]


def description(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """The values of some columns as one text: the identity of a home that has no key."""
    text = pd.Series("home", index=frame.index, dtype="str")
    for key in keys:
        if key in frame:
            values = frame[key].round(6) if frame[key].dtype == float else frame[key]
            text += (f"|{key}=" + map_distinct(values, level_key)).fillna("")
    return text


def draw(homes: pd.Series, seed: int) -> pd.Series:
    """A number in [0, 1) that depends only on the seed and the home."""

    def uniform(home: str) -> float:
        digest = blake2b(f"{seed}|{home}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48

    return map_distinct(homes, uniform, float)


def split(draws: pd.Series) -> np.ndarray:
    cuts = [TRAINING_SHARE, TRAINING_SHARE + VALIDATION_SHARE]
    return np.array(["training", "validation", "test"])[np.searchsorted(cuts, draws, side="right")]
