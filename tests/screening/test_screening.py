import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from ranking_ops import InputError
from ranking_ops.api import Walk
from ranking_ops.examples import loans
from ranking_ops.settings import Settings
from ranking_ops.sources.snapshot import take_snapshot
from ranking_ops.values import Skipped

SPLIT = {"column": "Sample", "reference": "train"}
TREE = {"bucketed_table": {"method": "tree"}}
STEPS = (
    "screening_rows", "bucketed_table", "bucket_table", "bucket_tests", "woe_correlation_matrix",
    "information_value", "psi", "screening",
)  # fmt: skip


def steps(frame, response="y", **settings):
    study = Settings.parse({"response": response, **settings})
    return Walk(study, {"source": take_snapshot(study, frame)}, None)


def noise(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    return table.assign(y=rng.normal(size=rows))


def divergence(buckets, sides):
    shares = pd.crosstab(buckets, sides, normalize="columns").to_numpy().T + 1e-4
    return ((shares[0] - shares[1]) * np.log(shares[0] / shares[1])).sum()


def from_file(tmp_path, frame, text):
    (tmp_path / "buckets.yml").write_text(text)
    return steps(frame, buckets=str(tmp_path / "buckets.yml"))


def test_the_credit_table(shared):
    reference = json.loads((shared / "reference/credit.json").read_text())
    split = {"column": "sample", "reference": "train"}
    table = pd.read_csv(shared / reference["table"])
    read = steps(table, buckets=str(shared / reference["buckets"]), split=split)
    for name in ("information_value", "psi"):
        assert read(name)["score"].to_dict() == pytest.approx(reference[name], abs=2e-6)
    result = read("screening")
    predictive = result.index[result["dropped_by"] != "information_value"]
    assert list(predictive) == reference["kept_by_iv_above_0.02"]
    assert list(result.index[result["kept"]]) == reference["kept_after_woe_correlation_above_0.6"]


def test_quantile_buckets_equal_pandas():
    table = noise(500, 1)
    table["y"] += table["x0"]
    read = steps(table, options={"conditional_separation": {"threshold": 0.5}})
    deciles, is_high = pd.qcut(table["x0"], 10), table["y"] >= 0.5
    row = read("information_value").loc["x0"]
    assert row["score"] == pytest.approx(divergence(deciles, is_high))
    assert row["chance"] == pytest.approx(chi2.ppf(0.95, 9) * (1 / is_high.value_counts()).sum())
    assert row["band"] == "strong"
    assert_allclose(read("bucket_table")["high_rate"], is_high.groupby(deciles).mean())
    assert read("bucket_table")["weight_of_evidence"].iloc[0] > 0
    assert isinstance(read("psi"), Skipped)


def test_each_step_drops_the_feature_planted_for_it():
    result = steps(loans(6000), "Defaulted", split=SPLIT)("screening")
    dropped = result.loc[~result["kept"], "dropped_by"].to_dict()
    assert dropped == {"Age": "information_value", "Inquiries": "psi", "CreditLimit": "correlation"}
    assert result.loc["CreditLimit", "reason"].endswith("with Income")


def test_a_shuffled_index_and_other_units_change_nothing():
    table = loans(500)
    other = table.assign(Income=table["Income"] * 1e9).set_axis(np.arange(500)[::-1] % 7)
    expected, result = (steps(t, "Defaulted", split=SPLIT)("screening") for t in (table, other))
    pd.testing.assert_frame_equal(result, expected)


@pytest.mark.parametrize("options", [{}, TREE])
@pytest.mark.parametrize("positives", [100, 10])
def test_noise_passes_no_more_often_than_the_level(options, positives):
    table = noise(200, 150).assign(y=np.arange(200) % (200 // positives) == 0)
    result = steps(table, options=options)("screening")
    assert (result["dropped_by"] != "information_value").mean() < 0.1


def test_grouped_noise_does_not_pass():
    table = noise(40, 100).loc[np.repeat(np.arange(40), 15)].reset_index(names="pad")
    table.iloc[:, 1:] += np.random.default_rng(1).normal(0, 0.05, (600, 101))
    assert steps(table, group="pad")("information_value")["beyond_chance"].mean() < 0.1


def test_a_tree_finds_the_steps():
    table = noise(3000, 1)
    table["y"] += 2 * table["x0"].between(-1, 0.5)
    buckets = steps(table, options=TREE)("bucketed_table")["x0"]
    edges = table["x0"].groupby(buckets).max().to_numpy()[:-1]
    assert len(edges) <= 4
    assert all(np.abs(edges - true).min() < 0.06 for true in (-1, 0.5))


@pytest.mark.parametrize("common", [495, 505])
def test_a_mostly_constant_feature_is_still_cut(common):
    table = noise(400, 2)
    table["x0"] = np.where(np.arange(400) % 20, common, 500 + table["x0"])
    assert sorted(steps(table)("bucketed_table")["x0"].value_counts()) == [20, 380]


def test_small_samples_show_no_drift():
    table = noise(200, 100).assign(Sample=np.where(np.arange(200) % 4, "train", "test"))
    result = steps(table, split=SPLIT)("psi")
    assert result["score"].mean() > 0.2
    assert result["beyond_chance"].sum() <= 1


def test_a_sample_that_misses_a_bucket_has_a_finite_psi():
    table = noise(400, 2)
    table["Sample"] = np.where((table["x0"] > 0) & (table.index % 2), "test", "train")
    row = steps(table, split=SPLIT)("psi").loc["x0"]
    edges = table.loc[table["Sample"] == "train", "x0"].quantile(np.arange(1, 10) / 10, "lower")
    buckets = pd.cut(table["x0"], [-np.inf, *edges, np.inf])
    assert row["score"] == pytest.approx(divergence(buckets, table["Sample"]))
    assert row["beyond_chance"]


@pytest.mark.parametrize(
    ("values", "reference"),
    [
        (pd.date_range("2020-01-01", periods=100), "2020-03-01"),
        (pd.date_range("2020-01-01", periods=100, tz="UTC"), "2020-03-01"),
        ([2.0] * 60 + [3.0] * 40, 2),
        ([True] * 60 + [False] * 40, True),
        (["Old"] * 60 + ["New"] * 39 + [None], " old"),
    ],
)
def test_kinds_of_split(values, reference):
    read = steps(
        noise(100, 2).assign(when=values), split={"column": "when", "reference": reference}
    )
    assert list(read("screening_rows")["sample"] == 0) == [True] * 60 + [False] * 40
    assert "60 reference rows" in read("screening").attrs["notes"][0]


@pytest.mark.parametrize(
    ("column", "reference", "message"),
    [
        ("Sample", "trian", "'train'"),
        ("when", "soon", "holds dates"),
        ("when", "1999", "one sample"),
    ],
)
def test_a_bad_split_is_refused(column, reference, message):
    table = loans(100).assign(when=pd.date_range("2020-01-01", periods=100))
    with pytest.raises(InputError, match=message):
        steps(table, "Defaulted", split={"column": column, "reference": reference})("psi")


def test_a_file_gives_edges_groups_specials_and_gaps_their_buckets(tmp_path):
    table = noise(100, 1).assign(a=[1, 2, 3, 7.5, None] * 20, b=["no", "on", "x", "z", None] * 20)
    text = """
    a: {type: numerical, map: [2], right: false, specials: {odd: [7.5]}}
    b: {type: categorical, map: {no: 0, on: 1, x: 1}, missing_bucket: 0}
    gone: {type: numerical, map: []}
    """
    buckets = from_file(tmp_path, table, text)("bucketed_table").head(5)
    assert list(buckets["a"]) == ["[-inf, 2)", "[2, inf)", "[2, inf)", "special: odd", "missing"]
    assert list(buckets["b"]) == ["is 'no'", "is 'on', 'x'", "is 'on', 'x'", "other", "is 'no'"]
    assert "gone" in buckets.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x0: [", "not valid YAML"),
        ("", "top level"),
        ("x0: {type: numerical}", "x0.map"),
        ("x0: {type: categorical, map: [1]}", "list of edges"),
        ("x9: {type: numerical, map: [1]}", "none of the ranked"),
        ("text: {type: numerical, map: [1]}", "not ranked as a number"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, noise(50, 1).assign(text=["p", "q"] * 25), text)("screening")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        steps(noise(50, 1), buckets=str(tmp_path / "none.yml"))("screening")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("response", ["Defaulted", "Housing"])
def test_every_table_survives_parquet(tmp_path, response):
    read = steps(loans(300), response, split=SPLIT, options=TREE)
    skipped = {name for name in STEPS if isinstance(read(name), Skipped)}
    assert skipped == ({"information_value", "screening"} if response == "Housing" else set())
    for name in set(STEPS) - skipped:
        read(name).to_parquet(tmp_path / "table")
        stored = pd.read_parquet(tmp_path / "table")
        pd.testing.assert_frame_equal(stored, read(name))
        assert stored.attrs == read(name).attrs
