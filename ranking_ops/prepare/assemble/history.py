"""Monthly or daily volumes, as sums over each well's first producing months."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.assemble.keys import NO_MATCH, Keys, Matched, distinct_rows
from ranking_ops.prepare.assemble.late_start import WINDOW, LateStart, late_start
from ranking_ops.prepare.missing_codes import are_codes, usual_codes
from ranking_ops.prepare.names import resolve
from ranking_ops.settings.assembly import History
from ranking_ops.sources.reading import Guess
from ranking_ops.units import split_unit
from ranking_ops.values import Table

FIRST_PRODUCTION = "FirstProduction"
UNMEASURED = np.inf
"""Unlike a blank, it carries through a sum, which then has no value."""
DAY = np.timedelta64(1, "D")


def sum_name(column: str, months: int) -> str:
    return f"{split_unit(column)[0]}_{months}m"


def volume_columns(volumes: pd.DataFrame, history: History) -> list[str]:
    names = [resolve(name, volumes.columns, "`sum` column") for name in history.sum]
    for name in names:
        if volumes[name].dtype.kind not in "fiu":
            raise InputError(f"{name} does not hold numbers, so it has no sum. Check `sum`.")
    if len({split_unit(name)[0] for name in names}) < len(names):
        raise InputError(f"The sums of {listed(names)} would share a name. Keep one in `sum`.")
    return names


@dataclass(frozen=True)
class _Timeline:
    """Rows in order of well and date, as plain arrays, since there can be millions."""

    rows: NDArray
    """Each row's position in the table of volumes."""
    wells: NDArray
    days: NDArray
    """Positions in `calendar`."""
    calendar: NDArray

    def only(self, kept: NDArray) -> Self:
        return type(self)(self.rows[kept], self.wells[kept], self.days[kept], self.calendar)

    def starts(self, unit: str) -> NDArray:
        """Which rows are their well's first in a day, "D", or in a month, "M"."""
        periods = _narrowed(_changes(self.calendar.astype(f"datetime64[{unit}]")).cumsum())
        return _changes(self.wells) | _changes(periods[self.days])


def _narrowed(codes: NDArray) -> NDArray:
    """In the smallest signed integers, which NumPy sorts in linear time."""
    return codes.astype(np.min_scalar_type(-codes.max() - 2))


def _changes(values: NDArray) -> NDArray:
    return np.r_[True, values[1:] != values[:-1]][: len(values)]


def summed(first: pd.DataFrame, volumes: pd.DataFrame, history: History) -> Matched:
    """For each row of the first table, the sums and its first production's date.

    A producing month has a positive volume in any summed column. An infinity is `UNMEASURED`.
    """
    keys = Keys.match(first, volumes, history.key)
    dates = [resolve(name, volumes.columns, "`date` column") for name in history.date]
    line, notes = _timeline(keys, volumes[dates])
    volumes = volumes[volume_columns(volumes, history)].astype(float)
    new_day, new_month = line.starts("D"), line.starts("M")
    is_daily = bool(np.count_nonzero(new_day) > 2 * np.count_nonzero(new_month))
    if not (is_first := new_day if is_daily else new_month).all():
        repeated = line.only(is_first & ~np.roll(is_first, -1))
        notes.append(_on_repeats(repeated, keys, is_daily, history.repeats))
        volumes = _settled(volumes, line.rows, is_first, history.repeats)
        line, new_month = line.only(is_first), new_month[is_first]

    is_positive = np.any([volumes[name] > 0 for name in volumes], axis=0)[line.rows]
    wells, days = line.wells[is_positive], line.days[is_positive]
    firsts = _changes(wells)
    began = pd.Series(line.calendar[days[firsts]], wells[firsts], dtype="datetime64[us]")
    last = line.calendar[-1]
    if is_daily and (unfinished := (last + DAY).astype("datetime64[M]")) <= last:
        is_positive &= (line.calendar < unfinished)[line.days]
        notes.append(f"The rows end on {last}, so that unfinished month is not counted.")

    month = _producing_month(line.wells, new_month, is_positive)
    is_early = (month > 0) & (month <= max(history.months))
    early = volumes.take(line.rows[is_early]).set_axis(line.wells[is_early])
    sums = _first_months(early, month[is_early], history.months, keys)
    table = sums.frame.reindex(keys.names.index).assign(**{FIRST_PRODUCTION: began})
    guesses: list[Guess] = []
    if history.tidy:
        opening = line.calendar[line.days.min()].astype("datetime64[M]")
        starts = (began.to_numpy().astype(opening.dtype) - opening).astype(int)
        found = late_start(pd.Series(starts, began.index), _by_month(volumes, line, month))
        table = table.drop(found.older).reindex(table.index)
        guesses += _on_late_start(found, str(opening), list(sums.frame), keys)
    notes += [*sums.notes, *(guess.message for guess in guesses)]
    return replace(keys.spread(table, first.index, notes), guesses=guesses)


