"""What `check` prints."""

import json
import textwrap
from collections.abc import Iterator, Sequence

from analysis.present import advice, phrases
from analysis.present.escape import to_csv
from analysis.present.formats import Voice, counted
from analysis.present.markup.spreadsheet import plain_cell
from analysis.roles import ROLES
from analysis.sales.columns.predictors import LANDMARK, STREET
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.columns.vocabulary import role_of
from analysis.sales.questions import Question
from analysis.sales.rows import ledger
from analysis.sales.table import MIN_HOMES_TO_MODEL, Example, Sales

SECOND_HEADER_ROLES = {"baths": "half_baths", "sale_date": "sale_month"}
SAMPLE_PLACES = (0.1, 0.5, 0.9)  # A role's examples are taken at these quantiles of its values.
LEDGER_CURES = {
    **{why: f'keep_rows = ["{name}"] brings them back' for why, name in ledger.RULE_NAMES.items()},
    ledger.NOT_A_HOME: 'keep_types = ["Vacant Land"] brings a type back, and keep_rows = ["not_homes"] all',
    ledger.NOMINAL: "min_price sets the lowest real price",
    ledger.NON_MARKET: 'non_market = "keep" brings them back',
    ledger.LATER: "as_of sets the date",
    ledger.LISTING: 'these are valued; price_kind = "asking" studies them instead',
    ledger.SALE: 'price_kind = "sold" studies these instead',
}


def role_headers(sales: Sales) -> dict[str, str]:
    columns = {}
    for role in ROLES:
        if headers := sales.headers.get(role):
            columns[role] = headers[0] if role in SECOND_HEADER_ROLES else " + ".join(headers)
            if role in SECOND_HEADER_ROLES and headers[1:]:
                columns[SECOND_HEADER_ROLES[role]] = " + ".join(headers[1:])
            if role == "sale_date" and headers[2:]:
                columns["sale_month"], columns["sale_day"] = headers[1:]
    return columns


def predictor_headers(sales: Sales) -> list[str]:
    return list(dict.fromkeys(header for column in sales.columns("linear", "flexible") for header in column.headers))


def unshown_headers(sales: Sales) -> list[str]:
    return [column.headers[0] for column in sales.predictors if not column.shown]


def check_json(sales: Sales) -> str:
    summary = {
        "rows_read": sales.rows_read,
        "rows_kept": sales.rows_kept,
        "dropped": sales.dropped,
        "price_kind": sales.price_kind,
        "median_price": sales.median_price,
        "columns": role_headers(sales),
        "predictors": predictor_headers(sales),
        "valuation_only": [column.headers[0] for column in sales.columns("valuation")],
        "not_shown": unshown_headers(sales),
        "excluded": sales.excluded,
        "impossible": sales.impossible,
        "joins": [vars(join) for join in sales.joins],
        "notes": advice.reading_notes(sales),
    }
    return json.dumps(summary, indent=2, ensure_ascii=False) + "\n"


def check_csv(sales: Sales) -> str:
    """All that a reviewer needs to repeat the fits: the roles, every other predictor, and each row's part."""
    names = {role: role for role in ROLES if sales.has(role)}
    others = {column.key: column for column in sales.predictors if column.key not in ROLES}
    names |= {key: column.label if key.startswith(LANDMARK) else column.headers[0] for key, column in others.items()}
    names |= {key: key for key in sales.texts}
    rows = sales.frame.sort_values(["file", "row"])[[*names, "part"]]
    cells = (list(map(plain_cell, row)) for row in rows.itertuples(index=False, name=None))
    return to_csv([[*names.values(), "part"], *cells])


def homes_template(sales: Sales) -> str:
    columns = [column for column in sales.predictors if column.kind != "date" and not column.key.startswith(LANDMARK)]
    roles = [role for role in ROLES if any(column.key == role for column in columns)]
    date_parts = sales.headers.get("sale_date", ())
    headers = (column.headers[0] for column in columns if column.key not in (*ROLES, STREET))
    others = [header for header in headers if header not in date_parts]
    texts = [sales.headers[key][0] for key in sales.lists.keys if not sales.column(key)]
    return to_csv([["address", *roles, *others, *texts, *[REMARKS] * (REMARKS in sales.texts), "list_price"]])


def _shown(value: object) -> str:
    cell = plain_cell(round(value, 4) if isinstance(value, float) else value)
    return str(cell)[:28]


