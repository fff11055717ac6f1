"""Rows that are successive readings along some column."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.columns import spread_out
from ranking_ops.prepare.resemblance.ranks import MOST_COLUMNS, ROWS, rank_matrix, standard_ranks

PAIRS = 2000
FAR_STEPS = 15
SMOOTH = 0.6
"""Successive readings differ by less than this share of what those 15 steps apart do."""
EVEN = 0.3
"""Readings come at fairly even steps: the median one is at least this share of the mean."""
COPY = 0.95


def sequence_axis(numbers: pd.DataFrame, counters: pd.DataFrame, group: NDArray) -> str | None:
    """The column along which the other features drift within each group, as depth is for a log."""
    rows = spread_out(np.arange(len(group)), 20 * ROWS)
    numbers, group = numbers.iloc[rows], group[rows]
    ranks, roughness = rank_matrix(numbers), {}
    lag = min(FAR_STEPS, int(np.bincount(group).max()) // 2)
    for at, (name, column) in enumerate(
        [*list(numbers.items())[:MOST_COLUMNS], *counters.iloc[rows].items()]
    ):
        axis = column.to_numpy()
        order = np.lexsort((axis, group))
        order = order[~np.isnan(axis[order])]
        if lag < 3 or len(order) < 3 * FAR_STEPS:
            continue
        steps = np.diff(axis[order])[np.diff(group[order]) == 0]
        if not len(steps) or not _are_even(steps):
            continue
        # The axis in other units is smooth along it too, and shows nothing.
        own = ranks[:, at] if at < ranks.shape[1] else standard_ranks(axis)
        others = np.abs(own @ ranks) < COPY * len(own)
        near, far = (_variogram(ranks, group, order, steps)[others] for steps in (1, lag))
        if len(ratios := near[far > 0] / far[far > 0]):
            roughness[name] = np.sort(ratios)[(len(ratios) - 1) // 2]
    smoothest = min(roughness, key=lambda name: roughness[name].round(6), default=None)
    return smoothest if smoothest and roughness[smoothest] < SMOOTH else None


def _are_even(steps: NDArray) -> bool:
    steps = np.sort(steps)
    usual = steps.clip(0, steps[int(0.99 * (len(steps) - 1))])
    return bool(steps[len(steps) // 2] > EVEN * usual.mean())


def _variogram(ranks: NDArray, group: NDArray, order: NDArray, steps: int) -> NDArray:
    """Each column's mean squared difference between readings this many steps apart."""
    same = np.flatnonzero(group[order[steps:]] == group[order[:-steps]])
    same = same[:: len(same) // PAIRS + 1]
    differences = ranks[order[same + steps]] - ranks[order[same]]
    return np.einsum("ij,ij->j", differences, differences) / max(len(same), 1)
