"""Dates as people write them."""

import re

import pandas as pd

from ranking_ops.errors import InputError

_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = rf"(?:1[6-9]|2[01])\d\d[-/.]\d\d?[-/.]\d\d?{_TIME}|(?:19|20)\d\d[-/][01]\d"
_YEAR_LAST = rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_TIME}|\d\d?/\d\d?/\d\d{_TIME}|\d\d\.\d\d\.\d\d"
_NAMED = rf"(?:\d\d?[-. ]*{_MONTH}|{_MONTH} \d\d?)[-, ]+\d\d(?:\d\d)?{_TIME}|{_MONTH}[- ]\d{{4}}"
DATE = re.compile(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}", re.IGNORECASE)
CENTURY_PIVOT = 50


def written_dates(name: str, texts: pd.Series, order: str | None) -> tuple[pd.Series, list[str]]:
    """Each text's moment in UTC, or NaT, and a note on anything assumed."""
    texts = texts.where(texts.str.fullmatch(DATE.pattern, case=False))
    notes: list[str] = []
    year_last = texts.str.fullmatch(_YEAR_LAST)
    if year_last.any():
        texts[year_last], notes = _year_first(name, texts[year_last], order)
    dates = _parsed(texts, "ISO8601")
    # The slow parser gets only month names and clock times: it would swap a day and a month.
    rest = dates.isna() & texts.str.contains("[A-Za-z]{2}|:")
    dates[rest] = _parsed(texts[rest], "mixed")
    return dates, notes


def _parsed(texts: pd.Series, form: str) -> pd.Series:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us")


def _year_first(name: str, texts: pd.Series, order: str | None) -> tuple[pd.Series, list[str]]:
    parts = texts.str.extract(r"(\d+)\D(\d+)\D(\d+)(.*)")
    first, second, year = (parts[position].astype(int) for position in range(3))
    notes = []
    if (first > 12).any() != (second > 12).any():
        order = "dmy" if (first > 12).any() else "mdy"
    elif order is None and (first == second).all():
        order = "dmy"
    elif order is None:
        if (first > 12).any():
            raise _in_doubt(name, texts[first > 12], f"and {texts[second > 12].iloc[0]!r} disagree")
        # Monthly data is dated the first, and dots are written only with the day first.
        if (first == 1).all() or texts.str.match(r"\d+\.").all():
            order = "dmy"
        elif (second == 1).all():
            order = "mdy"
        else:
            raise _in_doubt(name, texts[first != second], "could have the day or the month first")
        lead = "day" if order == "dmy" else "month"
        notes = [f"Dates in {name} are read with the {lead} first. `date_order` changes that."]
    day, month = (first, second) if order == "dmy" else (second, first)
    year = year.where(year > 99, year + 1900 + 100 * (year < CENTURY_PIVOT))
    return year.astype(str) + "-" + month.astype(str) + "-" + day.astype(str) + parts[3], notes


def _in_doubt(name: str, examples: pd.Series, problem: str) -> InputError:
    return InputError(
        f"In column {name!r}, {examples.iloc[0]!r} {problem}. Set `date_order` to dmy or mdy."
    )
