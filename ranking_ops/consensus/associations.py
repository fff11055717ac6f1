"""How each feature, alone, is related to the response and to the drivers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray
from scipy.special import stdtr

from ranking_ops.cluster_robust import means_with_errors
from ranking_ops.graph import step
from ranking_ops.metrics.columns import cross_fitted
from ranking_ops.moments import z_scores
from ranking_ops.response import Response
from ranking_ops.scales import normal_scores
from ranking_ops.values import Table

LEVEL = 0.05
LEAST_CORRELATION = 0.15
NAMED = 3


@dataclass(frozen=True, eq=False)
class Associations(Table):
    follows: dict[str, list[str]] | None = None
    """The drivers of each feature that follows any. Format 1 stored only the column of text."""


@step
def associations(
    analysis_table: pd.DataFrame,
    numeric_table: pd.DataFrame,
    response: Response,
    folds: pd.DataFrame,
    driver_tests: pd.DataFrame,
) -> Associations:
    """Whether each feature alone is related to the response, and which drivers it follows.

    A straight and a curved trend are tested on normal scores, counting blocks, at a false
    discovery rate of 5%.
    """
    features = response.features_of(numeric_table).loc[folds.index]
    line = z_scores(np.column_stack([normal_scores(c.to_numpy()) for _, c in features.items()]))
    square = z_scores(np.where(features.isna(), np.nan, line**2))
    curve = z_scores(square - line * np.mean(square * line, axis=0))
    is_text = cross_fitted(features.columns, analysis_table)
    curve[:, is_text] = 0
    y, block = z_scores(response.at(folds.index).normal_scores()), folds["block"].to_numpy()
    t = np.array([[_t(part * out[:, None], block) for out in y.T] for part in (line, curve)])
    if y.shape[1] == 1:
        # A level's mean in other folds can only be informative by rising with the response.
        t[:, :, is_text] = t[:, :, is_text].clip(0)
    least_p = 2 * stdtr(len(np.unique(block)) - 1, -abs(t)).min(axis=(0, 1))
    p = (least_p * 2 * y.shape[1]).clip(max=1)  # Bonferroni, for two trends of each output.
    table = pd.DataFrame({"p_value": p}, features.columns.rename("feature"))
    table["is_related"] = scipy.stats.false_discovery_control(p) <= LEVEL
    table["trend"], table["bend"] = y[:, 0] @ line / len(y), y[:, 0] @ curve / len(y)

    # Location has no place in the order of the features, and is not one to be followed.
    drivers = driver_tests.index[driver_tests["is_driver"] & driver_tests["place"].notna()]
    at = features.columns.get_indexer(drivers)
    shared = sum((a.T @ b[:, at] / len(y)) ** 2 for a in (line, curve) for b in (line, curve))
    shared = np.where(shared > LEAST_CORRELATION**2 + 4 / len(y), shared, 0)
    borrowed = shared * driver_tests["importance"][drivers].to_numpy()
    borrowed[at, np.arange(len(at))] = 0
    follows = {name: _leading(row, drivers) for name, row in zip(features, borrowed, strict=True)}
    table["follows"] = [", ".join(names) for names in follows.values()]
    return Associations(table, {feature: names for feature, names in follows.items() if names})


def _t(products: NDArray, block: NDArray) -> NDArray:
    mean, se, _ = means_with_errors(products, block)
    return mean / np.maximum(se, 1e-12)


def _leading(borrowed: NDArray, drivers: pd.Index) -> list[str]:
    strongest = np.argsort(-borrowed, kind="stable")[:NAMED]
    return list(drivers[strongest[borrowed[strongest] > 0.1 * borrowed.max(initial=0)]])
