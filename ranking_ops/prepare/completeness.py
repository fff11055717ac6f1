"""Where the gaps are, and what they cost."""

import numpy as np
import pandas as pd

from ranking_ops.graph import step
from ranking_ops.prepare.columns import ranked_columns, response_column
from ranking_ops.sources.spelling import listed
from ranking_ops.values import noted

MOST_PATTERNS = 20
MAP_ROWS = 200
MAP_COLUMNS = 60


def _gaps(clean_table: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
    """Whether each cell of the ranked columns, and last the response, is a gap."""
    names = [*ranked_columns(column_roles), response_column(column_roles)]
    return pd.DataFrame(clean_table).isna()[names]


@step
def completeness(clean_table: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
    """By column: the share and number of gaps, and the rows that listwise deletion loses to it.

    `rows_lost` counts rows in which this is the only gap: those that leaving it out would win back.
    For the response, it counts every row without one.
    """
    gaps = _gaps(clean_table, column_roles)
    cells = gaps.to_numpy()
    lost = cells[cells.sum(axis=1) == 1].sum(axis=0)
    lost[-1] = cells[:, -1].sum()
    table = pd.DataFrame({"missing": column_roles["missing"]})
    table["missing_rows"] = (table["missing"] * len(gaps)).round().astype("int64")
    table["rows_lost"] = pd.Series(lost, gaps.columns).reindex(table.index, fill_value=0)
    table.attrs = {"rows": len(gaps), "rows_complete": int((~cells.any(axis=1)).sum())}
    return table


@step
def gap_patterns(clean_table: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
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
        noted(table, f"These are the commonest {len(shown)} of {len(counts):,} patterns of gaps.")
    return table


@step
def gap_map(clean_table: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
    """The share missing in each column, for bands of consecutive rows. It draws the picture."""
    emptiest = column_roles["missing"].nlargest(MAP_COLUMNS).index
    names = [name for name in column_roles.index if name in emptiest]
    starts = np.unique(np.linspace(0, len(clean_table), MAP_ROWS, endpoint=False).astype(int))
    sizes = np.diff(starts, append=len(clean_table))
    bare = pd.DataFrame(clean_table)
    shares = {
        n: np.add.reduceat(bare[n].isna().to_numpy(), starts, dtype=int) / sizes for n in names
    }
    table = pd.DataFrame(shares, pd.Index(clean_table.index[starts].to_numpy() + 1))
    if len(names) < len(column_roles):
        noted(table, f"The map shows the {len(names)} columns with the most gaps.")
    return table
