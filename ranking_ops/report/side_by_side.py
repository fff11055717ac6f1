"""Each lever's effect in every repeat of a study: by response, or by part of the table."""

from typing import Any

import pandas as pd

from ranking_ops.explain.labels import number

MEASURES = ("change", "change_low", "change_high", "percent")


def comparison(table: pd.DataFrame) -> dict[str, Any]:
    """From columns named `LABEL: measure`, the labels and a row of cells for each lever."""
    labels = [name.removesuffix(": change") for name in table if name.endswith(": change")]
    levers = table.dropna(how="all", subset=[f"{label}: change" for label in labels])
    rows = {name: [_cell(row, label) for label in labels] for name, row in levers.iterrows()}
    return {"labels": labels, "rows": rows}


def _cell(row: pd.Series, label: str) -> dict[str, Any] | None:
    change, low, high, percent = (row.get(f"{label}: {measure}") for measure in MEASURES)
    if pd.isna(change):
        return None
    return {
        "size": _signed(change) + ("" if pd.isna(percent) else f" ({_signed(round(percent))}%)"),
        "range": "" if pd.isna(low) else f"{_signed(low)} to {_signed(high)}",
        "is_unsure": pd.notna(low) and low < 0 < high,
    }


def _signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(float(f"{value:.3g}"))
