"""Rows inside a table that add up the rows above them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

LABEL_COLUMNS = 4
FEW_VALUES = 10
ROUNDING = 1e-3


def labelled_as_totals(body: list[pa.ChunkedArray]) -> NDArray:
    """Which rows say "total" in one of their first cells."""
    found = (pc.match_substring_regex(c, "otal|OTAL") for c in body[:LABEL_COLUMNS])
    return np.any([column.fill_null(False).to_numpy() for column in found], axis=0)


def subtotals(is_labelled: NDArray, numbers: list[NDArray]) -> NDArray:
    """The labelled rows that sum the rows since the last one. Total is an operator too."""
    rows = np.flatnonzero(is_labelled)
    is_sum = np.zeros(len(rows), bool)
    for values in numbers if len(rows) else []:
        # Flags and small counts add up by luck.
        if len(np.unique(values)) > FEW_VALUES:
            running = np.where(is_labelled | ~np.isfinite(values), 0, values).cumsum()[rows]
            sums = np.diff(running, prepend=0)
            is_sum |= np.isclose(values[rows], sums, ROUNDING, 0) & (sums != 0)
    after_several = np.diff(rows, prepend=-1) > 2
    return rows[is_sum] if after_several.any() and is_sum[after_several].mean() > 0.8 else rows[:0]
