"""The order in which features enter the lasso path."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import metric
from ranking_ops.metrics.columns import NO_NUMBER, cross_fitted, lacks_number
from ranking_ops.metrics.shortlist import RIDGE, merit
from ranking_ops.values import Skipped, noted

TIE = 1e-8
KNOTS_PER_FEATURE = 10


@metric(best="highest", sees="linear")
def lasso_entry(
    filled_correlation_matrix: pd.DataFrame,
    analysis_table: pd.DataFrame,
    *,
    max_features: PositiveInt = 200,
) -> pd.DataFrame | Skipped:
    """The penalty at which the feature enters the lasso path, with all columns standardized.

    Misses curved effects. Of near twins, one enters early and the other late, almost by chance.
    """
    if lacks_number(analysis_table):
        return NO_NUMBER
    matrix = np.nan_to_num(filled_correlation_matrix.to_numpy())
    entry = _entries(matrix[:-1, :-1], matrix[:-1, -1], cross_fitted(analysis_table), max_features)
    table = pd.DataFrame({"score": entry}, analysis_table.columns[:-1])
    if not np.isnan(entry).any():
        return table
    first = f"the first {table['score'].count():,} features to enter"
    return noted(table.assign(reason=f"it is not among {first}"), f"lasso_entry scores {first}.")


def _entries(among: NDArray, with_response: NDArray, rising: NDArray, most: int) -> NDArray:
    """Follow the path from knot to knot (least-angle regression).

    A feature enters when its correlation with the residual first reaches the penalty. Exact copies
    thus enter together, where scikit-learn's path drops one and loses its accuracy.
    """
    entry, slopes = np.full(len(among), np.nan), np.zeros(len(among))
    with_residual = with_response.copy()
    penalty = merit(with_residual, rising).max()
    active = np.arange(len(among)) == merit(with_residual, rising).argmax()
    for _ in range(KNOTS_PER_FEATURE * min(most, len(among))):
        if penalty < TIE:
            return np.nan_to_num(entry)
        entry[np.isnan(entry) & (merit(with_residual, rising) > penalty - TIE)] = penalty
        if np.count_nonzero(~np.isnan(entry)) >= min(most, len(among)):
            break
        rows, direction = among[active], np.zeros(len(among))
        system = rows[:, active] + RIDGE * np.eye(len(rows))
        direction[active] = np.linalg.solve(system, np.sign(with_residual[active]))
        drift = direction[active] @ rows
        # How far the penalty can fall before a feature joins from above or below, or leaves.
        room = np.minimum.reduce(
            [
                _time_to_close(penalty - with_residual, 1 - drift, ~active),
                _time_to_close(penalty + with_residual, 1 + drift, ~active & ~rising),
                _time_to_close(np.abs(slopes), -direction * np.sign(with_residual), active),
            ]
        )
        fall = min(room.min(), penalty)
        slopes += fall * direction
        with_residual -= fall * drift
        penalty -= fall
        active[room.argmin()] ^= True
    return entry


def _time_to_close(gap: NDArray, speed: NDArray, allowed: NDArray) -> NDArray:
    closing = allowed & (speed > TIE)
    return np.divide(np.maximum(gap, 0), speed, out=np.full(len(gap), np.inf), where=closing)
