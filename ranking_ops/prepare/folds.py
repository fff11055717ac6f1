"""Which rows are held out together."""

from dataclasses import dataclass, replace
from typing import Annotated

import pandas as pd
from pydantic import Field

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.response import Response
from ranking_ops.values import Table, noted

FOLDS = 5
BLOCKS = 100


@dataclass(frozen=True, eq=False)
class Folds(Table):
    held_out_by: str
    """What a unit is, such as `row`, `pad` or `group`."""


@step
def row_folds(row_sharing: Sharing, response: Response) -> Folds:
    """Each row's unit, block and fold.

    A unit is a group, a pad or a lone row. A block is a set of whole units, and the tests count
    blocks. A fold is a set of whole blocks. Units are cut into these in the order of their draws,
    so a few new rows move only those at the cuts.
    """
    unit, held_out_by = row_sharing.frame["unit"], row_sharing.held_out_by
    draws = row_sharing.frame["draw"].groupby(unit).first()
    if len(draws) < 2:
        raise InputError(
            "Every row is in one group or at one place, so nothing can be held out. "
            "Choose a finer `group` or `coordinates`, or none."
        )
    place = (draws.rank(method="first") - 0.5) / len(draws)
    if held_out_by == "row" and response.classes:
        # Each class is spread over the folds.
        by_class = draws.groupby(response.values.cat.codes.to_numpy())
        place = (by_class.rank(method="first") - 0.5) / by_class.transform("size")
    block = unit.map((place * BLOCKS).astype(int))
    table = pd.DataFrame({"unit": unit, "block": block, "fold": block * FOLDS // BLOCKS})
    note = f"Rows are held out by {held_out_by}, of which there are {len(draws):,}."
    return Folds(table, held_out_by, notes=() if held_out_by == "row" else (note,))


@step
def folds(
    row_folds: Folds, row_sharing: pd.DataFrame, *, max_rows: Annotated[int, Field(ge=100)] = 20_000
) -> Folds:
    """The rows that the models learn from, with their folds: all, or a sample of `max_rows`."""
    rows = row_folds.frame
    if len(rows) <= max_rows:
        return row_folds
    # The leading digits of a draw chose the row's fold, so later ones choose the sample.
    second_draw = row_sharing["draw"] * 2**24 % 1
    sample = rows.loc[second_draw.nsmallest(max_rows).index.sort_values()]
    note = f"The models use a random {max_rows:,} of the {len(rows):,} rows."
    return noted(replace(row_folds, frame=sample), note)
