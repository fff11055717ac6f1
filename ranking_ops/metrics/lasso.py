"""The order in which features enter the lasso path."""

from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import metric
from ranking_ops.metrics.columns import NO_NUMBER, cross_fitted, lacks_number
from ranking_ops.metrics.shortlist import RIDGE
from ranking_ops.models.lasso_path import TIE, knots
from ranking_ops.values import Skipped, noted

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
    """A feature enters when its pull first reaches the penalty, so exact copies enter together."""
    entry, most = np.full(len(among), np.nan), min(most, len(among))
    path = knots(among + RIDGE * np.eye(len(among)), with_response, rising)
    for knot in islice(path, KNOTS_PER_FEATURE * most):
        if knot.penalty < TIE:
            return np.nan_to_num(entry)
        entry[np.isnan(entry) & (knot.pull > knot.penalty - TIE)] = knot.penalty
        if np.count_nonzero(~np.isnan(entry)) >= most:
            break
    return entry
