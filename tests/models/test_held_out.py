import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ranking_ops import InputError, graph
from ranking_ops.models.fitting import cross_fit, fit_model
from ranking_ops.models.linear import fit_lasso


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=rng.normal(size=rows)), rng


def test_own_model_is_scored_as_scikit_learn_scores_it(walk, planted):
    step = walk(planted, model=LinearRegression())
    x, y = planted.drop(columns="y"), planted["y"]
    expected = cross_val_predict(
        LinearRegression(), x, y, cv=PredefinedSplit(step("folds")["fold"])
    )
    np.testing.assert_allclose(step("own_model").table["predicted"], expected, atol=1e-4)
    skill = step("model_skill").table.at["own", "skill_in_units"]
    assert skill == pytest.approx(r2_score(y, expected), abs=1e-5)
    fitted = LinearRegression().fit(x, y)
    np.testing.assert_allclose(step("own_model").final.predict(x * 3), fitted.predict(x * 3))


def test_own_model_of_the_wrong_kind_is_refused(walk, planted):
    with pytest.raises(InputError, match="needs a regressor"):
        walk(planted, model=LogisticRegression())("own_model")


def test_shuffles_match_their_closed_forms_for_a_linear_model(walk):
    # With y = x0 + x2, a shuffle costs twice the variance that it redraws.
    frame, _ = noise(2000, 3)
    frame["x1"] = 0.8 * frame["x0"] + 0.6 * frame["x1"]
    frame["y"] += frame["x0"] + frame["x2"]
    step = walk(frame)
    plain, conditional = (step(f"{k}_importance")["linear"] for k in ("permutation", "conditional"))
    np.testing.assert_allclose(plain, np.array([2, 0, 2]) / 3, atol=0.07)
    np.testing.assert_allclose(conditional, np.array([2 * 0.36, 0, 2]) / 3, atol=0.06)


def test_a_shortlist_of_noise_earns_no_skill(walk):
    step = walk(noise(60, 400)[0], options={"fold_designs": {"max_features": 10}})
    assert step("model_skill").table["skill"].max() < 0.1
    assert "shortlist of 10 of 400" in step("fold_designs").notes[0]


def test_text_with_many_levels_earns_nothing_unless_it_matters(walk):
    frame, rng = noise(300, 1)
    frame["idle"] = [f"level {n}" for n in rng.integers(60, size=300)]
    zone = rng.integers(8, size=300)
    frame["zone"], frame["y"] = [f"zone {n}" for n in zone], frame["y"] + 2 * (zone % 2)
    importance = walk(frame, features=["x0", "idle", "zone"])("permutation_importance")["score"]
    assert importance["zone"] > 0.7
    assert abs(importance["idle"]) < 0.04


def test_gaps_are_filled_without_the_response(walk):
    frame, rng = noise(400, 2)
    frame["kind"] = rng.choice(list("abcd"), 400)
    frame["x1"] = (frame["x0"] + 0.1 * frame["x1"]).mask(rng.random(400) < 0.3)
    filled = walk(frame)("filled_table")["x1"]
    other = walk(frame.assign(y=rng.normal(size=400) + (frame["kind"] == "a")))("filled_table")
    pd.testing.assert_series_equal(filled, other["x1"])
    assert np.corrcoef(filled[frame["x1"].isna()], frame["x0"][frame["x1"].isna()])[0, 1] > 0.999


def test_folds_never_split_a_group_or_a_cluster_of_places(walk):
    frame, rng = noise(200, 2)
    pad = rng.integers(20, size=200)
    frame["pad"] = [f"pad {n}" for n in pad]
    assert walk(frame, group="pad")("row_folds")["fold"].groupby(pad).nunique().max() == 1
    frame[["east", "north"]] = rng.uniform(size=(20, 2))[pad]
    folds = walk(frame.drop(columns="pad"), coordinates=["east", "north"])("row_folds")["fold"]
    assert folds.groupby(pad).nunique().max() == 1
    assert folds.nunique() == 5


def test_a_sample_of_rows_is_stated(walk):
    folds = walk(noise(300, 2)[0], options={"folds": {"max_rows": 100}})("folds")
    assert len(folds) == 100
    assert "100 of the 300 rows" in folds.attrs["notes"][-1]


def test_a_small_sample_of_a_long_table_fills_every_fold(walk):
    folds = walk(noise(5000, 2)[0], options={"folds": {"max_rows": 500}})("folds")
    np.testing.assert_allclose(np.bincount(folds["fold"]), [100] * 5, atol=30)


MODELS = ["linear_model", "spline_model", "forest_model", "boosted_model"]


def skewed(rows, zeros):
    frame, rng = noise(rows, 4)
    produces = frame["x2"] + rng.normal(size=rows) > 0.43 if zeros else True
    return frame.assign(y=np.exp(0.7 * frame["x0"] + 0.4 * frame["x1"] + frame["y"]) * produces)


@pytest.mark.parametrize("zeros", [False, True])
def test_held_out_predictions_add_up_to_the_total(walk, zeros):
    frame = skewed(3000, zeros)
    step = walk(frame)
    for name in MODELS:
        assert step(name).table["predicted"].sum() == pytest.approx(frame["y"].sum(), rel=0.03)


def test_no_prediction_depends_on_the_responses_of_its_own_fold(walk):
    frame = skewed(150, zeros=False)
    step = walk(frame)
    held_out = step("folds")["fold"] == 0
    changed = walk(frame.assign(y=frame["y"].mask(held_out, 50 * frame["y"][::-1].to_numpy())))
    for name in [*MODELS, "gaussian_process_model"]:
        before, after = (read(name).table["predicted"][held_out] for read in (step, changed))
        pd.testing.assert_series_equal(before, after)


def test_the_linear_model_carries_on_beyond_the_data(walk):
    frame, _ = noise(300, 2)
    model = walk(frame.assign(y=3 * frame["x0"] + 0.1 * frame["y"]))("linear_model").final
    assert model.predict(pd.DataFrame({"x0": [20], "x1": [0]})) == pytest.approx([60], rel=0.02)


def test_a_model_reads_new_rows_as_the_source_was_read(walk):
    frame, rng = noise(200, 1)
    frame["Field"] = rng.choice(["PARSHALL", "SANISH", "ROSS"], 200)
    frame["Spud"] = [f"{2000 + day % 20}-03-{1 + day % 28:02}" for day in range(200)]
    frame["y"] += 3 * (frame["Field"] == "PARSHALL") + 2 * frame["x0"]
    model = walk(frame)("boosted_model").final
    clean = pd.DataFrame({"x0": [1.0, np.nan], "Field": "PARSHALL", "Spud": pd.Timestamp("2010")})
    saved = pd.DataFrame({"x0": [1, -999.25], "Field": "Parshall", "Spud": "2010-01-01"})
    np.testing.assert_array_equal(model.predict(saved), model.predict(clean))


def test_a_registered_model_joins_the_blend(walk, planted, monkeypatch):
    graph.build()
    monkeypatch.setattr(graph, "REGISTRY", dict(graph.REGISTRY))

    @graph.model
    def second_lasso_model(fold_designs):
        return cross_fit(lambda design: fit_model(fit_lasso, design), fold_designs)

    skill = walk(planted)("model_skill").table["skill"]
    assert skill["second_lasso"] == skill["linear"]
