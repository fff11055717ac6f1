"""Responses that stand so far beyond the rest, as typing errors do, that they would set every mean.

A long tail is not wild. Its largest values thin out at a steady rate, which Hill's estimator
measures, and a wild value lies beyond a gap that this rate would hardly ever leave.
"""

import numpy as np
from numpy.typing import NDArray

LEAST_RATIO = 3
CHANCE = 0.001
MOST_SHARE = 0.005
LEAST_TAIL = 12


def tamed(values: NDArray) -> NDArray:
    """The values, with each wild one moved in to the furthest of the others."""
    return values.clip(-_ceiling(-values), _ceiling(values))


def _ceiling(values: NDArray) -> float:
    origin, most = min(np.quantile(values, 0.1), 0), max(int(MOST_SHARE * len(values)), 2)
    above = np.sort(values[values > origin])[::-1]
    tail = above[: max(len(above) // 5, most + LEAST_TAIL)]
    if len(tail) < most + LEAST_TAIL:
        return np.inf
    gaps = -np.diff(np.log(tail - origin))
    # In a power-law tail, these are exponential with one mean (Rényi's representation).
    scaled = gaps * np.arange(1, len(tail))
    is_wide = (gaps > np.log(LEAST_RATIO)) & (scaled > -np.log(CHANCE) * scaled[most:].mean())
    wide = np.flatnonzero(is_wide[:most])
    return tail[wide[-1] + 1] if len(wide) else np.inf
