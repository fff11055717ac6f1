"""Which drivers an operator is given, and which come from what it does."""

import pandas as pd

from ranking_ops.models.regression import Regression
from ranking_ops.regression.maps import MOSTLY_MAPPED, likeness_to_neighbours
from ranking_ops.words import ROCK, words

OPERATORS = {"operator", "company", "contractor"}
GROUND = {
    "formation", "zone", "bench", "facies", "lithofacies", "lithology", "rock", "reservoir", "pore",
    "pool", "pools", "play", "basin", "field", "area", "region", "county", "township",
}  # fmt: skip
VINTAGE = {"year", "vintage"}


def vintages(regression: Regression, roles: pd.DataFrame) -> list[str]:
    """The features that say when a well was made, dates first."""
    names, kinds = regression.coding.encoder.names, roles["kind"]
    dates = [name for name in names if kinds[name] == "date"]
    return dates + [n for n in names if kinds[n] != "date" and VINTAGE.intersection(words(n))]


def given_drivers(
    regression: Regression, roles: pd.DataFrame, consensus: pd.DataFrame
) -> list[str]:
    """Those of rock, vintage and age. Rock follows the map or is named so, and is no lever."""
    names, times = regression.coding.encoder.names, vintages(regression, roles)
    likeness = pd.Series(likeness_to_neighbours(regression.account), names)

    def is_rock(name: str) -> bool:
        said = set(words(name))
        # Operators keep to their acreage, so they follow the map too.
        if consensus.at[name, "controllable"] or said & OPERATORS:
            return False
        return bool(likeness[name] > MOSTLY_MAPPED or said & (ROCK | GROUND))

    return [
        name
        for name in regression.drivers
        if name in times or consensus.at[name, "verdict"] == "age" or is_rock(name)
    ]
