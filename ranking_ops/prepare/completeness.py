"""Where the gaps are, and what they cost."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ranking_ops.graph import step
from ranking_ops.phrases import listed
from ranking_ops.prepare.cleaning import CleanTable
from ranking_ops.prepare.columns import ranked_columns, response_column
from ranking_ops.values import Table, noted

MOST_PATTERNS = 20
MAP_ROWS = 200
MAP_COLUMNS = 60


def _gaps(clean_table: CleanTable, column_roles: pd.DataFrame) -> pd.DataFrame:
    """Whether each cell of the ranked columns, and of the response, is a gap."""
    names = [*ranked_columns(column_roles), response_column(column_roles)]
    return clean_table.frame.isna()[names]


@dataclass(frozen=True, eq=False)
class Completeness(Table):
    rows: int
    rows_complete: int


@step
def completeness(clean_table: CleanTable, column_roles: pd.DataFrame) -> Completeness:
    """By column: the share and number of gaps, and the rows that listwise deletion loses to it.

    `rows_lost` counts rows in which this is the only gap: those that leaving it out would win back.
    For the response, it counts every row without one.
    """
    gaps = _gaps(clean_table, column_roles)
    in_row, response = gaps.sum(axis=1), response_column(column_roles)
    lost = gaps[in_row == 1].sum()
    lost[response] = gaps[response].sum()
    table = pd.DataFrame({"missing": column_roles["missing"]})
    table["missing_rows"] = (table["missing"] * len(gaps)).round().astype("int64")
    table["rows_lost"] = lost.reindex(table.index, fill_value=0)
    return Completeness(table, len(gaps), int((in_row == 0).sum()))


@step
def gap_patterns(clean_table: CleanTable, column_roles: pd.DataFrame) -> Table:
    """The sets of ranked columns that are missing together, commonest first."""
    gaps = _gaps(clean_table, column_roles)
    packed = np.ascontiguousarray(np.packbits(gaps.to_numpy(), axis=1))
    _, first, counts = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_counts=True
    )
    shown = np.argsort(-counts, kind="stable")[:MOST_PATTERNS]
    patterns = gaps.iloc[first[shown]].to_numpy()
    table = pd.DataFrame(
        {
            "columns": [listed(gaps.columns[pattern], 10) or "(no gaps)" for pattern in patterns],
            "gaps": patterns.sum(axis=1),
            "rows": counts[shown],
            "share": counts[shown] / len(gaps),
        }
    )
    if len(counts) > len(shown):
        return noted(
            table, f"These are the commonest {len(shown)} of {len(counts):,} patterns of gaps."
        )
    return Table(table)


@step
def gap_map(clean_table: CleanTable, column_roles: pd.DataFrame) -> Table:
    """The share missing in each column, for bands of consecutive rows. It draws the picture."""
    emptiest = column_roles["missing"].nlargest(MAP_COLUMNS).index
    names = [name for name in column_roles.index if name in emptiest]
    bare = clean_table.frame
    starts = np.unique(np.linspace(0, len(bare), MAP_ROWS, endpoint=False).astype(int))
    sizes = np.diff(starts, append=len(bare))
    shares = {
        n: np.add.reduceat(bare[n].isna().to_numpy(), starts, dtype=int) / sizes for n in names
    }
    table = pd.DataFrame(shares, pd.Index(bare.index[starts].to_numpy() + 1))
    if len(names) < len(column_roles):
        return noted(table, f"The map shows the {len(names)} columns with the most gaps.")
    return Table(table)
