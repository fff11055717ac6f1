"""From the raw table to the rows and columns that are ranked."""

import numpy as np
import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.prepare.names import resolve


@step
def clean_table(raw_table: pd.DataFrame) -> pd.DataFrame:
    """The table with infinite values as gaps."""
    return raw_table.replace([np.inf, -np.inf], np.nan)


@step
def column_roles(
    clean_table: pd.DataFrame, *, response: str, exclude: list[str], group: str | bool | None
) -> pd.DataFrame:
    """Each column's role, and the reason for it."""
    response = resolve(response, clean_table, "response")
    rows = {}
    for name, column in clean_table.items():
        number = pd.api.types.is_numeric_dtype(column)
        role = "feature"
        if name == response:
            role = "response"
        elif name == group:
            role = "group"
        elif name in exclude or column.nunique() < 2 or column.isna().mean() > 0.5:
            role = "excluded"
        elif column.is_unique and (not number or (column.diff().dropna() == 1).all()):
            role = "id"
        rows[name] = (
            role,
            "by its values",
            column.isna().mean(),
            "number" if number else "category",
            "",
        )
    fields = ["role", "reason", "missing", "kind", "unit"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=fields).rename_axis("column")


def _having(roles: pd.DataFrame, role: str) -> list[str]:
    return sorted(roles.index[roles["role"] == role])


@step
def complete_rows(clean_table: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
    """The rows that are used."""
    table = clean_table.dropna(subset=_having(column_roles, "response"))
    complete = table.dropna(subset=_having(column_roles, "feature"))
    table = complete if len(complete) >= 0.9 * len(table) else table
    table.attrs = {"rows_supplied": len(clean_table), "rows_used": len(table)}
    return table


@step
def analysis_table(complete_rows: pd.DataFrame, column_roles: pd.DataFrame) -> pd.DataFrame:
    """The features, sorted by name, then the response."""
    names = _having(column_roles, "feature") + _having(column_roles, "response")
    if len(complete_rows) < 10 or len(names) < 2:
        raise InputError("A ranking needs at least 10 rows and one feature.")
    kinds = {n: "float64" if column_roles.at[n, "kind"] == "number" else "category" for n in names}
    table = complete_rows[names].astype(kinds)
    if table[names[-1]].nunique() == 2:
        table[names[-1]] = complete_rows[names[-1]].astype(str).astype("category")
    return table


@step
def row_labels(
    complete_rows: pd.DataFrame, column_roles: pd.DataFrame, *, coordinates: list[str]
) -> pd.DataFrame:
    """What names, groups and locates each row."""
    ids = _having(column_roles, "id")
    labels = pd.DataFrame(index=complete_rows.index)
    labels["id"] = (complete_rows[ids[0]] if ids else complete_rows.index + 1).astype(str)
    for name in _having(column_roles, "group"):
        labels["group"] = complete_rows[name].astype(str)
    for position, name in enumerate(coordinates):
        labels[f"coordinate_{position}"] = complete_rows[name].astype(float)
    labels.attrs["id_column"] = ids[0] if ids else None
    return labels


@step
def findings(analysis_table: pd.DataFrame, row_labels: pd.DataFrame) -> pd.DataFrame:
    """Problems in the data. None of them changes a value."""
    wells = row_labels["id"][analysis_table.duplicated()]
    row = ("duplicate_rows", "", "warning", len(wells), ", ".join(wells[:10]), "Some rows repeat.")
    fields = ["check", "column", "severity", "rows", "wells", "message"]
    return pd.DataFrame([row], columns=fields).head(len(wells))
