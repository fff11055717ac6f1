"""What a forecast reads. A driver must be proven, but an input need only be likelier than not."""

from itertools import count

import pandas as pd

from ranking_ops.consensus.drivers import LEAST_LOCATION
from ranking_ops.regression.account import Account
from ranking_ops.regression.terms import Term

FALSE_SHARE = 0.5
"""The false discovery rate among the inputs that are no drivers."""
LEAST_OF_NOISE = 0.01
"""An input that explains less is not worth asking of a planned well."""


def with_likely_terms(account: Account) -> Account:
    """Forward selection beyond the drivers, at Benjamini and Hochberg's levels.

    A small table may prove no driver at all, and still predict far better than its mean.
    """
    features = account.data.rows.x.shape[1]
    rest: list[Term] = [
        term
        for term in account.data.basis.terms
        if term.kind in ("line", "levels") and term.features.isdisjoint(account.drivers)
    ]
    account.whitened.where(rest)
    for found in count(1):
        passing = [
            evidence
            for evidence in (account.fit.test([term]) for term in rest)
            if evidence.p_value < FALSE_SHARE * found / features
            and evidence.merit > 0
            and evidence.statistic > LEAST_OF_NOISE * len(account.data.y)
        ]
        if not passing:
            break
        # Rounded, so that of two copies in other units the first is taken.
        (best,) = max(passing, key=lambda evidence: round(evidence.merit, 3)).terms
        rest.remove(best)
        account = account.with_terms([*account.terms, best])
    return account


def likely_location(tests: pd.DataFrame, coordinates: list[str]) -> list[str]:
    """The coordinates, if location holds any variance. Kriging shrinks a doubtful map itself."""
    return coordinates * bool(tests.loc[coordinates, "importance"].max() > LEAST_LOCATION)
