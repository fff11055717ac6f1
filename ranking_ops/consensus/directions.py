"""Which way each feature moves the response."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.graph import step
from ranking_ops.models.regression import Regression
from ranking_ops.prepare.encoding import is_category
from ranking_ops.prepare.populations import separate_value
from ranking_ops.values import Fitted

SHARES = np.r_[0.02, np.arange(1, 20) / 20, 0.98]
USUAL = [0.1, 0.9]
ROWS = 400
TURN = 0.25  # An optimum must fall away by this share of the curve's range on both sides.


def usual_values(column: pd.Series) -> pd.Series:
    """The measured values, without those of a separate population."""
    measured = column.dropna()
    return (
        measured
        if is_category(column)
        else measured[measured != separate_value(measured.to_numpy())]
    )


@step
def directions(
    analysis_table: pd.DataFrame, driver_tests: Fitted[Regression], associations: pd.DataFrame
) -> pd.DataFrame:
    """The shape of each effect: increases, decreases, optimum, trough, varies or none.

    A driver's comes from the regression, with the other drivers and location held fixed. Another
    feature's is its trend alone. Text, location, many classes and joint effects give `varies`.
    """
    regression, rows = driver_tests.final, {}
    for name, alone in associations.iterrows():
        is_driver, column = driver_tests.table.at[name, "is_driver"], analysis_table[name]
        if not (is_driver or alone["is_related"]):
            rows[name] = "none", ""
        elif (
            (is_driver and name not in regression.drivers)
            or is_category(column)
            or regression.baseline.shape[1] > 1
        ):
            rows[name] = "varies", ""
        elif is_driver:
            rows[name] = _of_driver(regression, name, usual_values(column))
        else:
            z = np.linspace(-1.9, 1.9, 11)
            rows[name] = shape_of(alone["trend"] * z + alone["bend"] * z**2 / 2**0.5), ""
    table = pd.DataFrame.from_dict(rows, "index", columns=["direction", "depends_on"])
    return table.rename_axis("feature")


def _of_driver(regression: Regression, name: str, values: pd.Series) -> tuple[str, str]:
    grid = np.unique(values.quantile(SHARES))
    grid = grid if len(grid) > 1 else np.array([values.min(), values.max()])
    means = regression.curve(name, grid, ROWS)
    curve = np.array([mean.value[0] for mean in means])
    shape = shape_of(curve)
    if shape in ("optimum", "trough"):
        turn = curve.argmax() if shape == "optimum" else curve.argmin()
        falls = [means[turn] - end for end in (means[0], means[-1])]
        # A turn among the outer rows rests on a few of them, and most rows see a plain trend.
        low, high = values.quantile(USUAL)
        is_usual = low < grid[turn] < high or low == high
        if is_usual and all(abs(fall.value[0]) > fall.margin[0] for fall in falls):
            return shape, ""
        shape = shape_of(curve[[0, -1]] if is_usual else np.interp([low, high], grid, curve))
    if partner := _partner(regression, name, grid):
        return "varies", partner
    middle = means[len(means) * 6 // 7] - means[len(means) // 7]
    is_flat = all(abs(m.value[0]) < m.margin[0] for m in (middle, means[-1] - means[0]))
    return "varies" if is_flat else shape, ""


def _partner(regression: Regression, name: str, grid: NDArray) -> str:
    """The feature on which this one's effect depends, if that outweighs its average effect."""
    account, names = regression.account, regression.coding.encoder.names
    at, rows = names.index(name), account.data.rows
    terms = [term for term in account.terms if at in term.features]
    low, high = (regression.changed(rows, {name: pd.Series([end])}) for end in grid[[0, -1]])
    changes = {t: account.added_by([t], high) - account.added_by([t], low) for t in terms}
    whole, strongest = sum(changes.values()), max(changes, key=lambda term: changes[term].std())
    if strongest.kind != "pair" or np.std(whole) < abs(np.mean(whole)):
        return ""
    return names[(strongest.features - {at}).pop()]


def shape_of(curve: NDArray) -> str:
    ends, margin = curve[[0, -1]], TURN * np.ptp(curve)
    peaks, dips = curve.max() - ends.max() > margin, ends.min() - curve.min() > margin
    if peaks or dips:
        return "varies" if peaks and dips else "optimum" if peaks else "trough"
    if abs(ends[1] - ends[0]) <= margin:
        return "varies"
    return "increases" if ends[1] > ends[0] else "decreases"
