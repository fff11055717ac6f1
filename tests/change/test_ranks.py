import numpy as np
import pandas as pd
import pytest

from ranking_ops import rank
from ranking_ops.change import compare
from ranking_ops.examples import wells
from ranking_ops.values import Skipped

TABLE = wells(240, seed=5)[["Well", "Porosity", "TOC", "LateralLength", "Azimuth", "Oil12"]]
UNTESTED = (np.nan, np.nan, "none")
BEFORE = {
    "Porosity": ("driver", "Porosity", 0.5, 0.03, "increases"),
    "LateralLength": ("driver", "LateralLength", 0.45, 0.03, "increases"),
    "TOC": ("redundant", "Porosity", *UNTESTED),
    "Azimuth": ("no_evidence", "Azimuth", *UNTESTED),
}


@pytest.fixture(scope="module")
def moves(run):
    """The material changes when these rows lead the consensus in place of their earlier selves."""
    previous = run(TABLE.head(200), BEFORE)

    def after(verdict=("usable", 0.8), **rows):
        rest = {name: row for name, row in BEFORE.items() if name not in rows}
        changes = compare(previous, run(TABLE, rows | rest, verdict))
        return set(changes.loc[changes["material"], ["kind", "subject"]].itertuples(index=False))

    return after


def test_close_drivers_may_swap(moves):
    assert not moves(LateralLength=("driver", "LateralLength", 0.52, 0.03, "increases"))


def test_a_driver_that_pulls_far_ahead(moves):
    grown = ("driver", "LateralLength", 1.0, 0.05, "increases")
    assert moves(LateralLength=grown) == {("rank", "LateralLength")}


@pytest.mark.parametrize(("settings", "is_material"), [({}, False), ({"keep": ["TOC"]}, True)])
def test_a_few_rows_cannot_move_a_driver_but_a_setting_can(run, settings, is_material):
    grown = {"LateralLength": ("driver", "LateralLength", 1.0, 0.05, "increases")}
    after = run(TABLE, grown | BEFORE | grown, **settings)
    assert compare(run(TABLE.head(235), BEFORE), after).attrs["material"] == is_material


def test_new_rows_are_few_only_beside_those_that_were_used(run):
    table = wells(1000, seed=5)[TABLE.columns]
    table["Oil12"] = table["Oil12"].mask((table.index >= 60) & (table.index < 960))
    grown = {"LateralLength": ("driver", "LateralLength", 1.0, 0.05, "increases")}
    after = run(table, grown | BEFORE | grown)
    changes = compare(run(table.head(960), BEFORE), after)
    assert "rank" in set(changes.loc[changes["material"], "kind"])


def test_a_twin_replacing_its_twin_is_not_news(moves):
    assert not moves(
        TOC=("driver", "TOC", 0.48, 0.03, "increases"), Porosity=("redundant", "TOC", *UNTESTED)
    )


@pytest.mark.parametrize("format_1", [False, True])
def test_neither_is_a_proxy_of_another_family(run, format_1):
    def led_by(driver, proxy, **stored):
        rows = {
            driver: ("driver", driver, 0.5, 0.03, "increases"),
            proxy: (f"redundant with {driver}", proxy, *UNTESTED),
        }
        return run(TABLE, BEFORE | rows, **stored)

    changes = compare(led_by("Porosity", "TOC", format_1=format_1), led_by("TOC", "Porosity"))
    assert (changes["kind"] == "verdict").sum() == 2
    assert not changes.attrs["material"]


def test_a_name_with_a_comma_is_not_two_names(run):
    table = TABLE.rename(columns={"LateralLength": "TOC, Azimuth"})

    def led_by(driver, proxy, follows):
        rows = {
            driver: ("driver", driver, 0.5, 0.03, "increases"),
            "TOC, Azimuth": ("driver", "TOC, Azimuth", 0.4, 0.03, "increases"),
            proxy: (f"redundant with {follows}", proxy, *UNTESTED),
        }
        return run(table, rows)

    changes = compare(
        led_by("Porosity", "TOC", "Porosity"), led_by("TOC", "Porosity", "TOC, Azimuth")
    )
    assert set(changes.loc[changes["material"], "subject"]) == {"Porosity", "TOC"}


@pytest.mark.parametrize(
    ("importance", "expected"), [(0.01, set()), (0.3, {("verdict", "Azimuth")})]
)
def test_a_new_driver_is_news_unless_it_only_crossed_the_line(moves, importance, expected):
    assert moves(Azimuth=("driver", "Azimuth", importance, importance / 8, "optimum")) == expected


def test_a_lost_driver(moves):
    lost = ("no_evidence", "LateralLength", 0.0, 0.001, "none")
    assert moves(LateralLength=lost) == {("verdict", "LateralLength")}


def test_a_reversed_effect(moves):
    reversed_effect = ("driver", "Porosity", 0.5, 0.03, "decreases")
    assert moves(Porosity=reversed_effect) == {("direction", "Porosity")}


def test_the_verdict_on_the_study(moves):
    assert moves(("no_signal", 0.0)) == {("study_verdict", "study")}
    assert moves(("usable", 0.4)) == {("skill", "study")}
    assert not moves(("caution", 0.78))


def test_a_real_refresh_with_a_new_driver(tmp_path):
    pressure = np.random.default_rng(0).normal(size=240)
    refreshed = TABLE.assign(Pressure=pressure, Oil12=TABLE["Oil12"] * np.exp(0.3 * pressure))
    previous = rank(TABLE.head(200), "Oil12")
    current = rank(refreshed, "Oil12", previous=previous, keep="TOC")
    assert isinstance(previous.read("change"), Skipped)
    changes = current["change"]
    assert "Pressure is new, and a driver" in changes.attrs["headline"]
    assert changes.attrs["counts"]["settings_changed"] == 1
    pd.testing.assert_frame_equal(changes, compare(previous, current))
    changes.to_parquet(tmp_path / "change")
    stored = pd.read_parquet(tmp_path / "change")
    pd.testing.assert_frame_equal(stored, changes)
    assert stored.attrs == changes.attrs
