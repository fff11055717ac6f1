"""The reading and cleaning that the study's rows got, kept so that new rows get the same."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.expressions import columns_in, evaluate
from ranking_ops.graph import step
from ranking_ops.phrases import listed
from ranking_ops.prepare.analysis import row_names
from ranking_ops.prepare.assemble.derived import inputs_of
from ranking_ops.prepare.cleaning import CleanTable, as_numbers
from ranking_ops.prepare.columns import decimal_years, kind_of
from ranking_ops.prepare.missing_codes import Codes, are_codes, usual_codes
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.roles import Roles
from ranking_ops.settings import Settings
from ranking_ops.sources.cells import label_keys
from ranking_ops.sources.frames import as_text, frame_of
from ranking_ops.sources.raw import RawTable
from ranking_ops.sources.reading import Format, Reading
from ranking_ops.sources.snapshot import Snapshot, take_snapshot
from ranking_ops.sources.spelling import matching
from ranking_ops.sources.table import read_table
from ranking_ops.values import Fitted

type NewRows = pd.DataFrame | str | PathLike[str]

ROUNDING = 0.01
"""A typed value within this share of the computed one is the same."""
_ANSWERS = {"y": "1", "yes": "1", "true": "1", "n": "0", "no": "0", "false": "0"}


@dataclass(frozen=True)
class PreparedColumn:
    saved_as: Format
    kind: str
    codes: Codes
    labels: list[str]

    def apply(self, column: pd.Series) -> pd.Series:
        column = as_numbers(column) if self.kind == "number" else column
        if (is_code := are_codes(column, self.codes)).any():
            column = column.mask(is_code)
        if self.kind == "category":
            return _respelled(as_text(column), self.labels)
        if self.kind == kind_of(column):
            return column
        if self.kind == "date" and column.dropna().between(1000, 3000).all():
            return column
        raise InputError(f"{column.name} must hold {self.kind}s, not {column.dropna().iloc[0]}.")


@dataclass(frozen=True)
class Preparation:
    """Takes rows saved like the source: a frame, a path or a URL. It never filters them."""

    columns: dict[str, PreparedColumn]
    id_column: str | None
    reading: dict[str, Any]
    """The fields of `Reading` that new rows share with the source."""
    derived: dict[str, str] = field(default_factory=dict)
    """Each derived column's expression."""

    def apply(
        self, table: NewRows, columns: Sequence[str], optional: Collection[str] = ()
    ) -> pd.DataFrame:
        """These columns as in `analysis_table`: floats, decimal years and text.

        A frame keeps its index. The response, if asked for, is not divided by `per`. A derived
        column is computed anew wherever the rows hold its inputs. An `optional` column that the
        rows lack is blank.
        """
        rows = in_years(self.values(table, columns, optional)).reindex(columns=columns)
        return rows.set_axis(table.index) if isinstance(table, pd.DataFrame) else rows

    def values(
        self, table: NewRows, columns: Sequence[str], optional: Collection[str] = ()
    ) -> pd.DataFrame:
        """The same with dates as dates, and without the `optional` columns that the rows lack."""
        saved = self._read(table, self._with_inputs(columns), sought=columns)
        given = [n for n in columns if n not in optional or not self._absent([n], saved)]
        if absent := self._absent(given, saved):
            raise InputError(f"The new rows have no column {listed(map(repr, absent))}. Add it.")
        return frame_of({name: self._column(name, saved) for name in given}, saved.index)

    def changed(self, name: str, change: str | float, rows: pd.DataFrame) -> pd.Series:
        """A column's new values: a label, or an expression of the rows' `values`."""
        if self.columns[name].kind == "category":
            column = pd.Series(change, rows.index)
        else:
            read = {other: as_numbers(rows[other]) for other in self.read_by(name, change)}
            column = evaluate(change, pd.DataFrame(read, rows.index))
        return self.columns[name].apply(column.rename(name))

    def read_by(self, name: str, change: str | float) -> list[str]:
        return [] if self.columns[name].kind == "category" else columns_in(change, self.columns)

    def overruled(self, table: NewRows, columns: Sequence[str]) -> dict[int, str]:
        """By position, a warning for each row that states a derived column against its inputs."""
        warnings: dict[int, str] = {}
        names = self._with_inputs(columns)
        derived = [n for n in names if n in self.derived and self.columns[n].kind == "number"]
        if not derived:
            return warnings
        saved = self._read(table, names, sought=columns)
        for name in (name for name in derived if matching(name, saved.columns)):
            stated, used = self._stated(name, saved), self._column(name, saved)
            for at in np.flatnonzero((stated - used).abs() > ROUNDING * used.abs()):
                warning = (
                    f"{name} is given as {stated.iloc[at]:,.6g}, but {self.derived[name]} is "
                    f"{used.iloc[at]:,.6g}, which is used."
                )
                warnings[int(at)] = f"{warnings.get(int(at), '')} {warning}".strip()
        return warnings

    def inputs(self, name: str) -> list[str]:
        return inputs_of(name, self.derived, list(self.columns))

    def tied_to(self, names: Iterable[str]) -> list[str]:
        """These columns, and then all that derived columns tie to them."""
        found, groups = list(names), [[name, *self.inputs(name)] for name in self.derived]
        for name in found:
            tied = dict.fromkeys(other for group in groups if name in group for other in group)
            found += [other for other in tied if other not in found]
        return found

    def _with_inputs(self, columns: Sequence[str]) -> list[str]:
        """These columns, and every column from which one of them is derived."""
        inputs = [name for column in columns for name in self.inputs(column)]
        return list(dict.fromkeys([*columns, *(self._with_inputs(inputs) if inputs else [])]))

    def _absent(self, columns: Sequence[str], saved: pd.DataFrame) -> list[str]:
        """The saved columns that these would need, and that are not there."""
        absent = []
        for name in (name for name in columns if not matching(name, saved.columns)):
            absent += self._absent(self.inputs(name), saved) if name in self.derived else [name]
        return list(dict.fromkeys(absent))

    def _column(self, name: str, saved: pd.DataFrame) -> pd.Series:
        if name not in self.derived or self._absent(self.inputs(name), saved):
            return self._stated(name, saved)
        inputs = {other: as_numbers(self._column(other, saved)) for other in self.inputs(name)}
        computed = evaluate(self.derived[name], pd.DataFrame(inputs, saved.index))
        column = self.columns[name].apply(computed.rename(name))
        return column.fillna(self._stated(name, saved)) if matching(name, saved.columns) else column

    def _stated(self, name: str, saved: pd.DataFrame) -> pd.Series:
        return self.columns[name].apply(saved[resolve(name, saved.columns, "column")].rename(name))

    def read(self, table: NewRows) -> pd.DataFrame:
        """A file's cells as they are written, for using it more than once."""
        return self._read(table, [], sought=list(self.columns))

    def ids(self, table: NewRows) -> list[str]:
        """Each row's id if the table has the id column, and otherwise its number from 1."""
        saved = self.read(table)
        found = matching(self.id_column, saved.columns) if self.id_column else []
        return row_names(saved, next(iter(found), None)).tolist()

    def _read(
        self, table: NewRows, names: Sequence[str], sought: Sequence[str] = ()
    ) -> pd.DataFrame:
        if isinstance(table, pd.DataFrame):
            source = Snapshot("DataFrame", table, digest="", date=None)
        else:
            source = take_snapshot(Settings(source=fspath(table), response=""))
        known = {name: self.columns[name].saved_as for name in names}
        reading = Reading(sought or names, known=known, **self.reading)
        return read_table(source, reading).frame


