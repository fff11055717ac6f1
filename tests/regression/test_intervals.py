import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import t

from ranking_ops import rank
from ranking_ops.models.wild_values import tamed


def test_an_effect_that_differs_by_pad_is_as_unsure_as_the_pads_own_slopes(walk):
    """In equal pads, the mean effect is a mean of their slopes, with Student's interval."""
    rng, pads = np.random.default_rng(0), 20
    pad, x = np.repeat(range(pads), 30), np.tile(np.linspace(-1, 1, 30), pads)
    y = rng.normal(2, 0.7, pads)[pad] * x + rng.normal(0, 0.5, len(x))
    table = pd.DataFrame({"Pad": pad.astype(str), "x": x, "other": rng.normal(size=len(x)), "y": y})
    regression = walk(table, group="Pad", metrics=["pearson"])("driver_tests").final
    low, high = regression.curve("x", [-0.5, 0.5], len(x))
    slopes = [sm.OLS(y[pad == at], x[pad == at]).fit().params[0] for at in range(pads)]
    expected = t.ppf(0.95, pads - 1) * np.std(slopes, ddof=1) / pads**0.5
    assert (high - low).margin[0] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("factor", [1000, -100])
def test_one_typing_error_does_not_move_an_effect(factor):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"x": rng.uniform(5, 10, 120), "other": rng.normal(size=120)})
    table["y"] = 15 * table["x"] + rng.normal(0, 10, 120)
    table.loc[5, "y"] *= factor
    result = rank(table, "y")
    effect = result.effects.loc["x"]
    assert effect["change"] == pytest.approx(15 * (effect["high"] - effect["low"]), rel=0.12)
    assert any("y lies far beyond the rest in 1 row" in note for note in result.notes)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(0, 2, 300),
        lambda rng: rng.pareto(1.5, 300),
        lambda rng: rng.exponential(size=300) * (rng.random(300) < 0.2),
    ],
)
def test_a_long_tail_is_not_wild(draw):
    rng = np.random.default_rng(0)
    assert sum((tamed(values := draw(rng)) != values).any() for _ in range(200)) <= 2


@pytest.mark.parametrize(("turn", "fall", "direction"), [(0, 1, "trough"), (-1.7, 5, "increases")])
def test_a_turn_counts_only_among_the_usual_values(turn, fall, direction, walk):
    rng = np.random.default_rng(2)
    x = rng.normal(size=1500).clip(-2.3, 2.3)
    y = np.where(x < turn, fall * (turn - x), x - turn) + rng.normal(0, 0.3, len(x))
    table = pd.DataFrame({"x": x, "other": rng.normal(size=len(x)), "y": y})
    assert walk(table, metrics=["pearson"])("directions").at["x", "direction"] == direction
