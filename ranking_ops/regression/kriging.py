"""A map of what location adds, from the nearest pads (simple kriging)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ranking_ops.parallel import each
from ranking_ops.regression.covariance import Component, chunks, distances, matern, square

PADS = 20


@dataclass(frozen=True)
class Surface:
    centres: NDArray
    """Each pad's place on the projected map."""
    values: NDArray
    """Its rows' mean, by output."""
    noise: NDArray
    """The variance of that mean which no neighbour shares."""
    reaches: dict[Component, float]
    """The variance of each component on the map."""

    @classmethod
    def of(
        cls, rows: pd.DataFrame, values: NDArray, variances: dict[Component, float], noise: float
    ) -> Self:
        """`rows` are those of `row_sharing`, and `values` are centred."""
        placed = rows["east"].notna().to_numpy()
        pad = rows["pad"].to_numpy()[placed]
        pads = pd.DataFrame(np.c_[rows[["east", "north"]], values][placed]).groupby(pad)
        means = pads.mean().to_numpy()
        unmapped = sum(variance for part, variance in variances.items() if part.space != "map")
        reaches = {part: variance for part, variance in variances.items() if part.space == "map"}
        return cls(means[:, :2], means[:, 2:], unmapped + noise / pads.size().to_numpy(), reaches)

    def at(self, points: NDArray, *, regional: bool = False) -> tuple[NDArray, NDArray]:
        """The estimates at each point, and their variance. Without a place, they are 0.

        `regional` leaves out what only the wells of one pad share.
        """
        return self._krige(points, regional, skipped=0)

    def from_other_pads(self, rows: pd.DataFrame) -> NDArray:
        """For the rows that made the map: what it would say of each without its own pad."""
        placed = rows["east"].notna().to_numpy()
        pad = np.unique(rows["pad"].to_numpy()[placed], return_inverse=True)[1]
        estimates = np.zeros((len(rows), self.values.shape[1]))
        estimates[placed] = self._krige(self.centres, False, skipped=1)[0][pad]
        return estimates

    def _krige(self, points: NDArray, regional: bool, skipped: int) -> tuple[NDArray, NDArray]:
        estimates = np.zeros((len(points), self.values.shape[1]))
        variances = np.full(len(points), sum(self.reaches.values()), float)
        placed = np.flatnonzero(~np.isnan(points[:, 0]))
        nearest = list(range(skipped + 1, min(PADS + skipped, len(self.centres)) + 1))
        if not nearest or not len(placed):
            return estimates, variances
        tree, centres = KDTree(self.centres), self.centres @ [1, 1j]
        diagonal = np.arange(len(nearest))

        def krige(rows: NDArray) -> None:
            away, pads = tree.query(points[rows], nearest)
            among = square(self._covariance(distances(centres[pads]), False).astype(float))
            among[:, diagonal, diagonal] += self.noise[pads]
            towards = self._covariance(away, regional)
            weights = np.linalg.solve(among, towards[..., None])
            estimates[rows] = (weights.mT @ self.values[pads])[:, 0]
            variances[rows] -= np.sum(weights[..., 0] * towards, axis=1)

        each(krige, chunks(placed))
        return estimates, variances

    def _covariance(self, distance: NDArray, regional: bool) -> NDArray:
        parts = [part for part in self.reaches if part.part == "location" or not regional]
        return np.sum(
            [np.float32(self.reaches[p]) * matern(distance, p.reach) for p in parts], axis=0
        )
