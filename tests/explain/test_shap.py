from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from ranking_ops import InputError, rank
from ranking_ops.explain.shap_values import contributions_of


def assert_sums(ranking):
    table = ranking.shap_values
    total = table["base_value"] + contributions_of(table).sum(axis=1)
    np.testing.assert_allclose(total, table["prediction"], rtol=1e-5, atol=1e-5)


def expectation(node, x, known):
    """The tree's mean output given the known features, weighting branches by their rows."""
    if "leaf_value" in node:
        return node["leaf_value"]
    children = node["left_child"], node["right_child"]
    if node["split_feature"] in known:
        return expectation(children[int(x[node["split_feature"]] > node["threshold"])], x, known)
    rows = [child.get("leaf_count", child.get("internal_count")) for child in children]
    return np.average([expectation(child, x, known) for child in children], weights=rows)


def test_shap_equals_the_shapley_sum_on_one_tree(field):
    table = field[["Well", "Brittle", "Length", "Rock", "Oil"]].head(60)
    ranking = rank(table, "Oil", options={"forest_model": {"trees": 1}})
    model = ranking.read("forest_model").final
    tree = model.learner.by_output[0].booster().dump_model()["tree_info"][0]["tree_structure"]
    x, expected = model.coding.matrix(table.iloc[[3]])[0], np.zeros(3)
    for order in permutations(range(3)):
        worth = [expectation(tree, x, order[:size]) for size in range(4)]
        expected[list(order)] += np.diff(worth) * model.learner.step / 6
    assert np.count_nonzero(expected) > 1
    np.testing.assert_allclose(
        contributions_of(ranking.shap_values).loc["W-3"], expected, atol=1e-9
    )


def test_values_sum_to_the_forests_prediction(ranking):
    assert_sums(ranking)
    forest = ranking.read("forest_model").final.predict(ranking["analysis_table"])
    np.testing.assert_allclose(ranking.shap_values["prediction"], forest)


def test_values_sum_to_each_class_probability(classified):
    assert_sums(classified)
    answer = classified.explain("W-3", of_class="a")
    total = answer["contribution"].sum() + answer.attrs["base_value"]
    forest = classified.read("forest_model").final
    expected = forest.predict_proba(classified["analysis_table"].loc[[3]])
    assert total == pytest.approx(expected[0, forest.classes_.index("a")])
    with pytest.raises(InputError, match="no class 'z'"):
        classified.explain("W-3", of_class="z")


def test_the_partner_is_the_planted_one(field):
    table = field[["Rock", "Sand", "Brittle"]].assign(Echo=field["Rock"] + field["Length"] / 20)
    ranking = rank(table.assign(y=field["Rock"] * (2 + 2 * field["Sand"])), "y")
    assert ranking["shap_partners"].set_index("feature").at["Rock", "partner"] == "Sand"


def test_a_linear_models_values_are_slope_times_distance(field):
    table = field[["Well", "Length", "Rock", "Oil"]].dropna().head(25)
    state = np.random.get_state()[1].copy()
    ranking = rank(table, "Oil", model=LinearRegression())
    features = table[["Length", "Rock"]]
    expected = (features - features.mean()) * LinearRegression().fit(features, table["Oil"]).coef_
    np.testing.assert_allclose(contributions_of(ranking.shap_values), expected, atol=1e-3)
    assert ranking.explain("W-3").attrs["model"] == "own"
    assert (np.random.get_state()[1] == state).all()


def test_own_classifier_values_sum(field):
    table = field[["Length", "Rock"]].head(45)
    grade = pd.qcut(table["Length"] + 8 * field["Sand"], 3, labels=list("abc")).astype("str")
    assert_sums(rank(table.assign(Grade=grade), "Grade", model=LogisticRegression(max_iter=500)))


def test_explain_agrees_with_the_stored_table(ranking, field):
    answer, stored = ranking.explain(" w-12"), contributions_of(ranking.shap_values).loc["W-12"]
    np.testing.assert_allclose(answer["contribution"], stored[answer.index])
    assert answer["contribution"].abs().is_monotonic_decreasing
    assert answer.at["Zone", "value"] == field.at[12, "Zone"]


def test_explain_tells_an_unknown_id_from_a_dropped_row(ranking):
    with pytest.raises(InputError, match=r"no Well 'W-1234'.+Did you mean"):
        ranking.explain("W-1234")
    with pytest.raises(InputError, match="'W-7' is in the table but was not used"):
        ranking.explain("W-7")


def test_an_id_with_many_rows_gets_their_mean(field):
    table = field[["Length", "Brittle", "Oil"]].assign(Well=[f"W-{n % 20}" for n in range(200)])
    ranking = rank(table, "Oil", id="Well")
    answer, stored = ranking.explain("W-3"), contributions_of(ranking.shap_values).loc["W-3"]
    np.testing.assert_allclose(answer["contribution"], stored.mean()[answer.index])
    assert answer.attrs["rows"] == 10


def test_a_long_table_is_bounded_and_every_row_still_answers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30_000, 3)), columns=list("abc"))
    table["y"] = table["a"] + table["b"] * table["c"] + rng.normal(size=30_000)
    ranking = rank(table, "y", metrics=["forest_importance"])
    assert len(ranking.shap_values) == 300
    assert "a random 300 of 30,000 rows" in ranking.shap_values.attrs["notes"][-1]
    assert "a random 500 of the 30,000 rows" in ranking.partial_dependence.attrs["notes"][-1]
    row = table.index.difference(ranking.shap_values["row"])[-1]
    answer = ranking.explain(float(row + 1))
    expected = ranking.read("forest_model").final.predict(table.loc[[row]])[0]
    assert answer["contribution"].sum() + answer.attrs["base_value"] == pytest.approx(expected)


def test_a_group_is_explained_by_its_name(field):
    table = field[["Length", "Oil"]].assign(Pad=[f"pad {n % 20}" for n in range(200)])
    assert rank(table, "Oil", group="Pad").explain("Pad 4").attrs["rows"] == 10
