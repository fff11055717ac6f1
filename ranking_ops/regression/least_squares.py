"""Generalized least squares on any set of terms, and the test of what more terms add.

The search fits hundreds of regressions. Here they share one Gram matrix, where statsmodels would
start from the rows each time, and its `GLS` takes only a dense covariance.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dtrtri
from scipy.sparse import csr_array
from scipy.special import fdtrc, ndtri, stdtrit

from ranking_ops.cluster_robust import effective_blocks, sandwich_variance
from ranking_ops.regression.terms import Basis, Encoded, Term, features_in

Z_90 = float(ndtri(0.95))
ROUNDING = 1e-9
LEVEL_ROWS = 0.5
"""Each level of a label is drawn to the average, as if by this many more rows."""
LEAST_NOISE = 1e-6
BETWEEN_CLUSTERS = 0.5
UNREMARKABLE = 0.05
"""A p-value above this is not worth the cost of making it robust, which can only raise it."""


@dataclass(frozen=True)
class Data:
    """The rows of a regression."""

    basis: Basis
    rows: Encoded
    y: NDArray
    cluster: NDArray
    """Rows of different clusters are independent, even if the variances are wrong."""
    controls: NDArray
    """Columns that are always in: a constant, and any maps of features."""
    control_penalties: NDArray

    @cached_property
    def factors(self) -> NDArray:
        """The centred values of `basis.factors`, with a row for each."""
        rows = [self.basis.factor(self.rows, factor) for factor in self.basis.factors]
        values = np.reshape(rows, (-1, len(self.y)))
        return values - values.mean(axis=1, keepdims=True)


class Whitened:
    """The data with what rows share taken out. A term's columns are made when first asked for."""

    def __init__(self, data: Data, whitener: csr_array, least_noise: float):
        self.data, self.whitener, self.least_noise = data, whitener, max(least_noise, LEAST_NOISE)
        self.y = whitener @ data.y
        self.row_weight = float(np.median(whitener.diagonal()) ** 2)
        self.least_row_weight = float(whitener.diagonal().min() ** 2)
        self.positions: dict[Term, NDArray] = {}
        self.raw: dict[Term, NDArray | csr_array] = {}
        self.blocks = [whitener @ data.controls]
        self.gram, self.moments = self.blocks[0].T @ self.blocks[0], self.blocks[0].T @ self.y
        self.penalties = data.control_penalties

    def where(self, terms: Iterable[Term]) -> NDArray:
        """The positions of the terms' columns in `gram` and `moments`."""
        terms = list(terms)
        if new := [term for term in dict.fromkeys(terms) if term not in self.positions]:
            self._add(new)
        return np.concatenate([np.empty(0, int), *(self.positions[term] for term in terms)])

    def _add(self, terms: list[Term]) -> None:
        whitened = []
        for term in terms:
            columns, is_label = self.data.basis.columns(self.data.rows, term), term.kind == "levels"
            self.positions[term] = len(self.penalties) + np.arange(columns.shape[1])
            raw = csr_array(columns != 0, dtype=float) if is_label else columns
            # `times` joins these columns, which is quick only if each lies together in memory.
            self.raw[term] = raw if is_label else np.asfortranarray(raw)
            whitened.append((self.whitener @ raw).toarray() if is_label else self.whitener @ raw)
            rows = LEVEL_ROWS if is_label else ROUNDING * len(self.y)
            self.penalties = np.r_[self.penalties, [rows * self.row_weight] * columns.shape[1]]
        block = np.empty((len(self.y), sum(part.shape[1] for part in whitened)), order="F")
        np.concatenate(whitened, axis=1, out=block)
        across = np.vstack([earlier.T @ block for earlier in self.blocks])
        self.gram = np.block([[self.gram, across], [across.T, block.T @ block]])
        self.moments = np.r_[self.moments, block.T @ self.y]
        self.blocks.append(block)

    def times(self, terms: Sequence[Term], slopes: NDArray) -> NDArray:
        """The controls' and the terms' whitened columns times their slopes, by row and output."""
        numbers, their_slopes, by_labels, start = [], [], [], 0
        for columns in (np.asfortranarray(self.data.controls), *(self.raw[term] for term in terms)):
            own = slopes[start : start + columns.shape[1]]
            start += len(own)
            if isinstance(columns, csr_array):
                by_labels.append(columns @ own)
            else:
                numbers.append(columns.T)
                their_slopes.append(own)
        # With many classes, one product is far quicker than one for each term.
        by_numbers = np.concatenate(numbers).T @ np.concatenate(their_slopes)
        return self.whitener @ sum(by_labels, by_numbers)


class Evidence(NamedTuple):
    p_value: float = 1.0
    statistic: float = 0.0
    """Chi-squared, less what chance gives. It tells apart p-values that round to 0."""
    terms: tuple[Term, ...] = ()
    merit: float = -np.inf
    """The fall in Akaike's criterion. Steadier than a robust p-value, it picks among rivals."""


