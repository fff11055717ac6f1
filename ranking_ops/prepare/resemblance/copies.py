"""Rows that repeat one another."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.columns import kind_of

FEWEST_VALUES = 20


def copies(features: pd.DataFrame) -> NDArray | None:
    """A number for each distinct row, if rows repeat and are too detailed to do so by chance."""
    key, most_values = np.zeros(len(features), np.int64), 0
    for _, column in features.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        key, distinct = pd.factorize(key * len(values) + codes)
        most_values = max(most_values, len(values) * (kind_of(column) == "number"))
        if len(distinct) == len(features):
            return None
    is_detailed = most_values >= max(len(distinct) / 4, FEWEST_VALUES) and features.shape[1] > 1
    return key if is_detailed and len(distinct) < 0.98 * len(key) else None
