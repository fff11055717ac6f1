"""With `event`: curves and effects as median lives, from a hazard model of the drivers."""

from itertools import product

import numpy as np
import pandas as pd

from ranking_ops.consensus.directions import usual_values
from ranking_ops.explain.grids import ends_of, values_of
from ranking_ops.graph import step
from ranking_ops.models.regression import Z_90
from ranking_ops.phrases import listed
from ranking_ops.prepare.encoding import is_category
from ranking_ops.survival.cox import CURVE_POINTS
from ranking_ops.survival.model import MOST_ROWS, LifeModel
from ranking_ops.values import Skipped, Table

ALL_ROWS = "all rows"
CREDIT = (
    "From Cox's proportional hazards model. Each figure is a median life, which counts the rows "
    "that still run, and allows for the drivers in the table and for nothing else."
)


def drivers_in(consensus_rank: pd.DataFrame) -> list[str]:
    return list(consensus_rank.index[consensus_rank["verdict"] == "driver"])


def median_lives(
    grids: dict[str, pd.DataFrame],
    drivers: list[str],
    table: pd.DataFrame,
    lives: pd.DataFrame,
    seed: int,
) -> Table:
    """The median life if every row had each value of a grid, with a 90% band.

    `margin` is half the 90% interval of the change from the effect's low end, and `log_margin` is
    that of the ratio's logarithm.
    """
    parts, beyond = [], []
    of_drivers = LifeModel.fit(table[drivers], lives, seed) if drivers else None
    for name, grid in grids.items():
        model = of_drivers if name in drivers else None
        model = model or LifeModel.fit(table[[*drivers, name]], lives, seed)
        tried = model.with_values(table, name, values_of(grid))
        medians = np.array([model.cox.median_life(x) for x in tried])
        curve = grid.assign(feature=name, **{"class": ""}, prediction=medians[:, 0])
        _, (low, high), _ = ends_of(curve, usual_values(table[name]))
        bounds = np.quantile(medians[:, 1:], [0.05, 0.95], axis=1)
        curve["prediction_low"], curve["prediction_high"] = bounds
        curve["margin"] = Z_90 * (medians - medians[low])[:, 1:].std(axis=1)
        curve["log_margin"] = Z_90 * np.log(medians / medians[low])[:, 1:].std(axis=1)
        parts.append(curve)
        if medians[[low, high], 0].max() > model.cox.times[-1]:
            beyond.append(name)
    notes = [CREDIT]
    if beyond:
        notes.append(
            f"At one end of {listed(beyond)}, the median life lies beyond the time that most rows "
            "were watched. It carries on the late hazard."
        )
    if len(table) > MOST_ROWS:
        notes.append(f"Fitted to a random {MOST_ROWS:,} of the {len(table):,} rows.")
    frame = pd.concat(parts).set_index(["feature", "class"]).reset_index()
    return Table(frame, notes=tuple(notes))


@step
def survival_curves(
    lives: pd.DataFrame,
    effects: pd.DataFrame | Skipped,
    analysis_table: pd.DataFrame,
    consensus_rank: pd.DataFrame,
    *,
    seed: int,
) -> pd.DataFrame:
    """The share that still runs at each time: of all rows, and at each driver's two ends.

    The first is Kaplan and Meier's estimate. The others come from the hazard model, with every
    row given the low or the high value of `effects`.
    """
    from statsmodels.duration.survfunc import SurvfuncRight

    observed = SurvfuncRight(lives["duration"], lives["failed"])
    at = np.unique(np.linspace(0, len(observed.surv_times) - 1, CURVE_POINTS).astype(int))
    times, running = np.r_[0, observed.surv_times[at]], np.r_[1, observed.surv_prob[at]]
    curves = [{"feature": "", "end": "", "label": ALL_ROWS, "time": times, "running": running}]
    if (drivers := drivers_in(consensus_rank)) and not isinstance(effects, Skipped):
        model = LifeModel.fit(analysis_table[drivers], lives, seed)
        for name, end in product(effects.index.intersection(drivers, sort=False), ("low", "high")):
            label = effects.at[name, f"{end}_label"]
            value = label if is_category(analysis_table[name]) else effects.at[name, end]
            running = model.cox.survival(*model.with_values(analysis_table, name, [value]))
            about = {"feature": name, "end": end, "label": label}
            curves.append(about | {"time": model.cox.times, "running": running})
    return pd.concat(map(pd.DataFrame, curves), ignore_index=True)
