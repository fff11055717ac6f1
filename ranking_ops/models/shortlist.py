"""The features worth a costly model's time, when there are very many."""

import numpy as np
from numpy.typing import NDArray

from ranking_ops.models.boosters import Mixer, boost
from ranking_ops.models.sample import Sample

ROWS = 3000
MIXES = 3


def shortlist(sample: Sample, size: int, seed: int) -> NDArray:
    """Column positions: the leaders by stepwise regression, by correlation and by boosting."""
    if sample.x.shape[1] <= size:
        return np.arange(sample.x.shape[1])
    sample = sample.take(np.random.default_rng(seed).permutation(len(sample.x))[:ROWS])
    x, y = sample.x - sample.x.mean(axis=0), sample.y - sample.y.mean(axis=0)
    options = {"num_leaves": 6, "learning_rate": 0.15, "max_bin": 15, "seed": seed}
    mix = Mixer(x, np.random.default_rng(seed))
    mixes = [mix(y) for _ in range(min(y.shape[1], MIXES))]
    boosted = np.sum([boost(x, one, 50, options).feature_importance("gain") for one in mixes], 0)
    stepwise = np.full(x.shape[1], np.inf)
    chosen = forward_selection(x, y, size // 2)
    stepwise[chosen] = np.arange(len(chosen))
    places = [(-merit).argsort(kind="stable").argsort() for merit in (_fit(x, y), boosted)]
    return np.sort(np.min([stepwise, *places], axis=0).argsort(kind="stable")[:size])


def forward_selection(x: NDArray, y: NDArray, most: int, penalty: float = 0) -> list[int]:
    """Greedily add the centred column that best fits what is left of a centred `y`.

    Stops when twice the log-likelihood would rise by less than `penalty`.
    """
    chosen: list[int] = []
    directions = np.empty((0, len(x)))
    for _ in range(min(most, x.shape[1], len(x) // 3)):
        best = int(_fit(x, y).argmax())
        new = x[:, best] - directions.T @ (directions @ x[:, best])
        if new @ new < 1e-6:
            break
        new /= np.linalg.norm(new)
        explained = new @ y
        if y.size * (explained @ explained) <= penalty * np.sum(y**2):
            break
        chosen.append(best)
        directions, y = np.vstack([directions, new]), y - np.outer(new, explained)
    return chosen


def _fit(x: NDArray, y: NDArray) -> NDArray:
    return ((x.T @ y) ** 2).sum(axis=1)
