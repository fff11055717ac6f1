"""The analysis table as numbers: with its gaps, filled, and transformed."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.graph import step
from ranking_ops.parallel import each
from ranking_ops.phrases import listed
from ranking_ops.prepare.encoding import cross_fitted_values, needs_response
from ranking_ops.prepare.imputation import Imputer
from ranking_ops.response import Response
from ranking_ops.scales import normal_scores
from ranking_ops.values import Table, noted


def standardized(values: NDArray) -> NDArray:
    return (values - np.nanmean(values)) / (np.nanstd(values, ddof=1) or 1)


@step
def numeric_table(
    analysis_table: pd.DataFrame, response: Response, row_folds: pd.DataFrame
) -> Table:
    """The analysis table with each category as one number. Gaps are kept.

    Two levels become 0 and 1. More become the level's mean response in the other folds, so that
    many levels earn nothing. A response of three or more classes has no number, and is all gaps.
    """
    categories = analysis_table.select_dtypes("category")
    table, encoded = analysis_table.copy(deep=False), []
    targets = response.normal_scores() if len(categories.columns) else np.empty(0)
    for name, column in categories.items():
        codes, levels = column.cat.codes.to_numpy(), len(column.cat.categories)
        if not needs_response(column):
            table[name] = np.where(codes < 0, np.nan, codes)
        elif name == response.name:
            table[name] = np.nan
        else:
            table[name] = cross_fitted_values(codes, targets, levels, row_folds["fold"].to_numpy())
            encoded.append(name)
    note = (
        f"Each level's mean response in other folds stands for the text in: {listed(encoded, 20)}."
    )
    return Table(table, notes=(note,) if encoded else ())


@step
def filled_table(
    numeric_table: pd.DataFrame, analysis_table: pd.DataFrame, response: Response
) -> Table:
    """The numeric table with each feature's gaps filled by regression on the other features.

    The number that stands for a text level comes from the response, so it fills no other column,
    and its own gaps get the neutral value.
    """
    features = response.features_of(numeric_table)
    gaps = features.isna().sum()
    if not gaps.any():
        return Table(numeric_table)
    plain = [name for name in features if not needs_response(analysis_table[name])]
    x = features[plain].to_numpy()
    filled = pd.DataFrame(Imputer.fit(x).fill(x), features.index, plain, copy=False)
    text = features.drop(columns=plain).fillna(0)
    table = pd.concat([filled, text, numeric_table[response.name]], axis=1)[numeric_table.columns]
    return noted(
        table,
        f"{gaps.sum():,} gaps were filled from the other features, for the models and for "
        "metrics that read several features at once.",
    )


@step
def transformed_table(
    filled_table: pd.DataFrame, *, transform: Literal["normal_score", "standardize"]
) -> pd.DataFrame:
    """The filled table as normal scores, or standardized."""
    apply = normal_scores if transform == "normal_score" else standardized
    columns = [column.to_numpy() for _, column in filled_table.items()]
    values = each(lambda column: column if np.isnan(column[0]) else apply(column), columns)
    by_name = dict(zip(filled_table.columns, values, strict=True))
    return pd.DataFrame(by_name, index=filled_table.index, copy=False)
