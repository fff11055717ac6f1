"""The names of a table's columns, and the rows that hold them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.sources.reading import Reading
from ranking_ops.sources.spelling import matching
from ranking_ops.units import is_unit

type Row = Sequence[str]

HEAD_ROWS = 100
MOST_SOUGHT = 20
TITLE_WIDTH = 0.8
"""A cell that spans this share of the columns is a title, not a part of their names."""
NUMERIC = re.compile(r"[^A-Za-z]*\d[^A-Za-z]*([eE][-+]?\d+)?")


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _held(sought: Row, row: Row) -> int:
    return sum(bool(matching(name, row)) for name in sought[:MOST_SOUGHT])


def row_naming(sought: Row, head: Sequence[Row]) -> int | None:
    """The first row that holds a sought name and is too wide to be a title."""
    widths = [filled(row) for row in head]
    least = max(min(2, max(widths, default=1)), np.median([w for w in widths if w] or [0]) / 2)
    wide = (position for position, width in enumerate(widths) if width >= least)
    return next((position for position in wide if _held(sought, head[position])), None)


def find_header(head: Sequence[Row], reading: Reading) -> tuple[list[str], int]:
    """The column names, and the position of the last row that holds them."""
    widths, given = [filled(row) for row in head], reading.header_row
    if not any(widths):
        raise InputError("It is empty. Export the table again.")
    if given:
        if given > len(head) or not widths[given - 1]:
            raise InputError(f"Row {given} is empty. Set `header_row` to the row of names.")
        return list(head[given - 1]), given - 1
    if (first := row_naming(reading.sought, head)) is None:
        first = next(row for row, width in enumerate(widths) if width > 0.6 * max(widths))
    names, last = list(head[first]), first
    for top in range(max(first - 1, 0), min(first + 1, len(head) - 1)):
        if joined := _two_rows(head[top], head[top + 1], names, reading.sought):
            names, first, last = joined, top, top + 1
            reading.guessed([], "Two rows are read as the column names. `header_row` takes one.")
            break
    if any(widths[:first]):
        above = counted(int(np.count_nonzero(widths[:first])), "row")
        reading.guessed([], f"Skipped {above} above the column names. `header_row` changes that.")
    return names, last


def _two_rows(top: Row, bottom: Row, alone: Row, sought: Row) -> list[str] | None:
    """The names of a header such as Oil over `6 mo` and `12 mo`, if these two rows are one."""
    top = [cell.strip() for cell in top] + [""] * (len(bottom) - len(top))
    bottom = [cell.strip() for cell in bottom] + [""] * (len(top) - len(bottom))
    # In text, a merged cell leaves blanks to its right. A workbook's are already filled.
    if all(left != right or not left for left, right in pairwise(top)):
        for i in range(1, len(top)):
            top[i] = top[i] or (top[i - 1] if bottom[i] and bottom[i - 1] else "")
    used = [i for i in range(len(top)) if top[i] or bottom[i]]
    joined = [f"{upper} {lower}".strip() for upper, lower in zip(top, bottom, strict=True)]
    if _held(sought, joined) > _held(sought, alone):
        return joined
    spans = Counter(filter(None, top))
    widest = max(spans.values(), default=0)
    are_needed = len({bottom[i] for i in used} - {""}) < len(used) == len({joined[i] for i in used})
    are_units = 2 * sum(map(is_unit, bottom)) > filled(bottom)
    # Units and data also stand under the names that span nothing.
    is_under_spans = 1 in spans.values() and not any(bottom[i] for i in used if spans[top[i]] < 2)
    are_names = is_under_spans or not (are_units or any(map(NUMERIC.fullmatch, bottom)))
    if not (are_needed and are_names and 1 < widest < TITLE_WIDTH * len(used)):
        return None
    # A name that was asked for, and is clear without the row above, stays as it is.
    kept = {name for one in sought for name in matching(one, bottom) if bottom.count(name) == 1}
    return [lower if lower in kept else both for lower, both in zip(bottom, joined, strict=True)]


def unique_names(header: Row) -> tuple[list[str], list[str]]:
    """A tidy and distinct name for each column, and a note if some were repeated."""
    tidy = [" ".join(unicodedata.normalize("NFC", name).split()) for name in header]
    tidy = [name or f"Unnamed: {position}" for position, name in enumerate(tidy)]
    names, renamed, taken, seen = [], [], set(tidy), Counter[str]()
    for name in tidy:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
            renamed.append(name)
        names.append(name)
    return names, [f"Repeated column names are numbered: {listed(renamed)}."] if renamed else []
