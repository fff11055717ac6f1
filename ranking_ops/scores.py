"""The contract that every metric meets, and how its scores become ranks."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ranking_ops.values import Table

Best = Literal["magnitude", "highest", "lowest"]
Sees = Literal["one feature", "redundancy", "linear", "forest", "splines", "process", "models"]
Needs = Literal["anything", "a number"]


@dataclass(frozen=True)
class Metric:
    best: Best
    sees: Sees
    """What the metric can see, which decides whose skill it borrows in the vote."""
    abstains: str = ""
    """Why the metric does not vote. Empty if it does."""
    needs: Needs = "anything"
    """What the response must be. Two classes count as a number, 0 or 1."""
    summary: str = ""
    """The first paragraph of its docstring."""

    def ranks(self, scores: pd.Series) -> pd.Series:
        """1 is best, ties share their average rank, and an undefined score has no rank."""
        values = scores.to_numpy(float)
        merit = {"magnitude": abs(values), "highest": values, "lowest": -values}[self.best]
        # Rounding lets scores that differ only by floating-point error tie.
        rounded = pd.Series([float(f"{value:.10g}") for value in merit], scores.index, float)
        return rounded.rank(ascending=False)

    def merit(self, table: pd.DataFrame) -> pd.Series:
        """Scores on a scale like explained variance, each less its standard error if known."""
        score = table["score"].to_numpy()
        if self.best == "magnitude":
            merit = score**2
        elif self.best == "lowest":
            merit = self.ranks(table["score"]).to_numpy() ** -2
        else:
            largest = score[np.isfinite(score)].max(initial=0)
            merit = (np.minimum(score, largest) - np.asarray(table.get("se", 0))).clip(0)
        return pd.Series(np.where(np.isnan(merit), 0, merit), table.index)


def as_scores(value: pd.Series | pd.DataFrame | Table) -> Table:
    """A table by feature with a float `score`, and a `reason` wherever that is missing."""
    scores = Table.of(value.to_frame("score") if isinstance(value, pd.Series) else value)
    table = scores.frame
    score, reason = table["score"].to_numpy(float, na_value=np.nan), ""
    if np.isnan(score).any():
        given = pd.Series(table.get("reason", ""), index=table.index, dtype="str").fillna("")
        reason = given.mask(given == "", "undefined for this feature").where(np.isnan(score), "")
    return replace(scores, frame=table.assign(score=score, reason=reason).rename_axis("feature"))
