import json

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def chapter(shared, steps):
    reference = json.loads((shared / "reference/chapter.json").read_text())
    table = pd.read_csv(shared / reference["table"]).drop(columns="Well")
    return reference, steps(table.rename(columns={"Prod": "y"}))


def test_exact_scores(chapter):
    reference, read = chapter
    for name, expected in reference["exact"]["scores"].items():
        assert read(name)["score"].to_dict() == pytest.approx(expected, rel=1e-6), name


def test_estimated_scores(chapter):
    reference, read = chapter
    for name, expected in reference["estimated"]["scores"].items():
        error = (read(name)["score"] - pd.Series(expected["mean"])).abs()
        assert (error.sort_index() <= 4 * pd.Series(expected["sd"]).sort_index() + 0.005).all(), (
            name
        )


def test_printed_figures(chapter):
    reference, read = chapter
    printed = reference["printed_in_the_chapter"]
    for feature, p_value in printed["spearman_p_value"].items():
        assert read("spearman").loc[feature, "p_value"] == pytest.approx(p_value, abs=1e-5)
    relative = read("mutual_information")["relative"].to_dict()
    assert relative == pytest.approx(printed["relative_mutual_information"], abs=0.02)
