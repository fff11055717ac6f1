"""Numbers show pads if they repeat more than rounding and design explain."""

import numpy as np
import pandas as pd
import pytest

from ranking_ops.prepare.resemblance.pad_values import pad_values

ROWS = 300


@pytest.mark.parametrize("decimals", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_one_column_that_was_recorded_by_pad_shows_the_pads(decimals, seed, walk):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["a", "b", "y"])
    table["Stages"] = rng.integers(15, 60, ROWS)
    pad = rng.permutation(np.arange(ROWS) // 6)
    table["Elevation"] = rng.normal(2500, 200, 50).round(decimals)[pad]
    units = walk(table)("row_sharing")["unit"]
    assert units.groupby(pad).nunique().max() == 1
    assert units.nunique() == table["Elevation"].nunique()


DESIGNS = {
    "two multiples": lambda rng, stages: stages * rng.choice([3, 8], ROWS, p=[0.85, 0.15]),
    "three multiples": lambda rng, stages: stages * rng.choice([4, 5, 6], ROWS),
    "a ratio": lambda rng, stages: (rng.choice([5000, 7500, 10_000], ROWS) / stages).round(1),
    "a curve": lambda rng, stages: (10 ** rng.normal(0, 1.5, ROWS).round(1)).round(6),
    "other units": lambda rng, stages: (rng.normal(90, 15, ROWS).round() * 30.48).round(),
    "round lengths": lambda rng, stages: np.where(
        rng.random(ROWS) < 0.85, rng.integers(45, 105, ROWS) * 100, rng.integers(4500, 10_500, ROWS)
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_rounding_and_design_show_no_pads(design):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        stages = rng.integers(15, 60, ROWS)
        assert not pad_values(pd.DataFrame({"a": stages, "b": DESIGNS[design](rng, stages)}) * 1.0)
