import re

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, examples, rank
from ranking_ops.api import Walk
from ranking_ops.settings import Settings
from ranking_ops.sources.raw import take_snapshots

FIELD = examples.field(rows=90)
JOIN = {"key": {"API": "API No"}, "aggregate": {"Proppant": "sum"}}
HISTORY = {"key": "API", "date": "Month", "sum": ["Oil", "Gas"], "months": [6, 12]}
DERIVE = {"SandPerFoot": "Proppant / LateralLength"}


def by_hand():
    table, stages, monthly = FIELD["headers"].copy(), FIELD["completions"], FIELD["monthly"]
    api = table["API"].str.replace("-", "")
    table["Proppant"] = (api + "0000").map(stages.groupby("API No")["Proppant"].sum())
    wells = monthly[(monthly["Oil"] > 0) | (monthly["Gas"] > 0)].groupby("API")
    for months in (6, 12):
        for volume in ("Oil", "Gas"):
            sums = wells.head(months).groupby("API")[volume].sum()[wells.size() >= months]
            table[f"{volume}_{months}m"] = api.astype(int).map(sums)
    table["FirstProduction"] = api.astype(int).map(wells["Month"].min())
    return table.assign(SandPerFoot=table["Proppant"] / table["LateralLength"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    for name, table in FIELD.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def walk_files(folder, **changes):
    given = {
        "source": str(folder / "headers.csv"),
        "join": JOIN | {"source": folder / "completions.csv"} | changes.pop("join", {}),
        "history": HISTORY | {"source": folder / "monthly.csv"} | changes.pop("history", {}),
        "derive": DERIVE,
        "response": "Oil_12m",
    }
    settings = Settings.parse(given | changes)
    return Walk(settings, {"source": take_snapshots(settings, {})}, None)


def test_three_tables_rank_exactly_as_the_one_made_by_hand(folder):
    ours = rank(
        folder / "headers.csv",
        "Oil_12m",
        join={"source": FIELD["completions"], **JOIN},
        history={"source": folder / "monthly.csv", **HISTORY},
        derive=DERIVE,
        roles={"Proppant": "feature"},
        units={"oil_12m": "bbl"},
    )
    theirs = rank(by_hand(), "Oil_12m")
    for step in ("clean_table", "consensus_rank", "metric_scores"):
        pd.testing.assert_frame_equal(ours[step], theirs[step], check_exact=True)
    assert ours.columns.at["Oil_12m", "unit"] == "bbl"
    young = by_hand().query("Oil_12m.isna()")["API"]
    assert f"no value for {len(young)} wells ({young.iloc[0]}," in " ".join(ours.notes)


def test_what_is_derived_from_an_outcome_is_an_outcome(folder):
    derive = DERIVE | {"A": "Gas_6m * Azimuth", "B": "A ^ 2 + TOC", "C": "Azimuth / Oil_12m"}
    roles = walk_files(folder, derive=derive)("column_roles")["role"]
    assert set(roles.index[roles == "outcome"]) == {"Oil_6m", "Gas_6m", "Gas_12m", "A", "B", "C"}
    assert set(roles[["SandPerFoot", "FirstProduction"]]) == {"feature"}


def test_a_derived_response_sets_aside_what_it_measures(walk):
    table = examples.wells(90).rename(columns={"Oil12": "Q"})
    derive = {"y": "1000 * Q / LateralLength", "Tight": "Stages / LateralLength"}
    roles = walk(table, derive=derive)("column_roles")["role"]
    assert roles[["Q", "LateralLength", "Tight"]].tolist() == ["outcome", "feature", "feature"]


def test_missing_codes_never_enter_the_arithmetic(walk):
    table = examples.wells(40)
    table.loc[3, "Stages"], table.loc[5, "Stages"] = -999, 0
    steps = walk(table, "Oil12", derive={"Spacing": "LateralLength / Stages"})
    assert steps("clean_table").query("Spacing.isna()").index.tolist() == [3, 5]
    assert "Spacing has no value in 1 row where" in steps("raw_table").attrs["notes"][-1]


def test_a_missing_code_is_no_volume(folder, tmp_path):
    monthly = FIELD["monthly"].copy()
    monthly.loc[0, "Oil"] = -999
    monthly.to_csv(tmp_path / "coded.csv", index=False)
    table = walk_files(folder, history={"source": tmp_path / "coded.csv"})("raw_table")
    is_coded = table["API"].str.replace("-", "").astype(int) == monthly.at[0, "API"]
    assert table["Oil_12m"].equals(by_hand()["Oil_12m"].mask(is_coded))
    assert table["Gas_12m"].equals(by_hand()["Gas_12m"])


def test_a_column_in_two_tables_is_kept_once_unless_they_differ(folder, tmp_path):
    other = FIELD["headers"][["API", "TOC", "Azimuth"]].eval("Azimuth = Azimuth + 1")
    other.to_csv(tmp_path / "other.csv", index=False)
    join = {"source": tmp_path / "other.csv", "key": "API", "aggregate": {}}
    table = walk_files(folder, join=join, derive={})("raw_table")
    assert list(table.filter(regex="TOC|Azimuth")) == ["TOC", "Azimuth", "Azimuth (join_1)"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"history": {"source": "absent.csv"}}, "absent.csv.*no such file. Check the path"),
        ({"join": {"key": "API"}}, "In `join`, for completions.csv: There is no `key` column"),
        ({"join": {"key": {"API": "Stage"}}}, "No row matches.*Set `key`"),
        ({"join": {"aggregate": {}}}, "API No repeats"),
        ({"history": {"sum": "Oyl"}}, "In `history`, for monthly.csv: .*Did you mean 'Oil'"),
        ({"derive": {"X": "Propant / 2"}}, "In `derive`, for X: .*Did you mean 'Proppant'"),
        ({"derive": {"TOC": "TOC / 2"}}, "already has 'TOC'"),
    ],
)
def test_a_fault_names_its_table_and_the_remedy(folder, changes, message):
    with pytest.raises(InputError, match=message):
        walk_files(folder, **changes)("raw_table")


