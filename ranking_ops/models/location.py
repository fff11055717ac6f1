"""Location as a column that any model can read: what the neighbours on other pads say of the rock.

Without it, a model would learn the rock from elevation, depth or any other column that varies
smoothly over the map, and the vote would credit those.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.places import Projection
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.account import Accountant
from ranking_ops.regression.kriging import Surface
from ranking_ops.regression.terms import Basis, Encoded, Term
from ranking_ops.scales import without_rounding_error

ROWS = 1500
FITTED_ROWS = 600


@dataclass(frozen=True)
class Location:
    projection: Projection
    surface: Surface
    noise: float
    """The variance of a row's own noise, beside which the map's is large or small."""

    @classmethod
    def fit(
        cls, sharing: Sharing, rows: pd.Index, numbers: list[int], encoded: Encoded, y: NDArray
    ) -> tuple[Self, NDArray]:
        """The map from these training rows, and their own columns, each without its own pad."""
        assert sharing.projection
        shared = sharing.frame.loc[rows]
        # A few slopes and variances need only some of the rows. The map is then made from all.
        draw = shared["draw"].groupby(shared["unit"]).transform("first").to_numpy()
        some = np.sort(draw.argsort(kind="stable")[:ROWS])
        basis = Basis({}, {}, {}, [Term.of("line", at) for at in numbers])
        accountant = Accountant(sharing, rows[some], FITTED_ROWS)
        account = accountant.first(basis, encoded.take(some), y[some])
        left = y - account.explained(encoded)
        surface = Surface.of(shared, left, account.variances, account.noise)
        own = without_rounding_error(surface.from_other_pads(shared))
        return cls(sharing.projection, surface, account.noise), own

    def at(self, rows: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """The columns for other rows, and the variance of each row's response about them."""
        estimates, variances = self.surface.at(self.projection.points(rows))
        return without_rounding_error(estimates), variances + self.noise
