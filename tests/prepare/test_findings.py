import numpy as np
import pandas as pd
import pytest

from ranking_ops import examples


@pytest.fixture
def wells():
    return examples.wells(200).dropna().reset_index(drop=True)


@pytest.fixture
def found(walk):
    return lambda frame, **settings: walk(frame, "Oil12", **settings)("findings").set_index("check")


def test_a_clean_table_has_none(wells, found):
    assert found(wells).empty


def test_extreme_values_are_named_with_their_effect_and_kept(wells, found, walk):
    wells.loc[[5, 9], "LateralLength"] = [3e5, 8e5]
    finding = found(wells).loc["extreme_values"]
    assert finding["wells"] == ", ".join(wells["Well"][[9, 5]])
    r, without = (t["LateralLength"].corr(t["Oil12"]) for t in (wells, wells.drop([5, 9])))
    assert f"is {r:.2f}, and {without:.2f} without the farthest 2 rows" in finding["message"]
    assert walk(wells, "Oil12")("analysis_table")["LateralLength"].max() == 8e5


def test_a_spike_at_zero_but_not_a_count(wells, found):
    wells.loc[:19, "ProppantPerFoot"] = 0
    wells["Workovers"] = np.random.default_rng(0).geometric(0.15, len(wells)) - 1
    spikes = found(wells).loc[["zero_spike"]]
    assert spikes[["column", "rows"]].to_numpy().tolist() == [["ProppantPerFoot", 20]]


def test_duplicates_and_repeated_ids(wells, found):
    more = pd.concat([wells, wells.iloc[[3]], wells.iloc[[7]].assign(Porosity=8.123)])
    named = found(more)["wells"]
    assert named.to_dict() == {"duplicate_rows": wells["Well"][3], "repeated_ids": wells["Well"][7]}


def test_values_out_of_range_come_first(wells, found):
    wells.loc[4, "Porosity"] = 120
    table = found(wells, ranges={"porosity": [0, 100], "TOC": [0, None]})
    assert list(table.index) == ["out_of_range", "extreme_values"]
    assert table["wells"].iloc[0] == wells["Well"][4]


def test_rare_classes(wells, found):
    wells["Oil12"] = np.resize(["high", "low"], len(wells))
    wells.loc[2, "Oil12"] = "dry"
    assert found(wells).at["rare_classes", "wells"] == wells["Well"][2]
