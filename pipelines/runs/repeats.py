"""The repeats of a study: one for each response and each value of the `for_each` column."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pipelines.runs.studies import Study
from pipelines.store.records import Repeat
from ranking_ops.errors import InputError
from ranking_ops.prepare.names import resolve

MOST_PARTS = 50
FEWEST_PART_ROWS = 10


class Part(NamedTuple):
    name: str
    repeat: Repeat
    reason: str
    """Why it cannot be ranked, if it cannot."""


def parts_in(study: Study, clean_table: pd.DataFrame) -> Iterator[Part]:
    """Every repeat but the first response on all rows, which is the study itself."""
    for_each, groups = study.settings.for_each, _groups(study, clean_table)
    for position, response in enumerate(study.responses):
        column = clean_table[resolve(response, clean_table.columns, "response column")]
        if position:
            yield Part(response, Repeat(label=response, response=response), _reason(column))
        for value, rows in groups.items():
            label = (f"{response}, " if study.other_responses else "") + f"{for_each} = {value}"
            repeat = Repeat(label=label, response=response if position else None, value=value)
            yield Part(label if position else value, repeat, _reason(column[rows]))


def _groups(study: Study, table: pd.DataFrame) -> dict[str, pd.Index]:
    if not study.settings.for_each:
        return {}
    column = resolve(study.settings.for_each, table.columns, "`for_each` column")
    groups = table.groupby(column).groups
    if len(groups) > MOST_PARTS:
        raise InputError(
            f"`for_each` takes at most {MOST_PARTS} values, and {column!r} has "
            f"{len(groups):,}. Choose a coarser column, or add `filters`."
        )
    return {
        str(int(value) if isinstance(value, float) and value.is_integer() else value): rows
        for value, rows in groups.items()
    }


def _reason(response: pd.Series) -> str:
    if response.count() < FEWEST_PART_ROWS:
        return f"it has {response.count()} rows with a response, and needs {FEWEST_PART_ROWS}"
    return "its response does not vary" if response.nunique() < 2 else ""
