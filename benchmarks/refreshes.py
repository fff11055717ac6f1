"""How often a refresh reports a material change: with no real change, and with a new driver.

Run `python -m benchmarks.refreshes`. Each refresh adds a fifth more wells.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from ranking_ops import rank
from ranking_ops.change import compare
from ranking_ops.examples import wells

REFRESHES = 100
REFRESHES_WITH_A_DRIVER = 20
SIZES = (150, 250, 600)
FIRST_SEED = 1000
STRENGTH = 0.2
"""The new driver's effect on log oil for one standard deviation: about that of porosity."""


def driven_by(table: pd.DataFrame, name: str, first_row: int = 0) -> pd.DataFrame:
    effect = STRENGTH * (table[name] - table[name].mean()) / table[name].std()
    return table.assign(Oil12=table["Oil12"] * np.exp(effect.where(table.index >= first_row, 0)))


def with_new_column(table: pd.DataFrame, old_rows: int) -> pd.DataFrame:
    pressure = np.random.default_rng(int(table["Oil12"].sum())).normal(5000, 400, len(table))
    return driven_by(table.assign(Pressure=pressure), "Pressure")


# What a refresh does to the longer table, and the feature that must then be named.
SCENARIOS: dict[str, tuple[Callable[[pd.DataFrame, int], pd.DataFrame], str | None]] = {
    "The same population": (lambda table, _: table, None),
    "A new column that drives": (with_new_column, "Pressure"),
    "A noise column drives in all wells": (lambda t, _: driven_by(t, "Azimuth"), "Azimuth"),
    "A noise column drives in the added wells only": (
        lambda table, old_rows: driven_by(table, "Azimuth", old_rows),
        "Azimuth",
    ),
}


def main() -> None:
    tried: Counter[str] = Counter()
    reported: Counter[str] = Counter()
    for refresh in range(REFRESHES):
        rows = SIZES[refresh % len(SIZES)]
        table = wells(rows + rows // 5, FIRST_SEED + refresh)
        previous = rank(table.head(rows), "Oil12")
        for scenario, (refreshed, driver) in SCENARIOS.items():
            if driver is None or refresh < REFRESHES_WITH_A_DRIVER:
                changes = compare(previous, rank(refreshed(table, rows), "Oil12"))
                named = set(changes.loc[changes["material"], "subject"])
                tried[scenario] += 1
                reported[scenario] += driver in named if driver else bool(named)
    print(f"| Refresh of {min(SIZES)} to {max(SIZES)} wells | Refreshes | Reported as material |")
    print("|---|---|---|")
    for scenario, count in tried.items():
        print(f"| {scenario} | {count} | {reported[scenario] / count:.0%} |")


if __name__ == "__main__":
    main()
