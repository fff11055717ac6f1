"""Problems in the data with the wells that have them, and what was done on a guess."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.analysis import row_names
from ranking_ops.prepare.cleaning import CleanTable
from ranking_ops.prepare.columns import kind_of, ranked_columns, response_column, spread_out
from ranking_ops.prepare.listwise import CompleteRows
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.populations import separate_value
from ranking_ops.prepare.roles import Roles
from ranking_ops.sources.frames import as_text
from ranking_ops.values import Table

CHECKS = {
    "out_of_range": "Values lie within the study's `ranges`.",
    "duplicate_rows": "No row repeats another.",
    "extreme_values": "No value lies far from the rest of its column.",
    "zero_spike": "No column has a spike at zero, which may stand for not measured.",
    "separate_population": "No column has a pile of rows on one value, away from the rest.",
    "repeated_ids": "Each id names one row.",
    "lost_rows_differ": "The rows that were dropped resemble the rest.",
    "rare_classes": "Every class has enough rows to learn from.",
    "guess": "Nothing was changed, dropped or suspected without proof.",
}
FIELDS = {"check": str, "column": str, "severity": str, "rows": int, "wells": str, "message": str}
SEVERITY = {True: "warning", False: "info"}
NAMED_WELLS = 10
CONSIDERED_ROWS = 100
FENCE = 2.5
"""How far outside P10 to P90 an extreme value lies, in widths of that range."""
NOTABLE_SHIFT = 0.05
RARE_CLASS = 10


@dataclass(frozen=True)
class Finding:
    check: str
    column: str
    is_warning: bool
    rows: NDArray
    """Index labels, the most telling first."""
    message: str
    weight: float = 0
    """Orders the findings of one check."""


@dataclass(frozen=True, eq=False)
class Findings(Table):
    ids: list[list[str]] = field(default_factory=list)
    """For each finding, the names that its `wells` cell lists."""


@step
def findings(
    clean_table: CleanTable,
    column_roles: Roles,
    complete_rows: CompleteRows,
    *,
    ranges: dict[str, tuple[float | None, float | None]],
) -> Findings:
    """Extreme values, spikes at zero, duplicates, values out of range and guesses, worst first."""
    table, roles = clean_table.frame, column_roles.frame
    response = response_column(roles)
    columns = dict(table.items())
    answered = columns[response].notna().to_numpy()
    are_amounts = roles.at[response, "kind"] == "number"
    y = columns[response].to_numpy()[answered] if are_amounts else None
    ranked, index = ranked_columns(roles), table.index.to_numpy()[answered]
    found = list(_out_of_range(table, ranges))
    for name in [*ranked, response] if are_amounts else ranked:
        if kind_of(columns[name]) == "number":
            values = columns[name].to_numpy()[answered]
            found += _extreme_values(name, values, index, y, name == response)
            found += _zero_spike(name, values, index)
            found += _separate_population(name, values, index) if name != response else []
    found += _repeats(columns, [response, *ranked], column_roles, answered)
    if roles.at[response, "kind"] == "category":
        found += _rare_classes(complete_rows.frame[response])
    found.sort(key=lambda f: (list(CHECKS).index(f.check), -f.weight, f.column))
    names = _well_names(found, table, column_roles)
    ids = [_ids(finding, names) for finding in found]
    rows = [
        (f.check, f.column, SEVERITY[f.is_warning], len(f.rows), ", ".join(wells), f.message)
        for f, wells in zip(found, ids, strict=True)
    ]
    for lost in complete_rows.lost_rows_differ:
        rows.append(("lost_rows_differ", "", "info", lost.rows, "", lost.message))
    for guess in column_roles.guesses:
        severity = SEVERITY[bool(guess.doubt)]
        rows.append(("guess", listed(guess.columns, 20), severity, guess.rows, "", guess.message))
    ids += [[]] * (len(rows) - len(ids))
    # The sort is stable, so each severity keeps its order.
    order = sorted(range(len(rows)), key=lambda row: rows[row][2] != "warning")
    rows, ids = [rows[row] for row in order], [ids[row] for row in order]
    return Findings(pd.DataFrame(rows, columns=list(FIELDS)).astype(FIELDS), ids)


def _well_names(found: list[Finding], table: pd.DataFrame, roles: Roles) -> dict[int, str]:
    """What to call each row that a finding may name."""
    id_column, group = roles.id_column, roles.group_column
    rows = sorted({row for finding in found for row in finding.rows[:CONSIDERED_ROWS].tolist()})
    shown = table[list({id_column, group} - {None})].loc[rows]
    names = row_names(shown, id_column)
    if not id_column:
        names = "row " + names
        if group:
            names = (as_text(shown[group]) + " (" + names + ")").fillna(names)
    return names.to_dict()


def _ids(finding: Finding, names: dict[int, str]) -> list[str]:
    distinct = list(dict.fromkeys(names[row] for row in finding.rows[:CONSIDERED_ROWS].tolist()))
    more = len(distinct) > NAMED_WELLS or len(finding.rows) > CONSIDERED_ROWS
    return distinct[:NAMED_WELLS] + ["…"] * more


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _out_of_range(
    table: pd.DataFrame, ranges: dict[str, tuple[float | None, float | None]]
) -> Iterator[Finding]:
    for typed, bounds in ranges.items():
        name = resolve(typed, table.columns, "`ranges` column")
        low = -np.inf if bounds[0] is None else bounds[0]
        high = np.inf if bounds[1] is None else bounds[1]
        if kind_of(table[name]) != "number" or low > high:
            raise InputError(f"`ranges` needs a numeric column and [low, high]. Correct {name!r}.")
        excess = np.maximum(low - table[name], table[name] - high)
        rows = excess[excess > 0].sort_values(ascending=False, kind="stable").index.to_numpy()
        if len(rows):
            message = (
                f"{name} is outside {low:g} to {high:g} in {counted(len(rows), 'row')}, "
                f"reaching {_figure(table.at[rows[0], name])}."
            )
            yield Finding("out_of_range", name, True, rows, message, len(rows))


def _extreme_values(
    name: str, values: NDArray, index: NDArray, y: NDArray | None, is_response: bool
) -> Iterator[Finding]:
    known = ~np.isnan(values)
    sample = values[spread_out(np.flatnonzero(known), 50_000)]
    low, high = np.quantile(sample, [0.1, 0.9], method="nearest")
    if low == high:
        return
    excess = np.maximum(low - values, values - high) / (high - low)
    far = np.flatnonzero(excess > FENCE)
    if not len(far):
        return
    far = far[np.argsort(-excess[far], kind="stable")]
    message = (
        f"{name} is extreme in {counted(len(far), 'row')}, reaching {_figure(values[far[0]])} "
        f"where P10 to P90 is {_figure(low)} to {_figure(high)}."
    )
    shift = 0.0
    if y is not None and not is_response:
        without = _correlations_without(values, y, known, far)
        count = int(np.argmax(np.abs(without - without[0])))
        shift = abs(without[count] - without[0])
        if shift >= NOTABLE_SHIFT:
            message += (
                f" Its Pearson r with the response is {without[0]:.2f}, "
                f"and {without[count]:.2f} without the farthest {counted(count, 'row')}."
            )
    is_warning = is_response or shift >= NOTABLE_SHIFT
    yield Finding("extreme_values", name, is_warning, index[far], message, shift + is_response)


def _correlations_without(values: NDArray, y: NDArray, known: NDArray, far: NDArray) -> NDArray:
    """Pearson's r with all rows, without the first of `far`, without the first two, and so on."""
    usual = known.copy()
    usual[far] = False
    a, b = values[usual], y[usual]
    far_a, far_b = values[far] - a.mean(), y[far] - b.mean()
    a, b = a - a.mean(), b - b.mean()
    sums = np.array([len(a), 0, 0, a @ a, b @ b, a @ b])
    added = np.column_stack([np.ones(len(far)), far_a, far_b, far_a**2, far_b**2, far_a * far_b])
    n, sa, sb, saa, sbb, sab = np.vstack([added, sums])[::-1].cumsum(axis=0)[::-1].T
    spread = np.sqrt(np.abs((saa - sa**2 / n) * (sbb - sb**2 / n)))
    return np.divide(sab - sa * sb / n, spread, out=np.zeros(len(n)), where=spread > 0)


