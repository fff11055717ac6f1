import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

from ranking_ops import InputError, mutual_information_matrix
from ranking_ops.metrics.neighbours import counts_within, joint_radii

SHAPES = {
    "cloud": lambda x, e: (x, x + e),
    "skew": lambda x, e: (np.exp(3 * x), np.exp(x + e)),
    "near copy": lambda x, e: (x, x + 1e-4 * e),
    "clusters": lambda x, e: (np.round(x) + 1e-3 * x, x**2 + e),
}


def information(x, y):
    return mutual_information_matrix(pd.DataFrame({"x": x, "y": y})).loc["x", "y"]


@pytest.mark.parametrize("rows", [12, 200, 257, 3000])
@pytest.mark.parametrize("shape", ["cloud", "near copy", "clusters"])
def test_equals_scikit_learn_on_untied_data(rng, shape, rows):
    x, y = SHAPES[shape](*rng.normal(size=(2, rows)))
    expected = mutual_info_regression(x[:, None], y, random_state=0)[0]
    # scikit-learn adds noise of its own, which can reorder the tightest neighbours.
    tolerance = 1e-6 if shape == "cloud" or rows <= 200 else 1e-3
    assert information(x, y) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("rows", [4, 5, 256, 257, 2500])
@pytest.mark.parametrize("shape", [*SHAPES, "ties"])
def test_searches_are_exact(rng, shape, rows):
    x, e = rng.normal(size=(2, rows))
    x, y = SHAPES[shape](x, e) if shape in SHAPES else (np.maximum(x, 0), np.round(e, 1))
    x, y = x[np.argsort(y)], np.sort(y)
    points = np.column_stack([x, y])
    radii = joint_radii(np.sort(x), y, np.argsort(np.argsort(x)))
    assert (radii == KDTree(points).query(points, 4, p=np.inf)[0][:, -1]).all()
    within = (np.abs(y - y[:, None]) < radii[:, None]).sum(axis=1)
    assert (counts_within(y, radii) == np.maximum(within, 1)).all()


def test_one_discrete_side_equals_scikit_learn(rng):
    labels = np.r_[rng.integers(0, 4, 400), 4]
    x = labels + rng.normal(size=len(labels))
    expected = mutual_info_classif(x[:, None], labels, random_state=0)[0]
    assert information(x, labels) == pytest.approx(expected, abs=1e-6)
    assert information(labels.astype(str), x) == pytest.approx(expected, abs=1e-6)


def test_rare_levels_follow_the_formula_of_ross(rng):
    # scikit-learn's own distances are rounded in levels this small, so it is no yardstick here.
    labels = np.repeat(np.arange(8), [2, 2, 3, 3, 4, 5, 6, 30])
    x = labels + rng.normal(size=len(labels))
    terms = []
    for value, label in zip(x, labels, strict=True):
        own = np.sort(np.abs(x[labels == label] - value))
        k = min(3, len(own) - 1)
        terms.append(digamma(k) - digamma(len(own)) - digamma((np.abs(x - value) < own[k]).sum()))
    assert information(x, labels) == pytest.approx(digamma(len(x)) + np.mean(terms))


def test_two_discrete_sides_equal_scikit_learn(rng):
    a = rng.integers(0, 5, 300)
    b = a + rng.integers(0, 3, 300)
    assert information(a, b.astype(str)) == pytest.approx(mutual_info_score(a, b))


def test_gaps_leave_the_rows_that_both_columns_have(rng):
    x, y = SHAPES["cloud"](*rng.normal(size=(2, 500)))
    x[y > 1], y[:50], x[60] = np.nan, np.nan, np.inf
    both = np.isfinite(x + y)
    expected = mutual_info_regression(x[both, None], y[both], random_state=0)[0]
    assert information(x, y) == pytest.approx(expected, abs=1e-6)


def test_diagonal_and_odd_columns(rng):
    table = pd.DataFrame({"x": rng.normal(size=100), "coin": [True, False] * 50, "same": 1.0})
    table["empty"], table["id"] = np.nan, [f"W{i}" for i in range(100)]
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table["x"], unit="D")
    matrix = mutual_information_matrix(table)
    assert_allclose(np.diag(matrix)[:3], [digamma(100) - digamma(3), np.log(2), 0])
    assert matrix["empty"].isna().all()
    assert_allclose(matrix.loc[["same", "id"], ["x", "coin"]], 0, atol=1e-12)
    assert matrix.loc["day", "x"] > 2.5
    backwards = mutual_information_matrix(table.iloc[:, ::-1])
    pd.testing.assert_frame_equal(backwards.iloc[::-1, ::-1], matrix, check_exact=True)


@pytest.mark.parametrize("given", [np.ones((5, 2)), pd.DataFrame([[1, 2]], columns=["a", "a"])])
def test_bad_input_is_refused(given):
    with pytest.raises(InputError):
        mutual_information_matrix(given)


@pytest.mark.parametrize("classes", [False, True])
def test_many_levels_earn_nothing(steps, rng, classes):
    real = rng.integers(0, 3, 400)
    y = real + rng.normal(size=400)
    table = pd.DataFrame({"real": real, "many": rng.integers(0, 100, 400)}).astype(str)
    table["y"] = pd.qcut(y, 4, labels=list("pqrs")) if classes else y
    scores = steps(table)("mutual_information")["score"]
    assert scores["many"] < 0.07 < 0.15 < scores["real"]


def test_mrmr_follows_its_definitions(frame, steps):
    frame["e"] += 2 * frame["a"]
    read, matrix = steps(frame), mutual_information_matrix(frame)
    relevance, among = matrix["y"].drop("y"), matrix.drop(index="y", columns="y")
    redundancy = (among.sum() - np.diag(among)) / 4

    def means(names):
        return relevance[names].mean(), among.loc[names, names].mean(axis=None)

    assert_allclose(read("information_matrix"), matrix)
    assert_allclose(read("mrmr_difference")["score"], relevance - redundancy)
    assert read("mrmr_quotient").loc["a", "score"] == pytest.approx(
        relevance["a"] / redundancy["a"]
    )
    without = [np.divide(*means(among.index.drop(name))) for name in among]
    assert_allclose(read("delta_miq")["score"], np.divide(*means(among.index)) - np.array(without))
    chosen = []
    for name, row in read("mrmr_order").sort_values("score").iterrows():
        assert name == (relevance - among[chosen].mean(axis=1).fillna(0)).drop(chosen).idxmax()
        chosen.append(name)
        assert_allclose(
            [row["mid"], row["miq"]], [np.subtract(*means(chosen)), np.divide(*means(chosen))]
        )


def test_sampling_and_shortlisting_are_stated(frame, steps):
    options = {
        "response_information": {"max_rows": 250},
        "information_matrix": {"max_rows": 100, "max_features": 3},
    }
    scores = steps(frame, options=options)("mrmr_order")
    assert scores.loc["a", "score"] == 1
    assert scores["reason"].str.contains("not among").sum() == 2
    notes = " ".join(scores.attrs["notes"])
    assert all(words in notes for words in ("250 of the 300", "100 of the 300", "the 3 features"))
