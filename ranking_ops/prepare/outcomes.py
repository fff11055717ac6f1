"""Other outcomes: columns that are the response again, a part of it, or a result beside it.

A correlation alone cannot tell them from real inputs. So values decide only when they show an
identity or an echo, and otherwise they confirm what the name suggests.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.prepare.columns import kind_of, varies
from ranking_ops.prepare.echoes import CLOSE, Leak, echoes
from ranking_ops.prepare.identities import LEAST_ROWS, identities
from ranking_ops.prepare.lines import BEYOND_CHANCE, strength
from ranking_ops.prepare.outcome_names import Kinship, kinships
from ranking_ops.scales import average_ranks

COPY = 0.9999
RARELY = 0.01
OF_PRODUCTION = (Kinship.PRODUCTION, Kinship.PERHAPS_PRODUCTION, Kinship.MENTIONS_PRODUCTION)
ROWS_FOR_ORDER = 25
"""With fewer rows, a real input can fall in the response's order by luck."""


def other_outcomes(
    columns: dict[str, pd.Series], response: pd.Series, are_classes: bool, are_wells: bool
) -> dict[str, Leak]:
    """The columns that are outcomes, or may be. The response has no gaps."""
    y = pd.factorize(response)[0] if are_classes else response.to_numpy(float)
    leaks, closeness, ranks = {}, {}, average_ranks(y)
    kins = kinships(columns, str(response.name), are_wells)
    for name, column in columns.items():
        kin, reason = kins[name], None
        if kin is Kinship.STATUS:
            reason = kin.reason
        elif kind_of(column) != "date" and are_classes:
            reason = _beside_classes(column, y, kin)
        elif kind_of(column) != "date":
            reason, closeness[name] = _beside_amounts(column, y, ranks, kin)
        if reason:
            leaks[name] = Leak(name, reason)
    if are_classes:
        return leaks
    # A copy of the response would stand in for it in every test.
    rest = {n: c for n, c in columns.items() if n not in leaks or closeness.get(n, 0) < COPY}
    leaks = {leak.column: leak for leak in identities(rest, response)} | leaks
    rest = {name: column for name, column in columns.items() if name not in leaks}
    suspects = {name: r for name, r in closeness.items() if name in rest and r > CLOSE}
    # Too loose to confirm the name, and too close for the column to do no harm.
    unsure = {
        name: Leak(name, Kinship.PERHAPS_PRODUCTION.reason + " loosely", is_proven=False)
        for name, column in rest.items()
        if kins[name] is Kinship.PERHAPS_PRODUCTION
        and closeness.get(name, 0) * np.sqrt(column.count()) > BEYOND_CHANCE
    }
    return leaks | unsure | {leak.column: leak for leak in echoes(rest, response, suspects)}


def _beside_amounts(
    column: pd.Series, y: NDArray, ranks: NDArray, kin: Kinship | None
) -> tuple[str | None, float]:
    """Why the column is an outcome, if it is, and the size of a number's rank correlation."""
    is_number, known = kind_of(column) == "number", column.notna().to_numpy()
    x = (column.to_numpy() if is_number else pd.factorize(column)[0])[known]
    y, levels = y[known], len(np.unique(x))
    # A column called Gas that holds labels or a flag is the kind of well.
    if kin in OF_PRODUCTION and (levels == 2 or not is_number):
        kin = Kinship.MENTIONS_PRODUCTION
    if len(x) < LEAST_ROWS or not varies(column):
        # What is hardly ever measured beside the response could not be ranked anyway.
        is_settled = kin and (not kin.needed or len(x) < RARELY * len(known))
        return Kinship.PRODUCTION.reason if is_settled and kin in OF_PRODUCTION else None, 0
    ranks = ranks if known.all() else average_ranks(y)
    r = strength(average_ranks(x), ranks) if is_number else 0
    agreement = r if is_number or not kin else _share_explained(x, ranks) ** 0.5
    if r >= COPY and len(x) >= ROWS_FOR_ORDER:
        return f"it is a copy of the response, in any units (rank correlation {r:.5f})", r
    if r > 0.9 and _is_rescaled(x, y):
        return "it is the response in other units", 1
    if levels <= 20 and _is_binned(x, y, levels):
        return "it is the response cut into bands", r
    return kin.reason if kin and agreement >= kin.needed else None, r


def _is_rescaled(x: NDArray, y: NDArray) -> bool:
    """Whether one is a line in the other or in its logarithm, to within rounding."""
    pairs = [(x, y)] + [(np.log(a), b) for a, b in ((x, y), (y, x)) if a.min() > 0]
    # One far row can make any two columns look like a line.
    inner = (y > y.min()) & (y < np.quantile(y, 0.9))
    return any(
        strength(a, b) >= 0.99999 and strength(a[inner], b[inner]) >= 0.999 for a, b in pairs
    )


def _is_binned(x: NDArray, y: NDArray, levels: int) -> bool:
    """Whether the levels tile the response's range. A strong input would leave gaps or overlaps."""
    order = np.argsort(y, kind="stable")
    x, y = x[order], y[order]
    cuts = np.flatnonzero(x[1:] != x[:-1])
    if len(cuts) != levels - 1 or len(y) < 50 or (y[cuts] == y[cuts + 1]).any():
        return False
    reach = max(len(y) // 50, 3)
    inner = cuts[(cuts >= 2 * reach) & (cuts < len(y) - 2 * reach - 1)]
    across = y[inner + reach] - y[inner - reach + 1]
    beside = y[inner + 2 * reach] - y[inner - 2 * reach + 1] - across
    return bool(len(inner) and across.sum() < 2 * beside.sum() and across.min() < 0.5 * y.std())


def _beside_classes(column: pd.Series, y: NDArray, kin: Kinship | None) -> str | None:
    codes, levels = pd.factorize(column)
    known = codes >= 0
    if len(levels) > 1 and known.sum() >= ROWS_FOR_ORDER:
        pairs = len(np.unique(codes[known] * (y.max() + 1) + y[known]))
        if pairs == len(levels) == len(np.unique(y[known])):
            return "it is the response under other labels"
    if not kin:
        return None
    bins = max(min(len(y) // 20, 50), 2)
    if kind_of(column) == "number" and len(levels) > bins:
        codes[known] = (average_ranks(column.to_numpy()[known]) - 1) * bins // known.sum()
    # Gaps count as a level: a reason for leaving is filled in only for those who left.
    agreement = _share_explained(codes + 1, np.eye(y.max() + 1)[y]) ** 0.5
    return kin.reason if agreement >= min(kin.needed, 0.85) else None


def _share_explained(codes: NDArray, targets: NDArray) -> float:
    """The share of the targets' variance that lies between the levels, less what chance gives."""
    centred = (targets - targets.mean(axis=0)).reshape(len(codes), -1)
    counts = np.bincount(codes)
    between = sum(
        (np.bincount(codes, part) ** 2 / np.maximum(counts, 1)).sum() for part in centred.T
    )
    spare = max(len(codes) - int(np.count_nonzero(counts)), 1)
    unexplained = 1 - between / (float((centred**2).sum()) or 1)
    return max(1 - unexplained * (len(codes) - 1) / spare, 0.0)
