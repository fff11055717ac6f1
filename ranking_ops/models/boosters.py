"""LightGBM, set up to be quiet, repeatable and single-threaded."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import lightgbm

BASE = {
    "verbosity": -1, "num_threads": 1, "deterministic": True, "force_row_wise": True,
    "max_bin": 63, "min_data_in_bin": 1, "feature_pre_filter": False, "min_data_in_leaf": 5,
    "enable_bundle": False, "objective": "regression", "metric": "none",
}  # fmt: skip


def new_booster(
    x: NDArray, y: NDArray, options: dict[str, Any], weights: NDArray | None = None
) -> lightgbm.Booster:
    # It loads scikit-learn, which a stored model can predict without.
    import lightgbm

    return lightgbm.Booster(
        BASE | options, lightgbm.Dataset(x, y, weight=weights, params=BASE | options)
    )


def boost(
    x: NDArray, y: NDArray, rounds: int, options: dict[str, Any], weights: NDArray | None = None
) -> lightgbm.Booster:
    booster = new_booster(x, y, options, weights)
    for _ in range(rounds if x.std(axis=0).any() else 0):
        booster.update()
    return booster
