"""Exact tree SHAP (Lundberg and others, 2020), for leaves that hold any number of outputs.

A leaf is a box. For each feature j that bounds it, a row is inside (oⱼ = 1) or not (oⱼ = 0), and a
share zⱼ of the training rows passed that feature's splits. Feature j gets the leaf's value times

    (oⱼ − zⱼ) ∫₀¹ ∏ₖ (t oₖ + (1 − t) zₖ) dt, over the other features k.

The integrand is a polynomial, so a few Gauss–Legendre points give it exactly.
"""

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import NDArray

from ranking_ops.compiled import compiled
from ranking_ops.models.trees import Trees


def tree_shap(trees: Trees, x: NDArray) -> NDArray:
    """The SHAP values of the trees' sum, by row, feature and output."""
    low, high, passed = _boxes(trees)
    most_bounds = (np.isfinite(low) | np.isfinite(high)).sum(axis=1).max(initial=0)
    points, weights = leggauss(most_bounds // 2 + 1)
    values = np.zeros((trees.features, trees.leaf_value.shape[1], len(x)))
    columns = np.ascontiguousarray(x.T, float)
    _add_boxes(low, high, passed, trees.leaf_value, (points + 1) / 2, weights / 2, columns, values)
    return values.transpose(2, 0, 1)


def _boxes(trees: Trees) -> tuple[NDArray, NDArray, NDArray]:
    """By leaf and feature: the bounds, and the share of rows that pass. All trees go in step."""
    shape = len(trees.leaf_value), trees.features
    low, high, passed = np.full(shape, -np.inf), np.full(shape, np.inf), np.ones(shape)
    first_split = trees.sizes.cumsum() - trees.sizes
    steps = []
    for k in range(trees.sizes.max(initial=0)):
        tree = np.flatnonzero(trees.sizes > k)
        split, first_leaf = first_split[tree] + k, first_split[tree] + tree
        steps.append((split, first_leaf + trees.parent[split], first_leaf + k + 1))
    rows, higher_share = trees.leaf_count.copy(), np.empty(len(trees.feature))
    for split, lower, higher in reversed(steps):
        rows[lower] += rows[higher]
        higher_share[split] = rows[higher] / rows[lower]
    for split, lower, higher in steps:
        feature = trees.feature[split]
        low[higher], high[higher], passed[higher] = low[lower], high[lower], passed[lower]
        low[higher, feature] = high[lower, feature] = trees.threshold[split]
        passed[higher, feature] *= higher_share[split]
        passed[lower, feature] *= 1 - higher_share[split]
    return low, high, passed


@compiled(nogil=True, error_model="numpy")
def _add_boxes(
    low: NDArray, high: NDArray, passed: NDArray, leaf_value: NDArray, points: NDArray,
    weights: NDArray, columns: NDArray, values: NDArray,
) -> None:  # fmt: skip
    features, rows = columns.shape
    inside, products = np.empty((features, rows)), np.empty((len(points), rows))
    credit = np.empty(rows)
    for leaf in range(len(leaf_value)):
        for point in range(len(points)):
            for i in range(rows):
                products[point, i] = weights[point]
        for j in range(features):
            z = passed[leaf, j]
            if z < 1:
                above, up_to = low[leaf, j], high[leaf, j]
                for i in range(rows):
                    inside[j, i] = (columns[j, i] > above) & (columns[j, i] <= up_to)
                for point, t in enumerate(points):
                    for i in range(rows):
                        products[point, i] *= t * inside[j, i] + (1 - t) * z
        for j in range(features):
            z = passed[leaf, j]
            if z < 1:
                for i in range(rows):
                    credit[i] = 0.0
                for point, t in enumerate(points):
                    # (oⱼ − zⱼ) over this feature's own factor, which the product must lose.
                    within, without = (1 - z) / (t + (1 - t) * z), -1 / (1 - t)
                    for i in range(rows):
                        ratio = without + inside[j, i] * (within - without)
                        credit[i] += products[point, i] * ratio
                for output, value in enumerate(leaf_value[leaf]):
                    for i in range(rows):
                        values[j, output, i] += value * credit[i]
