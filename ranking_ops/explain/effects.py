"""What each feature changes, in the response's units and in percent, with a 90% interval."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.consensus.directions import shape_of, usual_values
from ranking_ops.explain.choice import Explanation, shown_outputs
from ranking_ops.explain.dependence import MOST_ROWS
from ranking_ops.explain.grids import ends_of, values_of
from ranking_ops.explain.tied_curves import TiedCurves
from ranking_ops.graph import step
from ranking_ops.models.regression import Z_90, Regression
from ranking_ops.prepare.encoding import is_category
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.terms import Term
from ranking_ops.values import Fitted

COLUMNS = [
    "verdict", "class", "shape", "span", "change", "change_low", "change_high", "percent",
    "percent_low", "percent_high", "low", "low_label", "low_prediction", "high", "high_label",
    "high_prediction", "turn", "turn_label", "turn_prediction", "depends_on",
]  # fmt: skip
SIDES = {"": 0, "_low": -1, "_high": 1}


def percent_of(start: NDArray | float, change: NDArray | float) -> Any:
    """A share of nothing, or of less, has no meaning."""
    return 100 * change / np.where(start > 0, start, np.nan)


def changes_and_percents[T: (NDArray, float)](start: T, change: T, margin: T) -> dict[str, T]:
    """The columns `change` and `percent`, each with the two ends of its interval."""
    changes = {side: change + sign * margin for side, sign in SIDES.items()}
    return {f"change{side}": changes[side] for side in SIDES} | {
        f"percent{side}": percent_of(start, changes[side]) for side in SIDES
    }


class End(NamedTuple):
    value: float = np.nan
    label: str = ""
    prediction: float = np.nan


@dataclass(frozen=True)
class Effect:
    span: str
    low: End
    high: End
    margin: float
    log_margin: float | None = None
    """That of the ratio's logarithm, where the low end is too uncertain to be taken as known."""

    @property
    def change(self) -> float:
        return self.high.prediction - self.low.prediction

    def row(self, turn: End) -> dict[str, Any]:
        row: dict[str, Any] = {"span": self.span}
        start = self.low.prediction
        row |= changes_and_percents(start, self.change, self.margin)
        if self.log_margin is not None:
            for side, sign in SIDES.items():
                reached = self.high.prediction * np.exp(sign * self.log_margin)
                row[f"percent{side}"] = percent_of(start, reached - start)
        for name, end in (("low", self.low), ("high", self.high), ("turn", turn)):
            row |= {
                name: end.value,
                f"{name}_label": end.label,
                f"{name}_prediction": end.prediction,
            }
        return row


@step
def effects(
    partial_dependence: Explanation,
    driver_tests: Fitted[Regression],
    directions: pd.DataFrame,
    analysis_table: pd.DataFrame,
    clean_table: pd.DataFrame,
    named_features: NamedFeatures,
    consensus_rank: pd.DataFrame,
    row_sharing: Sharing,
    *,
    event: str | None,
) -> Explanation:
    """The change in the mean response from each feature's P10 to its P90, with a 90% interval.

    Where the curve peaks or dips, `turn` says where. Where an interaction outweighs the curve,
    `depends_on` names the other feature. Text goes from its lowest level to its highest, and
    location from poor places to good ones. Of many classes, the one that moves most is given.
    With `event`, the change is in median life.
    """
    regression, rows = driver_tests.final, {}
    tied = TiedCurves(regression, named_features, clean_table)
    outputs = list(shown_outputs(regression.coding.classes))
    for name, curves in partial_dependence.frame.groupby("feature", sort=False):
        output = curves.groupby("class")["prediction"].agg(np.ptp).idxmax()
        curve = curves[curves["class"] == output].reset_index(drop=True)
        at = regression.coding.classes.index(output) if len(outputs) > 1 else 0
        values = usual_values(analysis_table[name])
        effect = _along(None if event else tied, name, curve, values, at)
        if not event and abs(effect.change) < effect.margin:
            effect = _of_blanks(regression, name, at) or effect
        verdict, shape = consensus_rank.loc[name, ["verdict", "direction"]]
        if verdict != "driver":
            is_text = is_category(analysis_table[name])
            shape = "varies" if is_text else shape_of(curve["prediction"].to_numpy())
        turns = {"optimum": curve["prediction"].idxmax(), "trough": curve["prediction"].idxmin()}
        turn = _end(curve, turns[shape]) if shape in turns else End()
        about = {"class": output, "shape": shape, "depends_on": directions.at[name, "depends_on"]}
        rows[name] = effect.row(turn) | about
    if not event and driver_tests.table["is_driver"][row_sharing.located_by].any():
        about = {"class": outputs[0], "shape": "varies", "depends_on": ""}
        at = regression.coding.classes.index(outputs[0]) if len(outputs) > 1 else 0
        location = _of_location(regression, consensus_rank.loc[row_sharing.located_by[0]], at)
        rows |= dict.fromkeys(row_sharing.located_by, location.row(End()) | about)
    table = pd.DataFrame.from_dict(rows, "index").assign(verdict=consensus_rank["verdict"])
    order = consensus_rank.index.intersection(table.index, sort=False)
    return partial_dependence.of_rows(table.loc[order, COLUMNS].rename_axis("feature"))


def _end(curve: pd.DataFrame, at: int) -> End:
    return End(*curve.loc[at, list(End._fields)])


def _along(
    tied: TiedCurves | None, name: str, curve: pd.DataFrame, values: pd.Series, output: int
) -> Effect:
    """Without a regression, the curve is of median lives, and holds its own margins."""
    span, ends, widening = ends_of(curve, values)
    if tied is None:
        margins = widening * curve.loc[ends[1], ["margin", "log_margin"]]
        return Effect(span, _end(curve, ends[0]), _end(curve, ends[1]), *margins)
    low, high = tied.curve(name, values_of(curve.loc[ends]), MOST_ROWS)
    margin = widening * (high - low).margin[output]
    return Effect(span, _end(curve, ends[0]), _end(curve, ends[1]), margin)


def _of_blanks(regression: Regression, name: str, output: int) -> Effect | None:
    """From measured to blank, if the regression found that being blank matters."""
    at, rows = regression.coding.encoder.names.index(name), regression.account.data.rows
    if Term.of("blank", at) not in regression.account.terms:
        return None
    measured = np.flatnonzero(~rows.gaps[:, at])
    given = rows.take(measured), regression.baseline[measured]
    low, high = (regression.mean_if(*given, change) for change in ({}, {name: pd.Series([np.nan])}))
    ends = End(np.nan, "measured", low.value[output]), End(np.nan, "blank", high.value[output])
    return Effect("measured to blank", *ends, (high - low).margin[output])


def _of_location(regression: Regression, tested: pd.Series, output: int) -> Effect:
    """The same wells, all in the tenth-worst rock and then all in the tenth-best."""
    rock = regression.account.regional
    means = [
        regression.in_units(regression.baseline - rock + level)[:, output].mean()
        for level in np.quantile(rock, [0.1, 0.9], axis=0)
    ]
    # Importance is a squared effect, so the effect's relative error is half of its.
    margin = Z_90 * (means[1] - means[0]) * tested["importance_se"] / tested["importance"] / 2
    ends = End(np.nan, "poor places (P10)", means[0]), End(np.nan, "good places (P90)", means[1])
    return Effect("places", *ends, margin)
