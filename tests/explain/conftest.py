import numpy as np
import pandas as pd
import pytest

from ranking_ops import rank


@pytest.fixture(scope="session")
def field():
    """Oil = 3 × Length + 40 × Rock × Sand − (Brittle − 50)² / 10 + 20 in the north."""
    rng, rows = np.random.default_rng(0), 200
    table = pd.DataFrame(
        {
            "Well": [f"W-{number}" for number in range(rows)],
            "Length": rng.uniform(0, 20, rows),
            "Rock": rng.uniform(-1, 1, rows),
            "Sand": rng.uniform(-1, 1, rows),
            "Brittle": rng.uniform(25, 75, rows),
            "Zone": rng.choice(["north", "south", "west"], rows),
        }
    )
    table["Oil"] = (
        3 * table["Length"]
        + 40 * table["Rock"] * table["Sand"]
        - (table["Brittle"] - 50) ** 2 / 10
        + 20 * (table["Zone"] == "north")
        + rng.normal(0, 1, rows)
    )
    table.loc[7, "Oil"] = np.nan
    return table


@pytest.fixture(scope="session")
def ranking(field):
    every_row = {"joint_dependence": {"max_rows": 200}}
    return rank(field, "Oil", interactions=[("zone", "Length")], options=every_row)


@pytest.fixture(scope="session", params=[2, 3])
def classified(request, field):
    grades = pd.qcut(field["Oil"], request.param, labels=["a", "b", "c"][: request.param])
    return rank(field.drop(columns="Oil").assign(Grade=grades.astype("str")), "Grade")