def _samples(sales: Sales, role: str) -> str:
    """A low, a middle and a high value, as they were read."""
    if not sales.has(role):
        return ""
    values = sales.frame[role].dropna().sort_values()
    picked = [values.iloc[int(place * len(values))] for place in SAMPLE_PLACES]
    return "; ".join(dict.fromkeys(map(_shown, picked)))


def _money(amount: float, sales: Sales) -> str:
    return Voice.of(sales).exact(amount) if sales.units.currency else f"{amount:,.0f}"


def _example_line(example: Example, sales: Sales) -> str:
    facts = [
        "no price" if example.price is None else _money(example.price, sales),
        "no area" if example.living_area is None else f"{example.living_area:,.0f} {sales.units.area}",
        example.sale_date,
        example.property_type,
    ]
    return f"{example.file}, row {example.row}: {', '.join(map(str, filter(None, facts)))}"


def _says_nothing_of_kind(sales: Sales) -> bool:
    found = role_of(sales.headers["price"][0])
    return sales.price_kind == "sold" and not sales.has("sale_date") and (not found or found.role == "price")


def _check_lines(sales: Sales, questions: Sequence[Question]) -> Iterator[str]:
    yield f"{counted(sales.rows_read, 'row')} read, {sales.rows_kept:,} kept. Prices are {sales.price_kind} prices."
    yield f"The median is {_money(sales.median_price, sales)}. Areas are in {sales.units.area}."
    if not sales.units.currency:
        yield 'The table names no currency. To show one, in study.toml: currency = "€"'
    if _says_nothing_of_kind(sales):
        yield 'No sale date shows that these homes sold. If they are on offer, in study.toml: price_kind = "asking"'
    if sales.rows_kept < MIN_HOMES_TO_MODEL:
        yield f"That is too few homes to model, which takes {MIN_HOMES_TO_MODEL}; the report will only describe them."
    yield from advice.reading_notes(sales)
    for join in sales.joins:
        yield f"Joined to {join.file} on {join.on}: {join.matched:,} rows matched and {join.unmatched:,} did not."
    yield "\nColumns, by role, with a low, a middle and a high value"
    for role, header in role_headers(sales).items():
        yield f"  {role:<16}{header[:40]:<26}  {_samples(sales, role)}".rstrip()
    if absent := [role for role in ROLES[: ROLES.index("days_on_market") + 1] if role not in sales.headers]:
        yield f"  Not found: {', '.join(absent)}"
    yield '  To set one, in study.toml under [columns]: beds = "HEADER"'
    if sales.dropped:
        yield "\nRows left out"
        for why, count in sales.dropped.items():
            yield f"  {count:>7,}  {why}" + (f" (in study.toml, {LEDGER_CURES[why]})" if why in LEDGER_CURES else "")
            yield from (f"{'':13}{_example_line(example, sales)}" for example in sales.examples.get(why, ()))
    for header, count in sales.impossible.items():
        yield f"  Treated as blank: {counted(count, 'impossible or unreadable value')} in {header}"
    for marked in sales.non_market:
        yield f"\n{counted(marked.count, 'sale')} outside the open market, by {marked.header}."
        yield f"  {'; '.join(marked.values)}"
    yield "\nPredictors"
    yield f"  {', '.join(predictor_headers(sales))}"
    yield '  To drop one, in study.toml under [predictors]: exclude = ["HEADER"]'
    if raw := advice.raw_labels(sales):
        yield f"  {raw}"
    if cure := advice.how_to_add_areas(sales):
        yield f"\n{cure}"
    if unshown := unshown_headers(sales):
        yield "\nUsed, but not shown"
        yield f"  {', '.join(unshown)}"
        yield "  We cannot tell what these hold, so a report prints no value of theirs, and calls them other features."
        yield f'  To show one, name it in study.toml under [labels]: "{unshown[0]}" = "What it is"'
    if exclusions := phrases.exclusions(sales):
        yield "\nColumns kept out of the models"
        yield from (f"  {why}: {', '.join(headers)}" for why, headers in exclusions.items())
        yield '  To use one, in study.toml under [predictors]: include = ["HEADER"]'
    if questions := [each for each in questions if each.answers[0].setting != "currency"]:
        yield "\nOpen questions, which `check --draft` writes as a study.toml"
        yield from (f"  {each.in_a_line()}" for each in questions)


def check_text(sales: Sales, questions: Sequence[Question] = ()) -> str:
    wrapper = textwrap.TextWrapper(110, subsequent_indent="    ", replace_whitespace=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, _check_lines(sales, questions))) + "\n"
