"""Oil is Length * Loading^0.6, where Loading is Sand / Length, so each change has a closed form."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, rank
from ranking_ops.expressions import evaluate
from ranking_ops.inverses import can_solve, is_relative, solve

LOADING = {"Loading": "Sand / Length"}


def wells(rows=300):
    rng = np.random.default_rng(1)
    length, loading = rng.uniform(4500, 10500, rows), rng.uniform(1000, 2000, rows)
    porosity = rng.normal(8, 1.2, rows)
    oil = length * loading**0.6 * porosity / 40 * rng.lognormal(0, 0.08, rows)
    stages = (length / rng.uniform(150, 300, rows)).round()
    columns = {"Length": length, "Sand": length * loading, "Stages": stages, "Porosity": porosity}
    return pd.DataFrame(columns | {"Oil": oil})


@cache
def ranking(*levers):
    return rank(wells(), "Oil", derive=LOADING, controllable=list(levers), metrics=["pearson"])


def percent(factor):
    return pytest.approx(100 * (factor - 1), rel=0.15)


@pytest.mark.parametrize("levers", [(), ("Loading",), ("Sand", "Length"), ("Sand", "Loading")])
def test_more_sand_adds_the_same_however_it_is_said(levers):
    result = ranking(*levers)
    by_sand, by_loading = (result.what_if({n: f"{n} * 1.2"}) for n in ("Sand", "Loading"))
    assert by_loading.at[0, "percent"] == percent(1.2**0.6)
    assert by_sand.at[0, "percent"] == pytest.approx(by_loading.at[0, "percent"])
    assert "changes Loading, and with that Sand. It holds Length" in by_loading.attrs["notes"][0]
    effect = result.effects.loc["Loading"]
    assert effect["percent"] == percent((effect["high"] / effect["low"]) ** 0.6)


@pytest.mark.parametrize(
    ("levers", "power"),
    [((), 1), (("Loading",), 1), (("Sand", "Loading"), 1), (("Sand", "Length"), 0.4)],
)
def test_a_longer_well_keeps_its_loading_unless_only_the_total_is_a_lever(levers, power):
    result = ranking(*levers)
    assert result.what_if({"Length": "Length * 1.1"}).at[0, "percent"] == percent(1.1**power)
    effect = result.effects.loc["Length"]
    assert effect["percent"] == percent((effect["high"] / effect["low"]) ** power)


def test_a_ratio_stands_for_its_total_and_says_so():
    verdicts = ranking().consensus["verdict"]
    assert set(verdicts.index[verdicts == "driver"]) == {"Length", "Loading", "Porosity"}
    assert verdicts["Sand"] == "redundant"
    assert any("Loading stands for Sand" in note for note in ranking().notes)


@pytest.mark.parametrize(
    ("settings", "replaced"),
    [
        ({"derive": {"Gap": "Length / Stages"}}, {"Stages": "Gap"}),
        ({"derive": LOADING | {"Shot": "Sand / Stages"}}, {"Sand": "Loading"}),
        ({"derive": LOADING | {"Tons": "Sand / 2000"}}, {"Sand": "Loading", "Tons": "Loading"}),
        ({"derive": {"Volume": "Length * Porosity"}}, {}),
        ({"derive": LOADING, "roles": {"Sand": "feature"}}, {}),
        ({"derive": LOADING, "exclude": ["Length"]}, {}),
    ],
)
def test_which_input_is_replaced(walk, settings, replaced):
    assert walk(wells(), "Oil", **settings)("named_features").attrs["replaced"] == replaced


def test_planned_wells_need_not_state_the_total():
    planned = pd.DataFrame({"Length": [6000], "Loading": 1500, "Porosity": 8})
    for change, factor in (({"Length": 9000}, 1.5), ({"Sand": 11.7e6}, 1.3**0.6)):
        assert ranking().what_if(change, planned).at[0, "percent"] == percent(factor)


def test_a_total_and_its_ratio_together_set_the_length():
    both = {"Sand": "Sand * 1.1", "Loading": "Loading"}
    assert ranking().what_if(both).at[0, "percent"] == percent(1.1)
    with pytest.raises(InputError, match="no input can follow"):
        ranking().what_if(both | {"Length": "Length"})


def test_a_stated_value_that_its_inputs_overrule_gets_a_warning():
    planned = pd.DataFrame(
        {"Length": 8000, "Sand": [12.8e6, 12.8e6, np.nan], "Loading": [2000, 1601, 1600]}
    ).assign(Porosity=8)
    forecast = ranking().predict(planned)
    warning = "Loading is given as 2,000, but Sand / Length is 1,600, which is used."
    assert forecast["warning"].tolist() == [warning, "", ""]
    assert forecast["mean"].tolist() == pytest.approx([forecast.at[0, "mean"]] * 3)
    assert ranking().what_if({"Length": 9000}, planned).at[0, "warning"] == f"Row 1: {warning}"


@pytest.mark.parametrize("name", ["a", "b", "c"])
@pytest.mark.parametrize("expression", ["1000 * a / (b - c)", "log(a) + sqrt(c) * b ^ 2"])
def test_solving_finds_the_input_again(expression, name):
    table = pd.DataFrame({"a": [2.0, 3], "b": [7.0, 9], "c": [1.0, 4]})
    found = solve(expression, name, evaluate(expression, table), table.drop(columns=name))
    np.testing.assert_allclose(found, table[name])


def test_what_cannot_be_solved_or_is_no_ratio():
    assert not any(can_solve(text, "a", "ab") for text in ("max(a, b)", "a / (a + b)", "a > b"))
    assert not any(is_relative(text, "abc") for text in ("a / 2", "a * (1 - b)", "a * b / c"))
