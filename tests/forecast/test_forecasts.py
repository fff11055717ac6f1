import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from benchmarks import fields
from ranking_ops import InputError, examples, rank

NEEDED = [*fields.DRIVERS, "Latitude", "Longitude"]


@pytest.fixture(scope="module")
def refresh():
    """A ranking of the first 550 wells, and of all 700. The operator on the worst rock is best."""
    field = fields.field("smooth", 1, [0.4, 0, 0, 0, 0, 0])
    settings = {"controllable": list(fields.LEVERS), "metrics": ["pearson"]}
    before = rank(field.table.head(550), "Oil", **settings)
    return field, before, rank(field.table, "Oil", previous=before, **settings)


def test_effects_are_near_the_truth(field_ranking, made_field):
    effects = field_ranking.effects.loc[list(fields.LEVERS)]
    true = [made_field.effect(name, row["low"], row["high"]) for name, row in effects.iterrows()]
    assert (abs(effects["change"] - true) < effects["change_high"] - effects["change_low"]).all()
    assert effects.at["Length", "change"] == pytest.approx(true[0], rel=0.15)
    np.testing.assert_allclose(
        effects["percent"], 100 * effects["change"] / effects["low_prediction"]
    )


def test_a_lever_without_evidence_has_an_interval_around_nothing(field_ranking):
    rate = field_ranking.effects.loc["Rate"]
    assert rate["verdict"] != "driver"
    assert rate["change_low"] < 0 < rate["change_high"]


def test_a_change_adds_what_the_formula_says(field_ranking, made_field):
    gain = field_ranking.what_if({"length": "Length * 1.05"}).iloc[0]
    assert gain["percent"] == pytest.approx(100 * (1.05**0.85 - 1), rel=0.15)
    assert gain["change_low"] < gain["change"] < gain["change_high"]
    assert gain["warning"] == ""
    planned = field_ranking.what_if({"Length": "Length * 1.05"}, made_field.table[NEEDED].head(50))
    assert planned.at[0, "percent"] == pytest.approx(gain["percent"], rel=0.2)
    assert "no such Length" in field_ranking.what_if({"Length": 40_000}).at[0, "warning"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({}, "Name a change"), ({"Lenght": 1}, "Did you mean"), ({"Latitude": 3}, "locates")],
)
def test_a_bad_change_names_its_cause(field_ranking, change, cause):
    with pytest.raises(InputError, match=cause):
        field_ranking.what_if(change)


def test_a_forecast_needs_only_the_drivers_and_keeps_the_order(field_ranking, made_field, tmp_path):
    wells = made_field.table.iloc[[30, 4, 600]]
    wells[NEEDED].to_csv(tmp_path / "planned.csv", index=False)
    whole, saved = field_ranking.predict(wells), field_ranking.predict(tmp_path / "planned.csv")
    np.testing.assert_allclose(whole["mean"], saved["mean"])
    assert list(whole.index) == [30, 4, 600]
    np.testing.assert_allclose(
        whole["mean"], made_field.mean_oil(made_field.table)[[30, 4, 600]], 0.3
    )
    assert (whole[["p10", "p50", "p90"]].diff(axis=1).iloc[:, 1:] > 0).all(axis=None)


@pytest.mark.parametrize(
    ("change", "warning"),
    [({"Latitude": 47.0}, "far from any well"), ({"Pay": 300}, "beyond the data"),
     ({"Sand": np.nan}, "Sand is blank"), ({"Operator": "Newcomer"}, "Operator = Newcomer")],
)  # fmt: skip
def test_a_doubtful_well_gets_a_warning_and_a_wider_range(refresh, change, warning):
    field, _, after = refresh
    well = field.table.tail(1).assign(Completed=pd.Timestamp("2040"))
    usual, doubtful = (after.predict(rows).iloc[0] for rows in (well, well.assign(**change)))
    assert usual["warning"] == ""
    assert warning in doubtful["warning"]
    assert doubtful["p90"] / doubtful["p10"] > usual["p90"] / usual["p10"]


