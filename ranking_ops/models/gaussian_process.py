"""A Gaussian process that learns each feature's relevance. It finds smooth effects in few rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize

from ranking_ops.graph import model
from ranking_ops.models.designs import Designs
from ranking_ops.models.fitting import TableModel, cross_fit, fit_model
from ranking_ops.models.sample import Sample
from ranking_ops.values import Fitted, Skipped

STEPS = 30
PENALTY = 4.0


@dataclass(frozen=True)
class GaussianProcess:
    relevance: NDArray
    """Each feature's inverse length scale."""
    points: NDArray
    weights: NDArray
    level: NDArray

    @property
    def used(self) -> NDArray:
        return self.relevance > 0

    def predict(self, x: NDArray) -> NDArray:
        return self.level + _kernel(x * self.relevance, self.points) @ self.weights


def _kernel(a: NDArray, b: NDArray) -> NDArray:
    exponent = a @ b.T
    exponent -= 0.5 * np.sum(a**2, axis=1)[:, None]
    exponent -= 0.5 * np.sum(b**2, axis=1)
    return np.exp(exponent, out=exponent)


def _covariance(parameters: NDArray, x: NDArray, same_unit: NDArray) -> tuple[NDArray, NDArray]:
    """The smooth part, and the Cholesky factor with row noise and unit effects added."""
    signal, noise, shared = np.exp(parameters[-3:])
    points = x * parameters[:-3]
    smooth = signal * _kernel(points, points)
    whole = smooth + shared * same_unit
    whole.flat[:: len(x) + 1] += noise
    return smooth, cholesky(whole.T, lower=True, overwrite_a=True, check_finite=False)


def _cost(parameters: NDArray, x: NDArray, y: NDArray, same_unit: NDArray) -> tuple[float, NDArray]:
    """The negative log marginal likelihood with an L1 penalty on relevance, and its gradient."""
    relevance, outputs = parameters[:-3], y.shape[1]
    smooth, factor = _covariance(parameters, x, same_unit)
    solved = cho_solve((factor, True), y, check_finite=False)
    cost = 0.5 * np.sum(y * solved) + outputs * np.log(factor.diagonal()).sum()
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]
    slope = root.T @ root
    slope *= 0.5 * outputs
    slope -= 0.5 * solved @ solved.T
    _, noise, shared = np.exp(parameters[-3:])
    by_noise, by_shared = noise * slope.trace(), shared * np.vdot(slope, same_unit)
    slope *= smooth
    totals = slope.sum(axis=1)
    by_relevance = -2 * relevance * (totals @ x**2 - np.sum(x * (slope @ x), axis=0))
    gradient = np.r_[by_relevance + PENALTY, totals.sum(), by_noise, by_shared]
    return cost + PENALTY * relevance.sum(), gradient


def fit_gaussian_process(sample: Sample) -> GaussianProcess:
    x, level = sample.x, sample.y.mean(axis=0)
    spread = np.sqrt(sample.y.var(axis=0).mean()) or 1.0
    y, features = (sample.y - level) / spread, x.shape[1]
    same_unit = (sample.unit[:, None] == sample.unit) * float(len(set(sample.unit)) < len(x))
    # Relevances move on a finer scale than the log variances, and the optimizer needs them alike.
    stretch = np.r_[np.full(features, 0.1), 1, 1, 1]
    start = np.r_[np.full(features, 0.7 / features**0.5), np.log([1.5, 0.3, 0.1])]
    bounds = [(0, 30)] * features + [(-4, 3), (-9, 1), (-9, 1)]

    def cost(stretched: NDArray) -> tuple[float, NDArray]:
        value, gradient = _cost(stretched * stretch, x, y, same_unit)
        return value, gradient * stretch

    options = {"maxfun": STEPS, "ftol": 1e-4}
    best = minimize(cost, start / stretch, jac=True, bounds=bounds, options=options).x * stretch
    relevance = np.where(best[:-3] > 1e-3, best[:-3], 0)
    solved = cho_solve((_covariance(best, x, same_unit)[1], True), y)
    return GaussianProcess(relevance, x * relevance, solved * np.exp(best[-3]) * spread, level)


@model
def gaussian_process_model(
    fold_designs: Designs, *, max_rows: int = 500
) -> Fitted[TableModel[GaussianProcess]] | Skipped:
    """A Gaussian process for small tables, with each row's held-out prediction."""
    if len(fold_designs.final.rows) > max_rows:
        return Skipped(f"its cost grows with the cube of the rows, and there are over {max_rows}")
    return cross_fit(partial(fit_model, fit_gaussian_process), fold_designs)
