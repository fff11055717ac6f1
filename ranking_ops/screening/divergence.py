"""How differently two sets of rows fill the same buckets: the sum behind both IV and PSI."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

SMOOTHING = 1e-4


@dataclass(frozen=True)
class Divergence:
    counts: NDArray
    """The rows of each side (0 and 1) in each bucket."""
    inflation: float = 1.0
    """How many rows count as one independent row."""

    @classmethod
    def of(cls, bucket: NDArray, side: NDArray, unit: NDArray | None = None) -> Self:
        """`side` is 0, 1, or -1 for neither. Rows that share a `unit` are not independent."""
        buckets, used = int(bucket.max()) + 1, side >= 0
        bucket, side = bucket[used].astype(int), side[used].astype(int)
        counts = np.bincount(side * buckets + bucket, minlength=2 * buckets).reshape(2, buckets)
        if unit is None or not counts.any(axis=1).all():
            return cls(counts)
        return cls(counts, _design_effect(bucket, side, unit[used]))

    @property
    def sizes(self) -> NDArray:
        """Each side's rows. An empty side is missing, which makes every result missing."""
        sizes = self.counts.sum(axis=1)
        return np.where(sizes > 0, sizes, np.nan)

    @property
    def shares(self) -> NDArray:
        return self.counts / self.sizes[:, None] + SMOOTHING

    @property
    def weights_of_evidence(self) -> NDArray:
        return np.log(self.shares[0] / self.shares[1])

    @property
    def terms(self) -> NDArray:
        return (self.shares[0] - self.shares[1]) * self.weights_of_evidence

    @property
    def total(self) -> float:
        return float(self.terms.sum())

    def chance(self, level: float) -> float:
        """What the sum exceeds with probability `level` when both sides have one distribution."""
        freedom = np.count_nonzero(self.counts.sum(axis=0)) - 1
        quantile = chdtri(freedom, level) if freedom > 0 else 0
        return float(quantile * (1 / self.sizes).sum() * self.inflation)

    def is_beyond_chance(self, level: float) -> bool:
        """A bucket that one side misses inflates the sum, so Pearson's statistic must agree."""
        pooled = self.counts.sum(axis=0) / self.sizes.sum()
        pearson = ((self.shares[0] - self.shares[1]) ** 2 / np.where(pooled > 0, pooled, 1)).sum()
        return bool(min(self.total, pearson) > self.chance(level))


def _design_effect(bucket: NDArray, side: NDArray, unit: NDArray) -> float:
    """The first-order correction of Rao and Scott: variance between units over that of rows."""
    shares = np.bincount(bucket) / len(bucket)
    centred, units = side - side.mean(), unit.max() + 1
    by_unit = np.bincount(unit, centred, units)
    variance = sum(
        np.square(np.bincount(unit, centred * (bucket == b), units) - share * by_unit).sum() / share
        for b, share in enumerate(shares)
        if share
    )
    return max(variance / (centred @ centred) / max(np.count_nonzero(shares) - 1, 1), 1.0)