def has_zero_spike(values: NDArray) -> bool:
    """Many more zeros than any of the values next to zero, in a column that is otherwise smooth."""
    zeros, known = (values == 0).sum(), values[~np.isnan(values)]
    if zeros < max(5, 0.02 * len(known)):
        return False
    counts = np.unique(np.abs(known[known != 0]), return_counts=True)[1]
    return len(counts) >= 15 and zeros > 5 * counts[:3].max()


def _zero_spike(name: str, values: NDArray, index: NDArray) -> Iterator[Finding]:
    if has_zero_spike(values):
        rows = index[values == 0]
        share = len(rows) / np.count_nonzero(~np.isnan(values))
        message = (
            f"{name} is 0 in {len(rows):,} rows ({share:.0%}), far more often than any value near "
            "it. If 0 means not measured, leave those cells empty."
        )
        yield Finding("zero_spike", name, True, rows, message, share)


def _separate_population(name: str, values: NDArray, index: NDArray) -> Iterator[Finding]:
    if (value := separate_value(values)) is not None:
        rows = index[values == value]
        message = (
            f"{name} is {_figure(value)} in {len(rows):,} rows, which stand apart from the rest as "
            "a separate population. Its effect is measured among the others."
        )
        yield Finding("separate_population", name, False, rows, message, len(rows))


