"""Rows as the models see them."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray


class Learner(Protocol):
    """A fitted model of a `Sample`."""

    @property
    def used(self) -> NDArray:
        """Whether each column can change a prediction."""

    def predict(self, x: NDArray) -> NDArray:
        """A column for each output."""


@dataclass(frozen=True)
class Sample:
    x: NDArray
    y: NDArray
    """The response on the vote's scale, with a column for each output."""
    y_in_units: NDArray
    unit: NDArray
    """Rows with the same unit are not independent."""

    def take(self, rows: NDArray) -> Self:
        return type(self)(self.x[rows], self.y[rows], self.y_in_units[rows], self.unit[rows])

    def over(self, x: NDArray) -> Self:
        return replace(self, x=x)

    def only(self, columns: NDArray) -> Self:
        return self.over(np.ascontiguousarray(self.x[:, columns]))

    @property
    def unit_codes(self) -> NDArray:
        """Units numbered from 0, without holes."""
        return np.unique(self.unit, return_inverse=True)[1]
