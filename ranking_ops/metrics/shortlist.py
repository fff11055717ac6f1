"""Which features a costly linear metric looks at, when there are too many."""

import pandas as pd
from numpy.typing import NDArray

from ranking_ops.metrics.columns import strongest
from ranking_ops.models.lasso_path import merit
from ranking_ops.values import noted

RIDGE = 1e-10
"""Added to a correlation matrix's diagonal, so that exact copies can be solved for."""


def linear_shortlist(with_response: NDArray, rising: NDArray, rows: int, most: int) -> NDArray:
    """Positions of the features most correlated with the response, few enough for the rows."""
    if len(with_response) >= rows - 1:
        most = min(most, max(rows // 2, 1))
    return strongest(merit(with_response, rising), most)


def with_shortlist_noted(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Say why the features without a score have none."""
    listed = table["score"].count()
    if listed == len(table):
        return table
    chosen = f"the {listed:,} features most correlated with the response"
    return noted(table.assign(reason=f"it is not among {chosen}"), f"{name} scores only {chosen}.")
