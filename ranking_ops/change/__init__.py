"""What changed between two runs, and whether it matters.

The comparison loads on first use, so that the command line can print a stored change without it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ranking_ops.values import Table

if TYPE_CHECKING:
    from ranking_ops.results import Results


@dataclass(frozen=True, eq=False)
class Change(Table):
    """A row for each thing that changed, material changes first."""

    headline: str
    """It quotes the first row, if that is material."""
    material: bool
    counts: dict[str, int | float]


@dataclass(frozen=True, eq=False)
class ForecastCheck(Table):
    """The rows that gained a response, the worst miss first."""

    headline: str
    is_sound: bool
    """False if the forecast was clearly biased, or its ranges clearly too narrow."""
    measures: dict[str, float]
    """`wells`, and `bias` and `within_range` or, for classes, `accuracy`."""


def compare(previous: Results, current: Results) -> pd.DataFrame:
    """What changed between any two runs, material changes first. See `attrs["headline"]`."""
    from ranking_ops.change.comparison import between

    return between(previous, current).shown()
