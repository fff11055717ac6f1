"""The linear model: a lasso or, for three or more classes, stepwise least squares."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ranking_ops.graph import model
from ranking_ops.models.dependence import shrinkage, whitened
from ranking_ops.models.designs import Designs
from ranking_ops.models.fitting import TableModel, cross_fit, fit_model
from ranking_ops.models.lasso_path import knots
from ranking_ops.models.sample import Sample
from ranking_ops.models.shortlist import forward_selection
from ranking_ops.values import Fitted

RIDGE = 1e-3  # Keeps the path defined where features are exactly collinear.


@dataclass(frozen=True)
class Lasso:
    slopes: NDArray
    intercept: NDArray

    @property
    def used(self) -> NDArray:
        return np.abs(self.slopes).sum(axis=1) > 0

    def predict(self, x: NDArray) -> NDArray:
        return x @ self.slopes + self.intercept


def fit_lasso(sample: Sample) -> Lasso:
    centre, level = sample.x.mean(axis=0), sample.y.mean(axis=0)
    unit, share = sample.unit_codes, shrinkage(sample)
    x, y = whitened(sample.x - centre, unit, share), whitened(sample.y - level, unit, share)
    gram = x.T @ x + RIDGE * len(x) * np.eye(x.shape[1])
    if y.shape[1] == 1:
        slopes = _best_on_path(x, y[:, 0], gram)[:, None]
    else:
        # A path for each class would choose a feature for one class's luck, at many times the cost.
        chosen = forward_selection(x, y, x.shape[1], penalty=2 * y.shape[1])
        slopes = np.zeros((x.shape[1], y.shape[1]))
        slopes[chosen] = np.linalg.solve(gram[np.ix_(chosen, chosen)], x[:, chosen].T @ y)
    return Lasso(slopes, level - centre @ slopes)


def _best_on_path(x: NDArray, y: NDArray, gram: NDArray) -> NDArray:
    """The slopes with the lowest generalized cross-validation error, which leans to sparsity."""
    rows, xy = len(x), x.T @ y
    along = knots(gram / rows, xy / rows, rising=np.zeros(len(xy), bool))
    path = np.column_stack([knot.slopes for knot in islice(along, rows // 2 + 1)])
    left = y @ y - 2 * xy @ path + np.sum(path * (gram @ path), axis=0)
    freedom = np.maximum(rows - 1.4 * np.count_nonzero(path, axis=0), 1e-9)
    return path[:, np.argmin(left / freedom**2)]


@model
def linear_model(fold_designs: Designs) -> Fitted[TableModel[Lasso]]:
    """A lasso, with each row's held-out prediction."""
    return cross_fit(partial(fit_model, fit_lasso), fold_designs)
