"""Columns that were worked out from the response with some noise, as a royalty is.

Once the response is known, the other features say nothing more about such a column, yet once that
column is known they still say something about the response. For a real input it is the reverse.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ranking_ops import words
from ranking_ops.prepare.columns import decimal_years, kind_of
from ranking_ops.prepare.lines import BEYOND_CHANCE, fitted, strength
from ranking_ops.scales import normal_scores

CLOSE = 0.7
VERY_CLOSE = 0.95
LEAST_ROWS = 30
MOST_PREDICTORS = 12
COMMON_LEVELS = 4
MOST_TESTED = 10


@dataclass(frozen=True)
class Leak:
    column: str
    reason: str
    is_proven: bool = True
    """Otherwise the column stays ranked, and the verdict is a caution."""


def predictors(columns: dict[str, pd.Series], targets: list[pd.Series]) -> pd.DataFrame:
    """The normal scores, and the marks of common labels, that best follow the targets."""
    parts = []
    for _, column in sorted(columns.items()):
        if kind_of(column) == "category":
            common = column.value_counts().index[:COMMON_LEVELS]
            parts += [(column == level).to_numpy(float) for level in common]
        else:
            parts.append(np.nan_to_num(_scores(column)))
    target = sum(map(_scores, targets))
    parts.sort(key=lambda part: -strength(part, target))
    count = min(MOST_PREDICTORS, len(targets[0]) // 10)
    return pd.DataFrame(dict(enumerate(parts[:count])), targets[0].index)


def _scores(column: pd.Series) -> pd.Series:
    values = decimal_years(column) if kind_of(column) == "date" else column
    return pd.Series(normal_scores(values.to_numpy()), column.index)


def echoes(
    columns: dict[str, pd.Series], response: pd.Series, suspects: dict[str, float]
) -> Iterator[Leak]:
    """Tests the suspects, which come with their rank correlations, the closest first."""
    # Two echoes may share their noise, so neither may speak for the other.
    others = {n: c for n, c in columns.items() if suspects.get(n, 0) < VERY_CLOSE}
    for name in sorted(suspects, key=lambda name: (-suspects[name], name))[:MOST_TESTED]:
        if (known := columns[name].notna()).sum() < LEAST_ROWS:
            continue
        x, y = _scores(columns[name][known]), _scores(response[known])
        x *= np.sign(x @ y)
        z = predictors({n: c[known] for n, c in others.items() if n != name}, [x, y])
        closeness, count = suspects[name], max(z.shape[1], 1)
        about_x, about_y = _gain(x, y, z), _gain(y, x, z)
        reason = f"it follows the response closely (rank correlation {closeness:.3f}), and "
        said = set(words.words(name))
        if _gain(x, y, fitted(z, y)) > 9 or chdtrc(count, about_x) < 0.001:
            # It comes before the response. So does an earlier period's production, which unlike
            # one input among several leaves nothing for the others to add.
            hides_others = closeness >= VERY_CLOSE and chdtrc(count, about_y) > 0.001
            if hides_others and not said & (words.INPUTS | words.ROCK):
                yield Leak(name, reason + "no other feature adds anything to it", is_proven=False)
            continue
        # For a real input, the difference stays below this in all but a few tables in a thousand.
        comes_after = about_y - about_x > 7 + 6 * np.sqrt(count * (1 - closeness**2))
        if comes_after:
            others.pop(name, None)
            is_input = said & words.INPUTS
            is_proven = closeness >= VERY_CLOSE and not is_input and not _may_be_outcomes(z, y)
            yield Leak(name, reason + "seems to be worked out from it", is_proven)
        elif closeness >= VERY_CLOSE:
            yield Leak(name, reason + "nothing shows that it is an input", is_proven=False)


def _may_be_outcomes(z: pd.DataFrame, y: pd.Series) -> bool:
    """Whether the evidence may run the other way, as it does for a driver beside other outcomes.

    That takes a column that follows the response closely. It is an input if it trades off against
    another: at one response, more of the one means less of the other.
    """
    closest = max(z, key=lambda part: strength(z[part], y))
    if strength(z[closest], y) < CLOSE:
        return False
    rising = z * np.sign((y - y.mean()) @ z)
    left = rising.apply(lambda part: part - fitted(np.vander(y, 4)[:, :-1], part))
    return not left.corr()[closest].min() * np.sqrt(len(y)) < -BEYOND_CHANCE


def _gain(target: pd.Series, given: pd.Series, added: ArrayLike) -> float:
    """The likelihood ratio statistic of the added columns, beyond a cubic in the given one."""
    curve = np.vander(given, 4)[:, :-1]
    both = np.column_stack([curve, added])
    before, after = (max((target - fitted(x, target)).var(), 1e-12) for x in (curve, both))
    return float((len(target) - both.shape[1]) * np.log(before / after))
