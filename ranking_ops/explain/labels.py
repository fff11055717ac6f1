"""A table's values as people read them."""

import calendar
import math
from datetime import date, timedelta

import pandas as pd

GAP = "missing"


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with thousands separated and a real minus sign."""
    if pd.isna(value):
        return "–"
    if math.isinf(value):
        text = "∞"
    elif value == 0 or not 1e-4 <= abs(value) < 1e12:
        text = f"{abs(value):.{digits}g}"
    else:
        decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
        text = f"{abs(value):,.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
    return "−" + text if value < 0 else text


def day(year: float) -> str:
    """A decimal year as an ISO date."""
    whole = math.floor(year)
    days = (year - whole) * (365 + calendar.isleap(whole))
    # Midnight must not round down to the day before.
    return (date(whole, 1, 1) + timedelta(days=int(days + 1e-6))).isoformat()


def label(value: float | str, kind: str, digits: int = 4) -> str:
    """A value of the analysis table, given its column's kind."""
    if pd.isna(value):
        return GAP
    if isinstance(value, str):
        return value
    return day(value) if kind == "date" else number(value, digits)


def digits_to_tell_apart(values: pd.Series) -> int:
    """Three significant digits, or more where values lie close together far from zero."""
    spread = values.max() - values.min()
    return 3 + max(int(math.log10(values.abs().max() / spread)), 0) if spread > 0 else 3
