"""The forecast: a mean and a range for each planned well, from the drivers and its place."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.forecast.inputs import likely_location, with_likely_terms
from ranking_ops.forecast.members import Members, regression_errors
from ranking_ops.forecast.support import Support
from ranking_ops.graph import step
from ranking_ops.models.designs import Coding, Designs
from ranking_ops.models.fitting import LEAST_PROBABILITY, probabilities
from ranking_ops.models.location import Location
from ranking_ops.models.means import ERRORS, mean_scale
from ranking_ops.models.regression import Regression
from ranking_ops.parallel import each_anywhere
from ranking_ops.prepare.preparation import NewRows
from ranking_ops.regression.account import Account
from ranking_ops.response import Response
from ranking_ops.scales import Scale
from ranking_ops.values import Fitted, Skipped

RUN_LIFE = Skipped("the response is a run life, for which `effects` gives the changes")
SHARPNESS = 3
"""A member's weight is the least held-out error over its own, to this power."""
RANGE = {"p10": 0.1, "p50": 0.5, "p90": 0.9}


@dataclass(frozen=True)
class Spread:
    """From a predicted score to a mean and a range, as the held-out errors showed them to be."""

    scale: Scale
    means: Scale
    errors: NDArray
    """Quantiles of the errors, for a row that is as sure as usual."""
    least: float

    @classmethod
    def of(cls, scale: Scale, predicted: NDArray, actual: NDArray, widening: NDArray) -> Self:
        errors = np.quantile((scale.fenced(actual) - predicted) / widening, ERRORS)
        least = 0.0 if actual.min() >= 0 else -np.inf
        return cls(scale, mean_scale(scale, predicted, actual), errors, least)

    def table(self, predicted: NDArray, widening: NDArray) -> pd.DataFrame:
        def possible(factor: NDArray | float) -> NDArray:
            scores = predicted[:, None] + np.reshape(factor, (-1, 1)) * self.errors
            return self.scale.back(scores).clip(self.least)

        # On a curved scale, a wider range also raises the mean.
        outcomes = possible(widening)
        mean = self.means.back(predicted) + outcomes.mean(axis=1) - possible(1).mean(axis=1)
        quantiles = np.quantile(outcomes, list(RANGE.values()), axis=1, method="hazen")
        return pd.DataFrame(
            {"mean": mean.clip(self.least)} | dict(zip(RANGE, quantiles, strict=True))
        )


@dataclass(frozen=True)
class Forecaster:
    members: Members
    weights: NDArray
    level: NDArray
    """The mean score."""
    support: Support
    spread: Spread | None
    """None for classes."""
    optional: tuple[str, ...] = ()
    """The inputs that are no drivers. Planned wells that lack one get it filled in."""

    @property
    def coding(self) -> Coding:
        return self.members.coding

    @property
    def feature_names_in_(self) -> list[str]:
        """The columns that it needs."""
        return [name for name in self.support.features if name not in self.optional]

    def predict(self, table: NewRows) -> pd.DataFrame:
        """For rows saved like the source, in their order: the forecast, and any `warning`."""
        rows = self.coding.preparation.apply(table, self.support.features, optional=self.optional)
        warning, widening = self.support.judge(rows)
        for at, doubt in self.coding.preparation.overruled(table, self.support.features).items():
            warning[at] = f"{doubt} {warning[at]}".strip()
        known = self.support.without_later_dates(rows).reindex(columns=self.coding.encoder.names)
        table = self.of_scores(np.tensordot(self.weights, self.members.predict(known), 1), widening)
        return table.set_axis(rows.index).assign(warning=warning)

    def of_scores(self, predicted: NDArray, widening: NDArray) -> pd.DataFrame:
        if self.spread:
            return self.spread.table(predicted[:, 0], widening)
        # A doubtful row's chances are drawn towards those of any row.
        level, trust = self.level, 1 / widening.clip(1)[:, None]
        chances = probabilities(level + trust * (predicted - level), LEAST_PROBABILITY)
        table = pd.DataFrame(chances, columns=[f"p({name})" for name in self.coding.classes])
        return table.assign(predicted=np.take(self.coding.classes, chances.argmax(axis=1)))