def test_a_refresh_scores_the_last_forecast(refresh):
    field, before, after = refresh
    new, check = field.table.tail(150), after["forecast_check"]
    forecast, measures = before.predict(new), check.attrs["measures"]
    assert measures["bias"] == pytest.approx(forecast["mean"].sum() / new["Oil"].sum() - 1)
    assert measures["within_range"] == pytest.approx(0.8, abs=0.12)
    assert check["id"].iloc[0] == new.at[(new["Oil"] - forecast["mean"]).abs().idxmax(), "Well"]
    levers = after["lever_changes"]
    assert (
        levers["change_before"].to_dict() == before.effects["change"][list(fields.LEVERS)].to_dict()
    )


def test_the_best_operator_leads_although_its_rock_is_the_worst(refresh):
    _, _, after = refresh
    table = after.benchmark("operator")
    assert table.index[0] == "Company 1"
    assert table["expected"].iloc[0] < table["expected"].median()
    assert table["percent_low"].iloc[0] > 0
    assert table["wells"].sum() == len(after.benchmark("Well")) == 700


def test_classes_get_probabilities():
    loans = examples.loans(rows=600)
    ranking = rank(loans, "Defaulted", metrics=["pearson"])
    chances = ranking.predict(loans)
    assert chances["p(yes)"].mean() == pytest.approx((loans["Defaulted"] == "yes").mean(), abs=0.03)
    np.testing.assert_allclose(chances["p(yes)"] + chances["p(no)"], 1)
    assert ranking.what_if({"LatePayments": "LatePayments + 1"}).at[0, "change_low"] > 0
    with pytest.raises(InputError, match="needs an amount"):
        ranking.benchmark("Housing")


@pytest.fixture(scope="module")
def small_field():
    """Too few pads to prove a driver. The later wells have longer laterals and more sand."""
    table = fields.field("100 wells", 1002).table
    is_early = table["Completed"].rank() <= 80
    return rank(table[is_early], "Oil", metrics=["pearson"]), table[~is_early]


def test_a_forecast_uses_what_is_likely_although_unproven(small_field):
    ranking, later = small_field
    assert {"Length", "Sand"} - set(ranking.consensus.query("verdict == 'driver'").index)
    assert r2_score(later["Oil"], ranking.predict(later)["mean"]) > 0.4


def test_an_input_that_is_no_driver_may_be_left_out(small_field):
    ranking, later = small_field
    drivers = list(ranking.consensus.query("verdict == 'driver'").index)
    blank = later[[*drivers, "Well"]].reindex(columns=later.columns)
    forecast = ranking.predict(later[[*drivers, "Well"]])
    pd.testing.assert_frame_equal(forecast, ranking.predict(blank))
    assert forecast["warning"].str.contains("is blank").all()


def test_noise_is_forecast_as_its_mean():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 9))).add_prefix("x")
    forecast = rank(table, "x0", metrics=["pearson"]).predict(table)
    np.testing.assert_allclose(forecast["mean"], table["x0"].mean(), atol=0.01)


def test_a_benchmark_takes_no_property_of_the_rock_for_a_design(made_field):
    ranking = rank(made_field.table, "Oil", metrics=["pearson"])
    held, note = ranking.benchmark("Operator").attrs["notes"]
    assert "shown by location" in held
    assert "Pay" in held
    assert ranking.consensus.at["Pay", "verdict"] == "driver"
    assert [name for name in sorted(fields.DRIVERS) if name in note] == list(fields.LEVERS)


@pytest.mark.parametrize(
    ("slip", "warning"),
    [({"Longitude": 103.0}, "far from any well"), ({"Pay": 0.086}, "Pay is 0.086, beyond")],
)
def test_a_change_warns_of_a_doubtful_planned_well(field_ranking, made_field, slip, warning):
    planned, change = (
        made_field.table[NEEDED].head(1),
        {"Length": made_field.table["Length"].mean()},
    )
    assert field_ranking.what_if(change, planned).at[0, "warning"] == ""
    assert warning in field_ranking.what_if(change, planned.assign(**slip)).at[0, "warning"]


def test_a_change_to_an_unknown_level_lists_the_levels(field_ranking):
    with pytest.raises(InputError, match="Choose from: Company 1, Company 2"):
        field_ranking.what_if({"Operator": "Compny 1"})
