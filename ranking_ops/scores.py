"""The contract that every metric meets, and how its scores become ranks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Best = Literal["magnitude", "highest", "lowest"]
Sees = Literal["one feature", "redundancy", "linear", "forest", "splines", "process", "models"]


@dataclass(frozen=True)
class Metric:
    best: Best
    sees: Sees
    """What the metric can see, which decides whose skill it borrows in the vote."""
    abstains: str = ""
    """Why the metric does not vote. Empty if it does."""

    def ranks(self, scores: pd.Series) -> pd.Series:
        """1 is best, ties share their average rank, and an undefined score has no rank."""
        merit = {"magnitude": scores.abs(), "highest": scores, "lowest": -scores}[self.best]
        # Rounding lets scores that differ only by floating-point error tie.
        return merit.map(lambda value: float(f"{value:.10g}")).rank(ascending=False)

    def merit(self, table: pd.DataFrame) -> pd.Series:
        """Scores on a scale like explained variance, each less its standard error if known."""
        score = table["score"]
        if self.best == "magnitude":
            return score.fillna(0) ** 2
        if self.best == "lowest":
            return (self.ranks(score) ** -2).fillna(0)
        largest = score[np.isfinite(score)].max()
        return (score.clip(upper=largest) - table.get("se", 0)).clip(0).fillna(0)


def as_scores(value: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """A table by feature with a float `score`, and a `reason` wherever that is missing."""
    table = value.to_frame("score") if isinstance(value, pd.Series) else value
    score = table["score"].astype(float)
    given = pd.Series(table.get("reason", ""), index=table.index, dtype="str").fillna("")
    reason = given.mask(given == "", "undefined for this feature").where(score.isna(), "")
    return table.assign(score=score, reason=reason).rename_axis("feature")
