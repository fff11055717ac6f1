"""Follow the tutorial as a reader would, and hold it to the truth planted in the example."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from docs import walkthrough
from pipelines import open_run
from pipelines.orchestration.workspace import load_workspace
from ranking_ops import examples

pytestmark = pytest.mark.slow

# What each driver multiplies a well's oil by.
PLANTED = {
    "LateralLength": lambda feet: feet**0.8,
    "Porosity": lambda percent: percent**1.1,
    "ProppantPerFoot": lambda pounds: pounds**0.45,
    "WellSpacing": lambda feet: np.minimum(feet, 900) ** 0.4,
    "Brittleness": lambda index: 0.55 + 0.45 * np.exp(-(((index - 50) / 16) ** 2)),
}


def planted_gain(feature, low, high):
    return 100 * (PLANTED[feature](high) / PLANTED[feature](low) - 1)


def planted_product(wells):
    return np.prod([factor(wells[name]) for name, factor in PLANTED.items()], axis=0)


def quoted(first_cell):
    """The numbers in the other cells of one row of the page's tables."""
    cells = re.search(rf"^\| {first_cell} \|(.+)", walkthrough.TEXT, re.MULTILINE)[1]
    return [float(number) for number in re.findall(r"[\d.]+", cells.replace(",", ""))]


def test_the_tutorial_reaches_the_planted_truth(project, monkeypatch):
    folder = project.folder
    project.path.unlink()
    monkeypatch.setenv("RANKING_OPS_HOME", str(folder / ".ranking-ops"))
    blocks = iter(walkthrough.blocks("sh"))

    def follow(options="", status=0):
        done = walkthrough.run(f"{next(blocks)} {options}", folder)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def table(key):
        return pd.DataFrame(json.loads(follow("--format json"))[key])

    follow()
    study = yaml.safe_load((folder / "configs/field.yaml").read_text())
    assert study == yaml.safe_load(*walkthrough.blocks("yaml"))

    check_ranking(follow(), open_run("field"))
    check_forecast(table("forecasts"), pd.read_csv(folder / "pad.csv"))
    check_change(table("changes").iloc[0], "ProppantPerFoot", 1600, 2000)
    check_change(table("changes").iloc[0], "WellSpacing", 660, 880)
    for planned in (None, folder / "pad.csv"):
        shorter = open_run("field").what_if({"LateralLength": "LateralLength * 0.9"}, planned)
        truth = planted_gain("LateralLength", 1, 0.9)
        assert shorter.at[0, "percent"] == pytest.approx(truth, rel=0.15)
    assert table("levels")["percent"].abs().max() < 6.5

    assert "No material change" in follow()
    forecast_check = open_run("field")["forecast_check"]
    assert 20 <= len(forecast_check) <= 30
    assert forecast_check.attrs["is_sound"]
    assert "looks truncated" in follow(status=2)
    assert len(table("runs")) == 2

    # The servers start on free ports, since the usual ones may be taken.
    scheduling, serving = next(blocks).splitlines()
    assert walkthrough.run(scheduling, folder).returncode == 0
    [schedule] = load_workspace().schedules
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 6 * * 1", "America/Denver")
    assert serving == "ranking-ops ui"
    with project.ui():
        assert next(blocks, None) is None


def check_ranking(printed, result):
    consensus = result.consensus
    drivers = set(consensus.index[consensus["verdict"] == "driver"])
    assert drivers == {*examples.WELL_DRIVERS, "Latitude", "Longitude"}
    for line in walkthrough.blocks("text")[0].splitlines():
        assert re.search(".+".join(line.split()), printed)
    assert set(result.columns.loc[["Oil_6m", "Gas_12m"], "role"]) == {"outcome"}

    for feature in ("LateralLength", "Porosity", "ProppantPerFoot", "WellSpacing"):
        effect, (low, high, found, planted) = result.effects.loc[feature], quoted(feature)
        truth = planted_gain(feature, effect["low"], effect["high"])
        assert [low, high] == pytest.approx([effect["low"], effect["high"]], rel=0.03)
        assert planted == pytest.approx(truth, abs=1)
        assert found == pytest.approx(effect["percent"], abs=2)
        assert effect["percent_low"] < truth < effect["percent_high"]
    assert result.effects.at["Brittleness", "turn"] == pytest.approx(50, abs=3)

    # The README names these three, and their share of the vote.
    weight = result.weights["weight"]
    three = ["inclusion_probability", "permutation_importance", "conditional_importance"]
    assert weight[three].sum() / weight.sum() == pytest.approx(0.9, abs=0.04)


def check_forecast(forecast, pad):
    """The rock that no column records is taken from the ten nearest wells."""
    wells, place = examples.wells(), ["Latitude", "Longitude"]
    nearest = wells.loc[((wells[place] - pad[place].mean()) ** 2).sum(axis=1).nsmallest(10).index]
    truth = planted_product(pad) * (nearest["Oil12"] / planted_product(nearest)).mean()
    assert forecast["mean"].to_numpy() == pytest.approx(truth, rel=0.1)
    assert list(forecast[["p10", "mean", "p90"]].mean()) == pytest.approx(
        [140_000, 170_000, 200_000], rel=0.06
    )
    assert not forecast["warning"].any()


def check_change(gain, feature, before, after):
    *found, planted = quoted(f"{feature}={after}")
    truth = planted_gain(feature, before, after)
    assert planted == pytest.approx(truth, abs=0.05)
    assert found == pytest.approx(list(gain[["percent", "percent_low", "percent_high"]]), abs=1)
    assert gain["percent"] == pytest.approx(truth, rel=0.15)
