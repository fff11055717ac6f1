"""The user's own scikit-learn estimator, as one more model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops import graph
from ranking_ops.errors import InputError
from ranking_ops.models.designs import Coding, Design, Designs
from ranking_ops.models.fitting import TableModel, cross_fit, probabilities
from ranking_ops.response import Response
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
        classes = self.coding.classes
        if not classes:
            return np.reshape(self.estimator.predict(frame), (-1, 1))
        chances = np.zeros((len(frame), len(classes)))
        if hasattr(self.estimator, "predict_proba"):
            chances[:, self.estimator.classes_] = self.estimator.predict_proba(frame)
        else:
            chances[np.arange(len(frame)), self.estimator.predict(frame)] = 1
        return chances[:, int(len(classes) == 2) :]


@dataclass(frozen=True)
class OwnModel(TableModel[OwnLearner]):
    in_units: bool = True

    def outputs(self, rows: pd.DataFrame) -> NDArray:
        filled = _in_units(self.coding, self.coding.matrix(rows), measured=rows)
        predicted = self.learner.predict_frame(filled)
        return probabilities(predicted, 1e-12) if self.classes_ else predicted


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


@graph.model
def own_model(
    fold_designs: Designs,
    analysis_table: pd.DataFrame,
    response: Response,
    *,
    model: Any,
    seed: int,
) -> Fitted[OwnModel] | Skipped:
    """Your own estimator, with each row's held-out prediction.

    It gets a frame of the features in their own units, with gaps filled and text as numbers.
    """
    if model is None:
        return Skipped("no `model` was given")
    from sklearn.base import clone, is_classifier

    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError("`model` must be a scikit-learn estimator, passed to rank() in Python.")
    if is_classifier(model) != bool(response.classes):
        needed = "classifier" if response.classes else "regressor"
        raise InputError(f"This response needs a {needed}. Pass one as `model`, or set `task`.")
    unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]

    def fit(design: Design) -> OwnModel:
        x = _in_units(design.coding, design.train.x, measured=analysis_table.loc[design.rows])
        y = response.values[design.rows]
        estimator = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        estimator.fit(x, np.asarray(y.cat.codes if response.classes else y))
        return OwnModel(design.coding, OwnLearner(estimator, design.coding))

    return cross_fit(fit, fold_designs)
