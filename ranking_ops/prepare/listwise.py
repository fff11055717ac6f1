"""Which rows are used, and whether the lost ones differ from them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.cleaning import CleanTable
from ranking_ops.prepare.columns import kind_of, ranked_columns, response_column, spread_out, varies
from ranking_ops.values import Table

LEAST_ROWS = 10
AFFORDABLE_LOSS = 0.1
COMPARED_ROWS = 2000
LEAST_COMPARED = 5
SIGNIFICANCE = 0.01


def usable_rows(
    features: list[pd.Series], response: pd.Series, missing: str
) -> tuple[NDArray, NDArray]:
    """Masks of the rows to use, and of the rows without any gap."""
    answered = response.notna().to_numpy()
    complete = answered.copy()
    for column in features:
        complete &= pd.notna(column.array)
    affordable = answered.sum() - complete.sum() <= AFFORDABLE_LOSS * answered.sum()
    is_safe = affordable and complete.sum() >= LEAST_ROWS and varies(response, complete)
    return complete if missing == "listwise" or is_safe else answered, complete


@dataclass(frozen=True)
class Difference:
    rows: int
    message: str


@dataclass(frozen=True, eq=False)
class CompleteRows(Table):
    rows_supplied: int = 0
    rows_used: int = 0
    rows_complete: int = 0
    lost_rows_differ: list[Difference] = field(default_factory=list)


@step
def complete_rows(
    clean_table: CleanTable, column_roles: pd.DataFrame, *, missing: str
) -> CompleteRows:
    """The rows that are used: those with a response and, if that costs few rows, without gaps."""
    table, supplied = clean_table.frame, clean_table.rows_supplied
    response, features = response_column(column_roles), ranked_columns(column_roles)
    columns = dict(table.items())
    used, complete = usable_rows([columns[name] for name in features], columns[response], missing)
    answered = columns[response].notna().to_numpy()
    notes = [f"{used.sum():,} of {supplied:,} rows are used."] if used.sum() < supplied else []
    differences = []
    for lost, kept, cause in (
        (~answered, answered, f"without {response}"),
        (answered & ~used, used, "with a gap in a feature"),
    ):
        if lost.any():
            differing = _differing(
                {name: columns[name] for name in [response, *features]}, lost, kept
            )
            note = f"Dropped {counted(lost.sum(), 'row')} {cause}. "
            if differing:
                note += f"They differ from the rest in {listed(differing)}."
                differences.append(Difference(int(lost.sum()), note))
            elif min(lost.sum(), kept.sum()) < LEAST_COMPARED:
                note += "That is too few to compare with the rest."
            else:
                note += "They do not differ detectably from the rest."
            notes.append(note)
    if (used & ~complete).any():
        notes.append(
            f"Listwise deletion would keep only {complete.sum():,} of {answered.sum():,} rows, so "
            "rows with gaps are kept. `missing: listwise` drops them."
        )
    table = table if used.all() else table[used]
    counts = supplied, len(table), int(complete.sum())
    return CompleteRows(table, *counts, differences, notes=tuple(notes))


def _differing(columns: dict[str, pd.Series], lost: NDArray, kept: NDArray) -> list[str]:
    """The columns in which the two sets of rows differ, clearest first. Bonferroni applies."""
    rows = np.concatenate(
        [spread_out(np.flatnonzero(part), COMPARED_ROWS) for part in (lost, kept)]
    )
    found = []
    for name, column in columns.items():
        values = column.array.take(rows)
        known = pd.notna(values)
        is_lost = lost[rows][known]
        if min(is_lost.sum(), (~is_lost).sum()) >= LEAST_COMPARED:
            test = _label_test if kind_of(column) == "category" else _rank_test
            p_value, how = test(np.asarray(values[known]), is_lost)
            if p_value < SIGNIFICANCE / len(columns):
                found.append((p_value, name + how))
    return [text for _, text in sorted(found)]


def _rank_test(values: NDArray, is_lost: NDArray) -> tuple[float, str]:
    from scipy.stats import mannwhitneyu

    lost, kept = values[is_lost].astype(float), values[~is_lost].astype(float)
    test = mannwhitneyu(lost, kept, method="asymptotic")
    ways = ("later", "earlier") if values.dtype.kind == "M" else ("higher", "lower")
    return test.pvalue, f" ({ways[int(test.statistic < len(lost) * len(kept) / 2)]})"


def _label_test(values: NDArray, is_lost: NDArray) -> tuple[float, str]:
    """Pearson's chi-squared test, with the rare labels pooled."""
    from scipy.stats.contingency import chi2_contingency, crosstab

    codes, share = pd.factorize(values)[0], is_lost.mean()
    is_rare = np.bincount(codes) * min(share, 1 - share) < LEAST_COMPARED
    return chi2_contingency(crosstab(np.where(is_rare[codes], -1, codes), is_lost).count).pvalue, ""