def _timeline(keys: Keys, dates: pd.DataFrame) -> tuple[_Timeline, list[str]]:
    written, distinct = distinct_rows(dates)
    days, calendar = pd.factorize(_days(distinct), sort=True)
    wells, days = _narrowed(keys.other), _narrowed(days)[written]
    is_matched, notes = wells != NO_MATCH, []
    if (undated := is_matched & (days < 0)).any():
        named = keys.named(wells[undated])
        notes.append(f"Skipped {counted(undated.sum(), 'row')} without a date, in {named}.")
    if not (used := is_matched & ~undated).any():
        raise InputError("No matching row has a date. Check `date`.")
    rows = np.argsort(wells, kind="stable")
    line = _Timeline(rows, wells[rows], days[rows], calendar)
    line = line if used.all() else line.only(used[rows])
    if ((np.diff(line.days) < 0) & (np.diff(line.wells) == 0)).any():
        line = line.only(np.lexsort((line.days, line.wells)))
    return line, notes


def _days(dates: pd.DataFrame) -> NDArray:
    """The day in each row of one column of dates, or of a year and a month."""
    columns = [pd.Series(np.asarray(column)) for _, column in dates.items()]
    kinds = [column.dtype.kind for column in columns]
    if kinds == ["M"]:
        known = columns[0].mask(are_codes(columns[0], usual_codes(columns[0])))
        return known.to_numpy().astype("datetime64[D]")
    if len(kinds) == 2 and set(kinds) <= set("fiu"):
        year, month = columns
        is_real = year.between(1800, 2200) & month.between(1, 12)
        since_1970 = (12 * (year - 1970) + month - 1).where(is_real)
        return since_1970.to_numpy(float).astype("datetime64[M]").astype("datetime64[D]")
    raise InputError(
        f"{listed(dates)} holds values like {listed(columns[0].dropna().head(3))}, which are not "
        "dates. Set `date` to a column of dates, or to a year and a month, as in [Year, Month]."
    )


def _settled(
    volumes: pd.DataFrame, rows: NDArray, is_first: NDArray, repeats: str | None
) -> pd.DataFrame:
    """The volumes, with that of each repeated period in its first row."""
    is_shared = ~(is_first & np.roll(is_first, -1))
    groups = volumes.take(rows[is_shared]).groupby(is_first[is_shared].cumsum())
    if repeats == "sum":
        settled = groups.sum(min_count=1)
    elif repeats == "last":
        # The rows are in order of date, and within a date in the file's order.
        settled = groups.last(skipna=False)
    else:
        settled = groups.first().mask(groups.nunique() > 1, UNMEASURED)
    volumes = volumes.copy()
    volumes.iloc[rows[is_shared & is_first]] = settled.to_numpy()
    return volumes


