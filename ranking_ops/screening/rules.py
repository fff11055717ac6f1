"""Rules that put each value of a column in a bucket, and two ways to learn them."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from ranking_ops.prepare.encoding import is_category

TREE_CANDIDATES = 50
TREE_LEVEL = 0.05
SMALLEST_LEAF = 0.05


@dataclass(frozen=True)
class Rule:
    edges: list[float] | None = None
    """Where numbers are cut. Without them, values are looked up in `groups`."""
    right: bool = True
    """Whether a value on an edge belongs to the bucket that ends there."""
    groups: list[list[str]] = field(default_factory=list)
    specials: dict[str, list[str]] = field(default_factory=dict)
    missing_bucket: int | None = None
    """The position of the ordinary bucket that takes gaps, if they have none of their own."""
    other_bucket: int | None = None
    """The same for values that no group lists."""

    def apply(self, column: pd.Series) -> pd.Categorical:
        """Each row's bucket, by its label."""
        if self.edges is None:
            labels = [f"is {', '.join(map(repr, group))}" for group in self.groups]
            other = len(labels) if self.other_bucket is None else self.other_bucket
            codes = _look_up(column, self.groups)
            codes[codes < 0] = other
        else:
            labels = _intervals(self.edges, self.right)
            codes = np.searchsorted(self.edges, column, side="left" if self.right else "right")
        gaps = len(labels) + 1 if self.missing_bucket is None else self.missing_bucket
        if self.specials:
            special = _look_up(column, list(self.specials.values()))
            codes = np.where(special < 0, codes, len(labels) + 2 + special)
        codes[column.isna()] = gaps
        labels += ["other", "missing", *(f"special: {name}" for name in self.specials)]
        used = np.bincount(codes, minlength=len(labels)) > 0
        return pd.Categorical.from_codes((used.cumsum() - 1)[codes], pd.Index(labels)[used])


def level_key(value: object) -> str | float:
    """What makes 1, 1.0 and "1" one level, and "Train" and "train " another."""
    try:
        return float(str(value))
    except ValueError:
        return str(value).strip().casefold()


def _look_up(column: pd.Series, groups: list[list[str]]) -> NDArray:
    """The position of the group that lists each value, as written or else as a number, or -1."""
    written = {value: at for at, group in enumerate(groups) for value in group}
    by_key = {level_key(value): at for value, at in written.items()}
    codes, values = pd.factorize(column)
    return np.array([*(written.get(v, by_key.get(level_key(v), -1)) for v in values), -1])[codes]


def _intervals(edges: list[float], right: bool) -> list[str]:
    digits = next(d for d in range(7, 18) if len({f"{e:.{d}g}" for e in edges}) == len(edges))
    ends = ["-inf", *(f"{edge:.{digits}g}" for edge in edges), "inf"]
    return [f"({low}, {high}]" if right else f"[{low}, {high})" for low, high in pairwise(ends)]


def quantile_rule(column: pd.Series, most: int) -> Rule:
    """Buckets of equal counts. Of text, the commonest levels, and one bucket for the rest."""
    if not is_category(column):
        return Rule(edges=_quantile_edges(column.dropna().to_numpy(), most).tolist())
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    levels = counts.index[counts > 0]
    return Rule(groups=[[level] for level in sorted(levels[: most - (len(levels) > most)])])


def _quantile_edges(values: NDArray, most: int) -> NDArray:
    ordered = np.sort(values)
    below_top = ordered[:-1][np.diff(ordered) > 0]
    if len(below_top) < most:
        return below_top
    edges = ordered[np.arange(1, most) * (len(ordered) - 1) // most]
    # An edge at the largest value would cut nothing off.
    return np.unique(np.minimum(edges, below_top[-1]))


def tree_rule(column: pd.Series, is_high: NDArray, most: int) -> Rule:
    """Cut where the share of high rows changes, strongest cut first.

    A cut must be significant after allowing for every cut that was tried, so noise gets none.
    """
    if is_category(column):
        return quantile_rule(column, most)
    values, is_high = column.dropna().to_numpy(), is_high[column.notna()]
    edges = _quantile_edges(values, TREE_CANDIDATES)
    cell = np.searchsorted(edges, values)
    rows, highs = (np.r_[0, np.bincount(cell, w, len(edges) + 1).cumsum()] for w in (None, is_high))
    bounds = [0, len(edges) + 1]
    while len(bounds) <= most:
        strength, cut = max(_best_cut(rows, highs, *leaf) for leaf in pairwise(bounds))
        if strength <= chdtri(1, TREE_LEVEL / max(len(edges), 1)):
            break
        bounds = sorted([*bounds, cut])
    return Rule(edges=[float(edges[cut - 1]) for cut in bounds[1:-1]])


def _best_cut(rows: NDArray, highs: NDArray, start: int, stop: int) -> tuple[float, int]:
    """The largest χ² of a cut within a leaf, from cumulative counts, with Yates's correction."""
    size, high = rows[stop] - rows[start], highs[stop] - highs[start]
    cuts = np.arange(start + 1, stop)
    left = rows[cuts] - rows[start]
    allowed = np.minimum(left, size - left) >= SMALLEST_LEAF * rows[-1]
    if not allowed.any() or high in (0, size):
        return 0.0, start
    cuts, left, rate = cuts[allowed], left[allowed], high / size
    surplus = np.maximum(np.abs(highs[cuts] - highs[start] - left * rate) - 0.5, 0)
    strength = surplus**2 / (rate * (1 - rate) * left * (1 - left / size))
    return float(strength.max()), int(cuts[strength.argmax()])
