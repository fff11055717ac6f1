"""The rows under a header: its units, the data, and the rows that are no data."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ranking_ops.phrases import counted
from ranking_ops.sources.cells import GAPS, GAPS_AMONG_NUMBERS, typed
from ranking_ops.sources.header import HEAD_ROWS, NUMERIC, unique_names
from ranking_ops.sources.numbers import decimal_mark
from ranking_ops.sources.reading import Reading
from ranking_ops.sources.totals import SUMMARY, labelled_as_totals, subtotals, sums_up
from ranking_ops.units import is_unit

Columns = dict[str, NDArray | pd.Series]

SAMPLED_CELLS = 20_000
UNDO = "`tidy: false` undoes that."


def read_grid(
    header: Sequence[str], body: list[pa.ChunkedArray], reading: Reading, usual_mark: str | None
) -> Columns:
    """Type the cells under a header. Each column leaves `body` once read, to free its memory."""
    used = [i for i, name in enumerate(header) if name.strip() or not _blank(body[i]).all()]
    header, body[:] = [header[i].strip() for i in used], [body[i] for i in used]
    names, notes = unique_names(header)
    reading.notes += notes
    keep = _data_rows(header, body, reading)
    sampled = np.flatnonzero(keep)[: max(20, SAMPLED_CELLS // len(names))]
    if not len(sampled):
        return {}
    head = [column[: sampled[-1] + 1].to_pylist() for column in body]
    sample = [[(column[row] or "").strip() for row in sampled] for column in head]
    cells = (cell for column in sample for cell in column)
    reading.decimal = reading.decimal or decimal_mark(cells) or usual_mark
    if reading.decimal == ",":
        reading.notes.append("Numbers are read with a decimal comma.")
    if reading.tidy:
        keep[sampled[: _unit_rows(names, sample, reading)]] = False
        _drop_foot(keep, body, reading)
    mask = None if keep.all() else pa.array(keep)
    is_labelled = labelled_as_totals(body)[keep] & reading.tidy
    columns = {}
    for name in names:
        column = body.pop(0)
        columns[name] = typed(name, column if mask is None else column.filter(mask), reading)
    return _without_subtotals(columns, is_labelled, reading)


def _without_subtotals(columns: Columns, is_labelled: NDArray, reading: Reading) -> Columns:
    rows = subtotals(is_labelled, [np.asarray(c) for c in columns.values() if c.dtype == float])
    if not len(rows):
        return columns
    reading.guessed([], f"Skipped {counted(len(rows), 'row')} of subtotals. {UNDO}", len(rows))
    return {name: pd.Series(c).drop(rows).reset_index(drop=True) for name, c in columns.items()}


def _blank(cells: pa.ChunkedArray) -> NDArray:
    return pc.utf8_is_space(cells).fill_null(True).to_numpy()


def _data_rows(header: list[str], body: list[pa.ChunkedArray], reading: Reading) -> NDArray:
    """Which rows are neither blank nor the header again."""
    blank = _blank(body[0])
    for column in body[1:]:
        if blank.any():
            blank = blank & _blank(column)
    again = np.ones(len(blank), bool)
    for name, column in zip(header, body, strict=True):
        if name and again.any():
            again &= pc.equal(pc.utf8_trim_whitespace(column), name).fill_null(False).to_numpy()
    if again.any():
        reading.notes.append(f"Skipped {counted(again.sum(), 'row')} repeating the column names.")
    return ~blank & ~again


def _drop_foot(keep: NDArray, body: list[pa.ChunkedArray], reading: Reading) -> None:
    """Take the totals and remarks at the foot out of `keep`."""
    foot, above = {}, keep.copy()
    for row in np.flatnonzero(keep)[:0:-1][:HEAD_ROWS]:
        label, *others = [text for c in body if (text := (c[row].as_py() or "").strip())] or [""]
        is_remark = not others and len(body) > 2 and not NUMERIC.fullmatch(label)
        if not (is_remark or SUMMARY.fullmatch(label)):
            break
        foot[row], above[row] = (label, is_remark), False
    for row, (label, is_remark) in foot.items():
        if is_remark or sums_up(label, body, row, above, reading.decimal or "."):
            keep[row] = False
            reading.guessed([], f"Skipped the row {label[:40]!r} under the table. {UNDO}", 1)


def _unit_rows(names: list[str], sample: list[list[str]], reading: Reading) -> int:
    """Count the first rows that have words over the columns of numbers, and keep their units."""
    numeric = [column for column in sample if _mostly_numeric(column[1:20])]
    rows: list[list[str]] = []
    for row in range(min(3, len(sample[0]) - 1)):
        cells = [column[row] for column in numeric]
        numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
        words = sum(cell.lower() not in GAPS + GAPS_AMONG_NUMBERS for cell in cells) - numbers
        are_dashes = bool(cells) and not any(column[row].strip("-") for column in sample)
        if not are_dashes and (not words or numbers > 0.2 * words):
            break
        rows.append([re.sub(r"^[(\[](.*)[)\]]$", r"\1", column[row]) for column in sample])
    if rows:
        units = max(rows, key=lambda cells: sum(map(is_unit, cells)))
        reading.units |= {n: unit for n, unit in zip(names, units, strict=True) if unit.strip("-")}
        reading.guessed([], f"Read {counted(len(rows), 'row')} under the names as units. {UNDO}")
    return len(rows)


def _mostly_numeric(cells: list[str]) -> bool:
    given = [cell for cell in cells if cell.lower() not in GAPS]
    return 2 * sum(bool(NUMERIC.fullmatch(cell)) for cell in given) > len(given)
