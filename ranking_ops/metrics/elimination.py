"""Recursive elimination with a linear model, worked out from sums of products."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import metric
from ranking_ops.metrics.columns import NO_NUMBER, cross_fitted, lacks_number
from ranking_ops.metrics.shortlist import RIDGE, linear_shortlist, with_shortlist_noted
from ranking_ops.models.lasso_path import merit
from ranking_ops.values import Skipped


@metric(best="lowest", sees="linear")
def rfe_linear(
    transformed_table: pd.DataFrame,
    analysis_table: pd.DataFrame,
    row_folds: pd.DataFrame,
    *,
    max_features: PositiveInt = 100,
) -> pd.DataFrame | Skipped:
    """Order of recursive elimination by the smallest standardized slope; 1 is the last left.

    `skill` is the held-out R², on the transformed scale, of keeping that many features, with the
    elimination redone in each fold. Misses curved effects, and near twins can prop each other up.
    """
    if lacks_number(analysis_table):
        return NO_NUMBER
    rising = cross_fitted(analysis_table)
    fold_rows = row_folds.groupby("fold").indices.values()
    by_fold = [_products(transformed_table.iloc[rows].to_numpy()) for rows in fold_rows]
    whole = np.sum(by_fold, axis=0)
    order, _ = _eliminate(whole, rising, max_features)
    errors = np.zeros(len(order))
    for held_out in by_fold:
        _, residuals = _eliminate(whole - held_out, rising, max_features)
        by_size = ((residuals @ held_out) * residuals).sum(axis=1)
        # A fold has fewer rows, so its shortlist can be shorter.
        errors += np.append(by_size, np.full(len(order), np.nan))[: len(order)]
    variation = whole[-1, -1] - whole[0, -1] ** 2 / whole[0, 0]
    names = analysis_table.columns[:-1]
    table = pd.DataFrame(
        {"score": np.arange(1.0, len(order) + 1), "skill": 1 - errors / variation}, names[order]
    )
    return with_shortlist_noted(table.reindex(names), "rfe_linear")


def _products(values: NDArray) -> NDArray:
    """Sums of products of a column of ones, the features and the response."""
    design = np.column_stack([np.ones(len(values)), values])
    return design.T @ design


def _eliminate(products: NDArray, rising: NDArray, most: int) -> tuple[NDArray, NDArray]:
    """The features, best first, and for each size the weights that turn a row into its residual."""
    rows, means = products[0, 0], products[0, 1:] / products[0, 0]
    covariances = products[1:, 1:] / rows - np.outer(means, means)
    variances = np.diag(covariances)
    spread = np.sqrt(np.where(variances > RIDGE, variances, 1))
    correlations = covariances / spread / spread[:, None]
    left = linear_shortlist(correlations[:-1, -1], rising, int(rows), most)
    order, residuals = left.copy(), np.zeros((len(left), len(products)))
    for size in range(len(left), 0, -1):
        system = correlations[np.ix_(left, left)] + RIDGE * np.eye(size)
        slopes = np.linalg.solve(system, correlations[left, -1])
        in_units = slopes * spread[-1] / spread[left]
        residuals[size - 1, [0, *(left + 1), -1]] = [
            in_units @ means[left] - means[-1],
            *-in_units,
            1,
        ]
        # Rounding makes exact copies tie, and the later name goes first.
        weakest = size - 1 - merit(slopes, rising[left]).round(5)[::-1].argmin()
        order[size - 1], left = left[weakest], np.delete(left, weakest)
    return order, residuals
