"""Areas from boundary files. Each kind becomes a kind of place, by the area that each home's coordinates lie in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError, suggestion
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.reading import limits
from analysis.sales.reading.text import column_or_blank, map_distinct, tidy_or_blank, unify_levels
from analysis.sales.table import Boundaries
from analysis.settings import Areas
from analysis.sources import Source

SLIVER = 0.01  # Areas that were drawn by hand overlap a little along their edges.
MOST_LISTED = 12


def read_boundaries(source: Source) -> tuple[tuple[Boundaries, ...], list[str]]:
    """Each kind of area that the settings name, and notes on what is wrong with their files."""
    kinds = source.settings.areas
    if len({areas.key for areas in kinds}) < len(kinds):
        raise source.mistake("areas", "two [[areas]] have the same label.", "Give each a label of its own.")
    found = [_read(areas, source) for areas in kinds]
    return tuple(each for each, _ in found), [note for _, notes in found for note in notes]


def _read(areas: Areas, source: Source) -> tuple[Boundaries, list[str]]:
    import shapely

    from analysis.sales.places.geography import read_features

    path, notes = source.beside_settings(areas.file), []
    properties, shapes = read_features(path, source.settings.crs)
    limits.refuse_if_cut_short(path)
    is_area = shapely.area(shapes) > 0
    if not is_area.any():
        raise InputError(path, "this holds no areas, only lines or points.", "Give a file of polygons under [[areas]].")
    headers, wanted = {header_key(header): header for header in properties}, areas.name or "name"
    if header_key(wanted) not in headers:
        cure = f"Under [[areas]], set name to one of: {', '.join(list(properties)[:MOST_LISTED]) or '(it has none)'}."
        raise InputError(
            path, f'its areas have no property "{wanted}" to name them by.', suggestion(wanted, properties, cure)
        )
    names = properties[headers[header_key(wanted)]][is_area].map(str, na_action="ignore")
    names = unify_levels(map_distinct(names, tidy_or_blank))
    if not names.count():
        raise InputError(path, f'"{wanted}" is blank for every area.', "Under [[areas]], set name to another property.")
    if names.hasnans:
        notes.append(
            f'{names.isna().sum():,} of the areas in {path.name} have no name in "{wanted}", and are left out.'
        )
    outlines = {
        str(name): shapely.union_all(shapely.make_valid(shapes[rows], method="structure", keep_collapsed=False))
        for name, rows in names.groupby(names).groups.items()
    }
    if pairs := _overlaps(outlines):
        others = f", and so do {len(pairs) - 1:,} more pairs" if pairs[1:] else ""
        notes.append(
            f'In {path.name}, "{pairs[0][0]}" and "{pairs[0][1]}" overlap{others}. A home in two counts in the smaller.'
        )
    return Boundaries(areas.key, areas.label, {name: shape.wkb for name, shape in outlines.items()}), notes


def _overlaps(outlines: dict) -> list[tuple[str, str]]:
    import shapely

    names, shapes = list(outlines), np.array(list(outlines.values()))
    first, second = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    first, second = first[first < second], second[first < second]
    sizes, shared = shapely.area(shapes), shapely.area(shapely.intersection(shapes[first], shapes[second]))
    overlap = shared > SLIVER * np.minimum(sizes[first], sizes[second])
    return [(names[one], names[other]) for one, other in zip(first[overlap], second[overlap], strict=True)]


def add_areas(records: Records, kinds: Sequence[Boundaries]) -> None:
    """Add each kind of area to the records, as a column.

    A home with no coordinates may name its area in a column that is headed with the kind's label.
    """
    frame = records.frame
    for kind in kinds:
        given = [key for key, header in records.others.items() if header_key(header) == header_key(kind.label)]
        named = frame[given[0]].astype("str") if given else column_or_blank(frame, kind.key)
        frame[kind.key] = _area_of_each(frame, kind).fillna(named.where(named.isin(list(kind.shapes))))
    # They come first, so that a label means the areas even where the table has a column of that name.
    records.headers = {kind.key: (kind.label,) for kind in kinds} | records.headers


def _area_of_each(frame: pd.DataFrame, kind: Boundaries) -> pd.Series:
    import shapely

    east, north = (column_or_blank(frame, key, float).to_numpy() for key in ("longitude", "latitude"))
    shapes, found = shapely.from_wkb(list(kind.shapes.values())), np.full(len(frame), -1)
    shapely.prepare(shapes)
    for number in np.argsort(-shapely.area(shapes), kind="stable"):  # The smallest area has the last word.
        west, south, far_east, far_north = shapes[number].bounds
        near = np.flatnonzero((west <= east) & (east <= far_east) & (south <= north) & (north <= far_north))
        found[near[shapely.intersects_xy(shapes[number], east[near], north[near])]] = number
    return pd.Series(np.array([*kind.shapes, None], object)[found], frame.index, dtype="str")


def check_cover(sales: pd.DataFrame, kinds: Sequence[Boundaries], source: Source) -> list[str]:
    """Notes on how many sales fall in no area."""
    notes, unlocated = [], int(column_or_blank(sales, "latitude").isna().sum())
    for kind, path in zip(kinds, source.boundary_files, strict=True):
        outside = int(sales[kind.key].isna().sum())
        if unlocated == outside == len(sales):
            cure = "Add latitude and longitude to the table, or run `housing-report geocode`."
            raise InputError(path, "the sales have no coordinates, so none can be placed in these areas.", cure)
        if outside == len(sales):
            cure = "Check that it is a map of the same place, and that its projection is the one that it names."
            raise InputError(path, "these areas cover no sale.", cure)
        why = f", {unlocated:,} of them for want of coordinates" if unlocated and outside else ""
        some = f"{outside:,} {'falls' if outside == 1 else 'fall'} in none of" if outside else "none falls outside"
        notes.append(f"Of {len(sales):,} sales, {some} the areas of {path.name}{why}.")
    return notes
