"""Which column of a table takes which role."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from analysis.errors import Answer, InputError, Unsettled
from analysis.roles import OTHER_PLACE, ROLES, VALUE_PART, is_place
from analysis.sales.columns import evidence
from analysis.sales.columns.evidence import PART_BATH_ROLES, PRICE_ROLES, STATUS_ROLES
from analysis.sales.columns.value_parts import further_parts
from analysis.sales.columns.vocabulary import HeaderMatch, header_is, header_key, role_of
from analysis.sales.columns.words import UNKNOWN, WORD, ideas_in, meaning
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.numbers import parse_numbers
from analysis.sales.table import Habits
from analysis.settings import Settings

AS_IN_SALES, ROLE_NAME = -2, -1  # In a homes file, these ranks come ahead of every known header.
DATE_PARTS = {"year": "sale_year", "yr": "sale_year", "month": "sale_month", "mo": "sale_month", "day": "sale_day"}
DATE_PART = re.compile(r"(\w*?)(year|yr|month|mo|day)((?:of)?(?:sale|sold|deal|transfer)?)")
OTHER_DATES = re.compile(r"buil|blt|constr|list|assess|tax|remod|renov|birth|updat|cancel|permit|lease|prev|prior")
MIN_SHARING_PREFIX = 3
FILLED_ENOUGH = 0.5  # A likelier header loses to a column with over twice its values.


class Candidate(NamedTuple):
    """A column that could take a role. The fields are its sort key, and the likeliest column sorts first."""

    is_sparse: bool
    rank: int
    by_words: bool
    blanks: int
    key: str
    place: int


def recognise(grid: Grid, settings: Settings, habits: Habits | None = None) -> dict[str, int]:
    """Role to column position. Given the sales' habits, only headers count, so that no row sways another."""
    chosen = _named_in_settings(grid, settings)
    settled = {*chosen, *(role for role, header in settings.named_columns.items() if not header)}
    settled.update(
        PRICE_ROLES if settings.named_columns.get("price") and {"price", "list_price"} & chosen.keys() else ()
    )
    by_role: dict[str, dict[int, HeaderMatch]] = defaultdict(dict)
    for place, found in enumerate(_by_header(grid, habits)):
        if found and place not in chosen.values():
            by_role[found.role][place] = found
    shown = set(map(header_key, (*settings.labels, *settings.predictors.include, *settings.predictors.always)))
    # Prices come first, since a doubtful living area is judged by them.
    for role in sorted(by_role, key=lambda role: role not in PRICE_ROLES):
        if role == "list_price" and "price" in chosen and role not in settings.named_columns:
            settled.discard(role)  # A named price is what was paid, and the list price may stand beside it.
        ranked = _ranked(grid, role, by_role[role], chosen, by_values=habits is None, shown=shown)
        if role == "property_type" and (others := ranked if role in chosen else ranked[1:]):
            chosen.setdefault("broad_type", others[0].place)
        if ranked and role not in settled:
            chosen[role] = ranked[0].place
            if habits is None and role in (*PRICE_ROLES, "living_area", "sale_date"):
                _refuse_rivals(grid, role, [each.place for each in ranked if each[:3] == ranked[0][:3]])
    if habits is None:
        if {"price", "sold_price"} <= chosen.keys() and not STATUS_ROLES & chosen.keys():
            _refuse_rivals(grid, "price", [chosen["sold_price"], chosen["price"]])
        _recast_by_values(grid, chosen, settled)
        _date_from_namesakes(grid, chosen, settled)
    for whole, part, rest in (("baths", "half_baths", "full_baths"), ("sale_date", "sale_month", "sale_year")):
        if {whole, part} <= settings.named_columns.keys() & chosen.keys():
            chosen[rest] = chosen.pop(whole)
    _settle_address(grid, chosen, settled)
    chosen = _drop_unneeded(chosen, settled)
    return chosen if habits else chosen | _further_roles(grid, chosen)


def _named_in_settings(grid: Grid, settings: Settings) -> dict[str, int]:
    keys = [header_key(header) for header in grid.headers]
    chosen: dict[str, int] = {}
    for role, header in settings.named_columns.items():
        if header and header in grid.headers:
            chosen[role] = grid.headers.index(header)
        elif header and header_key(header) in keys:
            chosen[role] = keys.index(header_key(header))
    implied = role_of(grid.headers[chosen["price"]]) if "price" in chosen else None
    if implied and implied.role == "list_price":
        chosen["list_price"] = chosen.pop("price")
    return chosen


