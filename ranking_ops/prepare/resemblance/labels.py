"""Labels that gather rows into pads or areas."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops import words
from ranking_ops.prepare.columns import spread_out
from ranking_ops.prepare.resemblance.ranks import ROWS, rank_matrix

FEWEST_UNITS = 10
LARGEST_PAD = 12
ALIKE = 0.2
"""The intraclass correlation from which a label's rows count as alike in a feature."""
MAPPED = 0.4


def are_shared(codes: NDArray) -> bool:
    """Whether enough rows share enough codes."""
    sizes = np.bincount(codes[codes >= 0])
    return bool(len(sizes) >= FEWEST_UNITS and sizes[sizes > 1].sum() >= 0.3 * len(codes))


def are_pad_sized(codes: NDArray) -> bool:
    """Whether the rows share these codes, and do so a few at a time."""
    sizes = np.bincount(codes[codes >= 0])
    return are_shared(codes) and bool(np.median(np.repeat(sizes, sizes)) <= LARGEST_PAD)


def pad_label(labels: pd.DataFrame, numbers: pd.DataFrame) -> str | None:
    """The label that gathers a few rows at a time that are alike in most features, as pads do."""
    found = {}
    for name, column in labels.items():
        codes = pd.factorize(column)[0]
        if "pad" in words.words(name) and are_shared(codes):
            found[name] = np.inf
        elif are_pad_sized(codes) and len(numbers.columns) > 1:
            first = (codes >= 0) & (codes < ROWS // 3)
            found[name] = np.median(_intraclass(rank_matrix(numbers[first]), codes[first]))
    return _most(found, ALIKE)


def area_label(labels: pd.DataFrame, numbers: pd.DataFrame) -> str | None:
    """The label of larger sets of rows within which some features hardly vary, as in a township."""
    rows, found = spread_out(np.arange(len(labels)), ROWS), {}
    for name, column in labels.iloc[rows].items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if FEWEST_UNITS <= codes.max() < len(codes) / LARGEST_PAD and len(numbers.columns) > 1:
            found[name] = np.sort(_intraclass(rank_matrix(numbers.iloc[rows]), codes))[-2]
    return _most(found, MAPPED)


def _most(found: dict[str, float], least: float) -> str | None:
    best = max(sorted(found), key=lambda name: found[name], default=None)
    return best if best and found[best] > least else None


def _intraclass(ranks: NDArray, codes: NDArray) -> NDArray:
    """The share of each column's variance that rows with one label have in common."""
    within = ranks - pd.DataFrame(ranks).groupby(codes).transform("mean").to_numpy()
    spare = max(len(codes) - len(np.unique(codes)), 1)
    return np.where(ranks.any(axis=0), 1 - np.sum(within**2, axis=0) / spare, 0)
