"""LightGBM, set up to be quiet, repeatable and single-threaded."""

from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

BASE = {
    "verbosity": -1, "num_threads": 1, "deterministic": True, "force_row_wise": True,
    "max_bin": 63, "min_data_in_bin": 1, "feature_pre_filter": False, "min_data_in_leaf": 5,
    "enable_bundle": False, "objective": "regression", "metric": "none",
}  # fmt: skip


def new_booster(x: NDArray, y: NDArray, options: dict[str, Any]) -> lightgbm.Booster:
    return lightgbm.Booster(BASE | options, lightgbm.Dataset(x, y, params=BASE | options))


def finished(booster: lightgbm.Booster) -> lightgbm.Booster:
    """The trees alone: the training data is freed, and prediction is safe from many threads."""
    return lightgbm.Booster(model_str=booster.model_to_string())


def train_booster(x: NDArray, y: NDArray, rounds: int, options: dict[str, Any]) -> lightgbm.Booster:
    booster = new_booster(x, y, options)
    for _ in range(rounds if x.std(axis=0).any() else 0):
        booster.update()
    return finished(booster)


def gain(booster: lightgbm.Booster) -> NDArray:
    return booster.feature_importance("gain")


def predict(boosters: list[lightgbm.Booster], x: NDArray) -> NDArray:
    return np.column_stack([booster.predict(x, num_threads=1) for booster in boosters])
