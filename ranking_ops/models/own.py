"""The user's own scikit-learn estimator, as one more model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.models.designs import Coding, Design
from ranking_ops.models.fitting import TableModel, cross_fit
from ranking_ops.values import Fitted, Skipped


@dataclass(frozen=True)
class OwnLearner:
    estimator: Any
    coding: Coding

    @property
    def used(self) -> NDArray:
        return np.arange(len(self.coding.owners)) < len(self.coding.names)

    def predict(self, x: NDArray) -> NDArray:
        return self.predict_frame(_in_units(self.coding, x))

    def predict_frame(self, frame: pd.DataFrame) -> NDArray:
        classes = self.coding.target.classes
        if not classes:
            return np.reshape(self.estimator.predict(frame), (-1, 1))
        probabilities = np.zeros((len(frame), len(classes)))
        if hasattr(self.estimator, "predict_proba"):
            probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(frame)
        else:
            probabilities[np.arange(len(frame)), self.estimator.predict(frame)] = 1
        return probabilities[:, int(len(classes) == 2) :]


@dataclass(frozen=True)
class OwnModel(TableModel):
    in_units: bool = True

    def outputs(self, frame: pd.DataFrame) -> NDArray:
        filled = _in_units(self.coding, self.coding.matrix(frame), measured=frame)
        predicted = self.learner.predict_frame(filled)
        return self.coding.target.probabilities(predicted) if self.classes_ else predicted


def _in_units(coding: Coding, x: NDArray, measured: pd.DataFrame | None = None) -> pd.DataFrame:
    """Undo the scaling and leave out the gaps' flags. Measured numbers pass through exactly."""
    columns = {}
    for name, scores in zip(coding.names, x.T, strict=False):
        scale = coding.encoder.scales.get(name)
        columns[name] = scale.back(scores) if scale else scores
        if measured is not None and pd.api.types.is_numeric_dtype(measured[name]):
            exact = measured[name].to_numpy(float, na_value=np.nan)
            columns[name] = np.where(np.isnan(exact), columns[name], exact)
    return pd.DataFrame(columns)


@step
def own_model(
    fold_designs: Fitted,
    folds: pd.DataFrame,
    analysis_table: pd.DataFrame,
    *,
    model: Any,
    seed: int,
) -> Fitted | Skipped:
    """Your own estimator, with each row's held-out prediction.

    It gets a frame of the features in their own units, with gaps filled and text as numbers.
    """
    if model is None:
        return Skipped("no `model` was given")
    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError("`model` must be a scikit-learn estimator, passed to rank() in Python.")
    classes = fold_designs.final.coding.target.classes
    if is_classifier(model) != bool(classes):
        needed = "classifier" if classes else "regressor"
        raise InputError(f"This response needs a {needed}. Pass one as `model`, or set `task`.")
    table = analysis_table.loc[folds.index]
    unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]

    def fit(design: Design) -> OwnLearner:
        rows = table.drop(index=folds.index[design.held_out])
        y = pd.Index(classes).get_indexer(rows.iloc[:, -1]) if classes else rows.iloc[:, -1]
        estimator = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        estimator.fit(_in_units(design.coding, design.train.x, measured=rows), np.asarray(y))
        return OwnLearner(estimator, design.coding)

    return cross_fit(fit, fold_designs, folds, OwnModel)
