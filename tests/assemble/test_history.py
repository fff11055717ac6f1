import numpy as np
import pandas as pd
import pytest

from ranking_ops import InputError
from ranking_ops.prepare.assemble.history import summed
from ranking_ops.settings.assembly import History

WELLS = pd.DataFrame({"Well": ["a", "b"]})


def history(rows, **settings):
    given = {"source": "-", "key": "Well", "date": "Month", "sum": ["Oil", "Gas"], "months": 2}
    return summed(WELLS, rows, History.model_validate(given | settings))


def volumes(*rows):
    table = pd.DataFrame(rows, columns=["Well", "Month", "Oil", "Gas"])
    return table.astype({"Month": "datetime64[us]", "Oil": float, "Gas": float})


def values(result, name="Oil_2m"):
    return result.frame[name].fillna(-1).tolist()


def test_the_first_producing_months_in_any_order_of_rows():
    result = history(
        volumes(
            ("a", "2020-05-01", 1000, 1000),
            ("a", "2020-04-01", 20, 2),
            ("b", "1965-02-01", 5, 5),
            ("a", "2020-03-01", 0, 0),
            ("a", "2020-02-01", 0, 1),
            ("a", "2020-01-01", 0, None),
        ),
        months=[1, 2],
    )
    assert (values(result), values(result, "Gas_2m")) == ([20, -1], [3, -1])
    assert values(result, "Oil_1m") == [0, 5]
    assert result.frame["FirstProduction"].astype(str).tolist() == ["2020-02-01", "1965-02-01"]
    assert result.notes == (
        "Oil_2m, Gas_2m: no value for 1 well (b) with fewer than 2 producing months.",
    )


@pytest.mark.parametrize(
    ("repeats", "expected"), [(None, [11, -1]), ("sum", [21, 51]), ("last", [11, 31])]
)
def test_a_repeated_month_is_never_summed_silently(repeats, expected):
    rows = volumes(
        *[("a", "2020-01-01", 10, 0)] * 2,
        ("b", "2020-01-01", 20, 0),
        ("b", "2020-01-31", 30, 0),
        ("a", "2020-02-01", 1, 0),
        ("b", "2020-02-01", 1, 0),
    )
    result = history(rows, repeats=repeats)
    assert values(result) == expected
    assert (
        "2 well-months repeated in two or more rows: a in 2020-01, b in 2020-01" in result.notes[0]
    )


def test_days_add_up_to_months_and_an_unfinished_month_does_not_count():
    days = pd.date_range("2020-01-20", "2020-03-10")
    rows = [("a", day, 1, 0) for day in days] + [("b", day, 1, 0) for day in days[15:]]
    result = history(volumes(*rows, rows[3]))
    assert values(result) == [12 + 29, -1]
    assert "1 well-day repeated in two or more rows: a in 2020-01-23" in result.notes[0]
    assert "end on 2020-03-10" in result.notes[1]


def test_blank_unknown_and_undated_volumes_are_named():
    result = history(
        volumes(
            ("a", "2020-01-01", None, 1),
            ("a", "2020-02-01", 7, 1),
            ("a", None, 100, 1),
            ("b", "2020-01-01", np.inf, 1),
            ("b", "2020-02-01", 7, 1),
        )
    )
    assert (values(result), values(result, "Gas_2m")) == ([7, -1], [2, 2])
    assert result.notes == (
        "Skipped 1 row without a date, in 1 well (a).",
        "Oil_2m: no value for 1 well (b) with an unknown volume.",
        "Oil_2m: blank cells add nothing in 1 well (a).",
    )


def test_a_year_and_a_month_make_a_date():
    rows = pd.DataFrame({"Well": "a", "Y": [2021, 2020, 2020], "M": [1, 12, 11], "Oil": [1, 2, 4]})
    assert values(history(rows, date=["Y", "M"], sum="Oil")) == [6, -1]
    with pytest.raises(InputError, match="not dates"):
        history(rows, date="M", sum="Oil")


