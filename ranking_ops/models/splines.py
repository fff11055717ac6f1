"""Bayesian adaptive splines: an average of sparse models of curves, cut-offs and interactions.

After Denison, Mallick and Smith (1998), with the sparse prior on features of Linero (2018).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from ranking_ops.graph import model
from ranking_ops.models.dependence import shrinkage, whitened
from ranking_ops.models.designs import Design, Designs
from ranking_ops.models.fitting import TableModel, cross_fit, fit_model
from ranking_ops.models.sample import Sample
from ranking_ops.models.shortlist import forward_selection
from ranking_ops.models.spline_sampler import Chain, advance
from ranking_ops.models.spline_terms import (
    ABSENT,
    FACTORS,
    FEATURE,
    KNOT,
    LINE,
    SHAPE,
    WIDTH,
    evaluate_all,
)
from ranking_ops.values import Fitted

MAX_TERMS = 40
DRAWS = 20
CHEAP_OUTPUTS = 16  # Beyond these, a move costs in proportion to their number.
WARM_UP_HEATS = (3.0, 2.4, 2.0, 1.7, 1.4, 1.2, 1.0, 1.0)
BATCH = 256  # Rows that stay in the processor's cache while every term is summed.


@dataclass(frozen=True)
class Splines:
    terms: NDArray
    weights: NDArray
    level: NDArray
    inclusion: NDArray
    """The posterior probability that each feature is in the model."""

    @property
    def used(self) -> NDArray:
        present = self.terms[:, :, FEATURE][self.terms[:, :, SHAPE] > 0]
        return np.isin(np.arange(len(self.inclusion)), present)

    def predict(self, x: NDArray) -> NDArray:
        predicted = np.empty((len(x), len(self.level)))
        for start in range(0, len(x), BATCH):
            columns = np.ascontiguousarray(x[start : start + BATCH].T)
            values = np.empty((len(self.terms), columns.shape[1]))
            evaluate_all(self.terms, columns, values)
            predicted[start : start + BATCH] = values.T @ self.weights + self.level
        return predicted


def fit_splines(sample: Sample, seed: int) -> Splines:
    rng = np.random.default_rng(seed)
    chain, size = _start(sample)
    rows, features = sample.x.shape
    moves = np.clip(2e7 / rows, 5_000, min(4_000 + 1500 * features, 40_000))
    moves /= max(sample.y.shape[1] / CHEAP_OUTPUTS, 1)

    def steps(size: int) -> int:
        # A move's cost soars with the number of terms, and so many terms mean a clear signal.
        return int(moves / (DRAWS + len(WARM_UP_HEATS)) / max(size / 22, 1) ** 2.5)

    slots, ridge, inclusion = np.arange(2 * MAX_TERMS), 3.0, np.zeros(features)
    for heat in WARM_UP_HEATS:
        size, ridge = advance(chain, slots, size, ridge, steps(size), heat, np.zeros(features), rng)
    terms, weights, means = [], [], []
    for _ in range(DRAWS):
        size, ridge = advance(chain, slots, size, ridge, steps(size), 1.0, inclusion, rng)
        factor, solved = chain.factor[:size, :size], chain.solved[:, :size].T
        weights.append(solve_triangular(factor, solved, trans="T", lower=True, check_finite=False))
        terms.append(chain.terms[slots[:size]])
        means.append(chain.means[slots[:size]])
    all_weights = np.concatenate(weights) / DRAWS
    level = sample.y.mean(axis=0) - np.sum(np.concatenate(means)[:, None] * all_weights, axis=0)
    return Splines(*_merged(np.concatenate(terms), all_weights), level, inclusion / DRAWS)


def _merged(terms: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """Many terms recur from draw to draw, and each needs evaluating only once."""
    terms[terms[:, :, SHAPE] <= LINE, KNOT:] = 1
    terms[terms[:, :, SHAPE] == ABSENT, FEATURE] = 0
    distinct, place = np.unique(terms, axis=0, return_inverse=True)
    summed = np.zeros((len(distinct), weights.shape[1]))
    np.add.at(summed, place, weights)
    return distinct, summed


def _start(sample: Sample) -> tuple[Chain, int]:
    """A chain that holds the clearest straight lines, and their number."""
    unit, share = sample.unit_codes, shrinkage(sample)
    x, y = (whitened(part - part.mean(axis=0), unit, share) for part in (sample.x, sample.y))
    lines = forward_selection(x, y, MAX_TERMS // 2, penalty=2 * np.log(len(x)) * y.shape[1])
    slots, outputs = 2 * MAX_TERMS, y.shape[1]
    terms = np.zeros((slots, FACTORS, 4))
    terms[:, :, WIDTH] = 1
    terms[: len(lines), 0, FEATURE], terms[: len(lines), 0, SHAPE] = lines, LINE
    chain = Chain(
        columns=np.ascontiguousarray(sample.x.T),
        y=np.ascontiguousarray(y.T),
        unit=unit,
        unit_share=share / np.bincount(unit) if share.any() else np.empty(0),
        unit_sums=np.zeros(len(share)),
        terms=terms,
        values=np.zeros((slots, len(x))),
        means=np.zeros(slots),
        gram=np.zeros((slots, slots)),
        moments=np.zeros((outputs, slots)),
        factor=np.zeros((MAX_TERMS, MAX_TERMS)),
        solved=np.zeros((outputs, MAX_TERMS)),
    )
    return chain, len(lines) if y.any() else 0


@model
def spline_model(fold_designs: Designs, *, seed: int) -> Fitted[TableModel[Splines]]:
    """Bayesian adaptive splines, with each row's held-out prediction."""

    def fit(design: Design) -> TableModel[Splines]:
        return fit_model(partial(fit_splines, seed=seed + int(design.held_out.sum())), design)

    return cross_fit(fit, fold_designs)
