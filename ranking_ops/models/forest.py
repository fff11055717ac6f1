"""A random forest in the response's own units, grown by LightGBM on a bootstrap of whole units.

scikit-learn's forest draws single rows, so its out-of-bag skill would reward recognizing a pad.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import model, step
from ranking_ops.models.boosters import Mixer, add_tree, can_split, leaf_means, new_booster
from ranking_ops.models.designs import Design, Designs
from ranking_ops.models.fitting import TableModel, cross_fit
from ranking_ops.models.sample import Sample
from ranking_ops.models.tree_shap import tree_shap
from ranking_ops.models.trees import Trees
from ranking_ops.parallel import each
from ranking_ops.scales import without_rounding_error
from ranking_ops.values import Fitted

MAX_LEAVES = 64
BINS = 31
TUNING_TREES = 12
TUNING_ROWS = 2000


@dataclass(frozen=True)
class Forest:
    by_output: list[Trees]
    """Their columns, side by side, are the outputs. They work on the standardized response."""
    level: NDArray
    step: float
    """The response's standard deviation over the number of trees."""

    @property
    def gain(self) -> NDArray:
        return np.sum([trees.gain for trees in self.by_output], axis=0)

    @property
    def used(self) -> NDArray:
        return self.gain > 0

    def predict(self, x: NDArray) -> NDArray:
        return self.level + self.step * np.hstack([trees.predict(x) for trees in self.by_output])

    def shap_values(self, x: NDArray) -> NDArray:
        """Exact tree SHAP, by row, feature and output."""
        return self.step * np.dstack([tree_shap(trees, x) for trees in self.by_output])


class Growth(NamedTuple):
    forest: Forest
    out_of_bag_skill: float
    out_of_bag_mean: NDArray


def grow_forest(sample: Sample, trees: int, leaves: int, feature_share: float, seed: int) -> Growth:
    """LightGBM's own forest mode can neither draw whole units nor say which rows it left out."""
    x, level = sample.x, sample.y_in_units.mean(axis=0)
    spread = float(np.sqrt(sample.y_in_units.var(axis=0).mean())) or 1.0
    y = without_rounding_error((sample.y_in_units - level) / spread)
    unit, rng = sample.unit_codes, np.random.default_rng(seed)
    units = unit.max() + 1
    draws = [np.bincount(rng.integers(units, size=units), minlength=units) for _ in range(trees)]
    bags = np.array([draw[unit] for draw in draws], dtype=np.float32)
    options = {
        "objective": "none", "num_leaves": leaves, "max_depth": 12, "max_bin": BINS,
        "min_data_in_leaf": 1, "min_sum_hessian_in_leaf": 1.5, "min_gain_to_split": 1e-6,
        "feature_fraction_bynode": feature_share, "seed": seed,
    }  # fmt: skip
    booster, mix = new_booster(x, y[:, 0], options), Mixer(x, rng)
    grown = [bag for bag in bags if add_tree(booster, mix(y), bag)] if can_split(x) else []
    leaves_by_row = booster.predict(x, pred_leaf=True, num_threads=1) if grown else []
    values, out_of_bag = [np.empty((0, y.shape[1]))], np.zeros(y.shape)
    for bag, leaf in zip(grown, np.reshape(leaves_by_row, (len(x), -1)).T, strict=True):
        values.append(leaf_means(leaf, y, bag))
        left_out = np.flatnonzero(bag == 0)
        out_of_bag[left_out] += values[-1][leaf[left_out]]
    out_of_bag /= np.maximum((bags == 0).sum(axis=0), 1)[:, None]
    grown_trees = replace(Trees.of(booster), leaf_value=np.concatenate(values))
    return Growth(
        Forest([grown_trees], level, spread / trees),
        float(1 - np.mean((out_of_bag - y) ** 2)),
        level + spread * out_of_bag.mean(axis=0),
    )


@step
def forest_tuning(fold_designs: Designs, *, seed: int) -> pd.DataFrame:
    """Out-of-bag skill of six small forests, best first. The final forest takes the best shape."""
    sample = fold_designs.final.train
    most = _most_leaves(sample)
    sample = sample.take(np.random.default_rng(seed).permutation(len(sample.x))[:TUNING_ROWS])
    shapes = [(max(most // fewer, 2), share) for fewer in (1, 3, 8) for share in (0.4, 0.9)]
    forests = each(lambda shape: grow_forest(sample, TUNING_TREES, *shape, seed), shapes)
    table = pd.DataFrame(shapes, columns=["leaves", "feature_share"])
    table["out_of_bag_skill"] = [round(forest.out_of_bag_skill, 9) for forest in forests]
    return table.sort_values("out_of_bag_skill", ascending=False, kind="stable", ignore_index=True)


def _most_leaves(sample: Sample) -> int:
    return int(np.clip(len(sample.x) // 7, 4, MAX_LEAVES))


@model
def forest_model(
    fold_designs: Designs, forest_tuning: pd.DataFrame, *, seed: int, trees: PositiveInt = 64
) -> Fitted[TableModel[Forest]]:
    """The tuned random forest, in the response's own units, with each row's held-out prediction.

    Each fold's forest has a third of the trees and a fixed shape, since the tuning saw its rows.
    """

    def fit(design: Design) -> TableModel[Forest]:
        train = design.train
        if not len(design.held_out):
            best = forest_tuning.iloc[0]
            growth = grow_forest(train, trees, int(best["leaves"]), best["feature_share"], seed)
        else:
            growth = grow_forest(train, max(trees // 3, 1), _most_leaves(train), 0.6, seed)
        forest = growth.forest
        if design.coding.scale and train.y_in_units.min() >= 0 < growth.out_of_bag_mean[0]:
            # A leaf grown around one huge well also catches new rows, which inflates the total.
            factor = float(forest.level[0] / growth.out_of_bag_mean[0])
            forest = replace(forest, level=factor * forest.level, step=factor * forest.step)
        return TableModel(design.coding, forest, in_units=True)

    return cross_fit(fit, fold_designs)
