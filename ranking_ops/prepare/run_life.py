"""A duration as the response, where some rows have failed and the others are still running."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.columns import kind_of, response_column
from ranking_ops.prepare.names import resolve
from ranking_ops.sources.frames import as_text
from ranking_ops.values import Skipped, Table

FEWEST_FAILURES = 5
FAILED = {"1", "true", "t", "yes", "y", "x", "failed", "failure", "fail"}
RUNNING = {"0", "false", "f", "no", "n", "running", "active", "censored"}
TELLING_ERRORS = 0.05
"""A column gives the failures away if it misses under this share of the rarer kind of row."""
ROWS_TO_A_LEVEL = 10
STOPPED_SHARE = 0.1
DAYS_IN = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


def failures(event: pd.Series) -> pd.Series:
    """Which rows have failed. A date means a failure, and a blank means none."""
    if kind_of(event) == "date":
        return event.notna()
    said = as_text(event).str.lower()
    if len(strange := event[said.notna() & ~said.isin(FAILED | RUNNING)].unique()):
        raise InputError(
            f"The `event` column {event.name} holds {listed(strange)}. It must be 1, true or yes "
            "for a failure, and 0, false or no for a row that is still running."
        )
    return said.isin(FAILED)


def known_after_failure(columns: dict[str, pd.Series], event: str | None) -> dict[str, str]:
    """The event, and each column that gives it away, as a failure's cause or date does."""
    if not event:
        return {}
    event = resolve(event, columns, "`event` column")
    failed = failures(columns[event]).to_numpy()
    allowed = TELLING_ERRORS * min(failed.sum(), (~failed).sum())
    telling = [name for name, column in columns.items() if _misses(column, failed) < allowed]
    reasons = dict.fromkeys(telling, f"it tells which rows have failed, as {event} does")
    return reasons | {event: "it is named in `event`"}


def _misses(column: pd.Series, failed: NDArray) -> int:
    """How many rows are guessed wrong from the column's common values, its gaps and the rest."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    levels = np.where(np.bincount(codes)[codes] >= ROWS_TO_A_LEVEL, codes + 1, 0)
    fails, rows = np.bincount(levels, failed), np.bincount(levels)
    return int(np.minimum(fails, rows - fails).sum())


@step
def run_life(
    complete_rows: pd.DataFrame, column_roles: pd.DataFrame, *, event: str | None
) -> Table | Skipped:
    """Each row's duration, whether it ended in a failure, and the life score that is ranked.

    The score is the martingale residual with its sign turned: the failures to expect by the row's
    time (Nelson and Aalen's hazard), less its own. A high score is a long life.
    """
    if not event:
        return Skipped("the study has no `event`")
    response = response_column(column_roles)
    event = resolve(event, complete_rows.columns, "`event` column")
    durations, failed = complete_rows[response], failures(complete_rows[event])
    if column_roles.at[response, "kind"] != "number" or durations.min() < 0:
        raise InputError(
            f"With `event`, the response {response} must be a duration of 0 or more. Choose the "
            f"time that each row has run, or add the filter '{response} >= 0'."
        )
    if (count := int((failed & (durations > 0)).sum())) < FEWEST_FAILURES:
        raise InputError(
            f"{event} marks {counted(count, 'failure')}, and run life needs at least "
            f"{FEWEST_FAILURES}. Supply more rows, or check `event`."
        )
    at = np.unique(durations, return_inverse=True)[1]
    at_risk = np.bincount(at)[::-1].cumsum()[::-1]
    hazard = (np.bincount(at, failed) / at_risk).cumsum()[at]
    notes = [
        f"{counted(failed.sum(), 'row')} failed, and {(~failed).sum():,} count as still running. "
        f"The metrics and models rank a life score that allows for this, in place of {response}."
    ]
    if blanks := complete_rows[event].isna().sum():
        notes.append(f"A blank {event} is read as still running, in {counted(blanks, 'row')}.")
    table = pd.DataFrame({"duration": durations, "failed": failed, "score": hazard - failed})
    return Table(table, notes=tuple(notes))


@step
def lives(run_life: pd.DataFrame, row_folds: pd.DataFrame) -> pd.DataFrame:
    """Each row's duration and failure, with the independent unit that the row belongs to."""
    return run_life[["duration", "failed"]].assign(unit=row_folds["unit"])


def signs_of_running_rows(rows: pd.DataFrame, response: str) -> Iterator[str]:
    """A doubt, if a date plus the response is the same late day for many rows."""
    if kind_of(rows[response]) != "number":
        return
    for name in (name for name in rows if kind_of(rows[name]) == "date"):
        starts = (rows[name] - pd.Timestamp(0)) / pd.Timedelta(days=1)
        for days in DAYS_IN.values():
            ends = (starts + rows[response] * days).dropna()
            # A duration is rounded to its unit, or to a tenth of a year.
            slack = np.clip(days, 1, DAYS_IN["years"] / 10)
            last = ends.quantile(1 - STOPPED_SHARE / 2)
            stopped = starts[ends.index[(ends - last).abs() <= slack]]
            is_common = len(stopped) >= max(STOPPED_SHARE * len(ends), ROWS_TO_A_LEVEL)
            if is_common and stopped.quantile(0.75) - stopped.quantile(0.25) > 4 * slack:
                day = pd.Timestamp(0) + pd.Timedelta(days=round(last))
                yield (
                    f"{name} plus {response} is about {day:%Y-%m-%d} in {len(stopped):,} rows, "
                    "which look still running but count as failures (set `event` to the column "
                    "that is true for a failure)"
                )
                return
