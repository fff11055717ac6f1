"""The account of the data: the drivers, what rows share, and the noise, fitted together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.covariance import Component, Likelihood, Neighbourhood
from ranking_ops.regression.kriging import Surface
from ranking_ops.regression.least_squares import Data, Fit, Whitened
from ranking_ops.regression.search import clear_lines
from ranking_ops.regression.terms import Basis, Encoded, Term, features_in

UNITS_A_FEATURE = 4
FITTED_OUTPUTS = 6
DOUBT_DRAWS = 8
LEAST_OF_SHORTER = {"location": 0.3, "sequence": 1.0}
"""One field shows too few long stretches to prove that they do not vary, so each reach keeps this
share of the next shorter one's variance."""


@dataclass(frozen=True)
class Account:
    data: Data
    shared: pd.DataFrame
    """The same rows of `row_sharing`."""
    variances: dict[Component, float]
    noise: float
    whitener: csr_array
    terms: list[Term]

    @property
    def drivers(self) -> list[int]:
        return features_in(self.terms)

    @cached_property
    def whitened(self) -> Whitened:
        # Copies leave no residual, and would lower the noise that the variances already allow for.
        return Whitened(self.data, self.whitener, least_noise=float("copy" in self.shared))

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.whitened, self.terms)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, data=replace(self.data)))

    def with_terms(self, terms: list[Term]) -> Account:
        """Other terms under the same variances, which can share the whitened columns."""
        other = replace(self, terms=list(dict.fromkeys(terms)))
        vars(other)["whitened"] = self.whitened
        return other

    def variance_of(self, *parts: str) -> float:
        return sum(v for component, v in self.variances.items() if component.part in parts)

    def slopes(self, terms: list[Term]) -> NDArray:
        """The coefficients of some of the terms, by column and output."""
        return self.fit.coefficients[self.fit.places(terms)]

    def added_by(self, terms: list[Term], rows: Encoded | None = None) -> NDArray:
        return self.data.basis.matrix(rows or self.data.rows, terms) @ self.slopes(terms)

    def explained(self, rows: Encoded | None = None) -> NDArray:
        """The constant and the terms. A map among the controls counts as location."""
        return self.fit.coefficients[0] + self.added_by(self.terms, rows)

    def without_noise(self) -> NDArray:
        """Each row's response less its own noise: the terms, and all that it shares with others."""
        return self.data.y - self.noise * (self.whitener.T @ self.fit.residuals)

    def surface(self) -> Surface:
        """The map of what the drivers leave."""
        return Surface.of(self.shared, self.data.y - self.explained(), self.variances, self.noise)

    @cached_property
    def regional(self) -> NDArray:
        """What the neighbourhood adds to each row, without what only its own pad shares."""
        return self.surface().at(self.shared[["east", "north"]].to_numpy(), regional=True)[0]


class Accountant:
    """Fits accounts of one set of rows."""

    def __init__(self, sharing: Sharing, rows: pd.Index, fitted_rows: int = 2000):
        self.shared = sharing.frame.loc[rows]
        self.neighbourhood = Neighbourhood.of(sharing, rows)
        self.fitted_rows = fitted_rows

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood.of(self.neighbourhood, self.shared["draw"].to_numpy(), self.fitted_rows)

    def _data(self, basis: Basis, rows: Encoded, y: NDArray) -> Data:
        # Without coordinates, any two pads of an area may be neighbours. So tests count areas.
        cluster = pd.factorize(self.shared.get("area", self.shared["unit"]))[0]
        return Data(basis, rows, y, cluster, np.ones((len(y), 1)), np.zeros(1))

    def first(self, basis: Basis, rows: Encoded, y: NDArray) -> Account:
        """An account with the clear straight lines alone.

        Where units are plenty it starts from every feature, so that two which matter only through
        their difference are found, and a mapped one is not first taken for location.
        """
        data, lines = self._data(basis, rows, y), [t for t in basis.terms if t.kind == "line"]
        lines = lines if UNITS_A_FEATURE * len(lines) < self.shared["unit"].nunique() else []
        x = np.c_[data.controls, basis.matrix(rows, lines)]
        residuals = y - x @ np.linalg.lstsq(x, y)[0]
        account = self._account(data, lines, self.likelihood.fit(residuals[:, :FITTED_OUTPUTS]))
        return account.with_terms(clear_lines(account.whitened, lines))

    def refit(self, account: Account) -> Account:
        """The same terms, with the variances estimated again from what they leave."""
        data, fit = account.data, account.fit
        x = np.c_[data.controls, data.basis.matrix(data.rows, account.terms)]
        signs = np.random.default_rng(0).choice([-1, 1], (len(fit.root), DOUBT_DRAWS))
        variances = self.likelihood.fit(
            (data.y - x @ fit.coefficients)[:, :FITTED_OUTPUTS],
            start=np.array([*account.variances.values(), account.noise]),
            doubt=x @ fit.root @ signs / DOUBT_DRAWS**0.5,
        )
        return self._account(data, account.terms, variances)

    def like(self, account: Account, rows: NDArray) -> Account:
        """Another account's terms and variances, fitted to those of its rows that these are."""
        data = self._data(account.data.basis, account.data.rows.take(rows), account.data.y[rows])
        return self._account(
            data, account.terms, np.array([*account.variances.values(), account.noise])
        )

    def _account(self, data: Data, terms: list[Term], variances: NDArray) -> Account:
        components = self.neighbourhood.components
        for longer, component in enumerate(components[1:], 1):
            if component.part == components[longer - 1].part:
                least = LEAST_OF_SHORTER[component.part] * variances[longer - 1]
                variances[longer] = max(variances[longer], least)
        by_component = dict(zip(components, variances[:-1].tolist(), strict=True))
        whitener = self.neighbourhood.whitener(variances)
        return Account(data, self.shared, by_component, float(variances[-1]), whitener, terms)
