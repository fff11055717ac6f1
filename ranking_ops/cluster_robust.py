"""Cluster-robust standard errors. Rows in one block may be alike, and blocks are independent.

statsmodels fits one column at a time. These take every feature at once.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import stdtr


class Estimate(NamedTuple):
    mean: float
    se: float
    freedom: float

    @property
    def p_value(self) -> float:
        """One-sided, against a mean of zero or less."""
        return float(stdtr(self.freedom, -self.mean / self.se)) if self.se > 1e-12 else 1.0


def sandwich_variance(residuals: NDArray, block: NDArray) -> NDArray:
    """The variance of each column's total: its sums by block, squared and added up."""
    return np.square(_block_sums(residuals, block)).sum(axis=0)


def effective_blocks(influence: NDArray, block: NDArray) -> NDArray:
    """How many equal blocks each estimate rests on, given each row's weight in it."""
    shares = _block_sums(influence**2, block)
    return shares.sum(axis=0) ** 2 / np.maximum(np.sum(shares**2, axis=0), np.finfo(float).tiny)


def _block_sums(values: NDArray, block: NDArray) -> NDArray:
    if values.ndim == 1:
        return np.bincount(block, values)
    return csc_array((np.ones(len(block)), block, np.arange(len(block) + 1))) @ values


def _standard_error(variance: NDArray, blocks: NDArray | int) -> NDArray:
    """Residuals from an estimated mean are a little small, which G / (G − 1) makes up for."""
    return np.sqrt(variance * blocks / np.maximum(blocks - 1, 1))


def means_with_errors(values: NDArray, block: NDArray) -> tuple[NDArray, NDArray, int]:
    """Each column's mean, its standard error, and the degrees of freedom."""
    mean, blocks = values.mean(axis=0), int(np.count_nonzero(np.bincount(block)))
    se = _standard_error(sandwich_variance(values - mean, block), blocks) / len(values)
    return mean, se, max(blocks - 1, 1)


def block_mean(values: NDArray, block: NDArray) -> Estimate:
    """The same for one column."""
    mean, se, freedom = means_with_errors(values, block)
    return Estimate(float(mean), float(se), freedom)


def t_of_block_sums(block_sums: Iterable[NDArray], blocks: NDArray) -> NDArray:
    """Each total over its standard error, a block at a time. `blocks` counts those behind each."""
    total, squares = np.zeros((2, *blocks.shape))
    for sums in block_sums:
        total += sums
        squares += sums**2
    return total / _standard_error(np.maximum(squares - total**2 / blocks, 0), blocks)


def skill_of(error: NDArray, spread: NDArray, block: NDArray) -> Estimate:
    """R² from each row's squared error and squared distance to the mean."""
    ratio = error.mean() / spread.mean()
    _, se, freedom = block_mean((error - ratio * spread) / spread.mean(), block)
    return Estimate(1 - float(ratio), se, freedom)
