"""Wells that began before the rows do, whose sums would be of later and leaner months.

A well's decline flattens with age, so an old well declines less over its first rows than a new one.
That holds whatever their sizes, which differ with the design.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ranking_ops.prepare.lines import BEYOND_CHANCE

WINDOW = 12
"""A decline is measured over at most this many producing months."""
FEWEST_WELLS = 5
FLATTER = 0.75
"""An old well's decline is below this share of a new well's."""
SUSPECT = 2.3
"""In standard errors, which is once in a hundred."""


class LateStart(NamedTuple):
    older: pd.Index
    undecided: pd.Index


def late_start(starts: pd.Series, monthly: pd.DataFrame) -> LateStart:
    """Judges the wells that produce in the file's first month.

    `starts` counts the months from that one to each well's first. `monthly` holds the volumes,
    by well and producing month, for two windows.
    """
    first, later = starts.index[starts == 0], starts.index[starts > 0]
    is_pile = len(first) >= FEWEST_WELLS and starts[later].value_counts().lt(len(first)).all()
    nobody = first[:0]
    compared = _clearest_declines(monthly, first, later)
    if compared is None:
        return LateStart(nobody, first if is_pile else nobody)
    own, new, aged = compared
    usual, flat = new.median(), FLATTER * new.median()
    lead = _lead(new, own)
    if own.median() < flat and lead > BEYOND_CHANCE:
        # Any new wells among them go too: to keep the steepest would bias the sums.
        return LateStart(first, nobody)
    # Alone, a well must be flatter than every later one, since downtime has long tails.
    older = own.index[own < min(flat, usual - BEYOND_CHANCE * _spread(new), new.min())]
    # An exponential decline is the same at every age, and so clears nobody.
    are_new = aged.median() < flat <= own.median()
    is_suspect = (is_pile and not are_new) or (own.median() < flat and lead > SUSPECT)
    return LateStart(older, first.difference(older) if is_suspect else nobody)


def _clearest_declines(
    monthly: pd.DataFrame, first: pd.Index, later: pd.Index
) -> tuple[pd.Series, pd.Series, pd.Series] | None:
    """Those of the first wells, of the later ones, and of any well a window further on.

    They are of the volume that falls most surely in new wells, which water may not do at all.
    """
    ages = monthly.groupby(level=0).size()
    if not len(first) or len(later) < FEWEST_WELLS:
        return None
    window = int(min(WINDOW, ages[first].median(), ages[later].nlargest(FEWEST_WELLS).min()))
    declines = _declines(monthly, 0, window)
    own, new = declines.reindex(first), declines.reindex(later)
    sureness = {
        name: new[name].median() / _spread(new[name])
        for name in sorted(monthly)
        if own[name].count() and new[name].count() >= FEWEST_WELLS and new[name].median() > 0
    }
    if not sureness:
        return None
    name = max(sureness, key=sureness.__getitem__)
    return own[name].dropna(), new[name].dropna(), _declines(monthly, window, window)[name].dropna()


def _declines(monthly: pd.DataFrame, skipped: int, window: int) -> pd.DataFrame:
    """By well, the logarithm of the window's first half over its second."""
    month = monthly.index.get_level_values(1) - skipped
    # A well's first month is seldom a whole one.
    half = (window - 1) // 2
    early, late = (
        monthly[(month > after) & (month <= after + half)].groupby(level=0).sum(min_count=half)
        for after in (1, window - half)
    )
    ratios = early / late
    return np.log(ratios.where((ratios > 0) & (ratios < np.inf)))


def _spread(values: pd.Series) -> float:
    """The standard deviation that the median absolute deviation implies."""
    return max(1.4826 * (values - values.median()).abs().median(), 1e-9)


def _lead(higher: pd.Series, lower: pd.Series) -> float:
    """Mann and Whitney's statistic, in standard errors."""
    m, n = len(higher), len(lower)
    wins = pd.concat([higher, lower]).rank().iloc[:m].sum() - m * (m + 1) / 2
    return (wins - m * n / 2) / np.sqrt(m * n * (m + n + 1) / 12)
