"""From the vote and the tests to one order."""

from typing import Literal

import pandas as pd

from ranking_ops.graph import step

SPARE_TWIN = 0.25


@step
def feature_order(
    votes: pd.DataFrame,
    driver_tests: pd.DataFrame,
    metric_ranks: pd.DataFrame,
    metric_weights: pd.DataFrame,
    *,
    consensus: Literal["evidence", "mean_rank"],
) -> pd.DataFrame:
    """The features best first, with the score that orders them and their mean rank."""
    voters = metric_weights.index[metric_weights["votes"]]
    stands = votes.index == votes["family"]
    score = votes["of_family"].where(stands, votes["own"] * SPARE_TWIN)
    table = pd.DataFrame({"score": score, "mean_rank": metric_ranks[voters].mean(axis=1)})
    table["is_driver"] = driver_tests["is_driver"]
    keys = {"mean_rank": True} if consensus == "mean_rank" else {"is_driver": False, "score": False}
    return table.sort_values(list(keys), ascending=list(keys.values())).drop(columns="is_driver")
