"""Which features add held-out skill beyond the other drivers."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from ranking_ops.graph import step
from ranking_ops.models.blocks import Estimate, block_mean
from ranking_ops.models.shuffles import Shuffler
from ranking_ops.seeds import seed_for
from ranking_ops.values import Fitted

ROWS = 5000
COPIES = 3000
PATIENCE = 4  # Failures in a row after which the rest of the order goes untested.
SIGNAL_LEVEL = 0.03
SMALLEST_EFFECT = 0.002  # Of the variance. In long tables, a model's least misfit is significant.


def has_signal(model_skill: pd.DataFrame) -> bool:
    """Whether the blend beats the mean by more than luck, and by enough to matter."""
    blend = model_skill.loc["blend"]
    return bool(blend["p_value"] < SIGNAL_LEVEL and blend["skill"] > SMALLEST_EFFECT)


@step
def driver_tests(
    votes: pd.DataFrame,
    fold_designs: Fitted,
    folds: pd.DataFrame,
    model_skill: Fitted,
    *,
    seed: int,
    level: Annotated[float, Field(gt=0, lt=1)] = 0.05,
) -> pd.DataFrame:
    """What each leading feature adds to the drivers, and whether that is more than luck.

    Going down the vote, shuffle the part of a feature that the drivers so far do not explain,
    together with its stand-ins, so that no twin can hide it. Then retest each driver given all
    the others. Tests count blocks, and Holm's method allows for the number of families.
    """
    rng = np.random.default_rng(seed)
    shufflers = [Shuffler.of(d, ROWS // len(fold_designs.folds), rng) for d in fold_designs.folds]
    block = folds["block"].to_numpy()[np.concatenate([shuffler.rows for shuffler in shufflers])]
    repeats = int(np.clip(COPIES // len(block), 3, 12))
    variance = fold_designs.final.train.y.var(axis=0).sum()
    family = votes["family"]
    tested: dict[str, Estimate] = {}

    def passes(name: str, given: Sequence[str]) -> bool:
        rises, draws = [], np.random.default_rng(seed_for(seed, name))
        twins = [twin for twin in family.index[family == family[name]] if twin not in given]
        for shuffler, panel in zip(shufflers, model_skill.folds, strict=True):
            seen = [twin for twin in dict.fromkeys([name, *twins]) if twin in shuffler.at]
            if not seen:
                rises.append(np.zeros(len(shuffler.rows)))
                continue
            followers = shuffler.stand_ins(seen[0], given)
            copies = shuffler.shuffled(seen[:1], given, repeats, draws, followers)
            rises.append(shuffler.rises(panel.scores, copies).mean(axis=0))
        tested[name] = block_mean(np.concatenate(rises) / variance, block)
        hypotheses = max(family.nunique() - len(given), 1)
        # A model learns an effect's sign from the data, so luck counts in both directions.
        return tested[name].mean > SMALLEST_EFFECT and 2 * tested[name].p_value * hypotheses < level

    drivers: list[str] = []
    leaders = list(family.unique())
    failures = 0
    for name in leaders if has_signal(model_skill.table) else []:
        failures = 0 if passes(name, drivers) else failures + 1
        if not failures:
            drivers.append(name)
        elif failures == PATIENCE:
            break
    # An effect can be masked until another is known, as the top of an interval is by its bottom.
    missed = [name for name in tested if name not in drivers][:2]
    contested = [name for name in drivers if not votes.at[name, "is_preferred"]]
    twins = [name for name in family.index if family[name] in contested and name not in drivers]
    drivers += [name for name in [*missed, *twins[:8]] if drivers and passes(name, drivers)]
    for name in drivers[::-1]:
        if not passes(name, [other for other in drivers if other != name]):
            drivers.remove(name)
    table = pd.DataFrame(
        [(e.mean, e.se, min(2 * e.p_value, 1)) for e in tested.values()],
        index=list(tested),
        columns=["importance", "importance_se", "p_value"],
        dtype=float,
    ).reindex(votes.index)
    # A twin that the tests put in its leader's place now stands for the family.
    standing = {family[name]: name for name in drivers[::-1]}
    return table.assign(is_driver=table.index.isin(drivers), family=family.replace(standing))
