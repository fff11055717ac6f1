"""A prediction as a base value plus one SHAP value for each feature."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import PositiveInt

from ranking_ops.graph import step
from ranking_ops.models.fitting import Model
from ranking_ops.parallel import each
from ranking_ops.values import Fitted

EXACT_FEATURES = 3
CANDIDATES = 2000


@dataclass(frozen=True)
class Shap:
    """Walks from background rows to the explained row, a feature at a time.

    A feature's value is the mean change that its step makes (Štrumbelj and Kononenko, 2014). Each
    walk ends at the row's prediction, so the values sum to it exactly. shap's own
    `PermutationExplainer` does the same, but takes longer to import and compile than a ranking.
    """

    model: Model
    starts: NDArray
    """The background row of each walk."""
    turns: NDArray
    """By walk, the step at which each of the model's used features changes."""

    def __call__(self, frame: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """SHAP values by row, model feature and output, and each output's base value."""
        used, (walks, steps) = _used_features(self.model), self.turns.shape
        has_changed = np.zeros((walks, steps + 1, len(used)), bool)
        has_changed[:, :, used] = self.turns[:, None] < np.arange(steps + 1)[:, None]
        # A gap's flag changes with its feature.
        has_changed = has_changed[:, :, self.model.coding.owners]

        def of_row(row: NDArray) -> NDArray:
            stops = np.where(has_changed, row, self.starts[:, None]).reshape(-1, len(row))
            changes = np.diff(self.model.outputs_of(stops).reshape(walks, steps + 1, -1), axis=1)
            values = np.zeros((len(used), changes.shape[2]))
            values[used] = np.take_along_axis(changes, self.turns[..., None], 1).mean(axis=0)
            return values

        coding = self.model.coding
        values = np.array(each(of_row, coding.matrix(frame)))
        # Location is one thing, so its coordinates share it equally.
        if located := [coding.names.index(name) for name in coding.coordinates]:
            values[:, located] = values[:, located].mean(axis=1, keepdims=True)
        return values, self.model.outputs_of(self.starts).mean(axis=0)


@step
def shap_explainer(
    explained: Fitted[Model],
    analysis_table: pd.DataFrame,
    *,
    seed: int,
    background_rows: PositiveInt = 32,
) -> Fitted[Shap]:
    """What computes SHAP values for the explained model. The table lists the features it reads."""
    model, rng = explained.final, np.random.default_rng(seed)
    rows = analysis_table.sample(min(CANDIDATES, len(analysis_table)), random_state=seed)
    background = _representatives(model, model.coding.matrix(rows), background_rows)
    turns = [_turns(int(_used_features(model).sum()), rng) for _ in background]
    shap = Shap(model, np.repeat(background, len(turns[0]), axis=0), np.concatenate(turns))
    note = f"SHAP values are estimated against {len(background)} representative rows."
    return Fitted(pd.DataFrame({"feature": model.coding.names}), [], shap, (note,))


def _used_features(model: Model) -> NDArray:
    return np.bincount(model.coding.owners, model.used) > 0


def _turns(features: int, rng: Generator) -> NDArray:
    """Every order, or one and its reverse, which is exact for interactions of two features."""
    if features <= EXACT_FEATURES:
        return np.array(list(permutations(range(features))), int)
    order = rng.permutation(features)
    return np.array([order, features - 1 - order])


def _representatives(model: Model, x: NDArray, count: int) -> NDArray:
    """Rows that match the table's means and spreads. A random few would shift every value."""
    traits = np.c_[x[:, model.used], x[:, model.used] ** 2, model.outputs_of(x)]
    traits = (traits - traits.mean(axis=0)) / traits.std(axis=0).clip(1e-12)
    traits[:, 2 * model.used.sum() :] *= 3  # The base value is read directly.
    chosen, surplus = np.zeros(len(x), bool), np.zeros(traits.shape[1])
    for _ in range(min(count, len(x))):
        misfit = np.sum((surplus + traits) ** 2, axis=1).round(6)
        best = np.where(chosen, np.inf, misfit).argmin()
        chosen[best], surplus = True, surplus + traits[best]
    return x[chosen]