def test_new_rows_get_derived_columns_computed_anew(folder):
    derive = DERIVE | {"Root": "sqrt(SandPerFoot)", "Days": "FirstProduction - 2020-01-01"}
    prepare = walk_files(folder, derive=derive)("preparation").final.apply
    rows = pd.DataFrame({"proppant": [400, -999], "LateralLength": 100, "SandPerFoot": 81})

    def root(table):
        return prepare(table, ["Root"])["Root"].fillna(0).tolist()

    assert root(rows) == [2, 9]
    assert root(rows[["SandPerFoot"]]) == [9, 9]
    assert prepare(pd.DataFrame({"FirstProduction": ["2020-02-01"]}), ["Days"]).iat[0, 0] == 31
    with pytest.raises(InputError, match="no column 'LateralLength'"):
        root(rows[["proppant"]])


def test_the_daily_volumes_of_volve(shared, tmp_path):
    book, volumes = shared / "data/field/volve_production.xlsx", ["BORE_OIL_VOL", "BORE_WAT_VOL"]
    days = pd.read_excel(book, engine="calamine")
    key = "NPD_WELL_BORE_NAME"
    months = days.groupby([key, days["DATEPRD"].dt.to_period("M")])[volumes].sum()
    producing = months[(months > 0).any(axis=1)].groupby(key)
    expected = producing.head(12).groupby(key).sum()[producing.size() >= 12]
    wells = days[[key, "NPD_WELL_BORE_CODE"]].drop_duplicates()
    history = {"source": book, "key": key, "date": "DATEPRD", "sum": volumes}
    settings = Settings.parse({"response": "BORE_OIL_VOL_12m", "history": history})
    table = Walk(settings, {"source": take_snapshots(settings, {"source": wells})}, None)(
        "raw_table"
    )
    sums = table.set_index(key)[[f"{name}_12m" for name in volumes]].dropna().sort_index()
    assert len(expected) == 5
    np.testing.assert_allclose(sums, expected, rtol=1e-12)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("\n", "\n,,bbl,Mcf\n", 1),
        lambda text: "Monthly volumes\n" + text,
        lambda text: text + "Total,,9e9,9e9\n",
        lambda text: re.sub(r"(\d{4})-(\d\d)-01", r"\1\2", text),
        lambda text: "\ufeff" + re.sub(r"(\d{4})-(\d\d)-01", r'"\2/01/\1"', text),
    ],
    ids=["semicolons", "units", "title", "total", "numbered months", "quoted dates"],
)
def test_a_history_is_read_however_it_was_saved(folder, tmp_path, rewrite):
    (tmp_path / "m.csv").write_text(rewrite((folder / "monthly.csv").read_text()), "utf-8")
    table = walk_files(folder, history={"source": tmp_path / "m.csv"})("raw_table")
    pd.testing.assert_frame_equal(table, by_hand(), check_dtype=False)


def test_a_history_is_the_same_in_many_pieces(folder, monkeypatch):
    monkeypatch.setattr("ranking_ops.sources.long.PIECE_BYTES", 5000)
    pd.testing.assert_frame_equal(walk_files(folder)("raw_table"), by_hand(), check_dtype=False)


def test_forecasts_and_changes_reach_a_derived_driver():
    wells = examples.wells(250).eval("Sand = ProppantPerFoot * LateralLength")
    saved = wells[["LateralLength", "Sand", "Porosity", "Oil12"]]
    result = rank(saved, "Oil12", derive={"Loading": "Sand / LateralLength"}, exclude="Sand")
    planned = saved.head(20).drop(columns="Oil12")
    given = planned.eval("Loading = Sand / LateralLength").drop(columns="Sand")
    pd.testing.assert_frame_equal(result.predict(planned), result.predict(given))
    by_sand, by_loading = (result.what_if({n: f"{n} * 1.3"}) for n in ("Sand", "Loading"))
    assert by_sand.at[0, "change"] == pytest.approx(by_loading.at[0, "change"])
    assert by_sand.at[0, "change_low"] > 0
