"""Signs that a table was misread. Where the cause is plain the command stops; where it is not, there is a note."""

import pandas as pd

from analysis.errors import Answer, InputError, Unsettled
from analysis.roles import segments_among
from analysis.sales.columns import evidence
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_is, header_key, role_of
from analysis.sales.columns.words import ideas_in, meaning
from analysis.sales.rows import ledger
from analysis.sources import Source

SCALES = {1000: "thousands", 10_000: "ten thousands", 100_000: "lakhs"}
MOST = 0.5
MANY_ERRORS = 0.2
MANY_LOST = 0.1
MIN_ROWS = 10  # Fewer rows show no pattern.
LONGEST_BUILD_YEARS = 5
TOKEN_PRICES = (1, 10, 100)  # Deeds name these sums for a gift.
USUAL_AREA = {"sqft": (250, 15_000), "sqm": (10, 700)}  # A market's median home lies in this range.
LEAST_UNLABELLED_SQFT = 400
ROWS_TO_SEE_A_RISE = 100


def refuse_misreading(records: Records, account: ledger.Ledger, source: Source) -> None:
    """Rows that the author's filters leave out prove nothing about the others."""
    reason = account.reason.mask(account.filtered, ledger.INCOMPLETE)
    _refuse_mixed_currencies(records, reason, source)
    _refuse_scaled_prices(records, reason, source)
    _refuse_if_one_rule_takes_most(records, reason, source)
    _refuse_if_sold_long_before_built(records, reason, source)
    _refuse_areas_in_another_unit(records, reason, source)
    _refuse_if_price_ignores_area(records, reason, source)


def _refuse_mixed_currencies(records: Records, reason: pd.Series, source: Source) -> None:
    filtered = {header_key(rule.column) for rule in source.settings.filters}
    for key, (header, *_) in records.headers.items():
        if records.habits.roles.get(header_key(header)) == "currency" and header_key(header) not in filtered:
            named = records.frame[key][reason.isna() | (reason == ledger.EVIDENT_ERROR)].value_counts().index
            if len(named) > 1:
                cause = f'"{header}" shows prices in several currencies: {", ".join(named[:4])}.'
                cure = f'Keep one in study.toml: under [[filters]], column = "{header}" and keep = ["{named[0]}"].'
                raise InputError(source.where, cause, f"{cure} Name it as currency too.")


def _refuse_scaled_prices(records: Records, reason: pd.Series, source: Source) -> None:
    prices = records.frame["price"]
    low = prices[(reason == ledger.NOMINAL) & (prices > 0) & ~prices.isin(TOKEN_PRICES)]
    passed = reason.isna() | (reason > ledger.NOMINAL)
    if len(low) > passed.sum() and "min_price" not in source.settings.model_fields_set:
        cause = (
            f'most prices in "{records.header("price")}" are under {source.settings.min_price:,.0f}, with a median '
            f"of {low.median():,g}. They may be in thousands or lakhs, or be rents or prices per area."
        )
        cure = "In study.toml, set price_scale = 1000 for thousands or 100000 for lakhs."
        answers = [Answer("price_scale", scale, words) for scale, words in SCALES.items()]
        raise Unsettled(source.where, cause, f"{cure} If they are real, lower min_price.", answers)


def _refuse_if_one_rule_takes_most(records: Records, reason: pd.Series, source: Source) -> None:
    def refuse_above(share: float, why: str, cause: str, cure: str, *answers: Answer) -> None:
        count, reached = (reason == why).sum(), (reason.isna() | (reason >= why)).sum()
        if count >= MIN_ROWS and count > share * reached:
            cause = f"{count:,} of {reached:,} rows would be left out as {why}. {cause}"
            raise Unsettled(source.where, cause, cure, answers)

    frame, off = records.frame, "Under [columns] in study.toml, name the right column, or set"
    if "deed" in records.headers:
        cause = f'"{records.header("deed")}" may be no deed number.'
        refuse_above(MOST, ledger.SEVERAL_HOMES, cause, f'{off} deed = "".', Answer("columns.deed", ""))
    cure = "Bring the rows to one unit, or leave one kind out of the file."
    refuse_above(MANY_ERRORS, ledger.EVIDENT_ERROR, "The table may mix units, currencies, or rents and prices.", cure)
    repeated = frame.loc[(reason == ledger.REPEAT) & frame["listing"], "living_area"]
    if "id" in frame and repeated.nunique() > max(MIN_ROWS, 2 * (reason != ledger.REPEAT).sum()):
        cause = f'homes of many sizes share each value of "{records.header("id")}", so it names no one home.'
        raise Unsettled(source.where, cause, f'{off} id = "".', [Answer("columns.id", "")])


def _refuse_if_sold_long_before_built(records: Records, reason: pd.Series, source: Source) -> None:
    frame = records.frame[reason.isna() | (reason == ledger.BUILT_LATER)]
    if not {"year_built", "sale_date"} <= set(frame):
        return
    early = (frame["year_built"] - frame["sale_date"].dt.year > LONGEST_BUILD_YEARS).sum()
    if early >= MIN_ROWS and early > MOST * len(frame):
        suspects = f'"{records.header("year_built")}" or "{records.header("sale_date")}"'
        cause = f"{early:,} of {len(frame):,} homes sold years before they were built, so {suspects} is misread."
        cure = 'Under [columns] in study.toml, name the right column, or set year_built = "".'
        raise Unsettled(source.where, cause, cure, [Answer("columns.year_built", "")])


