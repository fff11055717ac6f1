"""What derived columns are made from, and which columns that ties to the response."""

from collections.abc import Container, Mapping

import pandas as pd

from ranking_ops.expressions import columns_in
from ranking_ops.inverses import can_solve, is_relative
from ranking_ops.prepare.columns import kind_of

Assigned = dict[str, tuple[str, str]]
"""By column: its role, and the reason."""
GROW_TOGETHER = 0.3


def inputs_of(name: str, derived: Mapping[str, str], columns: list[str]) -> list[str]:
    """What a column is derived from, among the columns that were there before it."""
    if name not in derived:
        return []
    order = [*(column for column in columns if column not in derived), *derived]
    return columns_in(derived[name], order[: order.index(name)])


def solvable_inputs(
    derived: Mapping[str, str], table: pd.DataFrame, levers: Container[str]
) -> dict[str, list[str]]:
    """By derived column, the inputs that follow from it and the others, the likeliest first."""
    numbers, found = [name for name in table if kind_of(table[name]) == "number"], {}
    for name, expression in derived.items():
        inputs = inputs_of(name, derived, list(table))
        free = [n for n in inputs if {n, name} <= {*numbers} and can_solve(expression, n, inputs)]
        if not is_relative(expression, inputs):
            free.sort(key=lambda other: other in levers)
        elif len(free) > 1 and _measures_second(table[[name, *free[:2]]]):
            free[:2] = free[1], free[0]
        found[name] = free
    return found


def _measures_second(table: pd.DataFrame) -> bool:
    """Of a ratio and its inputs. Stages grow with length, so `Length / Stages` measures stages."""
    ratio, first, second = range(3)
    ties = table.corr("spearman").abs().to_numpy()
    return bool(
        ties[first, second] > GROW_TOGETHER and 2 * ties[ratio, first] < ties[ratio, second]
    )


def derived_outcomes(derived: Mapping[str, str], roles: Assigned, chosen: Container) -> Assigned:
    """What a derived response measures, and what is derived from an outcome.

    A derived response measures the first column that it reads, as `Oil / Length` measures oil,
    unless another is an outcome already. The others stay, as a `per` column does.
    """
    inputs = {name: inputs_of(name, derived, list(roles)) for name in derived}
    found: Assigned = {}

    def are_outcomes(names: list[str]) -> list[str]:
        return [n for n in names if n in found or roles[n][0] in ("outcome", "response")]

    name = next(name for name, (role, _) in roles.items() if role == "response")
    while inputs.get(name):
        name = (are_outcomes(inputs[name]) or inputs[name])[0]
        if name not in chosen:
            found[name] = "outcome", "the response is derived from it"
    for name, read in inputs.items():
        if name not in chosen and (outcomes := are_outcomes(read)):
            what = "the response" if roles[outcomes[0]][0] == "response" else "an outcome"
            found.setdefault(name, ("outcome", f"it is derived from {outcomes[0]}, {what}"))
    return found
