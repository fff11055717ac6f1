"""LAS and GSLIB."""

import numpy as np
import pytest

from ranking_ops import InputError

HEADER = """\
# Made for a test
~Version
VERS. 2.0 :
WRAP. {wrap} :
~Well
NULL. -5.5 :
~Curve
DEPT.M : depth
Gr.GAPI : gamma
y.US/F : sonic
~ASCII
"""
ROWS = [(100 + i / 2, -5.5 if i == 3 else 40.0 + i, 80.25 - i) for i in range(20)]
LAS = HEADER.format(wrap="NO") + "".join("{:.2f} {:.2f} {:.2f}\n".format(*row) for row in ROWS)
WRAPPED = HEADER.format(wrap="YES") + "".join("{}\n {} {}\n".format(*row) for row in ROWS)
GSLIB = """\
A title, with a comma
3 20 1 1
Depth m        below the surface
Gamma Ray
y     us/ft
""" + "".join("  {:.2f}\t{:.2f}   {:.2f}\n".format(*row) for row in ROWS)


@pytest.mark.parametrize("text", [LAS, WRAPPED, LAS.replace("\n", "\r\n")], ids=range(3))
def test_las_keeps_names_units_and_nulls(text, read):
    table = read(text)
    np.testing.assert_array_equal(table, np.where(np.equal(ROWS, -5.5), np.nan, ROWS))
    assert table.attrs["units"] == {"DEPT": "M", "Gr": "GAPI", "y": "US/F"}


def test_gslib_keeps_names_and_units(read):
    table = read(GSLIB)
    np.testing.assert_array_equal(table, ROWS)
    assert list(table) == ["Depth", "Gamma Ray", "y"]
    assert table.attrs["units"] == {"Depth": "m", "y": "us/ft"}


@pytest.mark.parametrize("text", [LAS, GSLIB], ids=["las", "gslib"])
def test_a_cut_log_is_refused(text, read):
    with pytest.raises(InputError, match="cut short"):
        read(text[:-9])


def test_las_with_more_curves_than_values_is_refused(read):
    with pytest.raises(InputError, match="3 of 4 cells"):
        read(LAS.replace("Gr.GAPI", "SP.MV :\nGr.GAPI"))


def with_rows(separator, head=HEADER):
    return head.format(wrap="NO") + "".join(separator.join(map(str, row)) + "\n" for row in ROWS)


VERSION_3 = (
    HEADER.replace("2.0 :", "3.0 :\nDLM. COMMA :")
    .replace("~Curve", "~Log_Definition")
    .replace("~ASCII", "~Log_Data | Log_Definition")
)
SAME_LOG = {
    "a later section": LAS + "~Other\nChecked 1 2 3\n",
    "null in another case": LAS.replace("NULL.", "Null."),
    "sections in lower case": LAS.replace("~Curve", "~curve").replace("~Well", "~well"),
    "not a number": LAS.replace("-5.50", "-1.#IND"),
    "columns that touch": LAS.replace(" -5.50", "-5.50"),
    "a blank between tabs": with_rows("\t").replace("\t-5.5", "\t"),
    "version 3": with_rows(", ", VERSION_3) + "~Tops_Data\n1, 2\n",
    "a remark": LAS.replace("105.00", "# new run, 2 of 3\n105.00"),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_value_stays_in_its_curve(form, read):
    expected = np.where(np.equal(ROWS, -5.5), np.nan, ROWS)
    np.testing.assert_array_equal(read(SAME_LOG[form]), expected)


@pytest.mark.parametrize("text", [LAS, WRAPPED], ids=["plain", "wrapped"])
def test_a_value_that_is_left_out_is_refused(text, read):
    with pytest.raises(InputError, match=r"Line 15 has 2 of 3|depth 101\.5"):
        read(text.replace(" -5.50", "").replace(" -5.5 7", " 7"))


def test_gslib_with_commas(read):
    head, *rows = GSLIB.split("\n  ")
    text = "\n".join([head, *(",".join(row.split()) for row in rows)])
    np.testing.assert_array_equal(read(text), ROWS)


@pytest.mark.parametrize(("stop", "is_short"), [(109.5, False), (120, True), (-5.5, False)])
def test_a_log_that_ends_before_its_stop_says_so(stop, is_short, read):
    table = read(LAS.replace("~Well\n", f"~Well\nSTOP.M {stop} :\n"))
    assert any("short of its STOP" in note for note in table.attrs["notes"]) == is_short
