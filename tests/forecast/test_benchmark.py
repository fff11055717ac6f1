from functools import cache

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, rank


@cache
def wells(rows=600):
    """A pumps slickwater in most wells. B has the better formation, and C the later wells."""
    rng = np.random.default_rng(0)
    operator = rng.choice(list("ABCD"), rows)

    def mostly_in(name):
        return rng.random(rows) < np.where(operator == name, 0.8, 0.2)

    is_slick, is_upper, is_late = map(mostly_in, "ABC")
    length, porosity = rng.uniform(4500, 10500, rows), rng.normal(8, 1, rows)
    design = length * np.where(is_slick, 1.4, 1)
    given = porosity * np.where(is_upper, 1.5, 1) * np.where(is_late, 1.3, 1)
    table = {
        "Operator": operator,
        "Fluid": np.where(is_slick, "Slickwater", "Gel"),
        "Formation": np.where(is_upper, "Upper", "Lower"),
        "Year": 2018 + is_late,
        "Length": length,
        "Porosity": porosity,
        "Oil": design * given * rng.lognormal(0, 0.1, rows),
    }
    logs = pd.Series(np.log(design))
    return pd.DataFrame(table), 100 * np.expm1(logs.groupby(operator).mean() - logs.mean())


@cache
def ranking(*levers):
    return rank(wells()[0], "Oil", controllable=list(levers), metrics=["pearson"])


def test_a_label_counts_as_design_unless_it_is_rock():
    table, true = ranking().benchmark("Operator"), wells()[1]
    assert true["A"] > 12
    for column in ("percent", "from_design"):
        np.testing.assert_allclose(table[column], true[table.index], atol=3)
    assert "shown by Formation, Porosity, Year." in table.attrs["notes"][0]


def test_controllable_changes_only_the_part_from_design():
    every, some = (ranking(*levers).benchmark("Operator") for levers in ((), ("Length",)))
    pd.testing.assert_frame_equal(*(table.drop(columns="from_design") for table in (every, some)))
    assert some["from_design"].abs().max() < 5


def test_a_measurement_is_refused_and_a_code_is_not():
    with pytest.raises(InputError, match="Porosity is a number rather than a label"):
        ranking().benchmark("Porosity")
    assert ranking().benchmark("Year").index.tolist() == ["2019", "2018"]
