"""Rows that resemble each other in their features: on one pad, one after another, or repeated.

None of this reads the response, so the folds never depend on it.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops import words
from ranking_ops.prepare.columns import kind_of, spread_out
from ranking_ops.scales import average_ranks

ROWS = 3000
PAIRS = 2000
MOST_COLUMNS = 40
FEWEST_UNITS = 10
LARGEST_PAD = 12
ALIKE = 0.2
"""The intraclass correlation from which a label's rows count as alike in a feature."""
MAPPED = 0.4
FAR_STEPS = 15
SMOOTH = 0.6
"""Successive readings differ by less than this share of what those 15 steps apart do."""
EVEN = 0.3
"""Readings come at fairly even steps: the median one is at least this share of the mean."""
COPY = 0.95
TIED = 0.6
"""By this much, a pad's value is likelier to repeat within a pad than from one to the next."""
ROUGH = 0.1
"""Neighbouring pads differ by at least this share of what any two do, in squares."""


def _ranks(numbers: pd.DataFrame) -> NDArray:
    """Standardized ranks of the first columns, with gaps in the middle."""
    columns = [_standard_ranks(numbers[name].to_numpy()) for name in numbers.columns[:MOST_COLUMNS]]
    return np.column_stack([np.empty((len(numbers), 0)), *columns])


def _standard_ranks(values: NDArray) -> NDArray:
    known = np.count_nonzero(~np.isnan(values))
    centred = np.nan_to_num(average_ranks(values) - (known + 1) / 2)
    return centred / (np.sqrt(centred @ centred / max(known - 1, 1)) or 1)


def _are_pads(codes: NDArray) -> tuple[bool, bool]:
    """Whether enough rows share enough codes, and whether they do so a few at a time."""
    sizes = np.bincount(codes[codes >= 0])
    if len(sizes) < FEWEST_UNITS or sizes[sizes > 1].sum() < 0.3 * len(codes):
        return False, False
    return True, bool(np.median(np.repeat(sizes, sizes)) <= LARGEST_PAD)


def pad_label(labels: pd.DataFrame, numbers: pd.DataFrame) -> str | None:
    """The label that gathers a few rows at a time that are alike in most features, as pads do."""
    found = {}
    for name, column in labels.items():
        codes = pd.factorize(column)[0]
        are_shared, are_small = _are_pads(codes)
        if are_shared and "pad" in words.words(name):
            found[name] = np.inf
        elif are_small and len(numbers.columns) > 1:
            first = (codes >= 0) & (codes < ROWS // 3)
            found[name] = np.median(_intraclass(_ranks(numbers[first]), codes[first]))
    return _most(found, ALIKE)


def pad_values(numbers: pd.DataFrame) -> list[str]:
    """Numbers that repeat in the same few rows, as those do that were recorded once for a pad.

    Rounding also repeats a value, but not in two columns at once.
    """
    codes = {name: pd.factorize(numbers[name])[0] for name in numbers.columns[:MOST_COLUMNS]}
    codes = {name: own for name, own in codes.items() if _are_pads(own)[0]}
    found: list[list[str]] = [[]]
    for name in (name for name in codes if len(codes) > 1 and _are_pads(codes[name])[1]):
        values = numbers[name].to_numpy()
        order = np.argsort(values, kind="stable")[: min(ROWS, np.count_nonzero(codes[name] >= 0))]
        is_tied = np.diff(values[order]) == 0
        others = (other for other in codes if other != name)
        if tied := [n for n in others if _ties_too(numbers[n].to_numpy()[order], is_tied)]:
            found.append(sorted([name, *tied]))
    return max(found, key=len)


def _ties_too(values: NDArray, is_tied: NDArray) -> bool:
    """Whether these repeat where another sorted column does, and jump where that one moves on."""
    is_same = np.diff(values) == 0
    if is_tied.all() or is_tied.sum() < FEWEST_UNITS:
        return False
    if is_same[is_tied].mean() - is_same[~is_tied].mean() < TIED:
        return False
    # The same column in other units, or any curve of it, would move on smoothly.
    ranks = _standard_ranks(values)
    return bool(np.mean(np.diff(ranks)[~is_tied] ** 2) > ROUGH * 2 * ranks.var())


def area_label(labels: pd.DataFrame, numbers: pd.DataFrame) -> str | None:
    """The label of larger sets of rows within which some features hardly vary, as in a township."""
    rows, found = spread_out(np.arange(len(labels)), ROWS), {}
    for name, column in labels.iloc[rows].items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if FEWEST_UNITS <= codes.max() < len(codes) / LARGEST_PAD and len(numbers.columns) > 1:
            found[name] = np.sort(_intraclass(_ranks(numbers.iloc[rows]), codes))[-2]
    return _most(found, MAPPED)


def _most(found: dict[str, float], least: float) -> str | None:
    best = max(sorted(found), key=lambda name: found[name], default=None)
    return best if best and found[best] > least else None


def _intraclass(ranks: NDArray, codes: NDArray) -> NDArray:
    """The share of each column's variance that rows with one label have in common."""
    within = ranks - pd.DataFrame(ranks).groupby(codes).transform("mean").to_numpy()
    spare = max(len(codes) - len(np.unique(codes)), 1)
    return np.where(ranks.any(axis=0), 1 - np.sum(within**2, axis=0) / spare, 0)


def sequence_axis(numbers: pd.DataFrame, counters: pd.DataFrame, group: NDArray) -> str | None:
    """The column along which the other features drift within each group, as depth is for a log."""
    rows = spread_out(np.arange(len(group)), 20 * ROWS)
    numbers, group = numbers.iloc[rows], group[rows]
    ranks, roughness = _ranks(numbers), {}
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
        own = ranks[:, at] if at < ranks.shape[1] else _standard_ranks(axis)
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


def copies(features: pd.DataFrame) -> NDArray | None:
    """A number for each distinct row, if rows repeat and are too detailed to do so by chance."""
    key, most_values = np.zeros(len(features), np.int64), 0
    for _, column in features.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        key, distinct = pd.factorize(key * len(values) + codes)
        most_values = max(most_values, len(values) * (kind_of(column) == "number"))
        if len(distinct) == len(features):
            return None
    is_detailed = most_values >= max(len(distinct) / 4, 2 * FEWEST_UNITS) and features.shape[1] > 1
    return key if is_detailed and len(distinct) < 0.98 * len(key) else None
