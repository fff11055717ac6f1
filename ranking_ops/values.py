"""What a step can return: a table, a table with fitted objects behind it, or a skip."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd


@dataclass(frozen=True)
class Skipped:
    """A step that does not apply. The reason completes "Skipped, because …"."""

    reason: str


@dataclass(frozen=True)
class Fitted:
    """A table for people to read, and the fitted objects that later steps use."""

    table: pd.DataFrame
    folds: list[Any]
    """One object for each fold, fitted without that fold's rows."""
    final: Any
    """The one fitted on all rows. If it is a model, `predict(frame)` is in the response's units."""


Value: TypeAlias = pd.DataFrame | Fitted | Skipped


def noted(table: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Attach whole sentences that say what was dropped, filled, sampled or assumed."""
    table.attrs["notes"] = list(dict.fromkeys([*table.attrs.get("notes", []), *notes]))
    return table


def table_of(value: Value) -> pd.DataFrame | None:
    """The value's table, or None for a skip."""
    if isinstance(value, Skipped):
        return None
    return value.table if isinstance(value, Fitted) else value
