"""Means over rows that are not independent, with standard errors that count blocks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr


class Estimate(NamedTuple):
    mean: float
    se: float
    freedom: float

    @property
    def p_value(self) -> float:
        """One-sided, against a mean of zero or less."""
        return float(stdtr(self.freedom, -self.mean / self.se)) if self.se > 1e-12 else 1.0


def block_mean(values: NDArray, block: NDArray) -> Estimate:
    counts = np.bincount(block)
    sums = np.bincount(block, values - values.mean())[counts > 0]
    blocks = len(sums)
    se = np.sqrt(np.sum(sums**2) * blocks / max(blocks - 1, 1)) / len(values)
    return Estimate(float(values.mean()), float(se), max(blocks - 1, 1))


def skill_of(error: NDArray, spread: NDArray, block: NDArray) -> Estimate:
    """R² from each row's squared error and squared distance to the mean."""
    ratio = error.mean() / spread.mean()
    _, se, freedom = block_mean((error - ratio * spread) / spread.mean(), block)
    return Estimate(1 - float(ratio), se, freedom)
