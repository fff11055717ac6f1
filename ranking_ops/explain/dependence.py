"""The mean response along one feature, with a 90% band."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ranking_ops.consensus.directions import SHARES, usual_values
from ranking_ops.explain.choice import Explanation, credited, shown_outputs
from ranking_ops.explain.grids import LEVELS, Background, grid_of, values_of
from ranking_ops.explain.life import drivers_in, median_lives
from ranking_ops.explain.signal import NO_SIGNAL, lacks_signal
from ranking_ops.explain.tied_curves import TiedCurves
from ranking_ops.graph import step
from ranking_ops.models.fitting import Model
from ranking_ops.models.regression import Mean, Regression
from ranking_ops.parallel import each
from ranking_ops.phrases import listed
from ranking_ops.prepare.encoding import is_category
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.values import Fitted, Skipped, noted

MOST_ROWS = 10_000
OWN_MODEL_ROWS = 500
ALLOWS_FOR = (
    "From one regression. An effect allows for the drivers in the table and for {}, and for "
    "nothing else."
)


@step
def partial_dependence(
    driver_tests: Fitted[Regression],
    own_model: Fitted[Model] | Skipped,
    model_skill: pd.DataFrame,
    analysis_table: pd.DataFrame,
    clean_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    named_features: NamedFeatures,
    row_sharing: Sharing,
    consensus_rank: pd.DataFrame,
    study_verdict: pd.DataFrame,
    lives: pd.DataFrame | Skipped,
    *,
    seed: int,
    leading: PositiveInt = 8,
    max_rows: PositiveInt = MOST_ROWS,
) -> Explanation | Skipped:
    """The mean response if every row had the same value of one feature, with a 90% band.

    Covers the drivers, the controllable features and the `leading` ones, from P2 to P98, in the
    table's own units. Misleads where a feature cannot move without others, as length and stages
    cannot. With your own model the curve is that model's, and the band is as wide as it was.
    With `event` it is the median life.
    """
    if lacks_signal(study_verdict):
        return NO_SIGNAL
    regression, ranked = driver_tests.final, consensus_rank.drop(row_sharing.coordinates)
    ranked = ranked[ranked["verdict"] != "age"]
    is_wanted = (ranked["verdict"] == "driver") | ranked["controllable"]
    names = ranked.index[is_wanted | (np.arange(len(ranked)) < leading)]
    if names.empty:
        return Skipped("only location and age are ranked")
    kinds, used = column_roles["kind"], min(max_rows, len(regression.rows))
    grids = {n: grid_of(usual_values(analysis_table[n]), kinds[n], SHARES) for n in names}
    skill, scale = model_skill.loc["blend", ["skill", "scale"]]
    if not isinstance(lives, Skipped):
        medians = median_lives(grids, drivers_in(consensus_rank), analysis_table, lives, seed)
        return Explanation(medians.frame, "hazard", float(skill), scale, notes=medians.notes)
    parts, background = [], None
    if isinstance(own_model, Fitted):
        background = Background.of(own_model.final, analysis_table, min(used, OWN_MODEL_ROWS), seed)
    tied = TiedCurves(regression, named_features, clean_table)
    curves = each(lambda name: tied.curve(name, values_of(grids[name]), used), grids)
    for (name, grid), means in zip(grids.items(), curves, strict=True):
        curve = np.array([mean.value for mean in means])
        if background:
            curve = background.average(background.encoded({name: grid}))[:, -curve.shape[1] :]
        margin = _band(means, grid["share"].to_numpy())
        for output, at in shown_outputs(regression.coding.classes).items():
            column = at - (len(regression.coding.classes) == 2)
            middle, half = curve[:, column], margin[:, column]
            band = {"prediction_low": middle - half, "prediction_high": middle + half}
            parts.append(grid.assign(feature=name, **{"class": output}, prediction=middle, **band))
    table = pd.concat(parts, ignore_index=True).set_index(["feature", "class"]).reset_index()
    notes = [
        f"{name} is shown at its {LEVELS} commonest levels."
        for name in names
        if is_category(analysis_table[name]) and len(analysis_table[name].cat.categories) > LEVELS
    ]
    if background:
        return credited(table, model_skill, *background.notes, *notes)
    notes += [
        f"The effect of {name} includes that of {listed(following)}, which must move with it."
        for name in names
        if (following := tied.following(name))
    ]
    tests = driver_tests.table.loc[names]
    if mapped := [
        n for n in names[tests["is_driver"] & tests["is_mapped"]] if kinds[n] == "number"
    ]:
        notes.append(
            f"Neighbours hardly differ in {listed(mapped)}, so an effect over that whole range "
            "is carried on from small differences."
        )
    if used < len(analysis_table):
        notes.append(f"Averaged over a random {used:,} of the {len(analysis_table):,} rows.")
    shared = "location" if row_sharing.projection else "what rows share"
    explanation = Explanation(table, "regression", float(skill), scale)
    return noted(explanation, ALLOWS_FOR.format(shared), *notes)


def _band(means: list[Mean], shares: np.ndarray) -> np.ndarray:
    """Each point's margin against the curve's own average, which is what shows its shape."""
    values, gradients, fits = zip(*means, strict=True)
    average = Mean(np.average(values, 0, shares), np.average(gradients, 0, shares), fits[0])
    return np.array([(mean - average).margin for mean in means])