def _repeats(
    columns: dict[str, pd.Series], compared: list[str], roles: Roles, answered: NDArray
) -> Iterator[Finding]:
    id_column, group = roles.id_column, roles.group_column
    index = columns[compared[0]].index.to_numpy()
    copies = _copies([columns[name] for name in [*compared, *filter(None, [group])]], answered)
    same_id = np.zeros(0, int)
    if id_column:
        same_id = _copies([columns[id_column]], answered & columns[id_column].notna().to_numpy())
    if len(copies):
        # Rows of a few coarse values can be alike by chance.
        is_coarse = all(columns[name].head(2000).nunique() <= 20 for name in compared)
        message = f"All ranked values repeat an earlier row's in {counted(len(copies), 'row')}."
        is_warning = not is_coarse or bool(np.isin(copies, same_id).any())
        yield Finding("duplicate_rows", "", is_warning, index[copies], message)
    if len(others := np.setdiff1d(same_id, copies)) and id_column and id_column != group:
        message = f"{id_column} is repeated, with other values, in {counted(len(others), 'row')}."
        yield Finding("repeated_ids", id_column, False, index[others], message)


def _copies(columns: list[pd.Series], among: NDArray) -> NDArray:
    """Positions of the rows that equal an earlier one. Each column narrows the search."""
    rows = np.flatnonzero(among)
    key = np.zeros(len(rows), np.int64)
    for column in columns:
        codes, levels = pd.factorize(column.array.take(rows))
        key = pd.factorize(key * (len(levels) + 1) + codes + 1)[0]
        shared = np.bincount(key)[key] > 1
        rows, key = rows[shared], key[shared]
        if not len(rows):
            break
    return rows[pd.Index(key).duplicated()]


def _rare_classes(response: pd.Series) -> Iterator[Finding]:
    counts = response.value_counts()
    rare = counts[counts < RARE_CLASS]
    if len(rare):
        message = (
            f"{response.name} has fewer than {RARE_CLASS} rows of class "
            f"{listed(as_text(rare.index.to_series()))}, so little can be learned about it."
        )
        rows = response.index[response.isin(rare.index)].to_numpy()
        yield Finding("rare_classes", str(response.name), True, rows, message)
