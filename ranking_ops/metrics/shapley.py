"""The Shapley formula, and the split of a linear model's R² by it."""

from math import comb
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveInt

from ranking_ops.graph import metric
from ranking_ops.metrics.columns import NO_NUMBER, cross_fitted, lacks_number
from ranking_ops.metrics.shortlist import RIDGE, linear_shortlist, with_shortlist_noted
from ranking_ops.values import Skipped, noted

EXACT_FEATURES = 16


def shapley_values(worth: ArrayLike) -> NDArray:
    """Each player's gain on joining, averaged over every order of joining.

    `worth[c]` is what the coalition earns whose members are the set bits of `c`. Partners who earn
    50 and 70 alone and 150 together are `[0, 50, 70, 150]`, and get 65 and 85.
    """
    worth = np.asarray(worth, dtype=float)
    players = len(worth).bit_length() - 1
    coalitions = np.arange(len(worth))
    weight_by_size = np.array([1 / (players * comb(players - 1, s)) for s in range(players)])
    values = np.empty(players)
    for player in range(players):
        others = coalitions[coalitions >> player & 1 == 0]
        gains = worth[others | 1 << player] - worth[others]
        values[player] = weight_by_size[np.bitwise_count(others)] @ gains
    return values


def _r2_of_every_subset(correlations: NDArray) -> NDArray:
    """Each feature in turn doubles the list of residual covariances: without it, and with it."""
    residual = correlations[None]
    while residual.shape[1] > 1:
        rest, link = residual[:, 1:, 1:], residual[:, 1:, :1]
        explained = link * link.transpose(0, 2, 1) / residual[:, :1, :1]
        residual = np.concatenate([rest, rest - explained])
    return correlations[-1, -1] - residual[:, 0, 0]


def _mean_gains(correlations: NDArray, orders: int, seed: int) -> NDArray:
    """Gains in R² over random orders, each with its reverse. Cholesky gives a whole order's."""
    rng, count = np.random.default_rng(seed), len(correlations) - 1
    total = np.zeros(count)
    order = np.arange(count)
    for turn in range(orders):
        order = order[::-1] if turn % 2 else rng.permutation(count)
        columns = np.append(order, count)
        total[order] += np.linalg.cholesky(correlations[columns][:, columns])[-1, :-1] ** 2
    return total / orders


@metric(best="highest", sees="linear")
def shapley_r2(
    filled_correlation_matrix: pd.DataFrame,
    analysis_table: pd.DataFrame,
    *,
    seed: int,
    max_features: PositiveInt = 100,
    orders: Annotated[int, Field(ge=2, le=1_000_000)] = 2_000,
) -> pd.DataFrame | Skipped:
    """The feature's share of the linear model's R², by the Shapley formula (also called LMG).

    Twins share the credit fairly, but a driver's proxies get some too. Misses curved effects.
    """
    if lacks_number(analysis_table):
        return NO_NUMBER
    matrix = np.nan_to_num(filled_correlation_matrix.to_numpy())
    rising = cross_fitted(analysis_table)
    listed = linear_shortlist(matrix[:-1, -1], rising, len(analysis_table), max_features)
    players = listed[~(rising & (matrix[:-1, -1] <= 0))[listed]]
    columns = np.append(players, -1)
    correlations = matrix[np.ix_(columns, columns)] + RIDGE * np.eye(len(columns))
    score = np.full(len(rising), np.nan)
    score[listed] = 0
    notes = []
    if len(players) <= EXACT_FEATURES:
        score[players] = shapley_values(_r2_of_every_subset(correlations))
    else:
        score[players] = _mean_gains(correlations, orders, seed)
        notes.append(f"shapley_r2 averages {orders:,} random orders of the features.")
    table = pd.DataFrame({"score": score}, analysis_table.columns[:-1])
    return noted(with_shortlist_noted(table, "shapley_r2"), *notes)