def _refuse_areas_in_another_unit(records: Records, reason: pd.Series, source: Source) -> None:
    areas = records.frame["living_area"][reason.isna()]
    typical, unit = areas[areas > 0].median(), records.area_unit
    low, high = USUAL_AREA[unit or "sqft"]
    if source.settings.area_unit or (unit and len(areas) < MIN_ROWS):
        return
    if typical < (low if unit else LEAST_UNLABELLED_SQFT) or typical > high:
        size, name = "small" if typical < high else "large", "square metres" if unit == "sqm" else "square feet"
        cause = f'the typical living area in "{records.header("living_area")}" is {typical:,.0f}'
        cure = 'Set area_unit = "sqm" (or "sqft") in study.toml.'
        answers = [Answer("area_unit", "sqft" if unit == "sqm" else "sqm")]
        raise Unsettled(source.where, f"{cause}, which is very {size} for {name}.", cure, answers)


def _refuse_if_price_ignores_area(records: Records, reason: pd.Series, source: Source) -> None:
    frame = records.frame
    kept = frame.loc[reason.isna(), ["price", "living_area"]]
    if len(kept) < ROWS_TO_SEE_A_RISE or {"price", "living_area"} <= source.settings.columns.keys():
        return
    # Small flats in town may cost as much as large houses outside it, so like is also compared with like.
    groups = [pd.Series(0, index=kept.index), *(frame.loc[kept.index, key] for key in segments_among(frame))]
    rises = (kept.groupby(group, dropna=False).rank(pct=True).corr().iloc[0, 1] for group in groups)
    if kept["living_area"].nunique() >= evidence.FEW_SIZES and not any(rise >= evidence.LEAST_RISE for rise in rises):
        price, area = records.header("price"), records.header("living_area")
        cause = f'"{price}" does not rise with "{area}", so one may be a price per area, or no living area.'
        cure = "Name the right columns in study.toml under [columns]. If these are, write"
        unnamed = {"price": price, "living_area": area}.items()
        answers = [Answer(f"columns.{role}", name) for role, name in unnamed if role not in source.settings.columns]
        raise Unsettled(source.where, cause, f'{cure} price = "{price}" and living_area = "{area}".', answers)


def _coded_types(records: Records, kept: pd.Series) -> str | None:
    """The header of the property types, if they vary and no column gives them in words."""
    keys = [key for key in records.headers if key == "property_type" or header_is("property_use", records.header(key))]
    levels = [records.frame[key][kept].dropna().drop_duplicates().astype("str") for key in keys]
    are_codes = all(each.str.fullmatch(r"[A-Z]?\d[\d.-]{0,6}").all() for each in levels)
    return records.header(keys[0]) if keys and are_codes and len(levels[0]) > 1 else None


def _may_be_adverts(records: Records, source: Source) -> bool:
    frame, price = records.frame, role_of(records.header("price"))
    is_settled = source.settings.price_kind or "sale_date" in frame or (frame["sold"] | frame["listing"]).any()
    has_signs = "url" in frame or any(header_is("advert", header) for header, *_ in records.headers.values())
    return not is_settled and has_signs and (not price or price.role == "price")


def doubts(records: Records, reason: pd.Series, impossible: pd.DataFrame, source: Source) -> list[str]:
    frame, notes = records.frame, []
    kept = reason.isna()
    if (lacking := reason == ledger.INCOMPLETE).sum() > max(kept.sum(), MIN_ROWS):
        key = "price" if frame["price"][lacking].isna().mean() > MOST else "living_area"
        notes.append(f'Most rows have no value in "{records.header(key)}", so those used may not be typical.')
    for key in records.numbers:
        header = records.header(key)
        if (found := role_of(header)) and found.role == "living_area" and meaning(ideas_in(header)) != {"area"}:
            count = (lacking & frame["price"].notna() & (records.numbers[key] > 0)).sum()
            if count >= max(MIN_ROWS, MANY_LOST * kept.sum()):
                notes.append(f'{count:,} rows that were left out for want of a living area have one in "{header}".')
    for key in impossible:
        if impossible[key][kept].mean() > MOST:
            notes.append(f'Most values in "{records.header(key)}" are impossible, so it may be the wrong column.')
    if (coded := _coded_types(records, kept)) and not source.settings.filters:
        notes.append(
            f'The types in "{coded}" are codes, so land and shops cannot be told from homes. '
            "A filter in the settings can keep only the homes' codes."
        )
    if _may_be_adverts(records, source):
        notes.append(
            "The table looks like adverts, and nothing in it says that the homes sold. The prices are taken as sold "
            'prices; if they are asking prices, set price_kind = "asking".'
        )
    if dates := possible_dates(records, source) if not frame["listing"][kept].all() else []:
        header = records.header(dates[0])
        notes.append(f'No sale date was found. If it is "{header}", set sale_date = "{header}" under [columns].')
    return notes


def possible_dates(records: Records, source: Source) -> list[str]:
    """Where no sale date was found, the columns that could be it. Most sales would have one."""
    frame = records.frame
    if "sale_date" in frame or "sale_date" in source.settings.columns:
        return []
    keys = [key for key, header in records.others.items() if not header_is("never_a_sale_date", header)]
    keys = [key for key in keys if frame[key].dtype == "str" and frame[key].count() > MOST * len(frame)]
    keys = [key for key in keys if evidence.share_that(evidence.is_whole_date, frame[key]) > MOST]
    return sorted(keys, key=lambda key: -frame[key].count())
