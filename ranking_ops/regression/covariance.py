"""What rows share, as a sum of variances, and the whitening that takes it out.

Every kind of sharing is a `Component`: rows are alike in as far as they are near each other in some
space. Location and sequences get several reaches each, so only variances have to be estimated. Each
row is conditioned on its nearest earlier rows (Vecchia, 1988), which keeps the cost linear.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ranking_ops.parallel import each
from ranking_ops.prepare.sharing import Sharing

NEIGHBOURS = 15
APART = 1e3
"""A distance at which nothing is shared. The spaces are all about 1 across."""
REACHES = 4
STEPS = 4
CHUNK = 250  # Rows whose covariances stay in the processor's cache.
LEAST_NOISE = 1e-4


class Component(NamedTuple):
    part: str
    """What it stands for: location, pad, group, sequence or copy."""
    space: str
    reach: float


def matern(distance: NDArray, reach: float) -> NDArray:
    """The Matérn correlation of smoothness 3/2."""
    scaled = np.minimum(distance * np.float32(3**0.5 / reach), np.float32(40))
    return (1 + scaled) * np.exp(-scaled)


def distances(points: NDArray) -> NDArray:
    """Within each set of points, which are complex numbers: each pair's distance, once."""
    first, second = _pairs(points.shape[1])
    east, north = (
        (part[:, first] - part[:, second]).astype(np.float32) for part in (points.real, points.imag)
    )
    return np.sqrt(east * east + north * north)


def square(by_pair: NDArray) -> NDArray:
    """The symmetric matrices of values that are in the order of `distances`."""
    return by_pair.take(_places(int((2 * by_pair.shape[-1]) ** 0.5)), axis=-1)


_pairs = cache(np.tril_indices)


@cache
def _places(size: int) -> NDArray:
    places, (first, second) = np.empty((size, size), int), _pairs(size)
    places[first, second] = places[second, first] = np.arange(len(first))
    return places


