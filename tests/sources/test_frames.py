from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from ranking_ops import Settings
from ranking_ops.sources.snapshot import take_snapshot

CHANGES = {
    "integers": lambda t: t.astype({"Stages": int, "Oil12": "int32"}),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.astype(object),
    "text": lambda t: t.astype(str),
    "decimals": lambda t: t.assign(TOC=t["TOC"].map(lambda v: Decimal(str(v)))),
    "sparse": lambda t: t.astype({"Stages": pd.SparseDtype(float)}),
    "unused levels": lambda t: t.assign(
        Landing=t["Landing"].astype("category").cat.add_categories("Unused")
    ),
    "shuffled index": lambda t: t.set_axis(np.random.default_rng(0).permutation(len(t))),
    "repeated index": lambda t: t.set_axis([7] * len(t)),
    "named index": lambda t: t.set_index("Well"),
    "two-level index": lambda t: t.set_index(["Well", t.index]),
    "two-level columns": lambda t: t.set_axis(pd.MultiIndex.from_product([t, [""]]), axis=1),
    "infinities": lambda t: t.fillna(np.inf),
    "a constant": lambda t: t.assign(Constant=3),
}


@pytest.mark.parametrize("change", CHANGES)
def test_how_a_frame_holds_its_values_does_not_matter(change, wells, walk):
    given = CHANGES[change](wells)
    before = given.copy()
    steps, plain = walk(given, "Oil12"), walk(wells, "Oil12")
    for name in ("analysis_table", "row_labels"):
        pd.testing.assert_frame_equal(steps(name), plain(name))
    pd.testing.assert_frame_equal(given, before)


@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow"])
def test_other_types(backend, walk):
    frame = pd.DataFrame(
        {
            "flag": [True, False, None],
            "moment": pd.to_datetime(["2020-01-01 01:00+01:00", None, None]),
            "wait": pd.to_timedelta(["36h", None, "1D"]),
            "key": [2**60 + 1, 2**60 + 2, 2**60 + 3],
            "code": pd.Categorical([1, 2, None]),
            "y": [[1], [2], None],
        }
    )
    table = walk(frame.convert_dtypes(dtype_backend=backend) if backend else frame)("raw_table")
    first = ["True", pd.Timestamp("2020-01-01"), 1.5, str(2**60 + 1), "1", "[1]"]
    assert list(table.iloc[0]) == first
    assert list(table.count()) == [2, 1, 2, 3, 2, 2]


def test_names_become_distinct_text(walk):
    frame = pd.DataFrame(np.eye(5), columns=[0, "a", "a ", "a (2)", ""])
    assert list(walk(frame, "0")("raw_table")) == ["0", "a", "a (3)", "a (2)", "Unnamed: 4"]


def test_the_digest_follows_the_content_and_the_snapshot_does_not(wells):
    study, frame = Settings(response="Oil12"), wells.copy()
    snapshot = take_snapshot(study, frame)
    assert take_snapshot(study, frame.set_axis(frame.index + 5)).digest == snapshot.digest
    frame.loc[0, "Porosity"] = 99.0
    assert snapshot.content.equals(wells)
    others = [frame, wells.rename(columns={"TOC": "toc"}), wells.replace("Lower", "Low")]
    assert snapshot.digest not in {take_snapshot(study, other).digest for other in others}
