"""Another table's columns, as one value for each row of the first."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.assemble.keys import NO_MATCH, Keys, Matched
from ranking_ops.prepare.names import resolve
from ranking_ops.values import Table


def joined(
    first: pd.DataFrame, other: pd.DataFrame, key: dict[str, str], aggregate: Mapping[str, str]
) -> Matched:
    """The other table's columns in the first table's rows, whose number never changes.

    In a column to aggregate, an infinity stands for a value that was not measured.
    """
    keys = Keys.match(first, other, key)
    rows = other.set_axis(keys.other)[keys.other != NO_MATCH]
    if aggregate:
        by_key = _combined(rows, aggregate, keys)
    elif rows.index.has_duplicates:
        raise _repeated(rows, keys)
    else:
        by_key = Table(rows.drop(columns=keys.columns))
    return keys.spread(by_key.frame, first.index, by_key.notes)


def _repeated(rows: pd.DataFrame, keys: Keys) -> InputError:
    counts = rows.index.value_counts()
    examples = [f"{keys.names[n]} ({count} rows)" for n, count in counts[counts > 1].items()]
    amounts = [name for name in rows.select_dtypes("number") if name not in keys.columns]
    problem = (
        f"The key {listed(keys.columns)} repeats, which would multiply wells: {listed(examples)}."
    )
    remedy = (
        "Remove the extra rows, or say how to combine them, as in "
        f"`aggregate: {{{amounts[-1] if amounts else 'Sand'}: sum}}`."
    )
    return InputError(" ".join([problem, *keys.merging, remedy]))


def _combined(rows: pd.DataFrame, aggregate: Mapping[str, str], keys: Keys) -> Table:
    """One row for each key. A column that is not named stays if each key has one value of it."""
    summaries = {
        resolve(name, rows.columns, "`aggregate` column"): how for name, how in aggregate.items()
    }
    groups = rows.groupby(level=0)
    columns, notes, varying = {}, [], []
    for name in rows.columns.drop(keys.columns):
        if name in summaries:
            columns[name], gaps = _summary(rows[name], summaries[name], keys)
            notes += gaps
        elif groups[name].nunique().max() <= 1:
            columns[name] = groups[name].first()
        else:
            varying.append(name)
    if varying:
        notes.append(
            f"Left out, because a well's rows differ in them: {listed(varying, 20)}. "
            "Name them in `aggregate` to keep them."
        )
    combined = f"Combined {counted(len(rows), 'row')} into {groups.ngroups:,}."
    return Table(pd.DataFrame(columns), notes=(combined, *notes))


def _summary(column: pd.Series, how: str, keys: Keys) -> tuple[pd.Series, list[str]]:
    is_number = column.dtype.kind in "fiu"
    if not is_number and (how == "sum" or (how in ("mean", "median") and column.dtype.kind != "M")):
        raise InputError(
            f"{column.name} does not hold numbers, so it has no {how}. In `aggregate`, use "
            "first, last or count."
        )
    measured = column.replace(np.inf, np.nan) if is_number else column
    groups = measured.groupby(level=0)
    if how != "sum":
        return groups.agg(how).astype(float if how == "count" else column.dtype), []
    sums = column.groupby(level=0).sum(min_count=1).replace(np.inf, np.nan)
    partial = sums.index[sums.notna() & (groups.count() < groups.size())]
    note = f"Blank cells add nothing to {column.name} in {keys.named(partial)}."
    return sums, [note] if len(partial) else []
