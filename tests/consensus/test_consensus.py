import numpy as np
import pandas as pd
import pytest

from ranking_ops import examples, rank
from ranking_ops.consensus.directions import shape_of


def drivers(ranking):
    return set(ranking.consensus.index[ranking.consensus["verdict"] == "driver"])


def test_planted_effects_get_their_order_direction_and_verdict(planted_ranking):
    consensus = planted_ranking.consensus
    assert list(consensus.index[:3]) == planted_ranking.selected == ["line", "curve", "fall"]
    assert list(consensus["direction"][:3]) == ["increases", "optimum", "decreases"]
    assert drivers(planted_ranking) == {"line", "curve", "fall"}
    assert list(consensus.loc["proxy", ["verdict", "redundant_with"]]) == ["redundant", "line"]
    assert set(consensus.loc[["a", "b"], "verdict"]) == {"no_evidence"}
    assert list(consensus.index[consensus["controllable"]]) == ["fall"]
    assert planted_ranking.verdict["verdict"] == "usable"


def test_scores_fall_with_rank_and_intervals_hold_it(planted_ranking):
    consensus = planted_ranking.consensus
    assert consensus["score"].is_monotonic_decreasing
    assert consensus["rank"].between(consensus["rank_low"], consensus["rank_high"]).all()
    assert consensus.at["line", "rank_high"] <= 2
    assert list(consensus.loc["a", ["rank_low", "rank_high"]]) == [4, 6]


def test_the_subset_curve_follows_the_planted_variances(planted_ranking):
    explained = np.cumsum([4, 2, 0.64]) / (4 + 2 + 0.64 + 0.25)
    np.testing.assert_allclose(planted_ranking["subset_curve"]["skill"][:3], explained, atol=0.12)


def test_mean_rank_is_the_mean_over_the_voting_metrics(planted):
    ranking = rank(planted, "y", consensus="mean_rank", metrics=["pearson", "spearman", "vif"])
    x = planted.drop(columns="y")
    ranks = [x.corrwith(planted["y"], method=m).abs().rank(ascending=False)
             for m in ("pearson", "spearman")]  # fmt: skip
    assert ranking.consensus["mean_rank"].to_dict() == (sum(ranks) / 2).to_dict()
    assert ranking.consensus["mean_rank"].is_monotonic_increasing


def test_a_weight_and_a_kept_feature_are_obeyed(planted):
    ranking = rank(planted, "y", weights={"pearson": 1000}, keep=["b"])
    assert list(ranking.consensus.index[:2]) == ["line", "proxy"]
    assert ranking.weights.at["pearson", "weight"] == 1000
    assert {"b", "line", "curve", "fall"} <= set(ranking.selected)


def test_the_result_ignores_column_order_units_index_and_threads(planted, planted_ranking):
    changed = planted[planted.columns[::-1]].set_axis([5] * len(planted))
    changed = changed.assign(line=changed["line"] * 1e9, fall=changed["fall"] * 1.8 + 32)
    again = rank(changed.assign(y=changed["y"] / 6.29), "y", controllable=["fall"], threads=1)
    pd.testing.assert_frame_equal(again.consensus, planted_ranking.consensus, atol=1e-6)


def test_the_same_seed_repeats_exactly(planted, planted_ranking):
    again = rank(planted, "y", controllable=["fall"])
    pd.testing.assert_frame_equal(again.consensus, planted_ranking.consensus, check_exact=True)
    pd.testing.assert_frame_equal(again.scores, planted_ranking.scores, check_exact=True)


@pytest.mark.parametrize("prefer", [[], ["copy 2"]])
def test_near_copies_rank_first_with_exactly_one_driver(planted, prefer):
    rng = np.random.default_rng(0)
    copies = {f"copy {n}": planted["line"] + 0.03 * n * rng.normal(size=160) for n in range(4)}
    consensus = rank(planted.assign(**copies), "y", prefer=prefer).consensus
    family = consensus.loc[["line", *copies]]
    assert set(family["family"]) == {consensus.index[0]} >= set(prefer)
    assert family["verdict"].value_counts().to_dict() == {"redundant": 4, "driver": 1}
    assert consensus["verdict"].iloc[0] == "driver"


