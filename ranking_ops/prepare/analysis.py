"""The table that is ranked, and what names, groups and locates its rows."""

from dataclasses import dataclass

import pandas as pd

from ranking_ops import words
from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.columns import (
    decimal_years,
    kind_of,
    ranked_columns,
    response_column,
    varies,
)
from ranking_ops.prepare.listwise import LEAST_ROWS, CompleteRows
from ranking_ops.prepare.roles import Roles
from ranking_ops.response import Response
from ranking_ops.sources.frames import as_text, frame_of
from ranking_ops.values import Skipped, Table, noted


@step
def analysis_table(
    complete_rows: CompleteRows, column_roles: pd.DataFrame, run_life: pd.DataFrame | Skipped
) -> Table:
    """The features, sorted by name, then the response. Dates are decimal years.

    With `event`, the response is the life score of `run_life`.
    """
    response, features = response_column(column_roles), ranked_columns(column_roles)
    given = dict(complete_rows.frame.items())
    _check_enough(complete_rows, column_roles, features)
    if not varies(given[response]):
        raise InputError(f"{response!r} is constant in the rows without gaps. Set `missing: auto`.")
    columns = {name: _ranked(given[name]) for name in features}
    notes = []
    if dates := [name for name in features if kind_of(given[name]) == "date"]:
        notes.append(f"Dates are ranked as decimal years: {listed(dates)}.")
    if column_roles.at[response, "kind"] == "category":
        columns[response] = _classes(given[response])
        if len(classes := columns[response].cat.categories) == 2:
            notes.append(f"Directions are those of {response} = {classes[1]} against {classes[0]}.")
    elif isinstance(run_life, Skipped):
        columns[response] = _ranked(given[response])
    else:
        columns[response] = run_life["score"]
    return noted(frame_of(columns), *notes)


@step
def response(
    analysis_table: pd.DataFrame, column_roles: pd.DataFrame, *, event: str | None
) -> Response:
    """What is explained: a number, two classes or more."""
    return Response(analysis_table[[response_column(column_roles)]], bool(event))


def _check_enough(rows: CompleteRows, column_roles: pd.DataFrame, features: list[str]) -> None:
    if rows.rows_used < LEAST_ROWS:
        remedy = "Supply more rows"
        if rows.rows_used < rows.rows_supplied:
            remedy += ", loosen `filters`, or use `missing: auto`"
        raise InputError(
            f"Only {counted(rows.rows_used, 'row')} of {rows.rows_supplied:,} can be used, "
            f"and a ranking needs at least {LEAST_ROWS}. {remedy}."
        )
    if not features:
        others = column_roles.loc[column_roles["role"] != "response", "reason"]
        reasons = listed(f"{name} ({reason})" for name, reason in others.items())
        raise InputError(
            f"No column is left to rank: {reasons or 'the table has only the response'}. "
            "Name the columns to rank under `features`."
        )


def _ranked(column: pd.Series) -> pd.Series:
    if kind_of(column) == "category":
        return column.astype("category")
    return decimal_years(column) if kind_of(column) == "date" else column


def _classes(column: pd.Series) -> pd.Series:
    """Two classes with the event last. More in order of appearance, so labels cannot matter."""
    levels = column.drop_duplicates()
    if len(levels) == 2:
        is_text = kind_of(levels) == "category"
        levels = levels.sort_values(key=lambda v: v.str.lower() if is_text else v)
        if is_text and words.denies(levels.iloc[1], levels.iloc[0]):
            levels = levels.iloc[::-1]
    codes = pd.Index(levels).get_indexer(column)
    return pd.Series(pd.Categorical.from_codes(codes, as_text(levels).array), column.index)


def row_names(table: pd.DataFrame, id_column: str | None) -> pd.Series:
    """Each row's id, or its number in the source if it has none."""
    numbers = as_text(pd.Series(table.index + 1.0, table.index))
    return as_text(table[id_column]).fillna("row " + numbers) if id_column else numbers


@dataclass(frozen=True, eq=False)
class RowLabels(Table):
    id_column: str | None = None
    group_column: str | None = None


@step
def row_labels(complete_rows: CompleteRows, column_roles: Roles) -> RowLabels:
    """What names each row, and its group."""
    table = complete_rows.frame
    labels = pd.DataFrame({"id": row_names(table, column_roles.id_column)})
    if group := column_roles.group_column:
        labels["group"] = as_text(table[group])
    return RowLabels(labels, column_roles.id_column, group)
