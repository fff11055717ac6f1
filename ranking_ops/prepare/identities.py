"""Columns that give the response exactly, as a sum, a difference or a ratio."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from ranking_ops import words
from ranking_ops.prepare.columns import spread_out
from ranking_ops.prepare.echoes import Leak, predictors
from ranking_ops.prepare.lines import fitted, strength

LEAST_ROWS = 8
SEARCHED_ROWS = 200
MOST_SEARCHED = 500
MOST_DATES = 20
LARGEST = 1e100
"""Beyond this, squares overflow."""
CLEAR_LEAD = 2


def identities(columns: dict[str, pd.Series], response: pd.Series) -> Iterator[Leak]:
    """A table of x1, x2 and y is a formula's, whose inputs may give it exactly."""
    rows = spread_out(np.arange(len(response)), SEARCHED_ROWS)
    table, y = (
        pd.DataFrame(columns, response.index, sorted(columns)).iloc[rows],
        response.iloc[rows],
    )
    for start, end in permutations(table.select_dtypes("datetime").columns[:MOST_DATES], 2):
        days = (table[end] - table[start]) / pd.Timedelta(days=1)
        if days.count() >= LEAST_ROWS and days.median() > 0 and strength(days, y) > 0.995:
            yield Leak(end, f"the response is the time from {start} to it")
    numbers = table.select_dtypes(float)
    is_formula = all(map(words.is_placeholder, numbers))
    if is_formula or not 2 <= numbers.shape[1] <= MOST_SEARCHED or y.abs().max() > LARGEST:
        return
    numbers = numbers.where(numbers.abs() < LARGEST)
    is_named = not words.GENERIC_RESPONSES.issuperset(words.letters(str(y.name)))
    for parts in (_summed(numbers, y), *_pairs(numbers, y)):
        reason = f"it is a part of the response, which follows exactly from {' and '.join(parts)}"
        if not all(map(words.is_placeholder, parts)):
            yield from (Leak(part, reason, is_proven=is_named) for part in parts)
    for pair in _pairs(np.log(numbers.where(numbers > 0)), np.log(y.where(y > 0))):
        if not all(map(words.is_placeholder, pair)):
            yield _computed(pair, columns, response)


def _pairs(table: pd.DataFrame, y: pd.Series) -> Iterator[list[str]]:
    """The pairs whose sum or difference is the response, but for rounding and a constant."""
    table = table[y.notna()]
    table, y = table - table.mean(), y.dropna() - y.mean()
    known, spread = table.notna().to_numpy(float), table.std().to_numpy()
    x, rest = table.fillna(0).to_numpy(), table.rsub(y, axis=0).fillna(0).to_numpy()
    # Entry (i, j) is about y − column i ± column j, on the rows that have both.
    rows = np.where(known.T @ known >= LEAST_ROWS, known.T @ known, np.nan)
    # Both columns must vary by far more than what is left.
    allowed = np.minimum(0.02 * np.minimum.outer(spread, spread), 0.01 * y.std())
    is_exact = np.zeros(rows.shape, bool)
    for sign in (1, -1):
        sums = rest.T @ known + sign * known.T @ x
        squares = (rest**2).T @ known + 2 * sign * rest.T @ x + known.T @ x**2
        is_exact |= np.abs(squares / rows - (sums / rows) ** 2) < allowed**2
    return (list(table.columns[pair]) for pair in np.argwhere(np.triu(is_exact | is_exact.T, 1)))


def _summed(table: pd.DataFrame, y: pd.Series) -> list[str]:
    """Three or more columns that add up to the response, some perhaps with a minus sign."""
    x = table.loc[:, (table.isna().mean() < 0.2) & (table.std() > 0)].dropna()
    if len(x) < x.shape[1] + LEAST_ROWS:
        return []
    y = y[x.index]
    slopes = np.linalg.lstsq((x - x.mean()) / table.std()[x.columns], y - y.mean())[0]
    slopes = slopes / table.std()[x.columns]
    signs = slopes[(slopes.abs() - 1).abs() < 0.02].round()
    is_exact = (y - x[signs.index] @ signs).abs().mean() <= 0.002 * y.std()
    return list(signs.index) if len(signs) > 2 and is_exact else []


def _computed(pair: list[str], columns: dict[str, pd.Series], y: pd.Series) -> Leak:
    """Which of two factors was worked out from the response, as oil per foot is and length is not.

    It holds both what the other columns explain of the response and what they do not.
    """
    rest = predictors({name: columns[name] for name in columns if name not in pair}, [y])
    explained = fitted(rest, y.rank()) if rest.shape[1] else y.rank()
    left = y.rank() - explained if rest.shape[1] else explained
    ranks = {name: columns[name].rank() for name in pair}
    share = {name: strength(x, explained) * strength(x, left) for name, x in ranks.items()}
    is_rate = {name: bool(words.RATES.intersection(words.words(name))) for name in pair}
    other, name = sorted(pair, key=lambda name: (is_rate[name], share[name]))
    is_clear = is_rate[name] > is_rate[other] or share[name] > CLEAR_LEAD * share[other]
    return Leak(name, f"it follows exactly from the response and {other}", is_proven=is_clear)
