"""The tables of one run that a comparison needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ranking_ops.consensus.associations import Associations
from ranking_ops.prepare.columns import ranked_columns, response_column
from ranking_ops.prepare.coordinates import coordinates_among
from ranking_ops.prepare.places import Projection
from ranking_ops.prepare.roles import Roles
from ranking_ops.results import Results


@dataclass(frozen=True)
class RunTables:
    table: pd.DataFrame
    roles: pd.DataFrame
    id_column: str | None
    grouped_by: list[str]
    """The columns that show which rows are of one group or pad, where coordinates do not."""
    consensus: pd.DataFrame
    follows: set[tuple[str, str]]
    """Each redundant feature that is no driver's twin, paired with each driver that it follows."""
    verdict: pd.Series

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        roles: Roles,
        consensus: pd.DataFrame,
        follows: dict[str, list[str]] | None,
        verdict: pd.DataFrame,
    ) -> Self:
        drivers = consensus.index[consensus["verdict"] == "driver"]
        redundant = consensus[
            consensus["verdict"].eq("redundant") & ~consensus["family"].isin(drivers)
        ]
        if follows is None:
            follows = _named_in_format_1(redundant["redundant_with"], drivers)
        pairs = {(name, driver) for name in redundant.index for driver in follows.get(name, [])}
        named = roles.id_column, [roles.group_column] if roles.group_column else []
        return cls(table, roles.frame, *named, consensus, pairs, verdict.iloc[0])

    @classmethod
    def read(cls, results: Results) -> Self:
        is_kept = "associations" in results.names  # Format 1 did not keep it for comparisons.
        return cls.of(
            results["clean_table"],
            results.typed("column_roles", Roles),
            results["consensus_rank"],
            results.typed("associations", Associations).follows if is_kept else None,
            results["study_verdict"],
        )

    def renamed(self, names: dict[str, str]) -> Self:
        return replace(
            self,
            table=self.table.rename(columns=names),
            roles=self.roles.rename(index=names),
            id_column=self.id_column and names.get(self.id_column, self.id_column),
            grouped_by=[names.get(name, name) for name in self.grouped_by],
            consensus=self.consensus.rename(index=names).replace({"family": names}),
            follows={(names.get(a, a), names.get(b, b)) for a, b in self.follows},
        )

    def sharing(self, grouped_by: list[str]) -> Self:
        """With its rows grouped by these columns, if it has them."""
        has_them = grouped_by and set(grouped_by) <= set(self.table)
        return replace(self, grouped_by=grouped_by) if has_them else self

    @cached_property
    def analysed(self) -> set[str]:
        """The ranked columns and the response."""
        return {*ranked_columns(self.roles), response_column(self.roles)}

    @cached_property
    def groups(self) -> pd.Series:
        """The group or else the pad of each row of the clean table, missing where it has none."""
        if self.grouped_by:
            shared = self.table[self.grouped_by]
            return _names(shared).mask(shared.isna().any(axis=1))
        numbers = self.table.select_dtypes("number")
        places = sorted(coordinates_among(dict(numbers.items())))
        projection = Projection.fit(numbers[places]) if len(places) > 1 else None
        if not projection:
            return pd.Series(np.nan, self.table.index)
        # A pad is named by where its first row stands, so that two runs name it alike.
        points = projection.points(numbers)
        spots = _names(numbers[places])
        return (
            spots.groupby(projection.pads(points)).transform("first").mask(np.isnan(points[:, 0]))
        )


def _names(values: pd.DataFrame) -> pd.Series:
    """A name for each row, which follows from its values alone."""
    return pd.util.hash_pandas_object(values, index=False).astype(str)


def _named_in_format_1(texts: pd.Series, drivers: pd.Index) -> dict[str, list[str]]:
    """Format 1 stored only the names joined by commas, and a name can hold a comma itself."""
    return {
        name: [driver for driver in drivers if f", {driver}, " in f", {text}, "]
        for name, text in texts.items()
    }
