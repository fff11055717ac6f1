"""How much the rows of one unit share, and the weighting that discounts it."""

import numpy as np
from numpy.typing import NDArray

from ranking_ops.models.sample import Sample
from ranking_ops.models.shortlist import forward_selection


def unit_means(values: NDArray, unit: NDArray) -> NDArray:
    sums = np.column_stack([np.bincount(unit, column) for column in values.T])
    return sums / np.bincount(unit)[:, None]


def unit_variance_ratio(sample: Sample) -> float:
    """The variance of a unit's random effect over that of a row's own noise."""
    unit = sample.unit_codes
    rows, units = len(unit), unit.max() + 1
    if units < 3 or rows - units < 5:
        return 0.0
    x, y = sample.x - sample.x.mean(axis=0), sample.y - sample.y.mean(axis=0)
    # Only slopes seen within units are removed: others could be fitting the units' effects.
    x_within, y_within = x - unit_means(x, unit)[unit], y - unit_means(y, unit)[unit]
    chosen = forward_selection(x_within, y_within, 20, penalty=2 * np.log(rows))
    residual = y - x[:, chosen] @ np.linalg.lstsq(x_within[:, chosen], y_within)[0]
    means = unit_means(residual, unit)
    within = np.sum((residual - means[unit]) ** 2) / (rows - units)
    between = means.var(axis=0, ddof=1).sum() - within * np.mean(1 / np.bincount(unit))
    return float(np.clip(between / max(within, 1e-9), 0, 100))


def shrinkage(sample: Sample) -> NDArray:
    """By unit: subtracting this share of its mean makes its rows independent (random effects)."""
    return 1 - (1 + np.bincount(sample.unit_codes) * unit_variance_ratio(sample)) ** -0.5


def whitened(values: NDArray, unit: NDArray, share: NDArray) -> NDArray:
    return values - (share[:, None] * unit_means(values, unit))[unit] if share.any() else values
