"""Numbers that were recorded once for a pad, and so show pads that no label names."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.columns import spread_out
from ranking_ops.prepare.resemblance.labels import FEWEST_UNITS, are_pad_sized, are_shared
from ranking_ops.prepare.resemblance.ranks import MOST_COLUMNS, ROWS, standard_ranks

TIED = 0.6
"""By this much, a pad's value is likelier to repeat within a pad than from one to the next."""
ROUGH = 0.1
"""Neighbouring pads differ by at least this share of what any two do, in squares."""
FEWEST_REPEATED = 20
SPARSE = 2
"""Repeated values that are usually this many of the column's finest steps apart are not rounded."""
REGULAR = 0.3
"""The share of steps that are like the next one. Values that fall at random give about 0.1."""
FEW_RATIOS = 6
PROBED_ROWS = 20_000
"""So many rows hold two wells of some pad, however long the table and whatever its order."""


def pad_values(numbers: pd.DataFrame) -> list[str]:
    """The columns whose values repeat in the same few rows, more than rounding explains."""
    columns = {name: numbers[name].to_numpy() for name in numbers.columns[:MOST_COLUMNS]}
    repeating = [name for name in columns if not numbers[name].head(PROBED_ROWS).is_unique]
    codes = {name: pd.factorize(columns[name])[0] for name in repeating}
    shared = [name for name in repeating if are_shared(codes[name])]
    found: list[list[str]] = []
    for name in (name for name in shared if are_pad_sized(codes[name])):
        values = columns[name]
        order = np.argsort(values, kind="stable")[: min(ROWS, np.count_nonzero(codes[name] >= 0))]
        is_tied = np.diff(values[order]) == 0
        # Rounding does not repeat a value in two columns at once.
        tied = [n for n in shared if n != name and _ties_too(columns[n][order], is_tied)]
        if tied or _ties_beyond_rounding(values):
            found.append([name, *tied])
    for name, *tied in sorted(found, key=len, reverse=True):
        if not any(_is_multiple(columns[name], columns[n]) for n in shared if n != name):
            return sorted([name, *tied])
    return []


def _ties_beyond_rounding(values: NDArray) -> bool:
    """Whether most rows repeat a value, although those values lie far apart and at random.

    Rounding that is coarse enough to repeat most values fills the steps between them too. In other
    units, or on a curve, those steps are still regular.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_repeated = counts > 1
    if is_repeated.sum() < FEWEST_REPEATED or counts[is_repeated].sum() < 0.8 * counts.sum():
        return False
    repeated = distinct[is_repeated]
    if np.median(np.diff(repeated)) < SPARSE * np.diff(distinct).min():
        return False
    return not (_are_regular(repeated) or _are_regular(np.log(repeated[repeated > 0])))


def _are_regular(values: NDArray) -> bool:
    steps = np.diff(values)
    are_alike = (steps[1:] < 1.2 * steps[:-1]) & (steps[:-1] < 1.2 * steps[1:])
    return bool(len(are_alike) >= FEWEST_UNITS and are_alike.mean() >= REGULAR)


def _ties_too(values: NDArray, is_tied: NDArray) -> bool:
    """Whether these repeat where another sorted column does, and jump where that one moves on."""
    is_same = np.diff(values) == 0
    if is_tied.all() or is_tied.sum() < FEWEST_UNITS:
        return False
    if is_same[is_tied].mean() - is_same[~is_tied].mean() < TIED:
        return False
    # The same column in other units, or any curve of it, would move on smoothly.
    ranks = standard_ranks(values)
    return bool(np.mean(np.diff(ranks)[~is_tied] ** 2) > ROUGH * 2 * ranks.var())


def _is_multiple(values: NDArray, other: NDArray) -> bool:
    """Whether a few different ratios or products join the two, as they do stages and clusters.

    Such values repeat whenever two wells have one design. With one ratio, it is a change of unit.
    """
    rows = spread_out(np.flatnonzero((values > 0) & (other > 0)), ROWS)
    if len(rows) < len(values[:ROWS]) / 2:
        return False
    own, others = np.log(values[rows]), np.log(other[rows])
    # Bins that are narrow beside the column's spread, and wide enough for its rounding.
    width = np.ptp(np.quantile(own, [0.25, 0.75])) / 30 or 1
    for joined in (own - others, own + others):
        bins = np.round((joined - np.median(joined)) / width)
        shares = np.sort(np.unique(bins, return_counts=True)[1]) / len(rows)
        if shares[-1] < 0.99 and shares[-FEW_RATIOS:].sum() > 0.8:
            return True
    return False
