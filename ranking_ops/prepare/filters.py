"""Row filters. A value is compared with a column, and never evaluated."""

import operator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.phrases import listed
from ranking_ops.prepare.columns import kind_of
from ranking_ops.prepare.names import resolve
from ranking_ops.settings.table import Filter
from ranking_ops.sources.spelling import matching

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def rows_meeting(filters: list[Filter], table: pd.DataFrame) -> tuple[NDArray, list[str]]:
    """Which rows meet every filter, and a note on each. A gap meets none."""
    keep, notes = np.ones(len(table), bool), []
    for condition in filters:
        column = table[resolve(condition.column, table.columns, "column to filter on")]
        before = keep.sum()
        keep &= (_meets(condition, column) & column.notna()).to_numpy()
        if not keep.any():
            values = listed(column.dropna().drop_duplicates().head(50))
            raise InputError(
                f"The filter '{condition}' leaves no rows. Loosen it. {column.name} holds {values}."
            )
        notes.append(f"The filter '{condition}' keeps {keep.sum():,} of {before:,} rows.")
        if absent := [t for t, found in _levels_named(condition, column).items() if not found]:
            notes.append(f"{column.name} holds no {listed(map(repr, absent))}.")
    return keep, notes


def _meets(condition: Filter, column: pd.Series) -> pd.Series:
    texts = _texts(condition)
    if condition.op in _ORDERS:
        if kind_of(column) == "category":
            raise InputError(
                f"The filter '{condition}' needs numbers or dates, but {column.name} holds labels. "
                "Use ==, !=, in or not in, or set `kinds`."
            )
        return _ORDERS[condition.op](column, _value(texts[0], column))
    if kind_of(column) == "category":
        values = [level for found in _levels_named(condition, column).values() for level in found]
    else:
        values = [_value(text, column) for text in texts]
    among = column.isin(values)
    return among if condition.op in ("==", "in") else ~among


def _texts(condition: Filter) -> list[str]:
    return condition.value if isinstance(condition.value, list) else [condition.value]


def _levels_named(condition: Filter, column: pd.Series) -> dict[str, list[str]]:
    """For each label in the filter, the column's levels that it means. None, for other kinds."""
    if kind_of(column) != "category":
        return {}
    levels = column.dropna().unique().tolist()
    # A numeric code that became a label has lost its ".0".
    return {
        text: matching(text, levels) or matching(text.removesuffix(".0"), levels)
        for text in _texts(condition)
    }


def _value(text: str, column: pd.Series) -> Any:
    is_date = kind_of(column) == "date"
    try:
        if is_date:
            return pd.to_datetime(text, format="ISO8601", utc=True).tz_localize(None)
        return float(text)
    except ValueError:
        example = "a date like 2024-01-31" if is_date else "a number like 1234.5"
        raise InputError(
            f"A filter compares {column.name} with {text!r}. Give {example}."
        ) from None
