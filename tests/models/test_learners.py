import lightgbm
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import lars_path
from sklearn.tree import DecisionTreeRegressor

from ranking_ops.cluster_robust import block_mean
from ranking_ops.models import gaussian_process
from ranking_ops.models.boosted import fit_boosted
from ranking_ops.models.dependence import unit_variance_ratio
from ranking_ops.models.forest import grow_forest
from ranking_ops.models.lasso_path import knots
from ranking_ops.models.linear import fit_lasso
from ranking_ops.models.sample import Sample
from ranking_ops.models.spline_sampler import LOG_TERM_ODDS, advance
from ranking_ops.models.splines import MAX_TERMS, _start, fit_splines
from ranking_ops.models.tree_shap import tree_shap
from ranking_ops.models.trees import BATCH, Trees


def sample(x, y, unit=None):
    return Sample(x, y[:, None], y[:, None], np.arange(len(x)) if unit is None else unit)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_lasso_recovers_slopes_and_survives_a_copy(rng):
    x = rng.normal(size=(400, 3))
    y = 5 + x @ [2, -1, 0] + 0.1 * rng.normal(size=400)
    lasso = fit_lasso(sample(np.c_[x, x[:, 0]], y))
    a, b, c, copy = lasso.slopes[:, 0]
    np.testing.assert_allclose([a + copy, b, c, lasso.intercept[0]], [2, -1, 0, 5], atol=0.03)


