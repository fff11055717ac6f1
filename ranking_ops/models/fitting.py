"""Fit a learner in every fold and on all rows, and wrap it to take the table's own columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.models.designs import Coding, Design
from ranking_ops.models.sample import Learner
from ranking_ops.parallel import each_anywhere
from ranking_ops.values import Fitted

LEAST_PROBABILITY = 0.005  # A least-squares fit that overshoots 0 is not certain.


@dataclass(frozen=True)
class TableModel:
    """Predicts the response in its own units from the table's own columns."""

    coding: Coding
    learner: Any
    in_units: bool = False
    """Whether the learner itself predicts in the response's units, not on the vote's scale."""

    @property
    def feature_names_in_(self) -> list[str]:
        return self.coding.encoder.names

    @property
    def classes_(self) -> list[str]:
        """Empty for a numeric response."""
        return self.coding.target.classes

    def outputs(self, frame: pd.DataFrame) -> NDArray:
        """One column of predictions, or each class's probability in the order of `classes_`."""
        return self.outputs_of(self.coding.matrix(frame))

    def outputs_of(self, x: NDArray) -> NDArray:
        predicted, target = self.learner.predict(x), self.coding.target
        if not target.scale:
            margin = 0 if self.in_units else LEAST_PROBABILITY
            return target.probabilities(predicted.clip(margin, 1 - margin))
        return predicted if self.in_units else target.scale.back(predicted)

    def predict_proba(self, frame: pd.DataFrame) -> NDArray:
        return self.outputs(frame)

    def predict(self, frame: pd.DataFrame) -> NDArray:
        outputs = self.outputs(frame)
        return np.array(self.classes_)[outputs.argmax(axis=1)] if self.classes_ else outputs[:, 0]

    @property
    def used(self) -> NDArray:
        return self.learner.used

    def scores(self, x: NDArray) -> NDArray:
        """Predictions on the vote's scale, where all models can be compared."""
        predicted, scale = self.learner.predict(x), self.coding.target.scale
        if not scale:
            return predicted.clip(0, 1)
        return scale.forward(predicted) if self.in_units else predicted


def cross_fit(
    fit: Callable[[Design], Learner],
    designs: Fitted,
    folds: pd.DataFrame,
    model: Callable[[Coding, Any], TableModel] = TableModel,
) -> Fitted:
    """The table holds each row's held-out prediction, and its squared error on the vote's scale.

    For classes, `predicted` is the likeliest class, beside a `p(class)` column for each.
    """
    final, *models = each_anywhere(
        lambda d: model(d.coding, fit(d)), [designs.final, *designs.folds]
    )
    outputs = np.empty((len(folds), len(final.classes_) or 1))
    error = np.empty(len(folds))
    for design, fitted in zip(designs.folds, models, strict=True):
        outputs[design.held_out] = fitted.outputs_of(design.test.x)
        error[design.held_out] = squared_error(fitted.scores(design.test.x), design.test.y)
    table = pd.DataFrame({"predicted": outputs[:, 0], "error": error}, folds.index)
    if final.classes_:
        table["predicted"] = np.array(final.classes_)[outputs.argmax(axis=1)]
        table[[f"p({label})" for label in final.classes_]] = outputs
    return Fitted(table, models, final)


def squared_error(predicted: NDArray, actual: NDArray) -> NDArray:
    """Summed over outputs, which for classes makes it the Brier score."""
    return ((predicted - actual) ** 2).sum(axis=-1)
