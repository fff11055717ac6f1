import numpy as np
import pandas as pd
import pytest

from ranking_ops.change import compare
from ranking_ops.examples import wells

TABLE = wells(480, seed=3)
OLD = TABLE.head(400)
ADDED = TABLE.index >= 400


@pytest.fixture(scope="module")
def previous(run):
    return run(OLD)


def material(changes):
    return set(changes.loc[changes["material"], ["kind", "subject"]].itertuples(index=False))


def row_counts(changes):
    return [changes.attrs["counts"][f"rows_{kind}"] for kind in ("added", "removed", "revised")]


def test_order_and_last_digits_are_no_change(run, previous):
    shuffled = OLD.sample(frac=1, random_state=0).iloc[:, ::-1]
    changes = compare(previous, run(shuffled.assign(TOC=shuffled["TOC"] / 3 * 3)))
    assert changes.attrs["headline"] == "No material change since the previous run."
    assert set(changes["kind"]) == {"psi"}
    assert (changes["size"] == 0).all()


@pytest.mark.parametrize("ids", ["unique", "none", "repeated"])
def test_rows_added_removed_and_revised(run, ids):
    table = {
        "unique": TABLE,
        "none": TABLE.drop(columns="Well"),
        "repeated": TABLE.assign(Well=[f"W-{row // 4}" for row in range(480)]),
    }[ids]
    new = table.drop(index=[1, 2, 8]).copy()
    new.loc[[20, 30], "Oil12"] += 100
    settings = {} if ids == "none" else {"id": "Well"}
    changes = compare(run(table.head(400), **settings), run(new, **settings))
    assert row_counts(changes) == [80, 3, 2]
    assert "(80 rows added, 3 rows removed, 2 rows revised)" in changes.attrs["headline"]
    if ids == "unique":
        assert "2 rows revised in Oil12: W-0021, W-0031." in set(changes["message"])


def test_numeric_ids_are_named_as_written(run):
    table = TABLE.assign(Well=5001097530000 + TABLE.index)
    changes = compare(run(table.head(479), id="Well"), run(table, id="Well"))
    assert "1 row added: 5001097530479." in set(changes["message"])


def test_losing_many_rows_is_material(run, previous):
    assert material(compare(previous, run(OLD.head(300)))) == {("rows_removed", "rows")}


def test_columns_that_came_or_went(run, previous):
    new = OLD.drop(columns="TOC").assign(Dip=np.sin(np.arange(400)), Azimuth=90)
    changes = compare(previous, run(new))
    assert {("column_removed", "TOC"), ("role", "Azimuth")} <= material(changes)
    assert not changes.set_index(["kind", "subject"]).loc[("column_added", "Dip"), "material"]


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("rows", ["all", "added", "three added"])
def test_feet_that_became_metres(run, rows, has_ids):
    table = TABLE if has_ids else TABLE.drop(columns="Well")
    metres = (table["LateralLength"] * 0.3048).round()
    new = table.assign(LateralLength=table["LateralLength"].mask(ADDED | (rows == "all"), metres))
    changes = compare(run(table.head(400)), run(new.head(403) if rows == "three added" else new))
    first = changes.iloc[0]
    assert (first["kind"], first["subject"], first["material"]) == ("units", "LateralLength", True)
    assert first["size"] == pytest.approx(0.3048, rel=0.001 if rows == "all" else 0.4)
    assert "Check its units" in changes.attrs["headline"]


def test_wells_that_kept_producing_did_not_change_units(run, previous):
    grown = OLD["Oil12"] * np.random.default_rng(0).uniform(1, 1.1, 400)
    assert not compare(previous, run(OLD.assign(Oil12=grown))).attrs["material"]


def test_psi_compares_the_added_rows_with_the_earlier_ones(run, previous):
    new = TABLE.assign(Azimuth=TABLE["Azimuth"].mask(ADDED, TABLE["Azimuth"] / 2 + 90))
    changes = compare(previous, run(new))
    edges = OLD["Azimuth"].quantile(np.arange(1, 10) / 10, "lower")
    buckets = pd.cut(new["Azimuth"], [-np.inf, *edges, np.inf])
    old, added = pd.crosstab(ADDED, buckets, normalize="index").to_numpy() + 1e-4
    assert material(changes) == {("psi", "Azimuth")}
    assert changes["size"].iloc[0] == pytest.approx(((old - added) * np.log(old / added)).sum())


