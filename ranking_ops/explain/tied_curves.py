"""A feature's curve where a derived column ties it to others, which must then move with it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ranking_ops.models.regression import Mean, Regression
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.preparation import in_years
from ranking_ops.prepare.ties import Ties


def estimable(regression: Regression) -> list[str]:
    """The features that can have a curve."""
    return [regression.coding.encoder.names[at] for at in regression.account.data.basis.by_feature]


@dataclass(frozen=True)
class TiedCurves:
    regression: Regression
    named: NamedFeatures
    clean_table: pd.DataFrame

    @property
    def ties(self) -> Ties:
        return Ties(self.regression.coding.preparation, self.named)

    def following(self, name: str) -> list[str]:
        """The other features that move with a number."""
        if self.ties.preparation.columns[name].kind != "number":
            return []
        tied, features = self.ties.preparation.tied_to([name]), estimable(self.regression)
        plan = self.ties.plan([name], tied)
        return [other for other in tied[1:] if other in features and name in plan.sources(other)]

    def curve(self, name: str, values: Iterable[float | str], most_rows: int) -> list[Mean]:
        """As `Regression.curve`, and by the same rules as `what_if`."""
        if not (following := self.following(name)):
            return self.regression.curve(name, values, most_rows)
        moved, tied = [name, *following], self.ties.preparation.tied_to([name])
        regression, sample = self.regression.including(moved), self.regression.sample(most_rows)
        before = self.ties.preparation.values(self.clean_table.loc[regression.rows[sample]], tied)
        given = regression.account.data.rows.take(sample), regression.baseline[sample]
        plan, unchanged = self.ties.plan([name], tied), in_years(before)[moved]

        def mean_at(value: float | str) -> Mean:
            after = plan.moved(dict(before.items()), {name: pd.Series(value, before.index)})
            columns = in_years(pd.DataFrame(after))[moved].fillna(unchanged)
            return regression.mean_if(*given, dict(columns.items()))

        return list(map(mean_at, values))
