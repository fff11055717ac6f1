"""Held-out skill against the number of features, with the selection redone in every fold."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from ranking_ops.cluster_robust import block_mean, skill_of
from ranking_ops.consensus.drivers import has_signal
from ranking_ops.graph import step
from ranking_ops.models.designs import Design, Designs
from ranking_ops.models.shuffles import Shuffler
from ranking_ops.models.skill import Blend
from ranking_ops.moments import z_scores
from ranking_ops.parallel import each
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.response import Response
from ranking_ops.values import Fitted, Table

ROWS = 2000
ORDERING_ROWS = 200
COPIES = 8000  # Rows times draws of the unknown features, at each size.
NEGLIGIBLE_SKILL = 0.01
SUGGESTIVE = 0.05
DRIVER, KEPT = "it is a driver", "the study keeps it"
HELPS = "held-out skill is clearly higher with more than the drivers, and it is next in line"
SIZES = (*range(1, 11), 12, 15, 20, 27, 36, 48)


@dataclass(frozen=True, eq=False)
class SubsetCurve(Table):
    selected: list[str]
    scale: str
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of `selected` is there."""


@step
def subset_curve(
    fold_designs: Designs,
    folds: pd.DataFrame,
    model_skill: Fitted[Blend],
    families: pd.DataFrame,
    feature_order: pd.DataFrame,
    driver_tests: pd.DataFrame,
    named_features: NamedFeatures,
    *,
    seed: int,
) -> SubsetCurve:
    """Held-out R² with only the leading features, and the fewest within noise of the best.

    Each fold orders the features from its own training rows, so the selection cannot inflate the
    skill. `feature` is the one that joins the recommended subset at that size. That subset holds
    every driver. Location is known at every size, and is not counted.
    """
    kept = list(dict.fromkeys(named_features.keep))
    tests, coordinates = (
        driver_tests.loc[feature_order.index],
        fold_designs.final.coding.coordinates,
    )
    reasons = dict.fromkeys(kept, KEPT) | dict.fromkeys(tests.index[tests["is_driver"]], DRIVER)
    is_near_miss = (tests["p_value"] < SUGGESTIVE) & (tests["importance"] > 2 * NEGLIGIBLE_SKILL)
    suggestive = tests.index[is_near_miss & ~feature_order["family"].map(tests["is_driver"])]
    joining = [
        n for n in dict.fromkeys([*reasons, *suggestive, *tests.index]) if n not in coordinates
    ]
    certain = len(reasons.keys() - set(coordinates))
    most = len(fold_designs.final.coding.names) - len(coordinates)
    sizes = sorted({size for size in (*SIZES, certain, most) if min(most, 1) <= size <= most})
    draws = int(np.clip(COPIES // len(folds), 4, 8))

    def one_fold(at: int) -> tuple[NDArray, NDArray]:
        rng = np.random.default_rng([seed, at])
        design, blend = fold_designs.folds[at], model_skill.folds[at]
        order = list(dict.fromkeys([*kept, *_training_order(design, blend, families, rng)]))
        order = [name for name in order if name not in coordinates]
        shuffler = Shuffler.of(design, ROWS // len(fold_designs.folds), rng)
        predicted = [
            shuffler.knowing([*coordinates, *order[:size]], blend.scores, draws, rng)
            for size in sizes
        ]
        return shuffler.rows, Response.loss(np.array(predicted), shuffler.y)

    by_fold = each(one_fold, range(len(fold_designs.folds)))
    rows, errors = (np.concatenate(part, axis=-1) for part in zip(*by_fold, strict=True))
    y, block = fold_designs.final.train.y[rows], folds["block"].to_numpy()[rows]
    spread = Response.loss(y.mean(axis=0), y) + 1e-12
    best = errors[errors.mean(axis=1).argmin()]
    losses = [block_mean((error - best) / spread.mean(), block) for error in errors]
    enough = [
        s for s, loss in zip(sizes, losses, strict=True) if loss.mean <= loss.se + NEGLIGIBLE_SKILL
    ]
    helping = [name for name in joining[: enough[0]] if name in suggestive and name not in reasons]
    reasons = reasons | dict.fromkeys(helping, HELPS) if has_signal(model_skill.table) else {}
    table = pd.DataFrame(
        [skill_of(error, spread, block)[:2] for error in errors],
        index=pd.Index(sizes, name="size"),
        columns=["skill", "skill_se"],
    )
    table["feature"] = [joining[size - 1] if size else "" for size in sizes]
    counted = len(reasons.keys() - set(coordinates))
    table["recommended"] = table.index == max(
        (s for s in sizes if s <= counted and reasons), default=-1
    )
    return SubsetCurve(table, list(reasons), model_skill.table.at["blend", "scale"], reasons)


def _training_order(
    design: Design, blend: Blend, families: pd.DataFrame, rng: Generator
) -> list[str]:
    """By how much the blend's predictions depend on each family."""
    x = design.train.x[rng.permutation(len(design.train.x))[:ORDERING_ROWS]]
    names = design.coding.names
    copies = np.repeat(x[None], len(names) + 1, axis=0)
    for at in range(len(names)):
        copies[at, :, at] = np.roll(x[:, at], 1)
    predicted = blend.scores(copies.reshape(-1, x.shape[1])).reshape(len(copies), len(x), -1)
    own = np.sqrt(Response.loss(predicted[:-1], predicted[-1]).mean(axis=1)).round(9)
    strength = own.copy()
    for members in families.loc[names].groupby("family").indices.values():
        leader = members[own[members].argmax()]
        # A spare twin counts only for the part of it that the family's leader lacks.
        shared = (z_scores(x[:, members]).T @ z_scores(x[:, [leader]]) / len(x))[:, 0] ** 2
        strength[members] *= (1 - shared).clip(0) ** 0.5
        strength[leader] = own[members].sum()
    return [names[at] for at in np.lexsort((-own, -strength.round(6)))]