def test_the_lasso_path_equals_scikit_learns(rng):
    x = rng.normal(size=(40, 30)) + 2 * rng.normal(size=(40, 1))
    y = x @ rng.normal(size=30) + 5 * rng.normal(size=40)
    penalties, _, slopes = lars_path(x, y, method="lasso")
    assert len(penalties) > 31, "no feature leaves this path"
    path = list(knots(x.T @ x / 40, x.T @ y / 40, np.zeros(30, bool)))
    np.testing.assert_allclose([knot.penalty for knot in path], penalties, atol=1e-9)
    np.testing.assert_allclose([knot.slopes for knot in path], slopes.T, atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_lasso_fits_columns_that_tie():
    x = np.tile(np.eye(7), (30, 1))
    y = x[:, :3].sum(axis=1)
    np.testing.assert_allclose(fit_lasso(sample(x, y)).predict(x)[:, 0], y, atol=0.02)


def test_a_forest_of_one_tree_is_a_regression_tree_on_a_bootstrap(rng):
    x = rng.integers(20, size=(300, 2)).astype(float)
    y = x[:, 0] * x[:, 1] + rng.normal(size=300)
    bag = np.bincount(np.random.default_rng(3).integers(300, size=300), minlength=300)
    tree = DecisionTreeRegressor(max_leaf_nodes=5).fit(x, y, sample_weight=bag)
    growth = grow_forest(sample(x, y), trees=1, leaves=5, feature_share=1, seed=3)
    np.testing.assert_allclose(
        growth.forest.predict(x)[bag > 0, 0], tree.predict(x)[bag > 0], rtol=1e-4
    )
    gain = growth.forest.gain
    np.testing.assert_allclose(gain / gain.sum(), tree.feature_importances_, 1e-4)


@pytest.mark.parametrize(("leaves", "signal"), [(2, 1), (7, 1), (300, 1), (7, 0)])
def test_trees_predict_gain_and_explain_as_lightgbm_does(rng, leaves, signal):
    x = (8 * rng.normal(size=(900, 4))).round() / 8
    y = signal * (x[:, 0] * x[:, 1] + rng.normal(size=900))
    options = {"num_leaves": leaves, "min_data_in_leaf": 1, "verbosity": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(x, y), 9)
    trees = Trees.of(booster)
    # LightGBM brackets zero with ±1e-35 and reads those as zero. Our matrices are far coarser.
    thresholds = trees.threshold[abs(trees.threshold) > 1e-30]
    on_thresholds = rng.choice(np.r_[thresholds, 0], size=(BATCH + 3, 4)).round(6)
    for rows in (x, x[:1], on_thresholds):
        np.testing.assert_array_equal(trees.predict(rows)[:, 0], booster.predict(rows))
    contributions = booster.predict(x[:40], pred_contrib=True)[:, :-1]
    np.testing.assert_allclose(tree_shap(trees, x[:40])[:, :, 0], contributions, atol=1e-9)
    np.testing.assert_allclose(trees.gain, booster.feature_importance("gain"), 1e-5)
    np.testing.assert_allclose(trees.gain_by_tree[0], booster.feature_importance("gain", 1), 1e-5)


@pytest.mark.parametrize(
    "fit", [lambda s: grow_forest(s, 40, 64, 1, 0).forest, lambda s: fit_boosted(s, 0)]
)
def test_one_set_of_trees_tells_many_classes_apart(rng, fit):
    x, new = rng.integers(4, size=(2, 3000, 4)).astype(float)

    def classes(x):
        return np.eye(16)[(4 * x[:, 0] + x[:, 1]).astype(int)]

    predicted = fit(Sample(x, classes(x), classes(x), np.arange(3000))).predict(new)
    np.testing.assert_allclose(predicted.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(predicted, classes(new), atol=0.1)


def test_each_class_s_shap_values_add_up_to_its_prediction(rng):
    x = rng.normal(size=(300, 3)).round(2)
    y = np.eye(4)[2 * (x[:, 0] > 0) + (x[:, 1] * x[:, 2] > 0)]
    forest = grow_forest(Sample(x, y, y, np.arange(300)), 5, 20, 1, 0).forest
    predicted = forest.predict(x)
    np.testing.assert_allclose(
        forest.shap_values(x).sum(axis=1), predicted - predicted.mean(axis=0), atol=1e-9
    )


@pytest.mark.parametrize("x", [np.zeros((30, 2)), np.arange(60.0).reshape(30, 2)])
@pytest.mark.parametrize("outputs", [1, 3])
def test_a_forest_with_nothing_to_learn_predicts_the_mean(x, outputs):
    y = np.full((30, outputs), 7.0)
    forest = grow_forest(Sample(x, y, y, np.arange(30)), 5, 8, 1, 0).forest
    np.testing.assert_allclose(forest.predict(x), 7)
    assert not forest.shap_values(x).any()


def test_out_of_bag_skill_is_not_earned_by_recognizing_a_unit(rng):
    unit = np.repeat(np.arange(30), 10)
    x, y = rng.normal(size=(30, 3))[unit], rng.normal(size=30)[unit]
    assert grow_forest(sample(x, y), 40, 40, 1, 0).out_of_bag_skill > 0.9
    assert grow_forest(sample(x, y, unit), 40, 40, 1, 0).out_of_bag_skill < 0.2


def test_gaussian_process_cost_is_the_likelihood_and_has_its_gradient(rng):
    x, y, unit = rng.normal(size=(25, 2)), rng.normal(size=(25, 1)), np.arange(25) // 5
    same, parameters = (unit[:, None] == unit) * 1.0, np.r_[0.5, 1.2, np.log([2, 0.3, 0.1])]
    cost, gradient = gaussian_process._cost(parameters, x, y, same)
    covariance = 2 * RBF([1 / 0.5, 1 / 1.2])(x) + 0.3 * np.eye(25) + 0.1 * same
    expected = -multivariate_normal(cov=covariance).logpdf(y[:, 0]) - 12.5 * np.log(2 * np.pi)
    assert cost == pytest.approx(expected + gaussian_process.PENALTY * 1.7)
    numeric = approx_fprime(parameters, lambda p: gaussian_process._cost(p, x, y, same)[0], 1e-7)
    np.testing.assert_allclose(gradient, numeric, atol=1e-4)


def test_splines_find_a_pure_interaction_and_a_cut_off(rng):
    x, new = rng.normal(size=(300, 6)), rng.normal(size=(500, 6))

    def truth(x):
        return x[:, 0] * x[:, 1] + 2 * (x[:, 2] > 0.5)

    splines = fit_splines(sample(x, truth(x) + 0.3 * rng.normal(size=300)), seed=0)
    assert np.mean((splines.predict(new)[:, 0] - truth(new)) ** 2) < 0.05
    assert splines.inclusion[:3].min() > 0.99
    assert splines.inclusion[3:].max() < 0.3


def test_without_a_likelihood_the_sampler_returns_its_prior(rng):
    chain, size = _start(sample(rng.normal(size=(12, 5)), rng.normal(size=12)))
    slots, sizes, presence = np.arange(2 * MAX_TERMS), [], np.zeros(5)
    for _ in range(1500):
        size, _ = advance(chain, slots, size, 3.0, 500, 1e12, presence, rng)
        sizes.append(size)
    prior = np.exp(LOG_TERM_ODDS * np.arange(MAX_TERMS + 1))
    assert np.mean(sizes) == pytest.approx(np.average(range(MAX_TERMS + 1), weights=prior), abs=1.2)
    assert np.ptp(presence / 1500) < 0.1


def test_the_unit_effect_is_measured_net_of_slopes(rng):
    unit, x = np.repeat(np.arange(400), 6), rng.normal(size=(2400, 2))
    y = 3 * x[:, 0] + 2 * rng.normal(size=400)[unit] + rng.normal(size=2400)
    assert unit_variance_ratio(sample(x, y, unit)) == pytest.approx(4, rel=0.2)


def test_block_mean_equals_a_cluster_robust_regression(rng):
    import statsmodels.api as sm

    values, block = rng.normal(size=90), rng.integers(12, size=90)
    fit = sm.OLS(values, np.ones(90)).fit(cov_type="cluster", cov_kwds={"groups": block})
    estimate = block_mean(values, block)
    assert (estimate.mean, estimate.se) == pytest.approx((fit.params[0], fit.bse[0]))