def _on_repeats(repeated: _Timeline, keys: Keys, is_daily: bool, repeats: str | None) -> str:
    periods = np.datetime_as_string(repeated.calendar[repeated.days], "D" if is_daily else "M")
    examples = listed(keys.names[repeated.wells] + " in " + periods)
    treatment = {
        "sum": "Their rows are added up.",
        "last": "The last row of each is used.",
        None: "Equal volumes count once. Where they differ, a sum over that period has no value: "
        "in `history`, set `repeats: sum` for parts or `repeats: last` for revisions.",
    }[repeats]
    count = counted(len(periods), "well-day" if is_daily else "well-month")
    return f"Found {count} repeated in two or more rows: {examples}. {treatment}"


def _producing_month(wells: NDArray, new_month: NDArray, is_positive: NDArray) -> NDArray:
    """Which of its well's producing months each row is in, from 1, or 0 if in none."""
    month = new_month.cumsum(dtype=np.int32)
    produces = np.zeros(month[-1] + 1, bool)
    produces[month[is_positive]] = True
    so_far = produces.cumsum(dtype=np.int32)
    firsts = np.flatnonzero(_changes(wells))
    of_other_wells = so_far[month[firsts] - 1].repeat(np.diff(firsts, append=len(wells)))
    return (so_far[month] - of_other_wells) * produces[month]


def _first_months(volumes: pd.DataFrame, month: NDArray, horizons: list[int], keys: Keys) -> Table:
    """Sums by well, of volumes that are indexed by well and in order of date."""
    age = pd.Series(month, volumes.index).groupby(level=0).max().reindex(keys.names.index)
    columns, notes = {}, []
    for months in sorted(set(horizons)):
        early, is_old = volumes[month <= months].groupby(level=0), age >= months
        sums = early.sum(min_count=1).reindex(age.index[is_old])
        blanks = early.count().lt(early.size(), axis=0).reindex(sums.index)
        if not is_old.all():
            notes.append(
                f"{listed(sum_name(name, months) for name in sums)}: no value for "
                f"{keys.named(age.index[~is_old])} with fewer than "
                f"{counted(months, 'producing month')}."
            )
        for name, column in sums.items():
            made = sum_name(str(name), months)
            columns[made] = column.replace(UNMEASURED, np.nan)
            if len(lost := column.index[column == UNMEASURED]):
                notes.append(f"{made}: no value for {keys.named(lost)} with an unknown volume.")
            if len(partial := column.index[blanks[name] & columns[made].notna()]):
                notes.append(f"{made}: blank cells add nothing in {keys.named(partial)}.")
    return Table(pd.DataFrame(columns), notes=tuple(notes))


def _by_month(volumes: pd.DataFrame, line: _Timeline, month: NDArray) -> pd.DataFrame:
    """The volumes that `late_start` reads, by well and producing month."""
    used = (month > 0) & (month <= 2 * WINDOW)
    rows, wells, month = line.rows[used], line.wells[used], month[used]
    firsts = np.flatnonzero(_changes(wells) | _changes(month))
    sums = {
        n: np.add.reduceat(np.nan_to_num(c.to_numpy()[rows], posinf=np.nan), firsts)
        for n, c in volumes.items()
    }
    return pd.DataFrame(sums, [wells[firsts], month[firsts]]).replace(0, np.nan)


def _on_late_start(found: LateStart, month: str, sums: list[str], keys: Keys) -> Iterator[Guess]:
    if len(found.older):
        message = (
            f"The rows begin in {month}, and so do {keys.named(found.older)}. They decline less "
            f"than new wells do, so they began earlier, and have no value. Export the volumes "
            "from their first months. `tidy: false` in `history` sums them as they are."
        )
        yield Guess(sums, message, len(found.older))
    if len(found.undecided):
        doubt = (
            f"the rows begin in {month}, and so do {keys.named(found.undecided)}, which may "
            "have produced earlier (if so, export the volumes from their first months, and if "
            "not, set `tidy: false` in `history`)"
        )
        yield Guess(sums, f"T{doubt[1:]}.", len(found.undecided), doubt)
