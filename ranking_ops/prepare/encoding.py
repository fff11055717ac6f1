"""Text columns as one number each, without a row ever seeing its own response."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def needs_response(column: pd.Series) -> bool:
    """Whether the column is text with too many levels to be coded as 0 and 1."""
    return is_category(column) and len(column.cat.categories) > 2


def level_values(codes: NDArray, targets: NDArray, levels: int) -> NDArray:
    """One number for each level: its mean target, shrunk by how few rows it has.

    `targets` has a column for each output. Several are reduced to the direction along which the
    levels differ most. A code of -1 is a gap, and a level without rows gets 0.
    """
    known = codes >= 0
    if not known.any():
        return np.zeros(levels)
    codes, centred = codes[known], targets[known] - targets[known].mean(axis=0)
    counts = np.bincount(codes, minlength=levels)
    sums = np.column_stack([np.bincount(codes, column, levels) for column in centred.T])
    means = sums / (counts + _prior_rows(counts, sums, centred))[:, None]
    if means.shape[1] == 1:
        return means[:, 0]
    direction = np.linalg.eigh(means.T @ (means * counts[:, None]))[1][:, -1]
    # An eigenvector's sign is arbitrary, and folds must agree on it.
    return means @ direction * np.sign(direction @ np.arange(len(direction)) or 1)


def _prior_rows(counts: NDArray, sums: NDArray, centred: NDArray) -> float:
    """Variance within levels over variance between them, by the method of moments."""
    rows, present = len(centred), np.count_nonzero(counts)
    between = (sums**2 / np.maximum(counts, 1)[:, None]).sum()
    within = ((centred**2).sum() - between) / max(rows - present, 1)
    spread = (between - (present - 1) * within) / max(rows - (counts**2).sum() / rows, 1)
    return float(np.clip(within / max(spread, 1e-300), 0.5, 50))


def cross_fitted_values(codes: NDArray, targets: NDArray, levels: int, fold: NDArray) -> NDArray:
    """Each row's level value, learned from the other folds. A gap stays NaN."""
    values = np.empty(len(codes))
    for held_out in (fold == label for label in np.unique(fold)):
        learned = level_values(codes[~held_out], targets[~held_out], levels)
        values[held_out] = learned[codes[held_out]]
    return np.where(codes < 0, np.nan, values)
