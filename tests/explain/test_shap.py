from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from ranking_ops import InputError, rank
from ranking_ops.explain.shap_values import contributions_of


def assert_sums(ranking):
    table = ranking.shap_values
    total = table["base_value"] + contributions_of(table).sum(axis=1)
    np.testing.assert_allclose(total, table["prediction"], rtol=1e-5, atol=1e-5)


def shapley_sum(predict, row, background):
    values = pd.Series(0.0, background.columns)
    for order in permutations(background):
        known = [row[list(order[:size])].to_dict() for size in range(len(order) + 1)]
        values[list(order)] += np.diff([predict(background.assign(**k)).mean() for k in known])
    return values / factorial(len(values))


@pytest.mark.parametrize(
    ("features", "model"),
    [
        (["Brittle", "Length", "Rock"], DecisionTreeRegressor(max_depth=5, random_state=0)),
        (["Brittle", "Length", "Rock", "Sand"], make_pipeline(PolynomialFeatures(), Ridge())),
    ],
)
def test_shap_equals_the_shapley_sum_on_a_small_tree_and_on_pairs(field, features, model):
    table = field.dropna().head(50)
    every_row = {"shap_explainer": {"background_rows": len(table)}}
    result = rank(table[["Well", *features, "Oil"]], "Oil", model=model, options=every_row)
    answer = result.explain("W-3")
    predict = clone(model).fit(table[features], table["Oil"]).predict
    expected = shapley_sum(predict, table.loc[3], table[features])
    np.testing.assert_allclose(answer["contribution"][features], expected, atol=1e-3)


def test_values_follow_the_true_effects(ranking, field):
    rows = field.set_index("Well").loc[ranking.shap_values.index]
    truth = pd.DataFrame({"Length": 3 * rows["Length"], "Zone": 20 * (rows["Zone"] == "north")})
    error = contributions_of(ranking.shap_values)[truth.columns] - (truth - truth.mean())
    assert error.abs().mean().max() < 1.5


def test_the_shap_library_gets_the_same_values(classified):
    table = classified.shap_values.query("`class` == 'b'")
    explanation = classified.to_shap("b")
    total = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, table["prediction"], atol=1e-9)
    np.testing.assert_allclose(
        explanation[:, "Length"].data, classified["analysis_table"]["Length"]
    )
    with pytest.raises(InputError, match="of_class"):
        classified.to_shap("z")


def test_values_sum_to_the_best_models_prediction(ranking):
    assert_sums(ranking)
    best = ranking.read(ranking.models["weight"].idxmax() + "_model").final
    expected = best.predict(ranking["analysis_table"])
    np.testing.assert_allclose(ranking.shap_values["prediction"], expected)


def test_values_sum_to_each_class_probability(classified):
    assert_sums(classified)
    answer = classified.explain("W-3", of_class="a")
    total = answer["contribution"].sum() + answer.attrs["base_value"]
    model = classified.read("explained").final
    expected = model.predict_proba(classified["analysis_table"].loc[[3]])
    assert total == pytest.approx(expected[0, model.classes_.index("a")])
    with pytest.raises(InputError, match="no class 'z'"):
        classified.explain("W-3", of_class="z")


def test_the_partner_is_the_planted_one(field):
    table = field[["Rock", "Sand", "Brittle"]].assign(Echo=field["Rock"] + field["Length"] / 20)
    ranking = rank(table.assign(y=field["Rock"] * (2 + 2 * field["Sand"])), "y")
    assert ranking["shap_partners"].set_index("feature").at["Rock", "partner"] == "Sand"


def test_a_linear_models_values_are_slope_times_distance(field):
    table = field[["Well", "Length", "Rock", "Oil"]].dropna().head(25)
    ranking = rank(table, "Oil", model=LinearRegression())
    features = table[["Length", "Rock"]]
    expected = (features - features.mean()) * LinearRegression().fit(features, table["Oil"]).coef_
    np.testing.assert_allclose(contributions_of(ranking.shap_values), expected, atol=1e-3)
    assert ranking.explain("W-3").attrs["model"] == "own"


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


def test_a_well_is_found_by_any_of_its_ids(field):
    table = field[["Well", "Length", "Oil"]].assign(API=[f"33-053-{n:05}" for n in range(200)])
    ranking = rank(table, "Oil", id="API")
    assert ranking.explain("w-12").attrs["id"] == "33-053-00012"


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
    assert "a random 10,000 of the 30,000 rows" in ranking.partial_dependence.attrs["notes"][-1]
    row = table.index.difference(ranking.shap_values["row"])[-1]
    answer = ranking.explain(float(row + 1))
    expected = ranking.read("explained").final.predict(table.loc[[row]])[0]
    assert answer["contribution"].sum() + answer.attrs["base_value"] == pytest.approx(expected)


def test_a_group_is_explained_by_its_name(field):
    table = field[["Length", "Oil"]].assign(Pad=[f"pad {n % 20}" for n in range(200)])
    assert rank(table, "Oil", group="Pad").explain("Pad 4").attrs["rows"] == 10
