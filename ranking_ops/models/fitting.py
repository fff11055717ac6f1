"""Fit a learner in every fold and on all rows, and wrap it to take a table as it was saved."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.models.designs import Coding, Design, Designs
from ranking_ops.models.means import mean_scale
from ranking_ops.models.sample import Learner, Sample
from ranking_ops.parallel import each_anywhere
from ranking_ops.response import Response
from ranking_ops.scales import UNITS, Scale
from ranking_ops.values import Fitted

LEAST_PROBABILITY = 0.005  # A least-squares fit that overshoots 0 is not certain.


@dataclass(frozen=True)
class TableModel[L: Learner]:
    """Reading, cleaning, encoding and a learner: from the table as saved to the mean response."""

    coding: Coding
    learner: L
    means: Scale | None = None
    """Takes the learner's scores to means. None for classes, and if it works in units itself."""
    in_units: bool = False
    """Whether the learner itself predicts in the response's units, not on the vote's scale."""

    @property
    def feature_names_in_(self) -> list[str]:
        return self.coding.encoder.names

    @property
    def classes_(self) -> list[str]:
        """Empty for a numeric response."""
        return self.coding.classes

    @property
    def used(self) -> NDArray:
        return self.learner.used

    def predict(self, table: pd.DataFrame) -> NDArray:
        """The mean response, or the likeliest class, of rows that are saved like the source."""
        outputs = self.predict_proba(table)
        return np.array(self.classes_)[outputs.argmax(axis=1)] if self.classes_ else outputs[:, 0]

    def predict_proba(self, table: pd.DataFrame) -> NDArray:
        return self.outputs(self.coding.preparation.apply(table, self.feature_names_in_))

    def outputs(self, rows: pd.DataFrame) -> NDArray:
        """For rows of the analysis table: one column of means, or each class's probability."""
        return self.outputs_of(self.coding.matrix(rows))

    def outputs_of(self, x: NDArray) -> NDArray:
        predicted = self.learner.predict(x)
        if self.classes_:
            return probabilities(predicted, 1e-12 if self.in_units else LEAST_PROBABILITY)
        return self.means.back(predicted) if self.means else predicted

    def scores(self, x: NDArray) -> NDArray:
        """Predictions on the vote's scale, where all models can be compared."""
        predicted, scale = self.learner.predict(x), self.coding.scale
        if not scale:
            return predicted.clip(0, 1)
        return scale.fenced(predicted) if self.in_units else predicted


type Model = TableModel[Learner]


def probabilities(predicted: NDArray, least: float) -> NDArray:
    """A column for each class. Least squares can leave 0 to 1, so clip and normalize."""
    if predicted.shape[1] == 1:
        predicted = np.c_[1 - predicted, predicted]
    clipped = predicted.clip(least, 1 - least)
    return clipped / clipped.sum(axis=1, keepdims=True)


def fit_model[L: Learner](
    fit: Callable[[Sample], L], design: Design, *, rehearsal: Callable[[Sample], L] | None = None
) -> TableModel[L]:
    """Fit a learner on the vote's scale, and learn from its errors what its mean is in units.

    One that memorizes its training rows needs a `rehearsal`: a quick fit of the same kind, whose
    errors are measured on halves that it did not see.
    """
    train, scale = design.train, design.coding.scale
    learner = fit(train)
    if not scale:
        return TableModel(design.coding, learner)
    predicted, half = learner.predict(train.x), train.unit_codes % 2 == 0
    if rehearsal and scale.name != UNITS and not half.all():
        for rows in (half, ~half):
            predicted[rows] = rehearsal(train.take(~rows)).predict(train.x[rows])
    means = mean_scale(scale, predicted[:, 0], train.y_in_units[:, 0])
    return TableModel(design.coding, learner, means)


def cross_fit[M: TableModel](fit: Callable[[Design], M], designs: Designs) -> Fitted[M]:
    """The table holds each row's held-out prediction, and its squared error on the vote's scale.

    For classes, `predicted` is the likeliest class, beside a `p(class)` column for each.
    """
    final, *models = each_anywhere(fit, [designs.final, *designs.folds])
    rows = designs.final.rows
    outputs, error = np.empty((len(rows), len(final.classes_) or 1)), np.empty(len(rows))
    for design, model in zip(designs.folds, models, strict=True):
        outputs[design.held_out] = model.outputs_of(design.test.x)
        error[design.held_out] = Response.loss(model.scores(design.test.x), design.test.y)
    table = pd.DataFrame({"predicted": outputs[:, 0], "error": error}, rows)
    if final.classes_:
        table["predicted"] = np.array(final.classes_)[outputs.argmax(axis=1)]
        table[[f"p({label})" for label in final.classes_]] = outputs
    return Fitted(table, models, final)
