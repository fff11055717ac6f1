"""Metrics of the tuned random forest."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import metric
from ranking_ops.metrics.shuffling import NOT_SHORTLISTED
from ranking_ops.models.designs import Designs
from ranking_ops.models.fitting import TableModel
from ranking_ops.models.forest import Forest, grow_forest
from ranking_ops.values import Fitted, Table, noted

ELIMINATION_TREES = 12
ELIMINATION_LEAVES = 24
ELIMINATION_ROWS = 1000


def _by_feature(
    forest_model: Fitted[TableModel[Forest]], **columns: NDArray | float
) -> pd.DataFrame:
    model = forest_model.final
    table = model.coding.by_feature(pd.DataFrame(columns))
    return table.reindex(model.feature_names_in_).assign(reason=NOT_SHORTLISTED)


@metric(best="highest", sees="forest")
def forest_importance(forest_model: Fitted[TableModel[Forest]]) -> pd.DataFrame:
    """The feature's share of the forest's impurity decrease, with its spread over trees.

    Measured on training rows, so noise earns some, and a proxy takes part of its driver's share.
    """
    forest, features = forest_model.final.learner, len(forest_model.final.coding.names)
    by_tree = np.vstack([trees.gain_by_tree for trees in forest.by_output])[:, :features]
    spread = _shares(by_tree).std(axis=0) if len(by_tree) else 0.0
    score = _shares(by_tree.sum(axis=0, keepdims=True))[0]
    return _by_feature(forest_model, score=score, spread=spread, equal_share=1 / len(score))


def _shares(gains: NDArray) -> NDArray:
    return gains / gains.sum(axis=1, keepdims=True).clip(1e-300)


@metric(best="highest", sees="forest")
def shap_importance(
    forest_model: Fitted[TableModel[Forest]],
    analysis_table: pd.DataFrame,
    *,
    seed: int,
    max_rows: PositiveInt = 300,
) -> pd.DataFrame | Table:
    """The mean absolute SHAP value of the forest, in the response's units.

    Says what the forest uses, which includes proxies, and is only as good as the forest.
    """
    rows = analysis_table.sample(min(max_rows, len(analysis_table)), random_state=seed)
    model = forest_model.final
    values = model.learner.shap_values(model.coding.matrix(rows))
    table = _by_feature(forest_model, score=np.abs(values).mean(axis=(0, 2)))
    if len(rows) < len(analysis_table):
        return noted(table, f"shap_importance explains a random {len(rows):,} rows.")
    return table


@metric(best="lowest", sees="forest")
def rfe_forest(
    fold_designs: Designs,
    forest_model: Fitted[TableModel[Forest]],
    forest_tuning: pd.DataFrame,
    *,
    seed: int,
) -> pd.DataFrame | Table:
    """The order of recursive elimination with a small forest: 1 is the last feature left.

    Above eight features, a quarter go at each refit. `skill` is out-of-bag at that size, and is
    a little high because the same rows chose the features. A proxy can outlast a weak driver.
    """
    whole = fold_designs.final.train
    sample = whole.take(np.random.default_rng(seed).permutation(len(whole.x))[:ELIMINATION_ROWS])
    left, flags = np.split(np.arange(sample.x.shape[1]), [len(fold_designs.final.coding.names)])
    order, skill = np.empty(len(left)), np.full(len(left), np.nan)
    leaves = min(int(forest_tuning["leaves"][0]), ELIMINATION_LEAVES)
    while len(left):
        remaining, share = sample.only(np.r_[left, flags]), forest_tuning["feature_share"][0]
        growth = grow_forest(remaining, ELIMINATION_TREES, leaves, share, seed)
        left = left[np.argsort(-growth.forest.gain[: len(left)], kind="stable")]
        order[left] = np.arange(1, len(left) + 1)
        skill[left[-1]] = growth.out_of_bag_skill
        left = np.sort(left[: -max(len(left) // 4 if len(left) > 8 else 1, 1)])
    table = _by_feature(forest_model, score=order, skill=skill)
    if len(sample.x) < len(whole.x):
        return noted(table, f"rfe_forest uses a random {len(sample.x):,} rows.")
    return table
