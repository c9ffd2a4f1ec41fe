"""Why a column does not describe the home, by its header or its values and whatever the settings say."""

import pandas as pd

from analysis.roles import REASONS, role_named
from analysis.sales.columns import leaks
from analysis.sales.columns.evidence import is_whole_date, rank_correlation
from analysis.sales.columns.fairness import AREA_NUMBER, Neighbours, about_people
from analysis.sales.columns.private import ADDRESS, is_count, is_feature, names_a_part, private_number, private_reason
from analysis.sales.columns.records import BOOKKEEPING, Records
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY, header_is, never_reason
from analysis.sales.columns.words import ideas_in, lexicon, words_in
from analysis.sales.reading.dates import YEARS
from analysis.sales.reading.numbers import sample_of
from analysis.sales.reading.text import has_values

IDENTIFIER, DAYS_ON_MARKET, ANOTHER_DATE = REASONS["identifier"], REASONS["days"], REASONS["date"]
READ_AS_TEXT = REASONS["text"]
TESTED_ROLES = ("lot_area", "hoa")  # A column of prices is sometimes headed as one of these.
MEASURED = {"area", "size", "built", "distance", "elevation"}
KINDS_OF_STREET = 5  # A column with more levels holds streets' names, and not their surfaces.
TRACKS_DAYS = 0.7  # A home's features reach a rank correlation of about 0.2 with the days on market.


def exclusions(sales: pd.DataFrame, records: Records) -> dict[str, str]:
    """Each such column's key, with the reason."""
    found = {key: why for key in records.headers if key != "price" and (why := role_named(key).why_never)}
    others = records.others
    for key, header in others.items():
        why = records.bookkeeping.get(header) or _by_header(header, sales[key])
        if why := why or (_by_values(sales, key, header) if sales[key].count() else None):
            found[key] = why
    left = [key for key in (*others, *TESTED_ROLES) if key not in found and has_values(sales, key)]
    features = {key for key in records.headers if key not in found and is_feature(others.get(key, "feature"))}
    found |= {key: GIVES_PRICE_AWAY for key in left if leaks.gives_price_away(sales, key, key in features)}
    if numbers := [key for key in left if key in others and key not in found and sales[key].dtype == float]:
        measured = sales.filter(list(records.headers))
        found |= dict.fromkeys(leaks.found_by_arithmetic(measured, numbers, features - set(found)), GIVES_PRICE_AWAY)
    neighbours = Neighbours(sales, records)
    return found | {key: AREA_NUMBER for key in left if key in others and key not in found and neighbours.share(key)}


def _by_header(header: str, values: pd.Series) -> str | None:
    words, ideas, why = words_in(header), ideas_in(header), never_reason(header)
    is_text = values.dtype == "str"
    is_area = is_text and not lexicon("areas").isdisjoint(words)
    # A tax district is a place, and a "date" that holds only years is an age.
    is_mistaken = (why == GIVES_PRICE_AWAY and is_area) or (why == ANOTHER_DATE and _are_years(values))
    if why and not is_mistaken:
        return why
    holds_names = is_text and ("name" in ideas or values.nunique() > KINDS_OF_STREET) and "code" not in ideas
    if "street" in ideas and (holds_names or ("id" in ideas and not is_count(values))):
        return ADDRESS
    is_numbered = ideas[-1:] == ("id",) and words[-1] not in ("count", "cnt") and not is_area
    if is_numbered and not is_count(values) and not header_is("codes", header):
        return IDENTIFIER
    # RESO gives many a measure a column for its source and one for its unit.
    is_about_a_measure = words[-1:] in (("source",), ("units",)) and not MEASURED.isdisjoint(words)
    is_about_the_listing = not (lexicon("bookkeeping").isdisjoint(words) or names_a_part(header) or is_area)
    if is_about_a_measure or is_about_the_listing or ("views" in words and not is_text and not is_count(values)):
        return BOOKKEEPING
    return about_people(header, values)


def _are_years(values: pd.Series) -> bool:
    return values.dtype == float and values.count() > 0 and bool(values.dropna().isin(YEARS).all())


def _by_values(sales: pd.DataFrame, key: str, header: str) -> str | None:
    values = sales[key]
    if values.dtype == "str":
        sample = sample_of(values, 100)
        tests = {ANOTHER_DATE: is_whole_date, "free text": lambda text: len(text) > 80}
        mostly = (reason for reason, test in tests.items() if sum(map(test, sample)) > 0.6 * len(sample))
        return private_reason(header, sample) or next(mostly, None)
    if header_is("rent", header) and leaks.follows_price(sales, key):
        return GIVES_PRICE_AWAY
    if leaks.is_ratio_to_an_asking_price(
        values, sales["price"], bool(lexicon("features", "measures") & set(words_in(header)))
    ):
        return GIVES_PRICE_AWAY
    if (values % 1).any():
        return None
    if private := private_number(header, values):
        return private
    if values.count() >= 30 and values.nunique() >= 0.98 * values.count():
        if values.min() <= 0.05 * values.max() and values.max() <= 1.5 * len(values):
            return "a row number"
        if values.min() >= 1e6 and not leaks.gives_price_away(sales, key):
            return IDENTIFIER
    return DAYS_ON_MARKET if not is_feature(header) and _tracks_time_on_market(sales, values) else None


def _tracks_time_on_market(sales: pd.DataFrame, values: pd.Series) -> bool:
    """Days to an offer, under whatever header, are known only once the home has sold."""
    spans = [sales["days_on_market"]] if "days_on_market" in sales else []
    if "list_date" in sales and "sale_date" in sales:
        spans.append((sales["sale_date"] - sales["list_date"]).dt.days)
    return any((rank_correlation(values, span) or 0) >= TRACKS_DAYS for span in spans)