@step
def preparation(
    raw_table: RawTable,
    clean_table: CleanTable,
    column_roles: Roles,
    *,
    delimiter: str | None,
    encoding: str | None,
    date_order: str | None,
    tidy: bool,
    missing_codes: list[float | str],
    detect_missing_codes: bool,
) -> Fitted[Preparation]:
    """How each column was read and cleaned, so that new rows get the same."""
    columns, roles = {}, column_roles.frame
    for name, column in clean_table.frame.items():
        role, kind = roles.at[name, "role"], roles.at[name, "kind"]
        is_used = role not in ("id", "excluded", "outcome") or name == column_roles.group_column
        usual = usual_codes(column) if detect_missing_codes else []
        columns[name] = PreparedColumn(
            raw_table.formats.get(name) or Format(kind_of(raw_table.frame[name])),
            kind,
            list(dict.fromkeys([*missing_codes, *clean_table.codes.get(name, []), *usual])),
            as_text(column.drop_duplicates().dropna()).tolist()
            if is_used and kind == "category"
            else [],
        )
    reading: dict[str, Any] = {
        "delimiter": delimiter,
        "encoding": encoding,
        "date_order": date_order,
    }
    reading |= {"usual_sheet": raw_table.sheet, "tidy": tidy}
    fitted = Preparation(columns, column_roles.id_column, reading, raw_table.derived)
    table = roles[["kind"]].assign(saved_as=[column.saved_as.kind for column in columns.values()])
    return Fitted(table, [], fitted)


def in_years(rows: pd.DataFrame) -> pd.DataFrame:
    """With dates as the models read them."""
    columns = {n: decimal_years(c) if kind_of(c) == "date" else c for n, c in rows.items()}
    return frame_of(columns, rows.index)


def _respelled(texts: pd.Series, labels: list[str]) -> pd.Series:
    """Each text as the one known label that it can mean. A new label stays as it is."""
    unknown = texts[texts.notna() & ~texts.isin(labels)].drop_duplicates()
    if unknown.empty or not labels:
        return texts
    known = pd.Series(labels, _keys(pd.Series(labels)))
    meant = _keys(unknown).map(known[~known.index.duplicated(keep=False)]).set_axis(unknown)
    return texts.map(meant).fillna(texts).astype("str")


def _keys(texts: pd.Series) -> pd.Series:
    """A spreadsheet turns 007 into 7, and a database turns True into 1."""
    return label_keys(texts).str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True).replace(_ANSWERS)
