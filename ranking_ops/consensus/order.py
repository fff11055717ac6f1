"""From the vote and the tests to one order."""

from typing import Literal

import pandas as pd
from scipy.optimize import isotonic_regression

from ranking_ops.graph import step
from ranking_ops.prepare.age import age_features
from ranking_ops.values import Skipped

SPARE_TWIN = 0.25  # Of its own vote: another member already speaks for the family.


@step
def feature_order(
    votes: pd.DataFrame,
    driver_tests: pd.DataFrame,
    metric_ranks: pd.DataFrame,
    metric_weights: pd.DataFrame,
    age: pd.DataFrame | Skipped,
    *,
    consensus: Literal["evidence", "mean_rank"],
    weights: dict[str, float],
    metrics: list[str] | None,
) -> pd.DataFrame:
    """The features best first, with their score, their mean rank and their family's leader.

    Drivers come first, each the one that adds most to those above it, and the rest follow by
    vote. Features that this moves past each other share the mean of their votes as their score.
    A study that chooses its own `metrics` or `weights` is ordered by the vote alone.
    """
    tests, family = driver_tests.loc[votes.index], votes["family"]
    # A twin that the tests put in its leader's place now stands for the family.
    family = family.replace({family[name]: name for name in tests.index[tests["is_driver"]][::-1]})
    stands = tests["is_driver"] | (tests.index == family)
    vote = votes["of_family"].where(stands, votes["own"] * SPARE_TWIN)
    mean_rank = metric_ranks[metric_weights.index[metric_weights["votes"]]].mean(axis=1)
    table = pd.DataFrame({"score": vote, "mean_rank": mean_rank, "family": family})
    table = table.sort_values(["score", "mean_rank"], ascending=[False, True])
    if consensus == "mean_rank":
        return table.sort_values("mean_rank", kind="stable")
    if not weights and metrics is None:
        drivers = _drivers_in_order(tests.drop(age_features(age)))
        table = table.loc[list(dict.fromkeys([*drivers, *table.index]))]
        # No model reads the coordinates themselves, so location takes the vote of what it outranks.
        is_location = tests["is_driver"] & tests["place"].isna()
        table["score"] = table["score"].mask(is_location, table["score"][::-1].cummax())
    return table.assign(score=isotonic_regression(table["score"], increasing=False).x)


def _drivers_in_order(tests: pd.DataFrame) -> list[str]:
    """The coordinates go together, after as many drivers as have a larger share than location."""
    drivers = tests[tests["is_driver"]].sort_values("place")
    features, coordinates = drivers.dropna(subset="place"), drivers[drivers["place"].isna()]
    ahead = (features["importance"] > coordinates["importance"].max()).sum()
    return [*features.index[:ahead], *sorted(coordinates.index), *features.index[ahead:]]
