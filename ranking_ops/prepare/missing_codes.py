"""Values that stand for "not measured"."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.columns import kind_of
from ranking_ops.sources.frames import as_text

type Codes = list[float | str]

CONVENTIONAL = (-999, -999.25, -999.9, -999.99, -999.999, -999.9999, -9999, -9999.25, -9999.9,
                -9999.99, -99999, -999999, -9999999, -32768)  # fmt: skip
FILL_VALUES = (1e20, 1e21, -1e21, 1e30, -1e30, 1.70141e38, 9.96921e36)
"""What GSLIB, Surfer and netCDF fill gaps with."""
HUGE = 1e20
MANY_VALUES = 10
RECURRING = 3
NO_DATES = np.array(
    ["1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01",
     "2099-12-31"], "datetime64[us]",
)  # fmt: skip
LONG_AGO = np.timedelta64(5 * 365, "D")
_LOOKS_LIKE_A_CODE = re.compile(r"-9|-?(9+[789]|8{3,}|7{3,})(\.9+|\.25)?|32767|65535|2147483647")
# Many programs stored them in single precision.
_STORED = [*CONVENTIONAL, *np.array(CONVENTIONAL, np.float32).tolist()]


def are_codes(column: pd.Series, codes: Codes) -> NDArray:
    """Which cells are infinite or one of the codes, however that is written."""
    if kind_of(column) == "date":
        dates = pd.to_datetime(list(map(str, codes)), format="%Y-%m-%d", errors="coerce")
        return column.isin(dates.dropna()).to_numpy()
    numbers = np.asarray(pd.to_numeric(codes, errors="coerce"), float)
    if kind_of(column) == "number":
        return np.isinf(column.to_numpy()) | np.isin(column.to_numpy(), numbers)
    texts = as_text(pd.Series(numbers)).dropna() if codes else []
    return column.isin([*map(str, codes), *texts]).to_numpy()


def usual_codes(column: pd.Series) -> Codes:
    """The customary stand-ins for a gap that lie far from this column's real values."""
    if kind_of(column) == "category":
        return [*CONVENTIONAL, *([] if column.isin(["NA"]).any() else ["NA"])]
    values = column.dropna().to_numpy()
    if kind_of(column) == "number":
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        usual = [*_STORED, *FILL_VALUES]
        return [c for c in usual if not low <= c <= high or (c % 1 and c not in values)]
    if not len(real := values[~np.isin(values, NO_DATES)]):
        return []
    is_far = (real.min() - LONG_AGO > NO_DATES) | (real.max() + LONG_AGO < NO_DATES)
    return np.datetime_as_string(NO_DATES[is_far], "D").tolist()


def detected_codes(columns: dict[str, pd.Series]) -> tuple[dict[str, Codes], dict[str, float]]:
    """Each column's codes, and for some a value that is kept although it may be one.

    A number that does not look like a code is one only if it recurs far outside several columns.
    """
    codes = {n: usual_codes(c) if kind_of(c) != "number" else [] for n, c in columns.items()}
    ends, recurring = {}, defaultdict(list)
    for name in (name for name, column in columns.items() if kind_of(column) == "number"):
        codes[name][:], ends[name] = _codes(columns[name].to_numpy())
        for end in (end for end, count in ends[name].items() if count >= RECURRING):
            recurring[end].append(name)
    proven = {code for name in ends for code in codes[name]}
    for end, names in recurring.items():
        # A dry hole has the same loss in two columns, but in the same rows.
        if len(names) > 2 or not (columns[names[0]] == end).equals(columns[names[-1]] == end):
            proven.add(end)
    for name, far in ends.items():
        codes[name] += [end for end in far if end in proven]
    return codes, {n: end for end, names in recurring.items() if end not in proven for n in names}


def _codes(values: NDArray) -> tuple[list[float], dict[float, int]]:
    """The values that look like codes, and how often each other far end of the column occurs."""
    rest = values[np.isfinite(values)]
    codes, others = _conventional(rest), {}
    rest = rest[~np.isin(rest, codes)] if codes else rest
    for extreme in (np.min, np.max):
        while len(rest) and (end := float(extreme(rest))):
            looks_like_one = bool(_LOOKS_LIKE_A_CODE.fullmatch(f"{end:.10g}"))
            # Surveys use runs of codes, such as 997 to 999.
            at_end = np.abs(rest - end) <= 2 if looks_like_one and end > 0 else rest == end
            if not (looks_like_one or end.is_integer()) or at_end.all():
                break
            gap, is_wrong_sign = _distance(end, rest[~at_end])
            count, run = int(at_end.sum()), np.unique(rest[at_end]).tolist()
            is_far = gap > 2 and (count > 1 or abs(end) >= 999) and len(run) <= RECURRING
            if looks_like_one and (is_far or (is_wrong_sign and end <= -99)):
                codes, rest = codes + run, rest[~at_end]
                continue
            is_apart = gap > 2 or (is_wrong_sign and (gap > 0.25 or abs(end) >= 99))
            if is_apart and len(np.unique(rest)) > MANY_VALUES:
                others[end] = count
            break
    return codes, others


def _distance(end: float, rest: NDArray) -> tuple[float, bool]:
    """How far outside the rest a value lies, in widths of their range, and if across zero."""
    low, high = float(rest.min()), float(rest.max())
    if low == high:
        return 0, False
    return max(low - end, end - high) / (high - low), end < 0 <= low


def _conventional(values: NDArray) -> list[float]:
    """−999 and its kin, unless one is an ordinary value there, as a subsea depth can be."""
    low = values[(values <= -999) & (values > -HUGE)]
    is_listed = np.isin(low.astype(np.float32), np.array(CONVENTIONAL, np.float32))
    candidates, counts = np.unique(low[is_listed], return_counts=True)
    codes = []
    if len(candidates):
        others, repeats = np.unique(values[~np.isin(values, candidates)], return_counts=True)
        for code, count in zip(candidates.tolist(), counts, strict=True):
            distance = np.abs(others - code)
            nearest = np.argsort(distance)[:MANY_VALUES]
            is_alone = distance.min(initial=np.inf) > 0.1 * -code
            if is_alone or count > 4 * repeats[nearest].mean():
                codes.append(code)
    huge = np.abs(values) >= HUGE
    if huge.any() and not huge.all() and np.abs(values[~huge]).max() < HUGE / 1e6:
        codes += np.unique(values[huge])[:MANY_VALUES].tolist()
    return codes
