"""Features that act differently in the added rows.

A driver that acts only in the newest sixth of a table explains little of the whole, so the ranking
would be slow to show it. This looks at the added rows directly.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from ranking_ops.change.items import Item
from ranking_ops.change.rows import Match
from ranking_ops.change.run_tables import RunTables
from ranking_ops.cluster_robust import sandwich_variance
from ranking_ops.moments import z_scores
from ranking_ops.prepare.encoding import is_category
from ranking_ops.prepare.sharing import units_of
from ranking_ops.response import Response
from ranking_ops.scales import normal_scores

LEVEL = 0.01
FEWEST_UNITS = 15
MOST_ROWS = 10_000
LEAST_SLOPE = 0.2
"""In standard deviations of the response for one of the feature."""
COMMON_LEVELS = 5
LEADERS = 12
RIDGE = 1.0


def effect_changes(
    new: RunTables, analysis: pd.DataFrame, response: Response, match: Match
) -> Iterator[Item]:
    """The feature whose slope differs most between added and earlier rows, if beyond chance."""
    is_added = analysis.index.isin(new.table.index[match.added])
    rng = np.random.default_rng(0)
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(s))[:MOST_ROWS] for s in (~is_added, is_added)]
    )
    table, is_added = analysis.iloc[rows], is_added[rows]
    unit = units_of(new.groups.loc[table.index])
    units = min(len(np.unique(unit[side])) for side in (~is_added, is_added))
    if units < FEWEST_UNITS:
        return
    terms = {name: _terms(column) for name, column in response.features_of(table).items()}
    x, owners = np.hstack(list(terms.values())), [n for n in terms for _ in terms[n].T]
    leaders = new.consensus.index[: min(LEADERS, max(len(table) // 20, 1))]
    targets = response.at(table.index).normal_scores()
    outputs = _unexplained(targets, [terms[n] for n in leaders], is_added)
    shifts, t = [], []
    for y in outputs.T:
        noise = y[~is_added].var()
        before, before_variance = _slopes(x[~is_added], y[~is_added], unit[~is_added], noise)
        after, after_variance = _slopes(x[is_added], y[is_added], unit[is_added], noise)
        shifts.append(after - before)
        t.append(np.nan_to_num(np.abs(after - before) / np.sqrt(before_variance + after_variance)))
    output, term = np.unravel_index(np.argmax(t), np.shape(t))
    name, shift = owners[term], shifts[output][term]
    if 2 * stdtr(units - 2, -t[output][term]) * np.size(t) < LEVEL and abs(shift) > LEAST_SLOPE:
        message = (
            f"{name} acts differently in the added rows: its effect on {response.name} moved "
            f"by {abs(shift):.2f} standard deviations."
        )
        yield Item("effect", name, True, message, size=abs(shift))


def _terms(column: pd.Series) -> NDArray:
    """Standardized normal scores, or indicators of the commonest levels. Gaps are at the mean."""
    if is_category(column):
        common = column.value_counts().index[:COMMON_LEVELS]
        values = np.column_stack([column == level for level in common]).astype(float)
    else:
        values = np.nan_to_num(normal_scores(column.to_numpy()))[:, None]
    return z_scores(values)


def _unexplained(targets: NDArray, leaders: list[NDArray], is_added: NDArray) -> NDArray:
    """The response less what the leading features did to it in the earlier rows."""
    lines = np.hstack(leaders)
    design = np.column_stack([np.ones(len(lines)), lines, z_scores(lines**2)])
    earlier, targets = design[~is_added], z_scores(targets)
    gram = earlier.T @ earlier + RIDGE * np.eye(design.shape[1])
    return targets - design @ np.linalg.solve(gram, earlier.T @ targets[~is_added])


def _slopes(x: NDArray, y: NDArray, unit: NDArray, noise: float) -> tuple[NDArray, NDArray]:
    """The slope of y on each column alone, and its variance: robust to leverage and to groups."""
    x, y = x - x.mean(axis=0), y - y.mean()
    squares = (x**2).sum(axis=0)
    # A column that hardly varies on this side has no slope to speak of.
    squares[squares < FEWEST_UNITS / 3] = np.nan
    slopes = y @ x / squares
    leverage = np.minimum(1 / len(y) + x**2 / squares, 0.99)
    residuals = (y[:, None] - x * slopes) / (1 - leverage)
    robust = sandwich_variance(x * residuals, unit) / squares**2
    # A few rows can agree by luck, so the plain variance at the usual noise is the least allowed.
    plain = (residuals**2).mean(axis=0).clip(noise) / squares
    return slopes, np.maximum(robust, plain) + 1e-12