def test_a_new_level_and_new_gaps_are_drift(run, previous):
    new = TABLE.assign(Landing=TABLE["Landing"].mask(ADDED, "Basal"), TOC=TABLE["TOC"].mask(ADDED))
    assert material(compare(previous, run(new))) == {("psi", "Landing"), ("psi", "TOC")}


def test_later_dates_are_not_material(run):
    table = TABLE.assign(Spud=pd.Timestamp("2020-01-01") + pd.to_timedelta(TABLE.index // 2, "D"))
    changes = compare(run(table.head(400)), run(table))
    assert changes.set_index("subject").loc["Spud", "size"] > 1
    assert not changes.attrs["material"]


def test_new_pads_are_not_drift(run):
    pads = wells(60, seed=1).drop(columns=["Well", "Pad"])
    table = pads.loc[pads.index.repeat(8)].reset_index(names="Pad").assign(Well=TABLE["Well"])
    changes = compare(run(table.head(400), group="Pad"), run(table, group="Pad"))
    assert changes.attrs["counts"]["largest_psi"] > 1
    assert not changes.attrs["material"]


@pytest.mark.parametrize("name", ["Azimuth", "Landing"])
def test_a_feature_that_drives_only_the_added_rows(run, previous, name):
    effect = (TABLE["Azimuth"] - 90) / 200 if name == "Azimuth" else (TABLE[name] == "Upper") * 0.6
    new = TABLE.assign(Oil12=TABLE["Oil12"] * np.exp(effect * ADDED))
    assert ("effect", name) in material(compare(previous, run(new)))


def test_settings(run, previous):
    changes = compare(previous, run(OLD, transform="standardize", threads=1))
    settings = changes.loc[changes["kind"] == "setting", ["subject", "after"]]
    assert settings.to_numpy().tolist() == [["transform", '"standardize"']]
    assert changes.attrs["headline"].endswith("(1 setting changed).")
    assert ("setting", "response") in material(compare(previous, run(OLD, response="TOC")))


@pytest.mark.filterwarnings("error")
def test_tables_with_nothing_in_common(run, previous):
    other = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["a", "b", "y"])
    assert row_counts(compare(previous, run(other, response="y"))) == [50, 400, 0]


@pytest.mark.parametrize("converted", [40, 400])
def test_a_few_corrections_do_not_hide_a_conversion(run, previous, converted):
    length = OLD["LateralLength"].astype(float)
    length = length.mask(OLD.index < converted, length * 0.3048) + 900 * (OLD.index >= 395)
    changes = compare(previous, run(OLD.assign(LateralLength=length)))
    assert material(changes) == {("units", "LateralLength")}
    assert changes["size"].iloc[0] == pytest.approx(0.3048, rel=0.01)


def test_a_header_in_another_case_or_unit_is_the_same_column(run):
    before = run(OLD.rename(columns={"LateralLength": "Length (ft)"}))
    recased = OLD.rename(columns={"LateralLength": "LENGTH (ft)", "Well": "WELL"})
    changes = compare(before, run(recased))
    assert set(changes["kind"]) == {"column_renamed", "psi"}
    assert not material(changes)
    metric = OLD.rename(columns={"LateralLength": "Length (m)"})
    metric["Length (m)"] *= 0.3048
    assert material(compare(before, run(metric))) == {("units", "Length (m)")}


def test_a_file_appended_to_itself_is_material(run, previous):
    changes = compare(previous, run(pd.concat([OLD, OLD])))
    assert material(changes) == {("rows_repeated", "rows")}


def test_a_row_that_gains_its_response_is_not_revised(run):
    earlier = OLD.assign(Oil12=OLD["Oil12"].mask(OLD.index >= 395))
    changes = compare(run(earlier), run(OLD))
    assert changes.attrs["counts"]["rows_answered"] == 5
    assert row_counts(changes) == [0, 0, 0]
    assert "5 rows with a new response" in changes.attrs["headline"]


@pytest.mark.parametrize("shown_by", [["Pad", "Elevation"], ["Elevation"]])
def test_three_new_pads_are_no_drift_although_their_wells_are_alike(run, shown_by):
    rng, pad = np.random.default_rng(0), np.arange(498) // 6
    pads = {"Pad": [f"P{n}" for n in pad], "Elevation": rng.normal(2500, 200, 83).round(1)[pad]}
    table = pd.DataFrame(pads)[shown_by].assign(
        Length=rng.uniform(4, 10, len(pad)), Oil12=rng.normal(100, 10, len(pad))
    )
    assert material(compare(run(table.head(480)), run(table))) == set()
