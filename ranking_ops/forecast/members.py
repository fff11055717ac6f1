"""The models that a forecast averages. Each errs in its own way on wells of a new kind."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import diags_array

from ranking_ops.models.boosted import fit_boosted
from ranking_ops.models.designs import Coding, Design
from ranking_ops.models.linear import fit_lasso
from ranking_ops.models.sample import Learner
from ranking_ops.models.splines import fit_splines
from ranking_ops.regression.account import Account
from ranking_ops.regression.kriging import Surface
from ranking_ops.regression.predictor import Predictor
from ranking_ops.regression.terms import Encoded

ROUNDS = 70
FOLD_ROUNDS = 20
"""A fold only measures the error, which fewer and longer steps hardly change."""
RECENCY = 0.5
"""The logarithm of a row's weight rises by this for each standard deviation of its date."""
SPLINE_ROWS = 1000
"""Splines lead in a small table. In a long one they add little, and swing beyond the data."""


@dataclass(frozen=True)
class Member:
    learner: Learner
    columns: NDArray
    adds_map: bool = False
    adds_terms: bool = False
    """Whether it learned the response less the regression's map, and less its terms."""

    def predict(self, x: NDArray, explained: NDArray, located: NDArray | float) -> NDArray:
        own = self.learner.predict(np.ascontiguousarray(x[:, self.columns]))
        return own + self.adds_map * located + self.adds_terms * explained


@dataclass(frozen=True)
class Members:
    coding: Coding
    regression: Predictor
    is_located: bool
    others: list[Member]

    @classmethod
    def fit(
        cls, design: Design, account: Account, errors: NDArray, features: list[str], seed: int
    ) -> Self:
        """From the design's training rows. The account and its `errors` are those of all rows."""
        coding, test = design.coding, design.held_out
        regression = Predictor.of(_without(account, test))
        is_located = bool(set(coding.coordinates) & set(features))
        if not features:
            return cls(coding, regression, is_located, [])
        read = np.flatnonzero(np.isin(np.take(coding.names, coding.owners), features))
        # A fold's shortlist may lack every driver.
        read = read if len(read) else np.zeros(1, int)
        unmapped = read[read < len(coding.columns) + len(coding.flagged)]
        # On the regression's scale rather than the fold's own, so that all can be averaged.
        train = replace(design.train, y=np.delete(account.data.y, test, axis=0))
        left = replace(train, y=np.delete(errors, test, axis=0))
        rounds, weights = FOLD_ROUNDS if len(test) else ROUNDS, _recency(design, features)
        trees = partial(fit_boosted, seed=seed, rounds=rounds, randomized=True, weights=weights)
        others = [
            Member(fit_lasso(train.only(read)), read),
            Member(trees(train.only(unmapped)), unmapped),
            Member(trees(left.only(unmapped)), unmapped, adds_map=True, adds_terms=True),
        ]
        if len(errors) <= SPLINE_ROWS:
            others.append(Member(fit_splines(train.only(read), seed), read))
        return cls(coding, regression, is_located, others)

    @property
    def surface(self) -> Surface | None:
        return self.regression.surface if self.is_located else None

    def predict(self, rows: pd.DataFrame) -> NDArray:
        """By member, row and output. The regression comes first."""
        coding, surface = self.coding, self.surface
        points = coding.location.projection.points(rows) if coding.location else np.empty((0, 2))
        located = surface.at(points)[0] if surface else 0.0
        return self.of_encoded(coding.encoder.encode(rows), coding.matrix(rows), located)

    def of_encoded(self, rows: Encoded, x: NDArray, located: NDArray | float) -> NDArray:
        """The same, given the rows as the regression and the others read them, and their map."""
        explained = self.regression.explained(rows)
        others = (other.predict(x, explained, located) for other in self.others)
        return np.array([explained + located, *others])


def regression_errors(account: Account, is_located: bool) -> NDArray:
    """What the regression would miss of each row, if its pad were new."""
    located = account.surface().from_other_pads(account.shared) if is_located else 0
    return account.data.y - account.explained() - located


def _without(account: Account, held_out: NDArray) -> Account:
    """These rows get no weight in the slopes, and no place on the map."""
    if not len(held_out):
        return account
    is_kept, shared = ~np.isin(np.arange(len(account.shared)), held_out), account.shared.copy()
    shared.loc[~is_kept, shared.columns.intersection(["east", "north"])] = np.nan
    return replace(account, shared=shared, whitener=diags_array(1.0 * is_kept) @ account.whitener)


def _recency(design: Design, features: list[str]) -> NDArray | None:
    """Where a date drives, practice is changing, and the next wells will be like the latest."""
    coding = design.coding
    dates = [
        n for n in coding.names if n in features and coding.preparation.columns[n].kind == "date"
    ]
    if not dates:
        return None
    weights = np.exp(RECENCY * design.train.x[:, coding.names.index(dates[0])].clip(-3, 3))
    return weights / weights.mean()