def chunks(rows: NDArray) -> list[NDArray]:
    return np.array_split(rows, len(rows) // CHUNK + 1)


@dataclass(frozen=True)
class Neighbourhood:
    """Rows, the ways in which they may be alike, and each one's nearest earlier rows."""

    components: list[Component]
    spaces: dict[str, NDArray]
    """Each row's position in each space, as a complex number."""
    members: NDArray
    """By row: its neighbours, or -1 where it has fewer, and then itself."""

    @classmethod
    def of(cls, sharing: Sharing, rows: pd.Index) -> Self:
        table, alone = sharing.frame.loc[rows], APART * (1 + np.arange(len(rows)))
        spaces, components = {}, []
        if projection := sharing.projection:
            place = (table["east"] + 1j * table["north"]).to_numpy()
            spaces["map"] = np.where(np.isnan(place), alone, place)
            reaches = np.geomspace(min(projection.spacing, 0.2) / 4, 0.6, REACHES)
            components += [Component("location", "map", reach) for reach in reaches]
            components.append(Component("pad", "map", projection.pad_reach))
        if "step" in table:
            step = (table["step"] - table["step"].min()) / np.ptp(table["step"].dropna())
            group = table.get("group", 0)
            spaces["sequence"] = np.where(step.isna(), alone, step) + 1j * APART * np.asarray(group)
            readings = len(rows) / np.size(np.unique(group))
            reaches = np.geomspace(1 / max(readings, 4), 1, REACHES + 1)
            components += [Component("sequence", "sequence", reach) for reach in reaches]
        for label in table.columns.intersection(["group", "copy"]):
            spaces[label] = APART * table[label].to_numpy() + 0j
            components.append(Component(label, label, 1))
        draw = table["draw"].to_numpy()
        if not spaces:
            return cls([], {}, np.arange(len(rows))[:, None])
        # The first space says who is near. The others, and then the draw, only break its ties.
        parts = [[space.real, space.imag] for space in spaces.values()]
        ties = [1e-6 * part / (np.ptp(part) or 1) for pair in parts[1:] for part in pair]
        search = np.column_stack([*parts[0], *ties, 1e-9 * draw])
        return cls(components, spaces, _nearest_earlier(search, np.argsort(draw)))

    def correlations(self, rows: NDArray) -> NDArray:
        """By component, with noise last: the correlation of each pair of each row's members."""
        members = self.members[rows]
        first, second = _pairs(members.shape[1])
        apart = {name: distances(space[members]) for name, space in self.spaces.items()}
        shared = [matern(apart[space], reach) for _, space, reach in self.components]
        noise = np.broadcast_to(first == second, (len(rows), len(first)))
        stacked = np.stack([*shared, noise], dtype=np.float32)
        stacked[:-1] *= (members >= 0)[:, first] & (members >= 0)[:, second]
        return stacked

    def whitener(self, variances: NDArray) -> csr_array:
        """Takes each row less its prediction from its neighbours, over that error's deviation."""
        rows, width = self.members.shape

        def weights_of(chunk: NDArray) -> NDArray:
            covariance = square(_covariance(variances, self.correlations(chunk)))
            last = np.linalg.solve(covariance, np.eye(width)[-1])
            return last / np.sqrt(last[:, -1:])

        weights = np.concatenate(each(weights_of, chunks(np.arange(rows))))
        owners = np.repeat(np.arange(rows), width)
        return csr_array((weights.ravel(), (owners, self.members.clip(0).ravel())), (rows, rows))


def _covariance(variances: NDArray, correlations: NDArray) -> NDArray:
    return np.tensordot(variances.astype(np.float32), correlations, 1).astype(float)


def _nearest_earlier(points: NDArray, order: NDArray) -> NDArray:
    """Rows in the last quarter of any start of the order find enough earlier ones in that start."""
    count = min(NEIGHBOURS, len(order) - 1)
    members, stop = np.empty((len(order), count + 1), int), len(order)
    while stop:
        start = stop * 3 // 4 if stop > 2 * count else 0
        asked = np.arange(start, stop)
        found = KDTree(points[order[:stop]]).query(points[order[asked]], min(2 * count, stop))[1]
        is_earlier = found < asked[:, None]
        first = np.argsort(~is_earlier, axis=1, kind="stable")[:, :count]
        found, is_earlier = (np.take_along_axis(a, first, 1) for a in (found, is_earlier))
        members[order[asked]] = np.c_[np.where(is_earlier, order[found], -1), order[asked]]
        stop = start
    return members


@dataclass(frozen=True)
class Likelihood:
    """Estimates the variances by Fisher scoring (Guinness, 2021), from a bounded number of rows."""

    members: NDArray
    correlations: NDArray

    @classmethod
    def of(cls, neighbourhood: Neighbourhood, draw: NDArray, most_rows: int) -> Self:
        rows = np.argsort(draw)
        if len(rows) > most_rows:
            # Early rows have distant neighbours, and so all that is known of the long reaches.
            turns = np.linspace(0, 1, most_rows) ** 2 * (len(rows) - 1)
            rows = rows[np.unique(turns.astype(int))]
        return cls(neighbourhood.members[rows], square(neighbourhood.correlations(rows)))

    def mixed(self, mixes: NDArray) -> Likelihood:
        """With each row of `mixes` as one component, made of the present ones in those shares."""
        return Likelihood(
            self.members, np.tensordot(mixes.astype(np.float32), self.correlations, 1)
        )

    def fit(
        self, residuals: NDArray, start: NDArray | None = None, doubt: NDArray | None = None
    ) -> NDArray:
        """The variances of the components and of the noise, for residuals by row and output.

        `doubt` holds draws of the error in the fitted mean. Counting it makes this REML, without
        which a fitted map would seem to leave too little for location.
        """
        parts, outputs = len(self.correlations), residuals.shape[1]
        total = max(np.mean(residuals**2), 1e-8)
        if parts == 1:
            return np.array([total])
        columns = residuals if doubt is None else np.c_[residuals, doubt * outputs**0.5]
        values = np.r_[columns, np.zeros((1, columns.shape[1]))][self.members] / outputs**0.5
        variances = np.r_[np.full(parts - 1, total / 2 / (parts - 1)), total / 2]
        variances = variances if start is None else start
        for _ in range(STEPS):
            score, information = self._score(variances, values)
            size = np.sqrt(information.diagonal()) + 1e-9
            root = np.linalg.cholesky(information / size / size[:, None] + 1e-6 * np.eye(parts))
            aim = root.T @ (variances * size) + np.linalg.solve(root, score / size)
            # A step is at most a tenfold fall, since scoring overshoots from a poor start.
            variances = np.maximum(nnls(root.T, aim)[0] / size, variances / 10)
            variances[-1] = max(variances[-1], LEAST_NOISE * variances.sum())
        return variances

    def _score(self, variances: NDArray, values: NDArray) -> tuple[NDArray, NDArray]:
        """Of each row's error e given its neighbours: the slope of −(log v + e² / v) / 2."""
        precision = np.linalg.inv(_covariance(variances, self.correlations))
        last = precision[:, :, -1:] / np.sqrt(precision[:, -1:, -1:])
        of_neighbours = precision - last * last.mT
        pulled = (self.correlations @ last.astype(np.float32))[..., 0].transpose(1, 0, 2)
        by_variance, errors = (pulled @ last)[..., 0], last.mT @ values
        spread = pulled @ of_neighbours
        by_error = (spread @ (values @ errors.mT))[..., 0]
        score = 0.5 * (np.sum(errors**2, axis=(1, 2)) - 1) @ by_variance + by_error.sum(axis=0)
        information = 0.5 * by_variance.T @ by_variance + np.sum(spread @ pulled.mT, axis=0)
        return score, information
