"""Mutual information: with the response, and between features."""

from dataclasses import dataclass
from math import isqrt
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from ranking_ops.errors import InputError
from ranking_ops.graph import metric, step
from ranking_ops.metrics.columns import each_if_large, strongest
from ranking_ops.metrics.estimators import (
    DISCRETE_VALUES,
    measured_rows,
    prepared,
    self_information,
    shared_information,
)
from ranking_ops.moments import square_table
from ranking_ops.response import Response
from ranking_ops.values import Table

Rows = Annotated[int, Field(ge=100)]
MATRIX_POINTS = 4_000_000
"""Pairs times rows that the matrix may cost, unless `max_features` says otherwise."""


@dataclass(frozen=True, eq=False)
class Relevance(Table):
    ceiling: float
    """What the response tells about itself."""


@dataclass(frozen=True, eq=False)
class InformationMatrix(Table):
    rows: int


def mutual_information_matrix(frame: pd.DataFrame) -> pd.DataFrame:
    """Mutual information of each pair of columns in nats, on all rows where both were measured.

    Text, categories and numbers with at most 10 distinct values are discrete. Kraskov's estimator
    (k = 3) serves two continuous columns, Ross's one of each kind, and counting two discrete ones,
    less its small-sample bias where text has more than 10 levels. The diagonal is ψ(n) − ψ(3) for a
    continuous column, and the entropy of a discrete one.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}. Convert it.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"More than one column is named {repeated!r}. Rename one.")
    return pd.DataFrame(
        _matrix(frame.infer_objects(), DISCRETE_VALUES), frame.columns, frame.columns
    )


def _matrix(frame: pd.DataFrame, plain_levels: int) -> np.ndarray:
    given = [column for _, column in frame.items()]
    # Pairs are taken in the order of names, so that the order of columns changes nothing.
    order = sorted(range(len(given)), key=lambda position: str(given[position].name))
    columns = each_if_large(lambda i: prepared(given[i], plain_levels), order, frame.size)

    def up_to_diagonal(i: int) -> list[float]:
        earlier = [shared_information(columns[i], other) for other in columns[:i]]
        return [*earlier, self_information(columns[i])]

    longest_first = range(len(order))[::-1]
    rows = each_if_large(up_to_diagonal, longest_first, frame.size * len(order) // 2)
    matrix = np.empty((len(order), len(order)))
    for i, row in zip(longest_first, rows, strict=True):
        matrix[order[i], order[: i + 1]] = matrix[order[: i + 1], order[i]] = row
    return matrix


def _sample(table: pd.DataFrame, rows: int, seed: int, what: str) -> tuple[pd.DataFrame, list[str]]:
    if len(table) <= rows:
        return table, []
    chosen = np.sort(np.random.default_rng(seed).choice(len(table), rows, replace=False))
    note = f"Mutual information {what} uses a random {rows:,} of the {len(table):,} rows."
    return table.iloc[chosen], [note]


@step
def response_information(
    analysis_table: pd.DataFrame, response: Response, *, seed: int, max_rows: Rows = 20_000
) -> Relevance:
    """Each feature's mutual information with the response in nats, and the rows behind it."""
    table, notes = _sample(analysis_table, max_rows, seed, "with the response")
    features, y = response.features_of(table), prepared(table[response.name], len(table))

    def estimate(column: pd.Series) -> tuple[float, int]:
        feature = prepared(column, plain_levels=2)
        return shared_information(feature, y), int(measured_rows(feature).sum())

    rows = each_if_large(estimate, [column for _, column in features.items()], table.size)
    result = pd.DataFrame(rows, features.columns.rename("feature"), ["information", "rows"])
    return Relevance(result, float(self_information(y)), notes=tuple(notes))


@step
def information_matrix(
    analysis_table: pd.DataFrame,
    response: Response,
    response_information: Relevance,
    *,
    seed: int,
    max_rows: Rows = 2_000,
    max_features: Annotated[int, Field(ge=2)] | None = None,
) -> InformationMatrix:
    """Mutual information of each pair of columns in nats, on the rows where both were measured.

    A long table is sampled, and a wide one is cut to the features that tell most of the response.
    """
    table, notes = _sample(analysis_table, max_rows, seed, "between features")
    relevance = response_information.frame["information"]
    most = max_features or max(isqrt(2 * MATRIX_POINTS // len(table)), 20)
    listed = relevance.iloc[strongest(relevance.to_numpy(), most)]
    if len(listed) < len(relevance):
        notes.append(
            f"Mutual information between features, and so mRMR, covers only the {len(listed):,} "
            "features that tell most about the response."
        )
    among, edge = _matrix(table[listed.index], plain_levels=2), listed.to_numpy()
    matrix = np.block([[among, edge[:, None]], [edge, response_information.ceiling]])
    result = square_table(matrix, pd.Index([*listed.index, response.name]))
    return InformationMatrix(result, len(table), notes=tuple(notes))


@metric(best="highest", sees="one feature")
def mutual_information(response_information: Relevance) -> Table:
    """What the feature tells about the response, in nats and relative to the largest.

    Sees any shape of relationship, but is noisy in a few hundred rows, and credits proxies.
    """
    score = response_information.frame["information"]
    table = pd.DataFrame({"score": score, "relative": score / (score.max() or 1)})
    table["reason"] = "it was measured in too few rows"
    return Table(table, notes=response_information.notes)
