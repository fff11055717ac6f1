"""How differently a feature is distributed in high and low rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import FiniteFloat

from ranking_ops.errors import InputError
from ranking_ops.graph import metric
from ranking_ops.metrics.columns import NO_NUMBER, cross_fitted, each_if_large, lacks_number
from ranking_ops.prepare.encoding import is_category
from ranking_ops.values import Skipped

QUARTILES = [f"{side}_{name}" for side in ("low", "high") for name in ("p25", "p50", "p75")]


def high_rows(response: pd.Series, threshold: float | None) -> tuple[NDArray, float | None]:
    """Which rows are high, and from what value. Of two classes, the later one is high."""
    if is_category(response):
        return response.cat.codes.to_numpy() == 1, None
    values = response.to_numpy()
    if threshold is None:
        # If most rows share the lowest value, the median would leave no row low.
        threshold = float(max(np.median(values), values[values > values.min()].min()))
    if not values.min() < threshold <= values.max():
        raise InputError(
            f"The threshold {threshold:g} leaves every row on one side. Choose one inside the "
            f"range of {response.name!r}, {values.min():g} to {values.max():g}."
        )
    return values >= threshold, threshold


@metric(best="highest", sees="one feature")
def conditional_separation(
    numeric_table: pd.DataFrame,
    analysis_table: pd.DataFrame,
    *,
    threshold: FiniteFloat | None = None,
) -> pd.DataFrame | Skipped:
    """Kolmogorov–Smirnov distance between the feature's values in high and in low rows.

    High is a response of at least `threshold`, by default the median. Each side's quartiles come
    with it. Misses what happens within a side, credits proxies, and is above 0 even for noise.
    """
    if lacks_number(analysis_table):
        return NO_NUMBER
    is_high, threshold = high_rows(analysis_table.iloc[:, -1], threshold)
    rising = cross_fitted(analysis_table)

    def separate(position: int) -> list[float]:
        values = numeric_table.iloc[:, position].to_numpy()
        low, high = (np.sort(values[side & ~np.isnan(values)]) for side in (~is_high, is_high))
        if not len(low) or not len(high):
            return [np.nan] * 7
        if rising[position]:
            return [_lead(low, high), *[np.nan] * 6]
        return [max(_lead(low, high), _lead(high, low)), *_quartiles(low), *_quartiles(high)]

    rows = each_if_large(separate, range(len(rising)), numeric_table.size)
    table = pd.DataFrame(rows, numeric_table.columns[:-1], ["score", *QUARTILES])
    table["reason"] = "it was measured only in high rows, or only in low ones"
    table.attrs["threshold"] = threshold
    return table


def _lead(first: NDArray, second: NDArray) -> float:
    """The most by which one sorted sample's cumulative share exceeds the other's."""
    own = np.arange(1, len(first) + 1) / len(first)
    return (own - np.searchsorted(second, first, side="right") / len(second)).max()


def _quartiles(ordered: NDArray) -> NDArray:
    return np.quantile(ordered, [0.25, 0.5, 0.75])
