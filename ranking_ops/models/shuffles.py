"""How much held-out loss rises when part of a feature is replaced by another row's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ranking_ops.models.designs import Design
from ranking_ops.response import Response
from ranking_ops.scales import without_rounding_error

Scorer = Callable[[NDArray], NDArray]

RIDGE = 0.002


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
    def of(cls, design: Design, most_rows: int, rng: Generator) -> Shuffler:
        kept = np.sort(rng.permutation(len(design.held_out))[:most_rows])
        train, test = design.train.x, design.test.take(kept)
        donors = train[rng.permutation(len(train))[:1000]]
        covariance = np.atleast_2d(np.cov(train.T))
        at = {name: position for position, name in enumerate(design.coding.names)}
        return cls(test.x, test.y, design.held_out[kept], donors, covariance, 1 / len(train), at)

    def shuffled(
        self,
        moved: Sequence[str],
        given: Sequence[str],
        repeats: int,
        rng: Generator,
        followers: Sequence[str] = (),
    ) -> NDArray:
        """Copies of the rows, by repeat, with what `given` does not explain of `moved` redrawn.

        `followers` change along with it, by their regression on it.
        """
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
        if following := self._positions(followers):
            left = self._covariance_left(known)
            along = left[columns[0], following] / max(left[columns[0], columns[0]], RIDGE)
            copies[:, :, following] += without_rounding_error(change[:, :, :1] * along)
        return copies

    def knowing(self, names: Sequence[str], score: Scorer, draws: int, rng: Generator) -> NDArray:
        """The model's predictions from these features alone, averaged over the unknown ones."""
        known = self._positions(names)
        unknown = [at for at in self.at.values() if at not in known]
        if not unknown:
            return score(self.x)
        slopes = self._slopes(known, unknown)
        residuals = self.donors[:, unknown] - self.donors[:, known] @ slopes
        drawn = residuals[rng.integers(len(residuals), size=(draws, len(self.x)))]
        # Centring each row's draws cancels their noise wherever the model is straight.
        drawn = (drawn - drawn.mean(axis=0)) * (draws / (draws - 1)) ** 0.5 + residuals.mean(axis=0)
        copies = np.repeat(self.x[None], draws, axis=0)
        copies[:, :, unknown] = without_rounding_error(self.x[:, known] @ slopes + drawn)
        return self._scores(score, copies).mean(axis=0)

    def errors(self, score: Scorer, copies: NDArray | None = None) -> NDArray:
        """Squared errors by copy and row. Without copies, those of the rows as they are."""
        copies = self.x[None] if copies is None else copies
        return Response.loss(self._scores(score, copies), self.y)

    def _scores(self, score: Scorer, copies: NDArray) -> NDArray:
        return score(copies.reshape(-1, self.x.shape[1])).reshape(len(copies), *self.y.shape)

    def _positions(self, names: Sequence[str]) -> list[int]:
        return [self.at[name] for name in names if name in self.at]

    def _covariance_left(self, known: list[int]) -> NDArray:
        everything = list(range(len(self.covariance)))
        return self.covariance - self.covariance[:, known] @ self._slopes(known, everything)

    def _slopes(self, known: list[int], columns: list[int]) -> NDArray:
        among = self.covariance[np.ix_(known, known)]
        penalty = RIDGE + self.ridge * len(known) / 2
        return np.linalg.solve(
            among + penalty * np.eye(len(known)), self.covariance[np.ix_(known, columns)]
        )
