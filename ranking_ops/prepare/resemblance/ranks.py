"""Columns on one scale, on which rows can be compared."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.scales import average_ranks

ROWS = 3000
MOST_COLUMNS = 40


def rank_matrix(numbers: pd.DataFrame) -> NDArray:
    """Standardized ranks of the first columns, with gaps in the middle."""
    columns = [standard_ranks(numbers[name].to_numpy()) for name in numbers.columns[:MOST_COLUMNS]]
    return np.column_stack([np.empty((len(numbers), 0)), *columns])


def standard_ranks(values: NDArray) -> NDArray:
    known = np.count_nonzero(~np.isnan(values))
    centred = np.nan_to_num(average_ranks(values) - (known + 1) / 2)
    return centred / (np.sqrt(centred @ centred / max(known - 1, 1)) or 1)
