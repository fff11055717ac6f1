"""How much held-out loss rises when part of a feature is replaced by another row's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ranking_ops.models.designs import Design
from ranking_ops.models.fitting import squared_error
from ranking_ops.models.scales import without_rounding_error

Scorer = Callable[[NDArray], NDArray]

RIDGE = 0.002
STAND_IN_CORRELATION = 0.6


@dataclass(frozen=True)
class Shuffler:
    """One fold's held-out rows, ready to be shuffled."""

    x: NDArray
    y: NDArray
    rows: NDArray
    """Their positions in the `folds` table."""
    donors: NDArray
    """Training rows. They belong to other units, so a well-level feature really changes."""
    covariance: NDArray
    ridge: float
    at: dict[str, int]

    @classmethod
    def of(cls, design: Design, most_rows: int, rng: Generator) -> "Shuffler":
        kept = np.sort(rng.permutation(len(design.held_out))[:most_rows])
        train, test = design.train.x, design.test.take(kept)
        donors = train[rng.permutation(len(train))[:1000]]
        covariance = np.atleast_2d(np.cov(train.T))
        at = {name: position for position, name in enumerate(design.coding.names)}
        return cls(test.x, test.y, design.held_out[kept], donors, covariance, 1 / len(train), at)

    def shuffled(
        self, moved: Sequence[str], given: Sequence[str], repeats: int, rng: Generator
    ) -> NDArray:
        """Copies of the rows, by repeat, with what `given` does not explain of `moved` redrawn."""
        columns, known = self._positions(moved), self._positions(given)
        slopes = self._slopes(known, columns)
        own, donated = (x[:, columns] - x[:, known] @ slopes for x in (self.x, self.donors))
        # Each row draws once from each quantile range, which needs far fewer repeats.
        ranges = (np.arange(repeats)[:, None] + rng.integers(repeats, size=len(own))) % repeats
        quantile = (ranges + rng.random(ranges.shape)) / repeats
        ordered = donated[np.argsort(without_rounding_error(donated[:, 0]), kind="stable")]
        copies = np.repeat(self.x[None], repeats, axis=0)
        change = ordered[(quantile * len(ordered)).astype(int)] - own
        copies[:, :, columns] = without_rounding_error(self.x[:, columns] + change)
        return copies

    def stand_ins(self, name: str, given: Sequence[str]) -> list[str]:
        """Features outside `given` that carry much of what `name` adds to them."""
        known, mine = self._positions(given), self.at[name]
        everything = list(self.at.values())
        left = self.covariance - self.covariance[:, known] @ self._slopes(known, everything)
        close = left[mine] ** 2 > STAND_IN_CORRELATION**2 * left[mine, mine] * left.diagonal()
        return [other for other, at in self.at.items() if close[at] and other not in (name, *given)]

    def rises(self, score: Scorer, copies: NDArray) -> NDArray:
        """The rise in squared error, by repeat and row."""
        stacked = np.concatenate([self.x[None], copies])
        predicted = score(stacked.reshape(-1, self.x.shape[1])).reshape(len(stacked), *self.y.shape)
        errors = squared_error(predicted, self.y)
        return errors[1:] - errors[0]

    def _positions(self, names: Sequence[str]) -> list[int]:
        return [self.at[name] for name in names if name in self.at]

    def _slopes(self, known: list[int], columns: list[int]) -> NDArray:
        among = self.covariance[np.ix_(known, known)]
        penalty = RIDGE + self.ridge * len(known) / 2
        return np.linalg.solve(
            among + penalty * np.eye(len(known)), self.covariance[np.ix_(known, columns)]
        )
