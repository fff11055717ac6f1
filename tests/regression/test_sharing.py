"""What rows share is found without any setting, and makes no false driver."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import fields
from ranking_ops import rank


def drivers(ranking):
    return set(ranking.consensus.query("verdict == 'driver'").index)


def noise(rows, names="abcd", seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, len(names))), columns=list(names))


def test_a_field_gives_its_true_drivers_and_location(field_ranking):
    consensus = field_ranking.consensus
    assert drivers(field_ranking) == {*fields.DRIVERS, "Latitude", "Longitude"}
    assert set(field_ranking.selected) == drivers(field_ranking)
    assert abs(consensus.at["Latitude", "rank"] - consensus.at["Longitude", "rank"]) == 1
    assert consensus.at["Latitude", "family"] == consensus.at["Longitude", "family"]
    assert set(consensus.loc[["Elevation", "Pressure", "Block"], "redundant_with"]) == {"location"}
    assert "location" in field_ranking.verdict["headline"]
    assert "far from any well" in field_ranking.verdict["reason"]


def test_the_structure_splits_the_variance(field_ranking, made_field):
    shares = field_ranking.structure["share"]
    assert shares.sum() == pytest.approx(1)
    assert shares["rest"] == pytest.approx(0.2**2 / np.log(made_field.table["Oil"]).var(), rel=0.25)
    assert shares["location"] > 3 * shares["pad"]


@pytest.mark.parametrize("kind", ["smooth", "projected", "no coordinates"])
def test_no_fold_splits_a_pad(walk, kind):
    field = fields.field(kind, 0)
    folds = walk(field.table, "Oil")("row_folds")
    assert folds["fold"].groupby(field.pad).nunique().max() == 1
    assert folds["unit"].nunique() > 0.9 * len(set(field.pad))


def test_a_few_new_rows_leave_the_folds_as_they_were(walk, made_field):
    before, after = (walk(made_field.table.head(n), "Oil")("row_folds")["fold"] for n in (686, 700))
    assert (before == after[before.index]).mean() > 0.95


def test_independent_rows_share_nothing(walk, planted):
    assert list(walk(planted)("row_sharing")) == ["draw", "unit"]


def test_repeated_noise_has_no_signal():
    _, table = noise(80, "abcy")
    assert rank(table.loc[table.index.repeat(3)], "y").verdict["verdict"] == "no_signal"


@pytest.mark.parametrize("slope", [0, 1])
def test_a_log_has_a_driver_only_if_it_follows_one(slope):
    _, table = noise(300, "abcy")
    table = table.cumsum().assign(Depth=np.linspace(2000, 2150, 300))
    ranking = rank(table.assign(y=table["y"] + 2 * slope * table["a"]), "y")
    assert drivers(ranking) == ({"a"} if slope else set())
    assert any("along Depth" in note for note in ranking.notes)


def test_flags_of_one_label_are_a_family(walk):
    rng, table = noise(200, "ay")
    flags = pd.get_dummies(rng.choice(["gel", "slick", "foam"], 200), dtype=float)
    family = walk(table.join(flags).assign(other=rng.integers(2, size=200)))("families")["family"]
    assert family[flags.columns].nunique() == 1
    assert family.nunique() == 3


def test_copies_in_other_units_keep_the_direction():
    _, table = noise(150, "aby")
    table = table.assign(y=table["y"] - table["a"], feet=3.28 * table["a"], yards=1.09 * table["a"])
    leader = rank(table, "y").consensus.iloc[0]
    assert (leader["verdict"], leader["direction"]) == ("driver", "decreases")


def test_an_effect_leaves_out_a_separate_population():
    rng, table = noise(400, "y")
    stages = np.where(np.arange(400) < 60, 1, rng.integers(15, 45, 400))
    ranking = rank(table.assign(Stages=stages, y=table["y"] + 0.2 * stages), "y")
    low, high = np.quantile(stages[60:], [0.1, 0.9])
    assert ranking.effects.at["Stages", "low"] == pytest.approx(low)
    assert ranking.effects.at["Stages", "change"] == pytest.approx(0.2 * (high - low), rel=0.1)
    assert "separate_population" in set(ranking.findings["check"])


@pytest.mark.slow
def test_in_a_field_a_true_map_an_interaction_and_a_class_are_found(made_field):
    rng, table = np.random.default_rng(0), made_field.table
    joint = rng.normal(size=(2, len(table)))
    pressure = (table["Pressure"] - 5200) / 400
    oil = table["Oil"] * np.exp(0.6 * pressure + 0.2 * joint[0] * joint[1])
    assert drivers(rank(table.assign(Oil=oil, a=joint[0], b=joint[1]), "Oil")) >= {
        "Pressure",
        "a",
        "b",
    }
    named = drivers(rank(table.assign(Oil=table["Oil"] > table["Oil"].median()), "Oil"))
    assert "Length" in named
    assert not named & made_field.inert


def test_values_that_repeat_together_show_pads_without_a_label(walk):
    rng, table = noise(300, "aby")
    pad = rng.permutation(np.arange(300) // 5)
    table[["c", "d", "e"]] = rng.normal(size=(60, 3)).round(2)[pad]
    folds = walk(table)("row_folds")
    assert folds["unit"].nunique() == 60
    assert folds["unit"].groupby(pad).nunique().max() == 1


def test_rounding_and_curves_of_a_rounded_column_show_no_pads(walk):
    table = noise(300, "abcy")[1].round({"a": 1, "b": 1}).assign(c=lambda t: (30 * t["c"]).round())
    table = table.assign(metres=0.3048 * table["c"], squared=table["c"] ** 2)
    assert walk(table)("row_folds")["unit"].nunique() == 300
