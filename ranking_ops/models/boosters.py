"""LightGBM, set up to be quiet, repeatable and single-threaded, and to serve many outputs at once.

LightGBM grows a tree for each class. Here one tree is grown on a mix of the classes, and each leaf
then takes the mean of every class (Joly and others, 2014), so that the cost stays that of one.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ranking_ops.scales import without_rounding_error

if TYPE_CHECKING:
    import lightgbm

BASE = {
    "verbosity": -1, "num_threads": 1, "deterministic": True, "force_row_wise": True,
    "max_bin": 63, "min_data_in_bin": 1, "feature_pre_filter": False, "min_data_in_leaf": 5,
    "enable_bundle": False, "objective": "regression", "metric": "none",
    "bin_construct_sample_cnt": 2000,
}  # fmt: skip


def new_booster(
    x: NDArray, y: NDArray, options: dict[str, Any], weights: NDArray | None = None
) -> lightgbm.Booster:
    # It imports scikit-learn, which a command that only reads a stored model can do without.
    import lightgbm

    return lightgbm.Booster(
        BASE | options, lightgbm.Dataset(x, y, weight=weights, params=BASE | options)
    )


def boost(
    x: NDArray, y: NDArray, rounds: int, options: dict[str, Any], weights: NDArray | None = None
) -> lightgbm.Booster:
    booster = new_booster(x, y, options, weights)
    for _ in range(rounds if can_split(x) else 0):
        booster.update()
    return booster


def can_split(x: NDArray) -> bool:
    return bool((x != x[0]).any())


def add_tree(booster: lightgbm.Booster, y: NDArray, weights: NDArray) -> bool:
    """Grow a weighted regression tree on `y`, ignoring earlier trees. False if none grew."""
    before = booster.num_trees()
    booster.update(fobj=lambda *_: (-y * weights, weights))
    return booster.num_trees() > before


def leaf_means(leaf: NDArray, y: NDArray, weights: NDArray) -> NDArray:
    """By leaf and output, given each row's leaf."""
    membership = csc_array((weights, leaf, np.arange(len(leaf) + 1)))
    return membership @ y / np.bincount(leaf, weights).clip(1e-12)[:, None]


class Mixer:
    """Draws one column from many outputs, leaning to the mixes that the features can predict."""

    def __init__(self, x: NDArray, rng: Generator):
        shapes = np.c_[x, np.abs(x)]
        self.shapes, self.rng = shapes - shapes.mean(axis=0), rng

    def __call__(self, y: NDArray) -> NDArray:
        if y.shape[1] == 1:
            return y[:, 0]
        at_random = _unit(self.rng.normal(size=y.shape[1:]))
        # One step of the power method, towards the outputs' leading covariance with the shapes.
        predictable = _unit(y.T @ (self.shapes @ (self.shapes.T @ (y @ at_random))))
        return without_rounding_error(y @ _unit(2 * predictable + at_random))


def _unit(vector: NDArray) -> NDArray:
    return vector / (np.linalg.norm(vector) or 1)