def test_an_export_that_begins_late_is_noticed():
    rows = volumes(*[(f"w{n}", f"2020-0{1 + (n > 7)}-01", 1, 1) for n in range(9)])
    given = History(source="-", key="Well", date="Month", sum="Oil", months=1)
    assert "begin in 2020-01, and so do 8 wells" in summed(rows[["Well"]], rows, given).notes[0]


def test_wells_that_never_produced_have_no_value():
    assert values(history(volumes(("a", "2020-01-01", 0, 0)))) == [-1, -1]


@pytest.mark.parametrize("began_earlier", [True, False])
def test_wells_that_began_before_the_export_get_no_sum(began_earlier):
    """Twenty wells have a row in the first month, and then one well begins in each."""
    rows = [
        (f"w{well}", pd.Timestamp("2020") + pd.DateOffset(months=start + month), oil, 0)
        for well, start in enumerate([0] * 20 + list(range(1, 21)))
        for month in range(3)
        for oil in [(1000 + well) / (1 + month + 5 * (began_earlier and not start))]
    ]
    wells = pd.DataFrame({"Well": [f"w{well}" for well in range(40)]})
    given = History(source="-", key="Well", date="Month", sum="Oil", months=2)
    result = summed(wells, volumes(*rows), given)
    sums = 1.5 * (1000 + np.arange(40))
    sums[: 20 * began_earlier] = np.nan
    np.testing.assert_allclose(result.frame["Oil_2m"], sums)
    assert ("have no value" in result.notes[-1]) == began_earlier


def export(ages, sizes=1.0, noise=0.1, curve=lambda age: 1 / (1 + 0.25 * age)):
    """Five years of rows, for wells of these ages in the first month and for 150 later wells."""
    rng = np.random.default_rng(0)
    starts = np.r_[-np.array(ages), rng.integers(1, 48, 150)]
    peaks = rng.uniform(5000, 15_000, len(starts))
    peaks[: len(ages)] *= sizes
    well, month = np.nonzero(np.arange(60) >= starts[:, None])
    oil = peaks[well] * curve(month - starts[well]) * rng.lognormal(0, noise, len(well))
    dates = (np.datetime64("2018-01") + month).astype("datetime64[us]")
    water = rng.uniform(500, 900, len(well))
    return pd.DataFrame({"Well": well * 1.0, "Month": dates, "Oil": oil, "Water": water})


def without_a_sum(rows, **settings):
    given = History(**{"source": "-", "key": "Well", "date": "Month", "sum": "Oil"} | settings)
    result = summed(rows[["Well"]].drop_duplicates(ignore_index=True), rows, given)
    assert not any(guess.doubt for guess in result.guesses)
    return list(np.flatnonzero(result.frame["Oil_12m"].isna()))


@pytest.mark.parametrize("order", [["Oil", "Water"], ["Water", "Oil"]])
@pytest.mark.parametrize("count", [1, 3, 16, 80])
def test_old_wells_are_told_by_their_decline_however_few_or_large(count, order):
    rows = export(48 - np.arange(count) % 36, sizes=8)
    assert without_a_sum(rows, sum=order) == list(range(count))
    assert without_a_sum(rows, sum=order, tidy=False) == []


def test_a_first_batch_of_small_wells_keeps_its_sums():
    assert without_a_sum(export([0] * 30, sizes=0.4)) == []
    assert without_a_sum(export([40, 50] + [0] * 30, sizes=0.4)) == [0, 1]


@pytest.mark.parametrize(("tidy", "doubts"), [(True, 1), (False, 0)])
def test_a_decline_that_hides_the_age_is_a_doubt(tidy, doubts, walk, tmp_path):
    rows = export([24] * 30, curve=lambda age: np.exp(-0.04 * age))
    rows.to_csv(tmp_path / "monthly.csv", index=False)
    wells = pd.DataFrame({"Well": range(180), "Sand": np.arange(180) % 17})
    given = {"source": str(tmp_path / "monthly.csv"), "key": "Well", "date": "Month", "sum": "Oil"}
    steps = walk(wells, "Oil_12m", history=given | {"tidy": tidy})
    assert steps("raw_table")["Oil_12m"].notna().all()
    assert steps("doubts")["reason"].str.contains("30 wells").sum() == doubts