def _by_header(grid: Grid, habits: Habits | None) -> list[HeaderMatch | None]:
    firsts = [match[0] if (match := WORD.match(header)) else "" for header in grid.headers]
    shared = Counter(firsts)

    def match_of(header: str, first: str) -> HeaderMatch | None:
        if habits and (role := habits.roles.get(header_key(header))):
            return HeaderMatch(role, AS_IN_SALES)
        if habits and header in ROLES:
            found = role_of(header)
            return HeaderMatch(found.role if found else header, ROLE_NAME)
        if habits and header_key(header) in habits.roles:
            return None
        # A word that starts most headers names their source, as in `tbl_price`, `tbl_beds`, `tbl_baths`.
        is_prefix = ideas_in(first) == (UNKNOWN,) and shared[first] >= max(MIN_SHARING_PREFIX, len(firsts) / 2)
        return role_of(header) or (role_of(header.removeprefix(first)) if is_prefix else None)

    return list(map(match_of, grid.headers, firsts))


def _ranked(
    grid: Grid, role: str, found: dict[int, HeaderMatch], chosen: dict[str, int], by_values: bool, shown: set[str]
) -> list[Candidate]:
    """`shown` has the keys of the headers that the settings ask to show, which need no guard."""
    counts = {place: int(grid.cells[place].count()) if by_values else 1 for place in found}
    prices = next((grid.cells[chosen[role]] for role in PRICE_ROLES if role in chosen), None)

    def suits(place: int) -> bool:
        header, cells = grid.headers[place], grid.cells[place]
        is_vague = role == "living_area" and (meaning(ideas_in(header)) == {"area"} or found[place].after_prefix)
        if is_place(role) and header_key(header) in shown:
            return True
        return evidence.fits(role, header, cells) and (not is_vague or evidence.acts_as_living_area(cells, prices))

    places = [place for place in found if not by_values or suits(place)]
    enough = FILLED_ENOUGH * max((counts[place] for place in places), default=0) if role == "living_area" else 0
    return sorted(
        Candidate(
            counts[place] <= enough, found[place].rank, found[place].by_words, -counts[place],
            header_key(grid.headers[place]), place,
        )
        for place in places
    )  # fmt: skip


def _refuse_rivals(grid: Grid, role: str, places: list[int]) -> None:
    for place in places[1:]:
        one, other = (grid.cells[each] for each in (places[0], place))
        if role == "sale_date":
            is_listed = (found := role_of(grid.headers[place])) and not found.by_words
            differ = not is_listed and (one != other)[one.notna() & other.notna()].mean() > 0.5
        else:
            differ = (parse_numbers(one, ".") - parse_numbers(other, ".")).abs().max() > 0
        if differ:
            setting = "price" if role in PRICE_ROLES else role
            names = grid.headers[places[0]], grid.headers[place]
            shown = " and ".join(map(evidence.with_samples, names, (one, other)))
            cause = f"{shown} are equally likely to be the {setting.replace('_', ' ')}."
            cure = f'Name the right one in study.toml: under [columns], {setting} = "{names[0]}".'
            if len(set(names)) == 1:
                raise InputError(grid.path, cause, "Rename or remove one of them.")
            samples = map(evidence.samples, (one, other))
            answers = [Answer(f"columns.{setting}", *pair) for pair in zip(names, samples, strict=True)]
            raise Unsettled(grid.path, cause, cure, answers)


def _recast_by_values(grid: Grid, chosen: dict[str, int], settled: set[str]) -> None:
    """In place: any column may hold statuses, a "month" whole dates, and "baths" only the full ones."""
    if not STATUS_ROLES & (chosen.keys() | settled):
        free = (place for place in grid.cells if place not in chosen.values())
        chosen.update(("status", place) for place in list(free) if evidence.holds_statuses(grid.cells[place]))
    for place, header in enumerate(grid.headers):
        if header_is("sold_flag", header) and place not in chosen.values():
            chosen["sold_flag"] = place
    for part in ("sale_month", "sale_quarter"):
        lacks_date = part in chosen and not {"sale_date", "sale_year", "year"} & (chosen.keys() | settled)
        if lacks_date and evidence.share_that(evidence.is_date, grid.cells[chosen[part]]) > 0.5:
            chosen["sale_date"] = chosen.pop(part)
    if {"baths", "half_baths"} <= chosen.keys() and "baths" not in settled:
        baths, halves = (parse_numbers(grid.cells[chosen[role]], ".") for role in ("baths", "half_baths"))
        if (halves > 0).any() and not (baths % 1).any():
            # Were the halves counted in, a home with one would have at least two in all.
            counts_halves = "full_baths" in chosen or (baths > halves)[(halves > 0) & (baths > 0)].mean() > 0.95
            chosen["whole_baths" if counts_halves else "full_baths"] = chosen.pop("baths")


