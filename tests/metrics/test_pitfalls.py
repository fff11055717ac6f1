"""Faults that users have reported in comparable tools, and what every metric must respect."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ranking_ops import graph, mutual_information_matrix
from ranking_ops.values import Skipped

IN_UNITS = ("covariance", "b_coefficient")
MRMR = ("mrmr_difference", "mrmr_quotient", "delta_miq", "mrmr_order")


def ranks(read, name):
    return graph.metrics()[name].ranks(read(name)["score"])


@pytest.mark.parametrize("factor", [1e9, 1e-9, 1e150])
def test_units_change_no_unit_free_score(frame, steps, model_free, factor):
    frame = frame.round(2)
    plain, scaled = steps(frame), steps(frame.assign(b=(frame["b"] + 100) * factor))
    for name in set(model_free) - set(IN_UNITS):
        assert_allclose(scaled(name)["score"], plain(name)["score"], atol=1e-7, err_msg=name)
    slope = plain("b_coefficient").loc["b", "score"]
    assert scaled("b_coefficient").loc["b", "score"] * factor == pytest.approx(slope)


def test_integers_score_as_floats_do(frame):
    whole = (frame * 5).round()
    assert mutual_information_matrix(whole.astype(int)).equals(mutual_information_matrix(whole))


def test_vif_of_independent_columns_far_from_zero(steps, rng):
    scores = steps(pd.DataFrame(rng.normal(100, 1, (500, 3)), columns=["a", "b", "y"]))("vif")
    assert_allclose(scores["score"], 1, atol=0.02)
    assert set(scores["band"]) == {"low"}


@pytest.mark.parametrize("parts", [["a"], ["a", "b"]])
def test_collinearity_touches_only_its_own_features(frame, steps, parts):
    plain, read = steps(frame), steps(frame.assign(total=frame[parts].sum(axis=1)))
    tied, rest = [*parts, "total"], frame.columns.drop([*parts, "y"])
    assert np.isposinf(read("vif").loc[tied, "score"]).all()
    assert set(read("vif").loc[tied, "band"]) == {"extreme"}
    for name in ("partial_correlation", "semipartial_correlation", "beta_weight", "b_coefficient"):
        assert read(name).loc[tied, "score"].isna().all()
        assert read(name).loc[tied, "reason"].str.contains("exact combination").all()
    for name in ("partial_correlation", "semipartial_correlation", "beta_weight", "vif"):
        assert_allclose(read(name).loc[rest, "score"], plain(name).loc[rest, "score"])
    assert read("shapley_r2")["score"].sum() == pytest.approx(plain("shapley_r2")["score"].sum())


def test_an_informative_binary_column_leads_continuous_noise(frame, steps, rng, model_free):
    frame["flag"] = rng.integers(0, 2, len(frame))
    read = steps(frame.assign(y=2 * frame["flag"] + rng.normal(size=len(frame))))
    for name in set(model_free) - {"vif"}:
        assert ranks(read, name).idxmin() == "flag", name


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("twins", [0, 3])
def test_a_useless_feature_without_redundancy_does_not_win_mrmr(steps, seed, twins):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["driver", "useless", "y"])
    table["y"] += table["driver"]
    for twin in range(twins):
        table[f"twin{twin}"] = table["driver"] + rng.normal(0, 0.1, 300)
    read = steps(table)
    for name in MRMR:
        assert not np.isinf(read(name)["score"]).any()
        assert ranks(read, name).idxmin() != "useless", name


def test_a_noise_category_earns_nothing_by_falling(steps):
    # Each level is balanced overall, so what other folds teach is the opposite of a row's own.
    table = pd.DataFrame(
        {"text": np.repeat([f"t{i}" for i in range(50)], 4), "y": [0, 1, 2, 3] * 50}
    )
    table["weak"] = table["y"] + np.random.default_rng(0).normal(0, 5, 200)
    read = steps(table)
    assert read("pearson_matrix").loc["text", "y"] < -0.5
    for name in ("pearson", "spearman", "covariance", "partial_correlation", "beta_weight",
                 "shapley_r2", "lasso_entry", "conditional_separation"):  # fmt: skip
        assert read(name).loc["text", "score"] == 0, name
    assert read("pearson").loc["text", "p_value"] == 1
    assert read("rfe_linear").loc["text", "score"] == 2


def test_a_real_category_leads(frame, steps, rng, model_free):
    level = rng.integers(0, 6, len(frame))
    read = steps(frame.assign(text=level.astype(str), y=level % 3 + rng.normal(0, 0.5, len(frame))))
    for name in set(model_free) - {"vif"}:
        assert ranks(read, name).idxmin() == "text", name


def test_three_classes_skip_only_what_needs_a_number(frame, steps, model_free):
    classes = pd.qcut(frame["y"], 3, labels=False)
    read = steps(frame.assign(y=classes.map({0: "p", 1: "q", 2: "r"})))
    relabelled = steps(frame.assign(y=classes.map({0: "r", 1: "p", 2: "q"})))
    working = {name for name in model_free if not isinstance(read(name), Skipped)}
    assert working == {"vif", "mutual_information", *MRMR}
    for name in working:
        assert_allclose(read(name)["score"], relabelled(name)["score"])
    features = frame.drop(columns="y")
    assert_allclose(read("pearson_matrix").iloc[:-1, :-1], features.corr())
    partial = steps(features.rename(columns={"e": "y"}))("partial_correlation_matrix")
    assert_allclose(read("partial_correlation_matrix").iloc[:-1, :-1], partial)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["mixed", "one feature", "ten rows", "classes"])
def test_every_table_survives_parquet(frame, steps, rng, model_free, tmp_path, kind):
    frame = frame.assign(text=rng.choice(list("pqr"), 300), b=frame["b"].where(frame["c"] > 0))
    table = {
        "mixed": frame,
        "one feature": frame[["a", "y"]],
        "ten rows": frame.head(10),
        "classes": frame.assign(y=rng.choice(list("uvw"), 300)),
    }[kind]
    read = steps(table, group=np.arange(len(table)) // 2)
    matrices = [n for n, s in read.steps.items() if n.endswith("_matrix") and s.stage == "metrics"]
    for name in [*model_free, *matrices, "least_squares", "response_information"]:
        if not isinstance(value := read(name), Skipped):
            value.to_parquet(tmp_path / "table")
            stored = pd.read_parquet(tmp_path / "table")
            pd.testing.assert_frame_equal(stored.rename_axis(columns=None), value)
            assert stored.attrs == value.attrs
            assert "undefined for this feature" not in set(value.get("reason", [])), name
