"""The contract that every metric meets, and how its scores become ranks."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

Best = Literal["magnitude", "highest", "lowest"]
Sees = Literal["one feature", "redundancy", "linear", "forest", "splines", "models"]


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


def as_scores(value: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """A table by feature with a float `score`, and a `reason` wherever that is missing."""
    table = value.to_frame("score") if isinstance(value, pd.Series) else value
    score = table["score"].astype(float)
    given = pd.Series(table.get("reason", ""), index=table.index, dtype="str").fillna("")
    reason = given.mask(given == "", "undefined for this feature").where(score.isna(), "")
    return table.assign(score=score, reason=reason).rename_axis("feature")
