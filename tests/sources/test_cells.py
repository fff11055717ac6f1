import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranking_ops import InputError


def column(cells, delimiter=";"):
    return f"x{delimiter}y\n" + "".join(f"{c}{delimiter}{i}\n" for i, c in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["0,125", "1,250", "2,500"], [0.125, 1.25, 2.5]),
        (["1'234.5", "1 234.5", "1,23,456"], [1234.5, 1234.5, 123456]),
        (["(3.5)", "3.5-", "−3.5", "+3.5", "1e3"], [-3.5, -3.5, -3.5, 3.5, 1000]),
        (["$1,200.50", "-$3", "$7"], [1200.5, -3, 7]),
        (["12.5%", "7 %", "3"], [12.5, 7, 3]),
        (["１２.５", "2", "3"], [12.5, 2, 3]),
        (["1.5", "#N/A", "-", "NULL", "2.5"], [1.5, np.nan, np.nan, np.nan, 2.5]),
        (["12", "08", "135", "7"], [12, 8, 135, 7]),
        (["9,500'", "12,674.5′", "880"], [9500, 12674.5, 880]),
        (["<0.01", "0.5", ">= 1320", "7", "8"], [0.01, 0.5, 1320, 7, 8]),
        (["35%", "0.25", "60%", "0.5"], [35, 25, 60, 50]),
        (["1.5", "-1.#IND", "1.#QNAN", "2.5"], [1.5, np.nan, np.nan, 2.5]),
        (["1.5D+03", "2×10^3", "4"], [1500, 2000, 4]),
        (["2:30", "36:15:00", "1 day, 3:00:00", "-0:45"], [2.5, 36.25, 27, -0.75]),
        (["2h 30m", "1d 3h", "4h", "45 min"], [2.5, 27, 4, 0.75]),
        (["1.5", "2:30", "4", "7"], [1.5, np.nan, 4, 7]),
        (["12:30 AM", "1:15 pm", "12:00:00 PM"], [0.5, 13.25, 12]),
        (["N45E", "S30°W", "N10°30'W", "S 20 E"], [45, 210, 349.5, 160]),
        (["47 30 00 N", "103-15-00.0W"], [47.5, -103.25]),
        (["1.5 ± 0.1", "-2 +/- 1"], [1.5, -2]),
        (["PT2H30M", "P1DT3H"], [2.5, 27]),
        (["47°30′N", "103° 15' 00\" W", "12.5°"], [47.5, -103.25, 12.5]),
        (["N 47°30'", "S 3°45'"], [47.5, -3.75]),
        (["41/64", "8 1/2", "7"], [41 / 64, 8.5, 7]),
        (["12' 6\"", "5 ft 3 in"], [12.5, 5.25]),
        (["12+50", "3+07.5"], [1250, 307.5]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers, read):
    np.testing.assert_array_equal(read(column(cells))["x"], numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "120"],
        ["05001097530000", "42001097530000"],
        ["12345678901234567891", "12345678901234567892"],
        ["154 N", "151 N", "149 N"],
        ["12 ft", "4 kg", "9 ft", "3 kg"],
        ["12M", "14M", "15M"],
        ["1K", "2M", "3MM", "4K"],
        ["0", "1", "2", "3+"] * 5,
        ["15/9", "34/10"],
        ["NA", "EU", "SA"],
        ["Europe", "NA", "Asia"],
        ["Na", "K", "Ca"],
        ["14-28-2011", "31-17-2012", "22-40-2011"],
        ["<50", ">=50"],
        ["<40", "40-60", ">60"],
        ["18.00.00", "19.00.00"],
        ["None", "Gel", "Slick"],
        ["A", "a", "A", "a", "A"],
    ],
)
def test_labels_stay_as_written(cells, read):
    assert list(read(column(cells))["x"]) == cells


@pytest.mark.parametrize(
    ("name", "is_number"),
    [("PerfLength", True), ("Azimuth", True), ("Offset (m)", True), ("Stage No", False)],
)
def test_a_padded_measurement_is_a_number(name, is_number, read):
    cells = ["045", "009", "310"]
    assert list(read(name + column(cells)[1:])[name]) == ([45, 9, 310] if is_number else cells)


def test_a_bound_is_reported(read):
    notes = read(column(["<0.01", "0.5", "<0.01", "7.5"])).attrs["notes"]
    assert "In x, < or > is read as the bound itself, in 2 cells." in notes[-1]


