"""Straight lines between columns, and how far from chance is far enough."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

BEYOND_CHANCE = 3.3
"""In standard errors, which is once in a thousand."""


def strength(x: ArrayLike, y: ArrayLike) -> float:
    """The size of Pearson's r where both are measured, or 0 if either is constant there."""
    pairs = np.array([x, y], float)
    pairs = pairs.compress(np.isfinite(pairs).all(axis=0), axis=1)
    return abs(np.corrcoef(pairs)[0, 1]) if pairs.size and np.ptp(pairs, axis=1).all() else 0.0


def fitted(x: ArrayLike, y: pd.Series) -> pd.Series:
    design = np.column_stack([np.ones(len(y)), x])
    return pd.Series(design @ np.linalg.lstsq(design, y)[0], y.index)
