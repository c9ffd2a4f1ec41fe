"""A home's predictors, typed and spelt as the sales have them. Missing is unknown; the level BLANK is "has none"."""

import pandas as pd

from analysis.roles import ROLES
from analysis.sales.columns.cells import NOT_A_NUMBER
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_is, value_is, values_are
from analysis.sales.reading.numbers import parse_numbers
from analysis.sales.reading.text import commonest_first, level_key, map_distinct, whole_number
from analysis.sales.table import BLANK, Column, Sales

TYPE_FAMILIES = ("house", "townhouse", "condo", "multi_family", "mobile")
ABOUT_THE_SALE = ("sale_terms", "sale_code", "sale_circumstances")
OFTEN_BLANK = 0.02  # A category that is blank in more of the sales than this is blank for a reason.
MOSTLY_FILLED = 0.8  # In a row as full as this a blank was meant, and in a barer one it was skipped.


def read_features(records: Records, sales: Sales) -> tuple[pd.DataFrame, list[pd.Series]]:
    """The predictors, and how doubtful cells were read."""
    frame, doubts = records.frame, []
    columns = [column for column in sales.predictors if column.kind != "date"]
    features = pd.DataFrame({column.key: _feature(column, records, sales) for column in columns})
    for column in columns:
        if column.key in frame and (unread := frame[column.key].notna() & features[column.key].isna()).any():
            written = frame[column.key][unread].astype("str")
            doubts.append(f'{column.label}: "' + written + f'" {NOT_A_NUMBER}')
    if "property_type" not in features and "property_type" in frame and sales.has("property_type"):
        features["property_type"] = _as_the_sales_call_it(frame["property_type"], sales.frame["property_type"])
    features = as_ordinary_sales(features, sales)
    may_lack = [column for column in columns if _blank_can_mean_none(column, sales)]
    asked = [column.key for column in columns if column not in may_lack and not column.key.startswith(LANDMARK)]
    is_full = features[asked].notna().mean(axis=1) >= MOSTLY_FILLED
    for column in may_lack:
        if column.key in frame:
            lacks = is_full & frame[column.key].isna() & features[column.key].isna()
            if column.key == "hoa":
                lacks &= ~frame["from_portal"]  # A portal's rows were already read according to what it reports.
            features[column.key] = features[column.key].mask(lacks, 0.0 if column.key == "hoa" else BLANK)
            if not column.blank_means_none:  # Where the settings say what a blank means, there is no doubt to report.
                doubts.append(pd.Series(f"{column.label}: a blank was read as none", index=frame.index[lacks]))
    return features, doubts


def as_ordinary_sales(homes: pd.DataFrame, sales: Sales) -> pd.DataFrame:
    """Where a column marks sales outside the market, a home that does not say is an ordinary sale."""
    marking = {mark.header for mark in sales.non_market}
    ordinary = sales.frame["market"]
    for column in sales.predictors:
        if marking & set(column.headers) and ordinary.any():
            usual = _mode(sales.frame[column.key][ordinary])
            homes = homes.assign(**{column.key: homes[column.key].fillna(usual)})
    return homes


def usual_terms(sales: Sales) -> dict[str, float | str]:
    """The commonest value among ordinary sales of each predictor that describes a sale, such as its financing or month.

    Only a sold parcel's row can give these, so on a roll every parcel gets the same.
    """
    marking = {mark.header for mark in sales.non_market}
    ordinary = sales.frame[sales.frame["market"]] if sales.frame["market"].any() else sales.frame

    def is_about_the_sale(header: str) -> bool:
        return header in marking or any(header_is(kind, header) for kind in ABOUT_THE_SALE)

    terms = (each for each in sales.predictors if each.kind != "date" and any(map(is_about_the_sale, each.headers)))
    return {column.key: _mode(ordinary[column.key]) for column in terms}


def _mode(values: pd.Series) -> float | str:
    return values.fillna(BLANK if values.dtype == "str" else 0.0).mode()[0]


def _blank_can_mean_none(column: Column, sales: Sales) -> bool:
    known = sales.frame[column.key]
    if column.key == "hoa":
        return bool((known == 0).any())
    is_often_blank = column.key not in ROLES and known.isna().mean() >= OFTEN_BLANK
    return known.dtype == "str" and (column.blank_means_none or is_often_blank)


def _feature(column: Column, records: Records, sales: Sales) -> pd.Series:
    key, frame, known = column.key, records.frame, sales.frame[column.key]
    if key not in frame:
        return pd.Series(None, index=frame.index, dtype=known.dtype)
    if known.dtype != float:
        levels = _levels(frame[key], column, known)
        return _as_the_sales_call_it(levels, known) if key == "property_type" else levels
    if frame[key].dtype == float:
        return frame[key]
    values = records.numbers[key] if key in records.numbers else parse_numbers(frame[key], ".")
    values = values.mask(values_are("no", frame[key]) | values_are("none", frame[key]), 0.0)
    is_yes_or_no = known.dropna().isin([0, 1]).all()
    return values.mask(values_are("yes", frame[key]), 1.0) if is_yes_or_no else values


def _levels(cells: pd.Series, column: Column, known: pd.Series) -> pd.Series:
    """A level may be typed as the table spells it, as the report labels it, or as any word for yes, no or none."""
    levels = list(commonest_first(known).index)
    spellings = {level_key(level): level for level in levels}
    labels = {level_key(label): spellings.get(level, level) for level, label in column.level_labels.items()}
    meaning = {kind: next((level for level in levels if value_is(kind, level)), None) for kind in ("yes", "no", "none")}
    blank = BLANK if column.blank_means_none or known.hasnans else None
    lacking = {"no": (meaning["no"], meaning["none"], blank), "none": (meaning["none"], blank, meaning["no"])}
    # A column that can say "no" leaves a blank only where the fact is unknown.
    if meaning["no"] and meaning["yes"] and not column.blank_means_none:
        lacking["none"] = (meaning["none"], meaning["no"], blank)

    def read(cell: str) -> str:
        choices = [spellings.get(level_key(cell)), labels.get(level_key(cell))]
        choices += [meaning["yes"]] if value_is("yes", cell) else []
        choices += [level for kind, alike in lacking.items() if value_is(kind, cell) for level in alike]
        return next((level for level in choices if level is not None), whole_number(cell))

    return map_distinct(cells, read)


def _as_the_sales_call_it(types: pd.Series, known: pd.Series) -> pd.Series:
    """A "Single Family Residential" home is valued as the sales' "Single Family"."""
    spellings = commonest_first(known).index.to_series()
    for family in TYPE_FAMILIES:
        if len(alike := spellings[values_are(family, spellings)]):
            types = types.mask(values_are(family, types) & ~types.isin(spellings), alike.iloc[0])
    return types