def test_yes_and_no_are_two_labels(read):
    assert list(read(column(["Yes", "Y", "Yes", "N", "no", "N"] * 3))["x"].unique()) == ["Yes", "N"]


def test_a_stray_word_is_a_gap_and_is_reported(read):
    table = read(column(["1.5", "2.5", "see log", "3.5"]))
    np.testing.assert_array_equal(table["x"], [1.5, 2.5, np.nan, 3.5])
    assert any("'see log'" in note for note in table.attrs["notes"])


@pytest.mark.parametrize(
    ("name", "odd", "settings", "is_kept"),
    [
        ("Well", "15A", {}, True), ("Well No", "15-ST1", {}, True), ("pad_id", "15b", {}, True),
        ("Zone", "3a", {}, True), ("Bank", "west", {"group": "bank"}, True),
        ("Lot", "x", {"id": "Lot"}, True), ("Gears", "CVT", {"kinds": {"Gears": "category"}}, True),
        ("Well", "pending", {}, False), ("Stages", "3O", {}, False),
        ("Distance to well", "15a", {}, False), ("Brittleness index", "4o", {}, False),
    ],
)  # fmt: skip
def test_an_odd_label_among_numbered_ones_is_kept(name, odd, settings, is_kept, read):
    cells = [*map(str, range(1, 30)), odd]
    got = read(name + column(cells)[1:], **settings)[name]
    assert list(got.dropna()) == (cells if is_kept else list(range(1, 30)))


def test_spellings_of_a_label_are_merged(read):
    table = read(column(["Sand", "Sand", "SAND ", "sand.", "Shale"] * 3))
    assert list(table["x"]) == ["Sand", "Sand", "Sand", "Sand", "Shale"] * 3


def test_a_comma_that_could_be_either_mark_needs_the_setting(read):
    text = column(["1,234", "5,678"])
    with pytest.raises(InputError, match=r"'1,234'.*`decimal`"):
        read(text)
    assert list(read(text, decimal=",")["x"]) == [1.234, 5.678]
    assert list(read(text, decimal=".")["x"]) == [1234, 5678]


def test_other_columns_settle_the_mark(read):
    assert list(read("x;y\n1.234;0,5\n5.678;1,5\n")["x"]) == [1234, 5678]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y",
     "%m/%d/%y", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT02:00:00+02:00"],
)  # fmt: skip
def test_dates_as_people_write_them(form, read):
    dates = pd.to_datetime(["2021-03-04", "2020-12-25", "1999-01-02"])
    assert list(read(column(dates.strftime(form)))["x"]) == list(dates)


@pytest.mark.parametrize(
    "form", ["%d-%b-%y", "%b %d, %y", "%d %B %y 00:00", "%b-%y", "%m/%Y", "%Y%m%d", "%Y%m"]
)
def test_short_dates_keep_their_century(form, read):
    dates = pd.date_range("1965-01-01", "2026-01-01", freq="37MS")
    assert list(read(column(dates.strftime(form)))["x"]) == list(dates)


def test_quarters_and_day_numbers(read):
    assert list(read(column(["1962Q4", "Q2 2021"]))["x"].dt.month) == [10, 4]
    days = column(["00000", *range(45_292, 45_302)])[1:]
    dates = read("SpudDate" + days)["SpudDate"]
    assert list(dates.dropna()) == list(pd.date_range("2024-01-01", periods=10))
    assert read("Depth" + days)["Depth"].dtype == float


def test_amounts_are_not_taken_for_dates(read):
    amounts = np.random.default_rng(0).integers(190_000, 210_000, 50)
    assert list(read(column(amounts))["x"]) == list(amounts)


def test_dates_that_could_be_either_order_need_the_setting(read):
    text = column(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match=r"01/02/2024.*`date_order`"):
        read(text)
    assert list(read(text, date_order="dmy")["x"].dt.month) == [2, 4]
    assert list(read(text, date_order="mdy")["x"].dt.month) == [1, 3]


def test_monthly_dates_need_no_setting(read):
    assert list(read(column(["2/1/2024", "3/1/2024"]))["x"].dt.month) == [2, 3]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=9))
def test_floats_in_an_object_column_keep_their_values(walk, numbers):
    frame = pd.DataFrame({"x": pd.Series([*numbers, 1.234, "0,5"], dtype=object), "y": 1})
    assert list(walk(frame)("raw_table")["x"]) == [*numbers, 1.234, 0.5]