class Fit:
    """The regression on the controls and some terms."""

    def __init__(self, whitened: Whitened, terms: Sequence[Term]):
        self.whitened, self.terms = whitened, list(terms)
        self.at = np.r_[np.arange(whitened.data.controls.shape[1]), whitened.where(terms)]
        gram = whitened.gram[np.ix_(self.at, self.at)] + np.diag(whitened.penalties[self.at])
        self.root = dtrtri(np.linalg.cholesky(gram), lower=True)[0].T
        """Times its transpose, this is the coefficients' covariance for noise of variance 1."""
        self.coefficients = self.root @ (self.root.T @ whitened.moments[self.at])
        self.freedom = max(len(whitened.y) - len(gram), 1)

    @cached_property
    def features(self) -> list[int]:
        return features_in(self.terms)

    @cached_property
    def residuals(self) -> NDArray:
        return self.whitened.y - self.whitened.times(self.terms, self.coefficients)

    @cached_property
    def squares(self) -> float:
        return float(np.sum(self.residuals**2))

    @property
    def noise(self) -> float:
        return float(self.noise_by_output.mean())

    @cached_property
    def noise_by_output(self) -> NDArray:
        return np.maximum(
            np.sum(self.residuals**2, axis=0) / self.freedom, self.whitened.least_noise
        )

    @cached_property
    def moved_by_controls(self) -> NDArray:
        """How far the controls beyond the constant moved each coefficient."""
        maps = slice(1, self.whitened.data.controls.shape[1])
        covariance = self.root @ self.root[maps].T
        return covariance @ np.linalg.solve(covariance[maps], self.coefficients[maps])

    def places(self, terms: Iterable[Term]) -> NDArray:
        """Where some of the terms' columns stand among the coefficients."""
        order = self.at.argsort()
        return order[np.searchsorted(self.at, self.whitened.where(terms), sorter=order)]

    def margin(self, gradient: NDArray) -> NDArray:
        """Half the 90% interval of a sum of the coefficients, with a row of weights by output.

        It is the wider of the model's and the cluster-robust one, which holds where an effect
        differs from one pad or well to the next.
        """
        standard, cluster = self.root.T @ gradient.T, self.whitened.data.cluster
        by_model = Z_90 * np.sqrt(self.noise_by_output * np.sum(standard**2, axis=0))
        influence = self.whitened.times(self.terms, self.root @ standard)
        freedom = np.maximum(effective_blocks(influence, cluster) - 1, 1)
        robust = sandwich_variance(influence * self.residuals, cluster) * (freedom + 1) / freedom
        return np.maximum(by_model, stdtrit(freedom, 0.95) * np.sqrt(robust))

    def test(self, terms: Sequence[Term]) -> Evidence:
        """Wald's test of adding these terms, widened wherever the residuals belie the variances."""
        whitened = self.whitened
        added = whitened.where(terms)
        across = whitened.gram[added][:, self.at]
        shared = across @ self.root
        own = whitened.gram[added][:, added] - shared @ shared.T
        inverse = np.linalg.inv(own + np.diag(whitened.penalties[added]))
        pull = whitened.moments[added] - across @ self.coefficients
        slopes, width, outputs = inverse @ pull, np.sum(inverse * own), pull.shape[1]
        gain, freedom, tested = np.sum(pull * slopes), self.freedom - width, width * outputs
        if width < 0.1 or freedom < 1:
            return Evidence()
        noise = max((self.squares - gain) / freedom / outputs, whitened.least_noise)
        merit = float(gain / max(self.noise, noise) - 2 * tested)
        if fdtrc(tested, freedom * outputs, gain / noise / tested) < UNREMARKABLE:
            others = -self.root @ (shared.T @ slopes)
            fitted = whitened.times([*self.terms, *terms], np.r_[others, slopes])
            robust, rows = self._robust(fitted, terms, slopes)
            noise, freedom = max(noise, robust * len(fitted) / freedom), min(freedom, rows)
        p_value = fdtrc(tested, freedom * outputs, max(gain, 0) / noise / tested)
        return Evidence(float(p_value), float(gain / noise - tested), tuple(terms), merit)

    def _robust(
        self, fitted: NDArray, terms: Sequence[Term], slopes: NDArray
    ) -> tuple[float, float]:
        """The noise where this effect is measured, by cluster, and how many rows it rests on."""
        data, weight = self.whitened.data, np.einsum("ij,ij->i", fitted, fitted)
        products = np.einsum("ij,ij->i", fitted, self.residuals) - weight
        noise = sandwich_variance(products, data.cluster) / weight.sum()
        # Satterthwaite's count, scaled so that a normal feature rests on all its rows.
        rows = 3 * weight.sum() ** 2 / np.sum(weight**2)
        sizes = np.bincount(data.cluster)
        if len(sizes) < min(rows, len(fitted), 100):
            effect = data.basis.matrix(data.rows, terms) @ slopes[:, 0]
            between = np.sum(np.bincount(data.cluster, effect - effect.mean()) ** 2 / sizes)
            if between > BETWEEN_CLUSTERS * effect.var() * len(effect):
                rows = max(len(sizes) - 2, 1)
        return float(noise), float(rows)