def _date_from_namesakes(grid: Grid, chosen: dict[str, int], settled: set[str]) -> None:
    """In place: with no other date, headers such as dealYear, dealMonth and dealDay are the parts of the sale's."""
    if {"sale_date", "last_sale_date", "contract_date"} & (chosen.keys() | settled):
        return
    by_stem: dict[str, dict[str, int]] = defaultdict(dict)
    for place, header in enumerate(grid.headers):
        if match := DATE_PART.fullmatch(header_key(header)):
            by_stem[match[1] + match[3]][DATE_PARTS[match[2]]] = place
    found = [
        parts
        for stem, parts in by_stem.items()
        if {"sale_year", "sale_month"} <= parts.keys() and not OTHER_DATES.search(stem)
    ]
    if len(found) == 1 and chosen.get("sale_month", found[0]["sale_month"]) == found[0]["sale_month"]:
        chosen.pop("year", None)
        chosen.update({role: place for role, place in found[0].items() if role not in {*chosen, *settled}})


def _settle_address(grid: Grid, chosen: dict[str, int], settled: set[str]) -> None:
    """In place: a house number and a street make the address, where no column holds it whole."""
    is_whole = "address" in chosen and evidence.share_that(_has_a_number, grid.cells[chosen["address"]]) > 0.5
    if is_whole or "address" in settled or not ("house_number" in chosen and {"street_name", "address"} & set(chosen)):
        chosen.pop("house_number", None)
        if "address" in chosen:
            chosen.pop("street_name", None)


def _has_a_number(address: str) -> bool:
    return any(word[0].isdigit() and not word.lower().endswith(("st", "nd", "rd", "th")) for word in address.split())


def _further_roles(grid: Grid, chosen: dict[str, int]) -> dict[str, int]:
    """Roles of which a table may have several: places that are named as streets, and more parts of a value."""
    free = [place for place in grid.cells if place not in chosen.values()]
    further = {
        OTHER_PLACE + header_key(grid.headers[place]): place
        for place in free
        if evidence.holds_streets(grid.headers[place], grid.cells[place])
    }
    if "land_value" in chosen:
        price = next((chosen[role] for role in PRICE_ROLES if role in chosen), None)
        parts = further_parts(grid, (chosen["land_value"], chosen["building_value"]), price, free)
        further |= {VALUE_PART + header_key(grid.headers[place]): place for place in parts}
    return further


def _drop_unneeded(chosen: dict[str, int], settled: set[str]) -> dict[str, int]:
    """Keep the parts of a value only where the table lacks the whole."""
    if (year := chosen.pop("year", None)) is not None and {"sale_month", "sale_quarter"} & chosen.keys():
        chosen.setdefault("sale_year", year)
    unneeded = {"last_sale_date"}
    if not {"sale_year", "sale_month"} <= chosen.keys():
        unneeded.add("sale_day")
    # Beside a current price with no status, the last sale is an earlier one.
    is_earlier = {"price", "last_sale_price"} <= chosen.keys() and not STATUS_ROLES & chosen.keys()
    if "last_sale_date" in chosen and not (is_earlier or "sale_date" in settled):
        chosen.setdefault("sale_date", chosen["last_sale_date"])
    if "contract_date" in chosen and not {"sale_date", "sale_year"} & (chosen.keys() | settled):
        chosen["sale_date"] = chosen.pop("contract_date")
    if "baths" in chosen or not {"full_baths", "whole_baths"} & chosen.keys():
        unneeded |= {"full_baths", "whole_baths", *PART_BATH_ROLES}
    for parts in ({"easting", "northing"}, {"land_value", "building_value"}):
        if not parts <= chosen.keys():
            unneeded |= parts
    if "hoa" not in chosen:
        unneeded |= {"hoa_2", "hoa_3"}
    if "assessed_value" in chosen.keys() | settled:
        unneeded |= {"land_value", "building_value"}
    return {role: place for role, place in chosen.items() if role not in unneeded}
