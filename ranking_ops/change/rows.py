"""Which rows of two tables are the same, and which were added, removed or revised."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.change.items import Item
from ranking_ops.change.run_tables import RunTables
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.analysis import row_names
from ranking_ops.prepare.assemble.history import sum_name
from ranking_ops.sources.spelling import matching

STEP = 2.0**-40
COLUMN_SETS = 8
MATERIAL_LOSS = 0.1
MOST_ANSWERED = 100


@dataclass(frozen=True)
class Match:
    """Rows by their position in each run's clean table."""

    before: NDArray
    after: NDArray
    """With `before`, the pairs of rows that are the same well."""
    removed: NDArray
    added: NDArray
    revised: dict[str, NDArray]
    """By column, the positions within the pairs whose value changed."""
    id_column: str | None

    @classmethod
    def of(cls, old: RunTables, new: RunTables) -> Self:
        """Pair identical rows first, then the rest by id, in order where an id repeats.

        With no id, a row is taken as revised if it differs in only a small set of columns.
        """
        shared = sorted(set(old.table.columns) & set(new.table.columns))
        id_column = next((run.id_column for run in (new, old) if run.id_column in shared), None)
        left, right = np.arange(len(old.table)), np.arange(len(new.table))
        partner = np.full(len(right), -1)
        old_keys, new_keys = (_keys(run.table[shared], id_column) for run in (old, new))
        for old_key, new_key in zip(old_keys, new_keys, strict=True) if shared else ():
            found = _pair(old_key[left], new_key[right])
            partner[right[found >= 0]] = left[found[found >= 0]]
            left, right = np.delete(left, found[found >= 0]), right[found < 0]
        after = np.flatnonzero(partner >= 0)
        before = partner[after]
        revised = {}
        for name in shared:
            differs = _hashes(old.table[name])[before] != _hashes(new.table[name])[after]
            if differs.any():
                revised[name] = np.flatnonzero(differs)
        return cls(before, after, left, right, revised, id_column)


def _hashes(column: pd.Series) -> NDArray:
    """Equal for equal values, whether they are stored as integers or floats."""
    if column.dtype.kind == "M":
        return pd.util.hash_array(column.to_numpy("datetime64[us]"))
    if column.dtype.kind not in "biuf":
        return pd.util.hash_array(column.astype("str").to_numpy(object, na_value=""))
    return pd.util.hash_array(np.nan_to_num(numbers(column) + 0.0, nan=np.finfo(float).min))


def numbers(column: pd.Series) -> NDArray:
    """Floats without their last digits, which a change of file format can alter."""
    values = column.to_numpy(float, na_value=np.nan)
    fraction, exponent = np.frexp(values)
    rounded = np.ldexp(np.round(fraction / STEP) * STEP, exponent)
    # A whole number can be a long id, in which every digit counts.
    return np.where(values == values.round(), values, rounded)


def _keys(table: pd.DataFrame, id_column: str | None) -> Iterator[NDArray]:
    """Keys to pair rows by, strictest first."""
    sets = np.zeros((min(COLUMN_SETS, table.shape[1]), len(table)), dtype=np.uint64)
    for position, (_, column) in enumerate(table.items()):
        sets[position % len(sets)] += pd.util.hash_array(_hashes(column) + np.uint64(position))
    whole = sets.sum(axis=0)
    yield whole
    if id_column:
        yield _hashes(table[id_column])
    elif len(sets) > 2:
        yield from (whole - one_set for one_set in sets)


def _pair(old: NDArray, new: NDArray) -> NDArray:
    """For each new key, the position of its old twin or -1. Repeats pair up in order."""

    def numbered(keys: NDArray) -> pd.Index:
        turn = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
        return pd.Index(keys + turn)

    return numbered(old).get_indexer(numbered(new))


def newly_answered(
    old: RunTables, new: RunTables, match: Match, response: str, history: dict[str, Any] | None
) -> Iterator[Item]:
    """The rows that had no response and now have one, as wells do that reach 12 months."""
    if not len(rows := match.after[_filled_in(old, new, match, response)]):
        return
    sums = product(history["sum"], history["months"]) if history else ()
    months = next((m for volume, m in sums if matching(sum_name(volume, m), [response])), None)
    which = counted(len(rows), "well" if months else "row")
    which += f" reached {counted(months, 'producing month')} and" if months else ""
    names = listed(row_names(new.table.iloc[rows], match.id_column), MOST_ANSWERED)
    message = f"{which} now {'has' if len(rows) == 1 else 'have'} {response}: {names}."
    yield Item("rows_answered", "rows", False, message, size=len(rows))


def _filled_in(old: RunTables, new: RunTables, match: Match, name: str) -> NDArray:
    """Which pairs of rows had a gap in this column, and now have a value."""
    if name not in old.table:
        return np.zeros(len(match.after), bool)
    had, has = (run.table[name].notna().to_numpy() for run in (old, new))
    return ~had[match.before] & has[match.after]


def row_changes(old: RunTables, new: RunTables, match: Match, response: str) -> Iterator[Item]:
    """Added and revised rows matter only through their effects. Losing many matters in itself."""
    sizes = f"{len(old.table):,}", f"{len(new.table):,}"

    def item(
        kind: str, run: RunTables, rows: NDArray, material: bool = False, where: str = ""
    ) -> Item:
        ids = run.table[[match.id_column] if match.id_column else []]
        names = row_names(ids.iloc[rows], match.id_column)
        which = ("" if match.id_column else "number ") + listed(names)
        message = f"{counted(len(rows), 'row')} {kind}{where}: {which}."
        return Item(f"rows_{kind}", "rows", material, message, *sizes, len(rows))

    if len(match.added):
        yield item("added", new, match.added)
        before, after = (pd.Index(next(_keys(run.table, None))).duplicated() for run in (old, new))
        if after.mean() - before.mean() > MATERIAL_LOSS:
            yield item("repeated", new, np.flatnonzero(after), True, " exactly")
    if len(match.removed):
        are_many = len(match.removed) > MATERIAL_LOSS * len(old.table)
        yield item("removed", old, match.removed, are_many)
    # What arrives together with a row's response is no revision.
    is_answered, revised = _filled_in(old, new, match, response), {}
    for name, pairs in match.revised.items():
        has_arrived = (is_answered & _filled_in(old, new, match, name))[pairs]
        if not has_arrived.all():
            revised[name] = pairs[~has_arrived]
    if revised:
        rows = match.after[np.unique(np.concatenate(list(revised.values())))]
        yield item("revised", new, rows, where=f" in {listed(revised)}")
