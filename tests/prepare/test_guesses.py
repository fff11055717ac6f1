"""Each guess is a finding with the setting that undoes it, and a grave one is a caution."""

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, Settings, rank
from ranking_ops.settings.yaml_text import load_yaml

ROWS = 200
A, B, NOISE, OTHER = np.random.default_rng(3).normal(size=(4, ROWS))
TABLE = pd.DataFrame({"a": A, "b": B, "Oil": 100 + 10 * A + 8 * B + 5 * NOISE})
ROW = np.arange(ROWS)


@pytest.mark.parametrize(
    ("name", "values", "undo"),
    [
        ("CumGas", OTHER, "roles: {CumGas: feature}"),
        ("Zahl", ROW + 1, "roles: {Zahl: feature}"),
        ("Core", np.where(ROW < 30, OTHER, np.nan), "roles: {Core: feature}"),
        ("TOC", np.where(ROW < 9, 9999, OTHER), "detect_missing_codes: false"),
        ("Rock", ["Sand", "SAND", "Shale", "Sand"] * 50, "tidy: false"),
        ("Cut", ["35%", "0.25", "50%", "0.4"] * 50, "tidy: false"),
        ("Lot", ["west", *map(str, ROW[1:] % 40)], "kinds: {Lot: category}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_guess_is_a_finding_that_its_setting_undoes(name, values, undo, walk):
    frame = TABLE.assign(**{name: values})
    before, after = (walk(frame, "Oil", **given)("findings") for given in ({}, load_yaml(undo)))
    (message,) = before.query("check == 'guess' and column == @name")["message"]
    assert f"`{undo}`" in message
    assert "guess" not in set(after["check"])


@pytest.mark.parametrize(
    ("columns", "remedy", "settings"),
    [
        ({"Oil": TABLE["Oil"].where(ROW % 5 > 0, 0)}, "`Oil != 0`", {"filters": "Oil != 0"}),
        ({"c": np.where(ROW % 9, OTHER, -200)}, "`missing_codes: [-200]`", {"missing_codes": -200}),
        ({"c": TABLE["Oil"] + 7 * OTHER}, "`roles: {c: outcome}`", {"roles": {"c": "feature"}}),
        ({"c": (8 + OTHER) / np.where(ROW % 3, 1, 100)}, "`tidy: false`", {"tidy": False}),
        ({"c": (8 + OTHER) * np.where(ROW % 20, 1, 1000)}, "`tidy: false`", {"tidy": False}),
    ],
    ids=["zeros", "code", "echo", "fractions", "thousands"],
)
def test_a_doubt_names_its_remedy(columns, remedy, settings, walk):
    frame = TABLE.assign(**columns)
    (reason,) = walk(frame, "Oil")("doubts")["reason"]
    assert remedy in reason
    assert walk(frame, "Oil", **settings)("doubts").empty


def test_real_zeros_and_a_strong_driver_raise_no_doubt(walk):
    assert walk(TABLE.assign(Oil=np.maximum(A + B + NOISE, 0)), "Oil")("doubts").empty
    assert walk(TABLE.assign(Oil=10 * A + B + NOISE), "Oil")("doubts").empty


@pytest.mark.parametrize(
    "values",
    [
        np.exp(3 * OTHER),
        (8 + OTHER) * np.where(ROW % 3, 1, 30),
        np.where(ROW % 3, np.exp(0.6 * OTHER), 100 + OTHER),
        np.resize([1, 2, 100, 200], ROWS),
    ],
    ids=["wide", "another ratio", "another spread", "doses"],
)
def test_clusters_that_do_not_coincide_are_no_mixed_scales(values, walk):
    assert walk(TABLE.assign(c=values), "Oil")("doubts").empty


def test_a_doubt_makes_the_verdict_a_caution():
    frame = TABLE.assign(Oil=TABLE["Oil"].where(A > -1.2, 0))
    verdict = rank(frame, "Oil", metrics=["spearman"])["study_verdict"].iloc[0]
    assert verdict["verdict"] == "caution"
    assert "`Oil != 0`" in verdict["reason"]


def test_for_each_is_not_ignored():
    with pytest.raises(InputError, match="`for_each` is for tracked runs"):
        rank(TABLE, "Oil", for_each="a")


def test_a_path_is_a_location(tmp_path):
    assert Settings(response="y", buckets=tmp_path / "b.yml").buckets == str(tmp_path / "b.yml")


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_nested_aliases_are_refused_before_they_are_expanded(form):
    levels = [f"- &n{i + 1} " + form.format(", ".join([f"*n{i}"] * 9)) for i in range(11)]
    with pytest.raises(InputError, match="nested aliases"):
        load_yaml("\n".join(["- &n0 {a: 1}", *levels]))
    with pytest.raises(InputError, match="plain list"):
        Settings.parse({"response": "y", "filters": {"column": "a", "op": "in", "value": [[1]]}})