@step
def forecast(
    fold_designs: Designs,
    driver_tests: Fitted[Regression],
    analysis_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    model_skill: pd.DataFrame,
    *,
    event: str | None,
    seed: int,
) -> Fitted[Forecaster] | Skipped:
    """The model behind `predict`, with each row's held-out mean, P10, P50 and P90.

    It averages regression kriging, the same with trees on its errors, a lasso, boosted trees and,
    in a small table, splines. They read the drivers, and whatever else is likelier to matter than
    not. Its ranges are those of its errors on units that it had not seen. P10 is the low value.
    """
    if event:
        return RUN_LIFE
    whole, tests, account = fold_designs.final, driver_tests.table, driver_tests.final.account
    rows, scale, y = analysis_table.loc[whole.rows], whole.coding.scale, whole.train.y
    drivers, likely = list(tests.index[tests["is_driver"]]), []
    if model_skill.at["blend", "skill"] > 0:
        account = with_likely_terms(account)
        likely = [whole.coding.encoder.names[at] for at in account.drivers]
        likely += likely_location(tests, whole.coding.coordinates)
    optional = tuple(name for name in likely if name not in drivers)
    features, account = [*drivers, *optional], _without_maps(account)
    errors = regression_errors(account, not set(whole.coding.coordinates).isdisjoint(features))
    fit = partial(Members.fit, account=account, errors=errors, features=features, seed=seed)

    final, *by_fold = each_anywhere(fit, [whole, *fold_designs.folds])
    held_out, variance = _held_out(by_fold, fold_designs, account)
    losses = Response.loss(held_out, y).mean(axis=1) + 1e-9
    weights = losses**-SHARPNESS / np.sum(losses**-SHARPNESS)
    predicted, widening = np.tensordot(weights, held_out, 1), np.sqrt(variance / variance.mean())
    actual = whole.train.y_in_units[:, 0]
    # All rows chose the inputs, which flatters the errors. This is Akaike's correction.
    chosen = min(len(optional) / len(np.unique(whole.train.unit)), 0.5)
    optimism = np.sqrt((1 + chosen) / (1 - chosen))
    spread = Spread.of(scale, predicted[:, 0], actual, widening / optimism) if scale else None
    error = Response.loss(predicted, y).mean() + 1e-9
    stakes = tests.loc[features, "importance"].fillna(0) / 2 * y.var(axis=0).sum() / error
    location, surface = whole.coding.location, final.surface
    location = (
        Location(location.projection, surface, account.noise) if location and surface else None
    )
    support = Support.of(rows[features], column_roles["kind"], stakes, location, variance.mean())
    model = Forecaster(final, weights, y.mean(axis=0), support, spread, optional)
    return Fitted(model.of_scores(predicted, widening).set_axis(rows.index), [], model)


def _without_maps(account: Account) -> Account:
    """With the constant as the only control. A forecast may use the rock that a design reveals."""
    data = account.data
    plain = replace(
        data, controls=data.controls[:, :1], control_penalties=data.control_penalties[:1]
    )
    return replace(account, data=plain)


def _held_out(
    by_fold: list[Members], designs: Designs, account: Account
) -> tuple[NDArray, NDArray]:
    """Each member's scores for the rows that it did not see, and each row's variance on the map."""
    shape = account.data.y.shape
    scores, variance = np.empty((1 + len(by_fold[0].others), *shape)), np.ones(shape[0])
    for design, members in zip(designs.folds, by_fold, strict=True):
        test, located = design.held_out, np.zeros(())
        if surface := members.surface:
            located, unknown = surface.at(account.shared[["east", "north"]].to_numpy()[test])
            variance[test] = unknown + account.noise
        scores[:, test] = members.of_encoded(account.data.rows.take(test), design.test.x, located)
    return scores, variance
