"""Gaps that say something about the response, as a blank spacing does for a well with no neighbour.

Filled values crowd into the middle of their column. A model that had to find those rows there would
show a peak, and credit it to the feature. So it is told of the gap in a column of its own.
"""

import numpy as np
from numpy.typing import NDArray

MOST_FLAGS = 6
FEWEST_GAPS = 5
LEAST_T = 3.0
MOST_EXPLAINED = 0.4  # A flag that the features can imitate would take their credit.


def telling_gaps(x: NDArray, gaps: NDArray, y: NDArray) -> list[int]:
    """The columns of `gaps` that explain what straight lines in `x` leave of `y`."""
    counts = gaps.sum(axis=0)
    candidates = np.flatnonzero((counts >= FEWEST_GAPS) & (counts <= len(x) - FEWEST_GAPS))
    spare = len(x) - x.shape[1] - MOST_FLAGS - 1
    if not len(candidates) or spare < FEWEST_GAPS:
        return []
    flags, lines = gaps[:, candidates].astype(float), np.c_[np.ones(len(x)), x]
    left, y = (part - lines @ np.linalg.lstsq(lines, part)[0] for part in (flags, y))
    least = (1 - MOST_EXPLAINED) * flags.var(axis=0) * spare
    chosen: list[int] = []
    while len(chosen) < MOST_FLAGS:
        sizes = np.sum(left**2, axis=0)
        explained = np.sum((left.T @ y) ** 2, axis=1) / sizes.clip(1e-9) * (sizes > least)
        best = int(explained.round(6).argmax())
        if explained[best] * spare <= LEAST_T**2 * (np.sum(y**2) - explained[best] + 1e-6):
            break
        chosen.append(int(candidates[best]))
        direction = left[:, best] / np.sqrt(sizes[best])
        left, y = (part - np.outer(direction, direction @ part) for part in (left, y))
    return chosen
