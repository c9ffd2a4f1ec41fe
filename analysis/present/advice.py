"""What a run tells the author about how the files were read, and which setting would change that."""

import re
from collections.abc import Iterable, Sequence

from analysis.present import formats
from analysis.present.phrases import ROOMS
from analysis.present.questions import event_story
from analysis.results import Results
from analysis.results.homes import Home
from analysis.sales.series import INCOME, MORTGAGE_RATE
from analysis.sales.table import Sales

PLAIN_WORDS = re.compile(r"[A-Z][a-z]{2,}( [A-Za-z][a-z]+)*")
MOST_RAW_LABELS = 12


def reading_notes(sales: Sales) -> list[str]:
    return [*sales.notes, *(f"No {role} column was found." for role in ROOMS if not sales.has(role))]


def raw_labels(sales: Sales) -> str:
    """How to name the columns that a report calls by a header which does not read as words."""
    shown = (column for column in sales.predictors if column.shown and column.label in column.headers)
    if not (raw := [column.label for column in shown if not PLAIN_WORDS.fullmatch(column.label)]):
        return ""
    named = ", ".join(raw[:MOST_RAW_LABELS]) + (" and others" if len(raw) > MOST_RAW_LABELS else "")
    cure = f'To name one, in study.toml under [labels]: "{raw[0]}" = "What it is"'
    return f"These columns go by their headers in the report: {named}. {cure}"


def how_to_add_areas(sales: Sales) -> str:
    """For the author, where assessments could be compared by area and the table names none."""
    if sales.leading_place or not sales.has("assessed_value"):
        return ""
    by_column = 'name a column of them in study.toml: under [columns], neighborhood = "HEADER"'
    by_file = 'give a boundary file: under [[areas]], file = "districts.geojson" and name = "PROPERTY"'
    needs = "" if sales.has("latitude") else ", which takes the homes' coordinates"
    cause = "The table names no areas, so assessments are not compared by area."
    return f"{cause} To add some, {by_column}. Or {by_file}{needs}."


def how_to_add_supply(results: Results) -> str:
    """Only for a table of listings that lacks some of them, since a register of deeds never could have any."""
    latest, sales = results.description.latest, results.sales
    if not latest or latest.supply not in ("today", "none") or not sales.headers.keys() & {"status", "list_date"}:
        return ""
    wanted = "an MLS download of every status, with list dates and off-market dates or days on market"
    return f"New listings, past inventory and months of supply need the unsold listings too: {wanted}."


def untested_events(results: Results) -> list[str]:
    return [f"{event.name}: {event_story(event, results)[0]}" for event in results.events if not event.effect]


def for_the_author(results: Results) -> list[str]:
    """What would make the report fuller."""
    sales = results.sales
    said = [raw_labels(sales), how_to_add_areas(sales), how_to_add_supply(results), *untested_events(results)]
    if sales.series.keys() & {MORTGAGE_RATE, INCOME} or results.settings.series.income:
        said += ["There is no payment, which takes an index of prices and a mortgage_rate for its months."] * (
            not results.affordability
        )
    return list(filter(None, said))


def how_cells_were_read(homes: Sequence[Home]) -> list[str]:
    """Notes on how each home was read, which go to the preparer and not to the client."""
    noted = (home.facts for home in homes if home.facts["notes"])
    return [f"{row['file']}, row {row['row']}: {'; '.join(row['notes'])}." for row in noted]


def unused_columns(homes: Sequence[Home]) -> str:
    return unused_headers(header for home in homes for header in home.unused)


def unused_headers(unused: Iterable[str], why: str = "the model of these sales has no such feature") -> str:
    """A sentence, or nothing where every column that was given is used."""
    if not (headers := [f"“{header}”" for header in dict.fromkeys(unused)]):
        return ""
    subject = f"The column {headers[0]} was" if len(headers) == 1 else f"The columns {formats.listed(headers)} were"
    return f"{subject} given but not used, since {why}."
