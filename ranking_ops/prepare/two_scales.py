"""Plain numbers of one column on two scales, as porosity is in 8 and 0.08."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.phrases import counted
from ranking_ops.prepare.columns import kind_of, spread_out
from ranking_ops.sources.reading import Guess

MIXTURES = {100: "percentages and fractions", 1000: "units a thousand times apart"}
JUDGED_ROWS = 2000
FEWEST_VALUES = 4
"""Different ones on each scale. Doses of 1, 2, 100 and 200 are a design."""
LEAST_SHARE = 0.03
"""Of the rows, on each scale. Fewer can be the tail of a column that reaches down to zero."""
APART = np.log(3)
SAME_SIZE = np.log(1.5)
SAME_SPREAD = 3


def mixed_scales(columns: dict[str, pd.Series]) -> Iterator[Guess]:
    """A doubt for each such column. Its values cannot prove that there are not two kinds of row."""
    rows = spread_out(np.arange(max(map(len, columns.values()))), JUDGED_ROWS)
    for name, column in columns.items():
        if kind_of(column) == "number" and (found := _two_scales(column.to_numpy()[rows])):
            cut, factor = found
            count = int(((column > 0) & (column < cut)).sum())
            doubt = (
                f"{name} may mix {MIXTURES[factor]}, since it is about {factor:,} times smaller in "
                f"{counted(count, 'row')} "
                "(write them in one way, or set `tidy: false` to accept them)"
            )
            yield Guess([name], f"{doubt}.", count, doubt)


def _two_scales(values: NDArray) -> tuple[float, int] | None:
    """The value between two separate clusters, and the factor that makes them coincide."""
    logs = np.log(np.unique(values[values > 0]))
    if len(logs) < 2 * FEWEST_VALUES or (values < 0).any():
        return None
    steps = np.diff(logs)[FEWEST_VALUES - 1 : len(logs) - FEWEST_VALUES]
    if steps.max() < APART:
        return None
    cut = np.exp(logs[FEWEST_VALUES - 1 + steps.argmax()] + steps.max() / 2)
    parts = values[(values > 0) & (values < cut)], values[values > cut]
    if min(map(len, parts)) < LEAST_SHARE * sum(map(len, parts)):
        return None
    low, high = (np.quantile(np.log(part), [0.1, 0.5, 0.9]) for part in parts)
    narrow, wide = sorted([np.ptp(low), np.ptp(high)])
    for factor in MIXTURES:
        offset = abs(high[1] - low[1] - np.log(factor))
        if offset < min(SAME_SIZE, wide) and wide < SAME_SPREAD * narrow:
            return cut, factor
    return None
