"""Boosted trees."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranking_ops.graph import model
from ranking_ops.models.boosters import Mixer, add_tree, boost, can_split, leaf_means, new_booster
from ranking_ops.models.designs import Design, Designs
from ranking_ops.models.fitting import TableModel, cross_fit, fit_model
from ranking_ops.models.sample import Sample
from ranking_ops.models.trees import Trees
from ranking_ops.values import Fitted

ROUNDS = 100
FOLD_ROUNDS = 65
"""Fewer and longer steps reach nearly the same held-out error."""
ROUGH_ROUNDS = 40


@dataclass(frozen=True)
class BoostedTrees:
    by_output: list[Trees]
    """Their columns, side by side, are the outputs."""

    @property
    def used(self) -> NDArray:
        return np.any([trees.gain > 0 for trees in self.by_output], axis=0)

    def predict(self, x: NDArray) -> NDArray:
        return np.hstack([trees.predict(x) for trees in self.by_output])


def fit_boosted(
    sample: Sample,
    seed: int,
    *,
    rounds: int = ROUNDS,
    randomized: bool = False,
    weights: NDArray | None = None,
) -> BoostedTrees:
    """`randomized` draws each split's threshold, which is smoother and needs more trees."""
    rows, outputs = sample.y.shape
    more = 2 if randomized else 1
    rounds *= more
    options = {
        "num_leaves": int(np.clip(rows**0.5 / 3.5, 4, 24)),
        "min_data_in_leaf": int(np.clip(rows // 20, 2, 20)),
        "learning_rate": more * (6 if rows < 1000 else 9) / rounds,
        "extra_trees": randomized,
        "feature_fraction_bynode": 0.5 if randomized else 0.7,
        "seed": seed,
    }
    if outputs == 1:
        return BoostedTrees([Trees.of(boost(sample.x, sample.y[:, 0], rounds, options, weights))])
    return BoostedTrees([_boost_classes(sample, rounds, options, weights)])


def _boost_classes(
    sample: Sample, rounds: int, options: dict[str, Any], weights: NDArray | None
) -> Trees:
    """Each tree is grown on a mix of the classes' residuals, and then corrects every class."""
    x, weights = sample.x, np.ones(len(sample.x)) if weights is None else weights
    level = np.average(sample.y, axis=0, weights=weights)
    booster = new_booster(x, sample.y[:, 0], options | {"objective": "none"})
    mix, residuals = Mixer(x, np.random.default_rng(options["seed"])), sample.y - level
    values: list[NDArray] = []
    for _ in range(rounds if can_split(x) else 0):
        if add_tree(booster, mix(residuals), weights):
            leaf = booster.predict(x, start_iteration=len(values), pred_leaf=True, num_threads=1)
            leaf = np.ravel(leaf)
            values.append(options["learning_rate"] * leaf_means(leaf, residuals, weights))
            residuals -= values[-1][leaf]
    # As in LightGBM, the first tree carries the level.
    leaf_value = np.concatenate([values[0] + level, *values[1:]] if values else [sample.y[:0]])
    return replace(Trees.of(booster), leaf_value=leaf_value)


@model
def boosted_model(fold_designs: Designs, *, seed: int) -> Fitted[TableModel[BoostedTrees]]:
    """Small boosted trees (LightGBM), with each row's held-out prediction."""
    trees = partial(fit_boosted, seed=seed)

    def fit(design: Design) -> TableModel[BoostedTrees]:
        rounds = FOLD_ROUNDS if len(design.held_out) else ROUNDS
        rough = partial(trees, rounds=ROUGH_ROUNDS)
        return fit_model(partial(trees, rounds=rounds), design, rehearsal=rough)

    return cross_fit(fit, fold_designs)