def test_twins_whose_difference_matters_are_both_drivers():
    rng = np.random.default_rng(0)
    top, thickness = rng.normal(size=(2, 200))
    frame = pd.DataFrame({"top": top, "base": top + 0.2 * thickness, "a": rng.normal(size=200)})
    ranking = rank(frame.assign(y=thickness + 0.3 * rng.normal(size=200)), "y")
    assert drivers(ranking) == {"top", "base"}
    assert set(ranking.selected) == {"top", "base"}


def test_one_informative_binary_column_beats_continuous_noise():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(150, 6))).add_prefix("x")
    frame["flag"] = rng.integers(2, size=150)
    ranking = rank(frame.assign(y=frame["flag"] + rng.normal(size=150)), "y")
    assert ranking.consensus.index[0] == "flag"
    assert drivers(ranking) == {"flag"}


def test_noise_against_a_coin_flip_has_no_signal():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(120, 5))).add_prefix("x")
    ranking = rank(frame.assign(y=rng.choice(["heads", "tails"], 120)), "y", keep=["x0"])
    assert ranking.verdict["verdict"] == "no_signal"
    assert repr(ranking).startswith("No signal")
    assert ranking.selected == []
    assert set(ranking.consensus["verdict"]) == {"no_evidence"}


def test_shared_pad_effects_are_no_signal():
    rng = np.random.default_rng(3)
    pad = np.repeat(np.arange(20), 8)
    values = rng.normal(size=(20, 5))[pad] + 0.1 * rng.normal(size=(160, 5))
    frame = pd.DataFrame(values, columns=[*"abcd", "y"])
    assert rank(frame.assign(pad=pad), "y", group="pad").verdict["verdict"] == "no_signal"


def test_relabelling_classes_changes_nothing(planted):
    classes = pd.qcut(planted["y"], 3, labels=False)
    first, second = (
        rank(planted.assign(y=np.array(labels)[classes]), "y")
        for labels in (["low", "mid", "high"], ["c", "a", "b"])
    )
    pd.testing.assert_frame_equal(first.consensus, second.consensus, atol=1e-6)
    assert first.consensus.index[0] == "line"
    assert "skipped, because" in first.weights.at["pearson", "reason"]


def test_the_example_wells_give_their_documented_drivers():
    assert drivers(rank(examples.wells(), "Oil12")) == {
        *examples.WELL_DRIVERS,
        "Latitude",
        "Longitude",
    }


def test_the_chapter_gives_porosity_then_brittleness(shared):
    ranking = rank(shared / "data/teaching/unconv_MV_v4.csv", "Prod")
    assert list(ranking.consensus.index[:2]) == ranking.selected == ["Por", "Brittle"]
    assert drivers(ranking) == {"Por", "Brittle"}


@pytest.mark.parametrize(
    ("curve", "shape"),
    [([0, 2, 1.9], "increases"), ([0, 2, 1], "optimum"), ([1, 0, 2], "trough"),
     ([3, 1, 0], "decreases"), ([1, 2, 0, 1], "varies")],
)  # fmt: skip
def test_shapes(curve, shape):
    assert shape_of(np.array(curve)) == shape


def test_dimensionality_has_the_closed_forms(planted_ranking):
    row = planted_ranking["dimensionality"].loc["recommended"]
    expected = [4, 0.8**3, np.pi / 6]
    assert list(row[["log10_rows_needed", "coverage", "sphere_share"]]) == pytest.approx(expected)


@pytest.mark.parametrize(("difference", "count"), [(0.1, 1), (0.5, 2)])
def test_a_near_copy_drives_only_if_its_difference_matters(difference, count):
    # The difference is significant in both tables, and is 1% or 25% of the noise.
    depth, apart, other, noise = np.random.default_rng(0).normal(size=(4, 4000))
    frame = pd.DataFrame({"depth": depth, "deepest": depth + 0.15 * apart, "other": other})
    ranking = rank(frame.assign(y=depth + difference * apart + noise), "y")
    assert len(drivers(ranking)) == count