@pytest.mark.parametrize("form", ["%d-%b-%y", "%m/%d/%y", "%d.%m.%y"])
def test_a_two_digit_year_is_not_far_in_the_future(form, read):
    years = pd.Timestamp.now().year + np.array([-92, -78, -30, 0, 1])
    dates = pd.to_datetime([f"{year}-03-25" for year in years])
    assert list(read(column(dates.strftime(form)))["x"]) == list(dates)


def test_na_is_a_gap_among_words_if_it_is_one_among_numbers(read):
    table = read("Rock,Region,y\nSand,EU,NA\nNA,NA,2\nShale,SA,3\n")
    assert list(table.count()) == [2, 3, 2]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["899K", "2.9MM", "1.2 MM"], [899e3, 2.9e6, 1.2e6]),
        (["899M", "2.9MM", "640M"], [899e3, 2.9e6, 640e3]),
        (["$899k", "$2.9M", "$1.1B"], [899e3, 2.9e6, 1.1e9]),
        (["899000", "2.9MM", "640000"], [899e3, 2.9e6, 640e3]),
        (["12 MM", "14 MM", "16 MM"], [12, 14, 16]),
        (["12 ft", "3.048 m", "9 ft"], [12, 10, 9]),
        (["1 bar", "2 bar", "250 kPa"], [1, 2, 2.5]),
        (["5 ft 6 in", "5 ft 9 in", "6 ft 3 in"], [5.5, 5.75, 6.25]),
    ],
)
def test_cells_in_several_sizes_of_unit_are_brought_to_one(cells, numbers, read):
    np.testing.assert_allclose(read(column(cells))["x"], numbers)


def test_new_rows_are_converted_to_the_unit_of_the_study(walk):
    table = pd.DataFrame({"x": [f"{n}.5 ft" for n in range(30)], "y": np.arange(30) % 7})
    prepared = walk(table)("preparation").final.apply(pd.DataFrame({"x": ["3.048 m"]}), ["x"])
    np.testing.assert_allclose(prepared["x"], [10])


FEET = np.arange(5000, 10_000, 125)


@pytest.mark.parametrize("head", ["x (ft),y\n", "x,y\nft,bbl\n", "x,y\n"])
@pytest.mark.parametrize("every", [2, 5, 40])
def test_marked_cells_are_converted_to_the_unit_of_the_bare_ones(head, every, walk, tmp_path):
    cells = [f"{n * 0.3048:.2f} m" if at % every == 1 else n for at, n in enumerate(FEET)]
    path = tmp_path / "table.csv"
    path.write_text(head + "".join(f"{cell},{at % 7}\n" for at, cell in enumerate(cells)))
    steps = walk(path)
    np.testing.assert_allclose(steps("raw_table").iloc[:, 0], FEET)
    assert steps("column_roles")["unit"].iloc[0] == "ft"
    assert steps("doubts").empty


@pytest.mark.parametrize(("size", "doubts"), [(1, 0), (40, 1)])
def test_bare_cells_that_fit_no_unit_are_a_doubt(size, doubts, walk):
    cells = [str(n) if n % 500 else f"{n * size} m" for n in FEET]
    assert len(walk(pd.DataFrame({"x": cells, "y": FEET % 7}))("doubts")) == doubts


@pytest.mark.parametrize("cells", [["1B", "2B", "1K", "2K"], ["10M", "5M", "10K", "15K"]])
def test_suffixes_that_would_tear_a_column_apart_are_labels(cells, read):
    assert list(read(column(cells))["x"]) == cells


def test_multiples_may_span_many_powers_of_ten(read):
    cells = ["2K", "30K", "400K", "5M", "60M", "700M"]
    np.testing.assert_allclose(read(column(cells))["x"], [2e3, 3e4, 4e5, 5e6, 6e7, 7e8])


@pytest.mark.parametrize(
    ("name", "suffix", "size", "new", "expected"),
    [("x", "MM", 1, "14MM", 14), ("x", "K", 1, "1.2MM", 1200), ("x (lb)", "MM", 1e6, "2MM", 2e6)],
)
def test_one_suffix_on_every_cell_is_the_unit_unless_the_header_has_one(
    name, suffix, size, new, expected, walk
):
    steps = walk(pd.DataFrame({name: [f"{n}{suffix}" for n in FEET], "y": FEET % 7}))
    np.testing.assert_allclose(steps("raw_table")[name], FEET * size)
    prepared = steps("preparation").final.apply(pd.DataFrame({name: [new]}), [name])
    np.testing.assert_allclose(prepared[name], [expected])
