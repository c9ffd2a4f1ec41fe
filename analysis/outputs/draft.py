"""A study.toml for some files: what is sure is set, and each open question is a commented line."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from analysis.errors import Answer
from analysis.outputs.check import role_headers
from analysis.present import phrases
from analysis.sales.columns.predictors import STREET
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.load import Survey
from analysis.sales.questions import Question
from analysis.sales.table import Sales
from analysis.settings import Download
from analysis.sources import Source

WIDTH = 116
LISTS = ("joins", "filters")
# Naming one of these changes how it is read beside others, such as half baths, so they are only listed.
BY_THEIR_HEADERS = ("baths", "half_baths", "list_price", "status", "sale_date", "address", "property_type")
STARTER = """# title = "My town"  # without one, the title follows the data
# source = "Where the table came from"
# author = "Your name"
# prepared_by = "Your firm"
# homes_file = "private/homes.csv"
# show_addresses = true  # for a private report only
"""


def draft(found: Survey, source: Source, downloads: Sequence[Download] = ()) -> str:
    """The author's own settings stay as they were written, with ours and any further `downloads` around them."""
    own = source.settings_path.read_text(encoding="utf-8-sig").strip() + "\n" if source.settings_path else ""
    refusals = [
        Question(_as_a_sentence(each.args[1], each.args[2], getattr(each, "answers", ())), getattr(each, "answers", ()))
        for each in found.refusals
    ]
    sections: dict[str, list[str]] = defaultdict(list)
    for question in (*refusals, *found.questions):
        for section in dict.fromkeys(map(_section, question.answers)) or [""]:
            answers = [answer for answer in question.answers if _section(answer) == section]
            sections[section] += [*_comment(question.text), *(line for each in answers for line in _lines(each)), ""]
    if sales := found.sales:
        asked = {answer.setting for question in refusals for answer in question.answers}
        sections["columns"][:0] = [*_recognised(sales, source, asked, is_set=not own), ""]
        if unshown := [each.headers[0] for each in sales.predictors if not each.shown and each.key != STREET]:
            sections["labels"] += _comment(
                "These are used, but a report prints none of their values until they are named."
            )
            sections["labels"] += [f'# {_toml(header)} = "What it is"' for header in unshown]
    text = "\n".join([*_heading(found), *sections[""], own or STARTER])
    for section in filter(sections.get, ("columns", "labels")):
        lines = "\n".join(sections[section]).strip() + "\n"
        if start := re.search(rf"^\[{section}\].*\n", text, re.MULTILINE):
            text = text[: start.end()] + lines + text[start.end() :]
        else:
            text += f"\n{'# ' * (section in source.settings.model_fields_set)}[{section}]\n{lines}"
    for download in downloads:
        lines = "".join(
            f"{key} = {_toml(value)}\n" for key, value in download.model_dump(exclude_defaults=True).items()
        )
        text += f"\n[[downloads]]\n{lines}"
    ending = [line for section in LISTS for line in sections[section]] + (list(_kept_out(sales)) if sales else [])
    return "\n".join([text, *ending]).rstrip() + "\n"


def _as_a_sentence(cause: str, cure: str, answers: tuple[Answer, ...]) -> str:
    return f"{cause[0].upper()}{cause[1:]} {'This must be answered.' if answers else cure}"


def _heading(found: Survey) -> Iterator[str]:
    yield '# To answer a question, take the "# " from the start of the lines that are right.'
    if sales := found.sales:
        opening = "With the first answer to each question that must be answered, " if found.refusals else ""
        yield from _comment(f"{opening}{sales.rows_kept:,} of {sales.rows_read:,} rows are kept.")
    yield ""


def _section(answer: Answer) -> str:
    return answer.setting if answer.setting in LISTS else answer.setting.rpartition(".")[0]


def _lines(answer: Answer) -> list[str]:
    if isinstance(answer.value, dict):
        remarks = [line for remark in answer.remark.splitlines() for line in _comment(remark, "#   ")]
        return [
            *remarks,
            f"# [[{answer.setting}]]",
            *(f"# {key} = {_toml(value)}" for key, value in answer.value.items()),
        ]
    remark = f"  # {' '.join(answer.remark.split())}" * bool(answer.remark)
    return [f"# {answer.setting.rpartition('.')[2]} = {_toml(answer.value)}{remark}"]


def _recognised(sales: Sales, source: Source, asked: set[str], is_set: bool) -> Iterator[str]:
    """Several tables may spell a role in several ways, so a role is set only for a study with one table of sales."""
    is_alone = sum(file.rows is not None for file in sales.files) == 1
    has_other_prices = (
        bool({"list_price", "status"} & sales.headers.keys()) or sales.price_kind != "sold" or len(sales.listings)
    )
    yield "# These were recognised. One that is left as a comment is still read, by its header."
    for role, header in role_headers(sales).items():
        role = "sale_year" if role == "sale_date" and sales.headers[role][1:] else role
        if (
            header_key(header) in sales.habits.roles
            and f"columns.{role}" not in asked
            and role not in source.settings.columns
        ):
            is_plain = role not in BY_THEIR_HEADERS and not (role == "price" and has_other_prices)
            yield f"{'' if is_set and is_alone and is_plain else '# '}{role} = {_toml(header)}"


def _kept_out(sales: Sales) -> Iterator[str]:
    if exclusions := phrases.exclusions(sales):
        yield "# These are kept out of the models. To use one, list it under [predictors] as include = [...]."
        for why, headers in exclusions.items():
            yield from _comment(f"{why}: {', '.join(headers)}", "#   ")


def _comment(text: str, start: str = "# ") -> list[str]:
    """Wrapping also turns a line break in a user's text into a space, so nothing can leave the comment."""
    return textwrap.wrap(text, WIDTH, initial_indent=start, subsequent_indent=start)


def _toml(value: object) -> str:
    """JSON spells a text, a number and a list of those as TOML does."""
    return json.dumps(value, ensure_ascii=False)
