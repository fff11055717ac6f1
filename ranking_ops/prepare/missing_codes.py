"""Numbers that stand for "not measured"."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

CONVENTIONAL = (-999, -999.25, -999.9, -999.99, -999.999, -999.9999, -9999, -9999.25, -9999.9,
                -9999.99, -99999, -999999, -9999999, -32768)  # fmt: skip
HUGE = 1e20
"""GSLIB, Surfer and netCDF fill gaps with values from here up."""
MANY_VALUES = 10
NO_DATES = np.array(
    ["1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01",
     "2099-12-31"], "datetime64[us]",
)  # fmt: skip
LONG_AGO = np.timedelta64(5 * 365, "D")
_LOOKS_LIKE_A_CODE = re.compile(r"-9|-?(9+[789]|8{3,}|7{3,})(\.9+|\.25)?|32767|65535|2147483647")


def codes_by_column(columns: dict[str, NDArray]) -> dict[str, list[float]]:
    """Each column's codes. A code that is plain in one column needs less proof in the others."""
    found = {name: _codes(values, ()) for name, values in columns.items()}
    proven = {code for codes in found.values() for code in codes} - set(CONVENTIONAL)
    if proven:
        found = {name: _codes(values, proven) for name, values in columns.items()}
    return {name: codes for name, codes in found.items() if codes}


def placeholder_dates(dates: NDArray) -> NDArray:
    """Which dates are a program's stand-in for none, years away from every real one."""
    is_listed = np.isin(dates, NO_DATES)
    real = dates[~is_listed & ~np.isnat(dates)]
    if not len(real):
        return np.zeros(len(dates), bool)
    return is_listed & ((dates < real.min() - LONG_AGO) | (dates > real.max() + LONG_AGO))


def _codes(values: NDArray, proven: Iterable[float]) -> list[float]:
    rest = values[np.isfinite(values)]
    may_hold_one = len(rest) and (rest.min() <= -999 or rest.max() >= HUGE)
    codes = _conventional(rest) if may_hold_one else []
    if codes:
        rest = rest[~np.isin(rest, codes)]
    for end in (np.min, np.max):
        while len(rest) and (far := _far_end(rest, float(end(rest)), set(proven))):
            codes += far
            rest = rest[~np.isin(rest, far)]
    return codes


def _conventional(values: NDArray) -> list[float]:
    """−999 and its kin, unless one is an ordinary value there, as a subsea depth can be."""
    low = values[values <= -999]
    # Single precision, because that is how many programs stored them.
    with np.errstate(over="ignore"):
        listed = np.isin(low.astype(np.float32), np.array(CONVENTIONAL, np.float32))
    candidates, counts = np.unique(low[listed], return_counts=True)
    codes = []
    if len(candidates):
        others, repeats = np.unique(values[~np.isin(values, candidates)], return_counts=True)
        for code, count in zip(candidates.tolist(), counts, strict=True):
            distance = np.abs(others - code)
            nearest = np.argsort(distance)[:MANY_VALUES]
            if (
                not len(others)
                or distance.min() > 0.1 * -code
                or count > 4 * repeats[nearest].mean()
            ):
                codes.append(code)
    huge = np.abs(values) >= HUGE
    if huge.any() and not huge.all() and np.abs(values[~huge]).max() < HUGE / 1e6:
        codes += np.unique(values[huge])[:MANY_VALUES].tolist()
    return codes


def _far_end(values: NDArray, end: float, proven: set[float]) -> list[float]:
    """The lowest or highest value, if it is a code, with the rest of a run like 997 to 999."""
    looks_like_one = bool(_LOOKS_LIKE_A_CODE.fullmatch(f"{end:.10g}"))
    if end == 0 or not (looks_like_one or end.is_integer()):
        return []
    at_end = np.abs(values - end) <= 2 if looks_like_one and end > 0 else values == end
    count = int(at_end.sum())
    if count == len(values) or (count < 3 and not looks_like_one and end not in proven):
        return []
    rest = values[~at_end]
    low, high = float(rest.min()), float(rest.max())
    gap, span = max(low - end, end - high), high - low
    wrong_sign = end < 0 <= low or (high <= 0 < end and gap > span)
    if not span or not (wrong_sign or gap > span):
        return []
    is_code = False
    if looks_like_one:
        is_code = (gap > 2 * span and (count > 1 or abs(end) >= 999)) or (wrong_sign and end <= -99)
    if not is_code and end in proven:
        is_code = gap > 2 * span or (wrong_sign and abs(end) >= 99)
    if not is_code and count >= 3 and len(distinct := np.unique(rest)) >= MANY_VALUES:
        if wrong_sign:
            is_code = gap > max(
                np.ptp(np.quantile(distinct, [0.25, 0.75])) / 4,
                3 * np.diff(distinct[:MANY_VALUES]).mean(),
            )
        else:
            # Real amounts can be large and repeated, so a high code needs far more proof.
            is_code = gap > 2 * span if end < 0 else gap > 20 * span and count > 0.05 * len(values)
    run = np.unique(values[at_end])
    return run.tolist() if is_code and len(run) <= 3 else []
