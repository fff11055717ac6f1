"""How far a rank could move with another draw of rows from the same population."""

import numpy as np
import pandas as pd

from ranking_ops.graph import step
from ranking_ops.values import Fitted

DRAWS = 1000


@step
def rank_intervals(
    feature_order: pd.DataFrame,
    driver_tests: pd.DataFrame,
    folds: pd.DataFrame,
    model_skill: Fitted,
    *,
    seed: int,
) -> pd.DataFrame:
    """A 90% interval for each rank, from re-ranking scores that are jittered by their noise."""
    score = feature_order["score"].to_numpy()
    skill = model_skill.table.at["blend", "skill"]
    noise = np.sqrt((1 - skill) / max(skill, 1e-3) / folds["unit"].nunique()) + 0.02
    rng = np.random.default_rng(seed)
    jittered = np.abs(score + noise * rng.normal(size=(DRAWS, len(score))))
    ranks = (-jittered).argsort(axis=1).argsort(axis=1) + 1
    low, high = np.quantile(ranks, [0.05, 0.95], axis=0, method="nearest")
    rank = np.arange(1, len(score) + 1)
    bounds = {"rank_low": np.minimum(low, rank), "rank_high": np.maximum(high, rank)}
    return pd.DataFrame(bounds, feature_order.index)
