"""A column on a scale that outliers cannot dominate, and the way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

KNOTS = 2000
TAME_SKEW = 0.6
TAME_KURTOSIS = 4.0
FENCE = 4.0
"""A response's scores are cut off here, so that one wild row cannot outweigh the rest."""
FAR = 1e4
"""How many times a column's spread its outer knots lie beyond it, so that nothing is clamped."""
UNITS = "the response's units"


@dataclass(frozen=True)
class Scale:
    """A rising map from values to scores, straight between its knots."""

    values: NDArray
    scores: NDArray
    name: str

    @classmethod
    def fit(cls, column: NDArray) -> Self:
        """Standardize a tame column, and take the normal scores of any other.

        Normal scores for every column would bend straight effects, which proxies then help to fit.
        """
        measured = np.sort(column[~np.isnan(column)])
        if not len(measured) or measured[0] == measured[-1]:
            return cls(np.r_[measured[:1], 0.0][:1], np.zeros(1), UNITS)
        scores = (measured - measured.mean()) / measured.std()
        if abs(np.mean(scores**3)) < TAME_SKEW and np.mean(scores**4) < TAME_KURTOSIS:
            knots, name = np.array([0, -1]), UNITS
        else:
            scores = normal_scores(measured)
            scores = (scores - scores.mean()) / scores.std()
            distinct = np.flatnonzero(np.diff(measured, prepend=-np.inf))
            spaced = np.linspace(0, len(distinct) - 1, min(KNOTS, len(distinct)))
            knots, name = distinct[spaced.round().astype(int)], "normal scores"
        return cls(_extended(measured[knots]), _extended(scores[knots]), name)

    @classmethod
    def straight(cls, column: NDArray, name: str) -> Self:
        scores = _extended(np.array([-1.0, 1.0]))
        return cls(column.mean() + (column.std() or 1) * scores, scores, name)

    @classmethod
    def of_response(cls, column: NDArray) -> Self:
        """The same, but a skewed amount gets its logarithm or square root if either evens it out.

        Production multiplies its causes, so their effects add up on those scales.
        """
        plain = cls.fit(column)
        if plain.name == UNITS or column.min() < 0:
            return plain
        powers = [cls._of_power(column, np.sqrt, np.square, "square roots")]
        if column.min() > 0:
            powers.append(cls._of_power(column, np.log, np.exp, "logarithms"))
        skews = [abs(_skew(power.fenced(column))) for power in powers]
        return powers[np.argmin(skews)] if min(skews) < TAME_SKEW else plain

    @classmethod
    def _of_power(cls, column: NDArray, forward: np.ufunc, back: np.ufunc, name: str) -> Self:
        powers = forward(column)
        usual = powers.clip(*np.quantile(powers, [0.01, 0.99]))
        level, spread = usual.mean(), usual.std() or powers.std()
        low = 0 if forward is np.sqrt else powers.min() - FENCE * spread
        knots = np.linspace(low, powers.max() + FENCE * spread, KNOTS)
        return cls(back(knots), (knots - level) / spread, name)

    def forward(self, column: NDArray) -> NDArray:
        return without_rounding_error(np.interp(column, self.values, self.scores))

    def fenced(self, column: NDArray) -> NDArray:
        return self.forward(column).clip(-FENCE, FENCE)

    def back(self, scores: NDArray) -> NDArray:
        return np.interp(scores, self.scores, self.values)


def _extended(knots: NDArray) -> NDArray:
    """With a far knot at each end, which carries on the slope of the outer tenth."""
    inner = max(len(knots) // 10, 1)
    low, high = knots[0] - knots[inner], knots[-1] - knots[-1 - inner]
    return np.r_[knots[0] + FAR * low, knots, knots[-1] + FAR * high]


def _skew(values: NDArray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / values.std() ** 3)


def average_ranks(values: NDArray) -> NDArray:
    """Ranks from 1, with ties averaged and gaps kept."""
    ranks, known = np.full(len(values), np.nan), ~np.isnan(values)
    _, place, ties = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (ties.cumsum() - (ties - 1) / 2)[place]
    return ranks


def normal_scores(values: NDArray) -> NDArray:
    """Φ⁻¹((rank − ½) / n)."""
    return ndtri((average_ranks(values) - 0.5) / max(np.count_nonzero(~np.isnan(values)), 1))


def without_rounding_error(scores: NDArray) -> NDArray:
    """A change of units alters the last bits, and trees and samplers would amplify that."""
    return np.round(scores * 2**20) / 2**20
