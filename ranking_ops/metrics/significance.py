"""P-values of correlations, which count independent units rather than rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from ranking_ops.metrics.moments import centre_and_scale
from ranking_ops.values import noted


def p_values(
    correlations: pd.DataFrame,
    table: pd.DataFrame,
    row_folds: pd.DataFrame,
    transform: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> pd.DataFrame:
    """Two-sided p-values for some columns of the correlation matrix of `transform(table)`."""
    right = table.columns.get_indexer(correlations.columns)
    held_out_by = row_folds.attrs["held_out_by"]
    with np.errstate(divide="ignore", invalid="ignore"):
        if held_out_by == "row":
            freedom = _shared(table.notna().to_numpy(), right) - 2
            r = correlations.to_numpy()
            t = r * np.sqrt(freedom / (1 - r**2))
        else:
            t, freedom = _t_over_blocks(transform(table), right, row_folds["block"])
    p = pd.DataFrame(2 * stdtr(freedom, -np.abs(t)), correlations.index, correlations.columns)
    p = p.where(correlations.notna())
    if held_out_by != "row":
        noted(p, f"The p-values of correlations count each {held_out_by}, not each row.")
    return p


def _shared(measured: NDArray, right: NDArray) -> NDArray:
    """How many rows each column shares with each of the columns `right`."""
    counts = np.repeat(measured.sum(axis=0)[:, None], len(right), axis=1).astype(float)
    gappy = np.flatnonzero(counts[right, 0] < len(measured))
    if len(gappy):
        counts[:, gappy] = measured.T.astype(float) @ measured[:, right[gappy]]
    return counts


def _t_over_blocks(
    table: pd.DataFrame, right: NDArray, block: pd.Series
) -> tuple[NDArray, NDArray]:
    """A cluster-robust score test: the t statistic of the blocks' sums of centred products."""
    centre, scale = centre_and_scale(table)
    total, squares = np.zeros((2, table.shape[1], len(right)))
    present = []
    for rows in block.groupby(block).indices.values():
        z = (table.iloc[rows].to_numpy() - centre) / scale
        present.append(~np.isnan(z).all(axis=0))
        z = np.nan_to_num(z)
        products = z.T @ z[:, right]
        total += products
        squares += products**2
    blocks = _shared(np.array(present), right)
    variance = np.maximum(squares - total**2 / blocks, 0) / (blocks - 1)
    return total / np.sqrt(blocks * variance), blocks - 1
