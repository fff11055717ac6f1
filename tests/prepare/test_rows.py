"""Gaps, listwise deletion, the response's reading and the analysis table."""

import io

import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError, examples, graph
from ranking_ops.values import table_of

ROW = np.arange(100)


def table(**gaps):
    frame = pd.DataFrame(np.random.default_rng(2).normal(size=(100, 4)), columns=[*"abcy"])
    for name, rows in gaps.items():
        frame.loc[rows, name] = np.nan
    return frame


@pytest.mark.parametrize(
    ("gaps", "missing", "used"), [(10, "auto", 90), (11, "auto", 100), (11, "listwise", 89)]
)
def test_listwise_deletion_costs_at_most_a_tenth(gaps, missing, used, walk):
    rows = walk(table(a=ROW[:gaps]), missing=missing)("complete_rows")
    assert len(rows) == rows.attrs["rows_used"] == used


def test_coverage_is_measured_among_rows_with_a_response(walk):
    steps = walk(table(y=ROW[:60], a=ROW[:62], b=ROW[70:]))
    assert list(steps("analysis_table")) == ["a", "c", "y"]
    assert list(steps("analysis_table").index) == list(ROW[62:])


def test_a_feature_that_deletion_makes_constant_is_set_aside(walk):
    steps = walk(table(a=[0]).assign(b=ROW == 0))
    assert list(steps("analysis_table")) == ["a", "c", "y"]
    assert steps("column_roles").at["b", "role"] == "excluded"


def test_it_is_said_whether_the_lost_rows_differ(walk):
    biased = walk(table(a=table()["y"].nlargest(10).index))("complete_rows")
    assert "They differ from the rest in y (higher)." in biased.attrs["notes"][-1]
    assert "do not differ" in walk(table(a=ROW[::10]))("complete_rows").attrs["notes"][-1]


def test_completeness_and_patterns(walk):
    steps = walk(table(a=ROW[:10], b=ROW[7:12], y=[99]))
    assert list(steps("completeness")["missing"]) == pytest.approx([0.1, 0.05, 0, 0.01])
    assert list(steps("completeness")["rows_lost"]) == [7, 2, 0, 1]
    patterns = steps("gap_patterns").set_index("columns")["rows"].to_dict()
    assert patterns == {"(no gaps)": 87, "a": 7, "a, b": 3, "b": 2, "y": 1}
    assert list(steps("gap_map").mean()) == pytest.approx([0.1, 0.05, 0, 0.01])


def test_summary_statistics_equal_pandas(walk):
    frame = table(a=ROW[:30])
    expected = frame.describe([0.1, 0.5, 0.9]).T
    summary = walk(frame)("summary_statistics")
    ours = summary[["count", "mean", "std", "min", "P10", "P50", "P90", "max"]]
    np.testing.assert_allclose(ours, expected)


def test_dates_are_decimal_years(walk):
    dates = pd.to_datetime(["2020-01-01", "2020-07-02", "1969-01-01", None] * 25)
    years = walk(table().assign(a=dates))("analysis_table")["a"]
    np.testing.assert_array_equal(years[:4], [2020, 2020.5, 1969, np.nan])


@pytest.mark.parametrize(
    ("name", "values", "task", "classes"),
    [
        ("Facies", ROW % 5, None, ["0", "1", "2", "3", "4"]),
        ("target", ROW % 3, None, ["0", "1", "2"]),
        ("Failed", ROW % 2 == 0, None, ["False", "True"]),
        ("y", 10 - 8 * (ROW % 2), None, ["2", "10"]),
        ("Churn", ["Yes", "no"] * 50, None, ["no", "Yes"]),
        ("Rating", ROW % 5, "classification", ["0", "1", "2", "3", "4"]),
        ("Rating", ROW % 5, None, None),
        ("Failure count", ROW % 5, None, None),
        ("y", np.random.default_rng(0).poisson(2, 100), None, None),
        ("Facies", ROW % 5, "regression", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_how_the_response_is_read(name, values, task, classes, walk):
    steps = walk(table().drop(columns="y").assign(**{name: values}), name, task=task)
    response = steps("analysis_table")[name]
    assert list(response.cat.categories) == classes if classes else response.dtype == float
    if not task and name != "Churn" and name != "Failed":
        assert "read as" in steps("column_roles").attrs["notes"][0]


def test_relabelling_classes_changes_no_code(walk):
    frame = table().assign(Facies=ROW % 4)
    relabelled = frame.assign(Facies=frame["Facies"].map({0: 7, 1: 30, 2: 1, 3: 4}))
    first, second = (walk(f, "Facies")("analysis_table")["Facies"] for f in (frame, relabelled))
    assert list(first.cat.codes) == list(second.cat.codes)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table().head(9), "at least 10"),
        (table().head(0), "no rows"),
        (table().assign(y=3), "in every row"),
        (table().assign(y=np.nan), "no values"),
        (table().assign(y=[f"n{i}" for i in ROW]), "too many for classes"),
        (table().assign(a=1, b=2, c=3), "No column is left.*constant"),
    ],
    ids=range(6),
)
def test_tables_that_cannot_be_ranked(frame, message, walk):
    with pytest.raises(InputError, match=message):
        walk(frame)("analysis_table")


def test_row_labels(walk):
    frame = table(y=[0]).assign(Pad=ROW // 10, Tag=ROW * 2.5)
    assert list(walk(frame)("row_labels")["id"][:2]) == ["2", "3"]
    labels = walk(frame, id="tag", group="pad")("row_labels")
    assert list(labels.iloc[0]) == ["2.5", "0"]


@pytest.mark.parametrize(
    ("frame", "response"), [(examples.wells(80), "Oil12"), (examples.loans(80), "Defaulted")]
)
def test_every_table_survives_parquet(frame, response, walk):
    steps = walk(frame.assign(Spud=pd.date_range("2020", periods=80)), response)
    for name, step in graph.build().items():
        if step.stage in ("sources", "prepare"):
            if (table := table_of(steps(name))) is None:
                assert name in ("age", "run_life", "lives")
                continue
            stored = pd.read_parquet(io.BytesIO(table.to_parquet()))
            pd.testing.assert_frame_equal(stored, table, obj=name)
            assert stored.attrs == table.attrs


@pytest.mark.parametrize(
    "classes",
    ["No hit,Hit", "not_failed,failed", "NonCommercial,Commercial", "Unsuccessful,Successful",
     "No,Yes", "East,North", "No. 1,No. 2"],
)  # fmt: skip
def test_a_label_that_denies_the_other_is_the_negative_class(classes, walk):
    for labels in (classes.split(","), classes.split(",")[::-1]):
        table = pd.DataFrame({"a": np.arange(40) % 7, "y": labels * 20})
        assert list(walk(table)("analysis_table")["y"].cat.categories) == classes.split(",")
