"""The regression in the table's own units: what the mean response would be if features differed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.models.designs import Coding, Design
from ranking_ops.models.means import mean_scale
from ranking_ops.regression.account import Account
from ranking_ops.regression.least_squares import Z_90, Fit
from ranking_ops.regression.terms import Encoded
from ranking_ops.scales import Scale

STEP = 0.02
USUAL_TERMS = ("line", "bend", "apart", "levels")
MAP_DOUBT = 0.25
"""The map of the designs takes out only part of the rock. This share of what it moved an effect by
counts as further error."""


class Mean(NamedTuple):
    """A mean response by output. Means from one fit can be subtracted."""

    value: NDArray
    gradient: NDArray
    """How it moves with each coefficient, which gives its error by the delta method."""
    fit: Fit

    def __sub__(self, other: Mean) -> Mean:
        return Mean(self.value - other.value, self.gradient - other.gradient, self.fit)

    @property
    def margin(self) -> NDArray:
        """Half the width of the 90% interval."""
        by_map = MAP_DOUBT * np.sum(self.gradient * self.fit.moved_by_controls.T, axis=1)
        return np.hypot(self.fit.margin(self.gradient), Z_90 * by_map)


@dataclass(frozen=True)
class Regression:
    account: Account
    coding: Coding
    rows: pd.Index
    baseline: NDArray
    """Each row's score without its noise, from which a change starts."""
    means: Scale | None

    @classmethod
    def of(cls, account: Account, design: Design) -> Self:
        baseline, scale = account.without_noise(), design.coding.scale
        means = scale and mean_scale(scale, baseline[:, 0], design.train.y_in_units[:, 0])
        return cls(account, design.coding, design.rows, baseline, means)

    @property
    def drivers(self) -> list[str]:
        return [self.coding.encoder.names[at] for at in self.account.drivers]

    def including(self, names: Iterable[str]) -> Self:
        """With a curve for each of these features, driver or not."""
        basis = self.account.data.basis
        owned = (basis.by_feature.get(at, {}) for at in self.coding.encoder.positions(names))
        terms = [own[kind] for own in owned for kind in USUAL_TERMS if kind in own]
        return replace(self, account=self.account.with_terms([*self.account.terms, *terms]))

    def in_units(self, scores: NDArray) -> NDArray:
        return self.means.back(scores) if self.means else scores.clip(0, 1)

    def changed(self, rows: Encoded, columns: Mapping[str, pd.Series]) -> Encoded:
        """The rows with new values in some columns: one value for all, or one for each."""
        encoder = self.coding.encoder
        for name, values in columns.items():
            at, is_blank = encoder.names.index(name), values.isna().to_numpy()
            rows = rows.having(at, encoder.scores(name, values), is_blank)
        return rows

    def mean_if(self, rows: Encoded, baseline: NDArray, columns: Mapping[str, pd.Series]) -> Mean:
        """The mean response of some rows if these columns changed, and nothing else did."""
        return self._means(rows, baseline, columns, [self.changed(rows, columns)])[0]

    def _means(
        self, rows: Encoded, baseline: NDArray, names: Iterable[str], cases: Iterable[Encoded]
    ) -> list[Mean]:
        """Each case is the same rows, with other values in the named columns."""
        account, fit = self.account, self.account.fit
        moved = self.coding.encoder.positions(names)
        terms = [term for term in account.terms if term.features.intersection(moved)]
        matrix, places = account.data.basis.matrix, fit.places(terms)
        before = matrix(rows, terms)

        def mean_of(case: Encoded) -> Mean:
            shift = matrix(case, terms) - before
            scores = baseline + shift @ fit.coefficients[places]
            slope = (self.in_units(scores + STEP) - self.in_units(scores - STEP)) / (2 * STEP)
            gradient = np.zeros(fit.coefficients.T.shape)
            gradient[:, places] = slope.T @ shift / len(shift)
            means = self.in_units(scores)
            if means.shape[1] > 1:
                means /= means.sum(axis=1, keepdims=True).clip(1e-12)
            return Mean(means.mean(axis=0), gradient, fit)

        return list(map(mean_of, cases))

    def curve(self, name: str, values: Iterable[object], most_rows: int) -> list[Mean]:
        """The mean response of the table's rows, with one feature at each of these values."""
        sample, encoder, grid = self.sample(most_rows), self.coding.encoder, pd.Series([*values])
        rows, at = self.account.data.rows.take(sample), encoder.names.index(name)
        cases = map(partial(rows.having, at), encoder.scores(name, grid), grid.isna(), strict=True)
        return self.including([name])._means(rows, self.baseline[sample], [name], cases)

    def sample(self, most: int) -> NDArray:
        return np.sort(self.account.shared["draw"].to_numpy().argsort()[:most])
