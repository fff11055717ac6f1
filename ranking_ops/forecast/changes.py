"""From a change as it is typed to the new values of every column that it moves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ranking_ops.errors import LISTED_CHOICES, InputError
from ranking_ops.explain.tied_curves import estimable
from ranking_ops.expressions import evaluate
from ranking_ops.models.regression import Regression
from ranking_ops.phrases import listed
from ranking_ops.prepare.cleaning import as_numbers
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.preparation import ROUNDING, NewRows, in_years
from ranking_ops.prepare.ties import Columns, Plan, Ties


def carried_through(
    regression: Regression, ties: Ties, changes: Mapping[str, str | float], table: NewRows
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The rows as they are, the new values of their columns that move, and which those are."""
    preparation = ties.preparation
    changes = {resolve(n, preparation.columns, "column to change"): c for n, c in changes.items()}
    read = [other for name in changes for other in preparation.read_by(name, changes[name])]
    needed = [*regression.drivers, *regression.coding.coordinates, *read]
    tied = preparation.tied_to(changes)
    optional = [name for name in tied if name not in needed]
    before = preparation.values(table, [*dict.fromkeys(needed), *optional], optional)
    changed = {name: preparation.changed(name, changes[name], before) for name in changes}
    plan = ties.plan(changes, list(before))
    for name, values in changed.items():
        # An input that is changed together with its derived column acts through that.
        acting = {name, *(other for other in changes if name in preparation.inputs(other))}
        reached = [other for other in estimable(regression) if acting & plan.sources(other)]
        if not reached:
            raise InputError(
                f"{name} has no effect to estimate: it is not ranked, is not on the models' "
                "shortlist, has a preferred twin, or only locates or groups the rows."
            )
        if not set(reached) & set(before):
            raise InputError(f"The new rows have no column {reached[0]!r}. Add it.")
        levels = regression.coding.encoder.levels.get(name)
        if levels is not None and not values.dropna().isin(levels).all():
            choices = listed(levels, LISTED_CHOICES)
            raise InputError(f"No row has {name} = {changes[name]}. Choose from: {choices}.")
    after = plan.moved(dict(before.items()), changed)
    for name in changes:
        _require_possible(regression, plan, name, dict(before.items()) | after)
    following = [name for name in after if name not in changes]
    # Where no input gave way, some must still have moved, though the regression reads none.
    unsolved = [name for name in changes if name not in plan.solved.values()]
    unsure = [other for name in unsolved for other in preparation.inputs(name)]
    still = [name for name in tied if name in before and name not in {*after, *unsure}]
    note = f"This changes {listed(changes, 12)}"
    note += f", and with that {listed(following, 12)}" * bool(following)
    note += f". It holds {listed(still, 12)} and all else." if still else ", and nothing else."
    moved = pd.DataFrame({name: after[name] for name in after if name in before}, before.index)
    return in_years(before), in_years(moved), note


def _require_possible(regression: Regression, plan: Plan, name: str, after: Columns) -> None:
    """A derived column cannot change on its own beside inputs that the regression reads."""
    preparation = plan.preparation
    inputs = preparation.inputs(name)
    is_loose = name in plan.solved.values() or not set(inputs) <= set(after)
    if is_loose or set(inputs).isdisjoint(regression.drivers):
        return
    rows = pd.DataFrame({other: as_numbers(after[other]) for other in inputs})
    both = {"new": after[name], "implied": evaluate(preparation.derived[name], rows)}
    new, implied = in_years(pd.DataFrame(both).dropna()).to_numpy(float).T
    if not np.allclose(new, implied, rtol=ROUNDING):
        raise InputError(
            f"{name} is {preparation.derived[name]}, and no input can follow this change. "
            f"Change only its inputs: {listed(inputs)}."
        )
