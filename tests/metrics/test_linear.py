from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, lars_path
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from statsmodels.api import OLS, add_constant
from statsmodels.stats.outliers_influence import variance_inflation_factor

from ranking_ops.metrics import shapley


def residual(table, name, others):
    return OLS(table[name], add_constant(table[list(others)])).fit().resid


def noise(rng, rows, features):
    names = [*(f"x{i:04d}" for i in range(features)), "y"]
    return pd.DataFrame(rng.normal(size=(rows, features + 1)), columns=names)


def test_partial_matrices_equal_correlations_of_residuals(frame, steps):
    read = steps(frame)
    for row, column in permutations(frame, 2):
        rest = frame.columns.drop([row, column])
        own = residual(frame, row, rest)
        partial, semipartial = own.corr(residual(frame, column, rest)), own.corr(frame[column])
        assert read("partial_correlation_matrix").loc[row, column] == pytest.approx(partial)
        assert read("semipartial_correlation_matrix").loc[row, column] == pytest.approx(semipartial)
    for name in ("partial_correlation", "semipartial_correlation"):
        assert_allclose(read(name)["score"], read(f"{name}_matrix")["y"].drop("y"))


def test_slopes_and_vif_equal_statsmodels(frame, steps):
    read, design = steps(frame), add_constant(frame.drop(columns="y"))
    slopes = OLS(frame["y"], design).fit().params.drop("const")
    assert_allclose(read("b_coefficient")["score"], slopes)
    assert_allclose(read("beta_weight")["score"], slopes * design.std()[1:] / frame["y"].std())
    inflation = [variance_inflation_factor(design.to_numpy(), i) for i in range(1, 6)]
    assert_allclose(read("vif")["score"], inflation)


def test_an_exact_fit_leaves_the_bystanders_undefined(frame, steps):
    scores = steps(frame.assign(y=frame["a"] - frame["b"]))("partial_correlation")
    assert_allclose(scores["score"], [1, -1, np.nan, np.nan, np.nan])
    assert "exactly" in scores.loc["c", "reason"]


@pytest.mark.parametrize(
    ("worth", "shares"),
    [([0, 50, 75, 125], [50, 75]), ([0, 50, 70, 150], [65, 85]), ([0, 50, 70, 90], [35, 55])],
)
def test_shapley_partnerships(worth, shares):
    assert_allclose(shapley.shapley_values(worth), shares)


def test_shapley_r2_equals_the_mean_over_all_orders(frame, steps, monkeypatch):
    frame = frame.drop(columns="e")
    gains = pd.Series(0.0, list("abcd"))
    for order in map(list, permutations("abcd")):
        fits = [OLS(frame["y"], add_constant(frame[order[:k]])).fit() for k in range(1, 5)]
        gains[order] += np.diff([fit.rsquared for fit in fits], prepend=0) / 24
    assert_allclose(steps(frame)("shapley_r2")["score"], gains)
    monkeypatch.setattr(shapley, "EXACT_FEATURES", 0)
    sampled = steps(frame)("shapley_r2")
    assert_allclose(sampled["score"], gains, atol=0.005)
    assert "random orders" in sampled.attrs["notes"][0]


@pytest.mark.parametrize("seed", range(10))
def test_lasso_entry_equals_scikit_learn(steps, seed):
    rng = np.random.default_rng(seed)
    table = noise(rng, 60, 12)
    table[:] = table.to_numpy() @ rng.normal(size=(13, 13))
    penalties, _, path = lars_path(scale(table.iloc[:, :-1]), scale(table["y"]), method="lasso")
    expected = penalties[(path != 0).argmax(axis=1) - 1]
    assert_allclose(steps(table)("lasso_entry")["score"], expected, atol=1e-6)


def test_exact_copies_enter_the_lasso_together_and_disturb_nothing(frame, steps):
    alone = steps(frame)("lasso_entry")["score"]
    copied = steps(frame.assign(a2=frame["a"], b2=-frame["b"]))("lasso_entry")["score"]
    assert_allclose(copied, alone[["a", "a", "b", "b", "c", "d", "e"]], atol=1e-7)


def test_elimination_and_its_skill_equal_scikit_learn(frame, steps):
    read = steps(frame)
    table, result = read("transformed_table"), read("rfe_linear")
    x, y = table.drop(columns="y"), table["y"]
    ranking = RFE(LinearRegression(), n_features_to_select=1).fit(scale(x), y).ranking_
    assert_allclose(result["score"], ranking)
    for size, skill in zip(result["score"], result["skill"], strict=True):
        model = make_pipeline(
            StandardScaler(), RFE(LinearRegression(), n_features_to_select=int(size))
        )
        predicted = cross_val_predict(model, x, y, cv=PredefinedSplit(read("row_folds")["fold"]))
        assert skill == pytest.approx(r2_score(y, predicted))


def test_choosing_among_much_noise_earns_no_skill(steps, rng):
    assert steps(noise(rng, 100, 400))("rfe_linear")["skill"].max() < 0.05


def test_more_features_than_rows(steps, rng, model_free):
    table = noise(rng, 40, 60)
    read = steps(table.assign(y=table["y"] + 3 * table["x0007"]))
    for name in ("partial_correlation", "semipartial_correlation", "beta_weight", "vif"):
        assert read(name)["score"].isna().all()
        assert read(name)["reason"].str.contains("too few rows").all()
    assert read("partial_correlation_matrix").isna().all(axis=None)
    assert read("shapley_r2")["score"].idxmax() == read("lasso_entry")["score"].idxmax() == "x0007"
    assert read("rfe_linear")["score"].idxmin() == "x0007"
    for name in model_free:
        assert "undefined for this feature" not in set(read(name)["reason"]), name


@pytest.mark.parametrize("name", ["shapley_r2", "lasso_entry", "rfe_linear"])
def test_a_shortlist_is_stated(frame, steps, name):
    scores = steps(frame, options={name: {"max_features": 2}})(name)
    assert scores["score"].count() == 2
    assert scores.loc["a", "reason"] == ""
    assert "not among" in scores.loc["e", "reason"]
    assert name in scores.attrs["notes"][0]
