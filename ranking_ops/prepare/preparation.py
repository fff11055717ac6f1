"""The reading and cleaning that the study's rows got, kept so that new rows get the same."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.expressions import columns_in, evaluate
from ranking_ops.graph import step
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
from ranking_ops.sources.spelling import listed, matching
from ranking_ops.sources.table import read_table
from ranking_ops.values import Fitted

type NewRows = pd.DataFrame | str | PathLike[str]
type Changes = Mapping[str, str | float]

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
        self,
        table: NewRows,
        columns: Sequence[str],
        changes: Changes | None = None,
        optional: Collection[str] = (),
    ) -> pd.DataFrame:
        """These columns as in `analysis_table`: floats, decimal years and text.

        A frame keeps its index. The response, if asked for, is not divided by `per`.
        `changes` gives columns a label, or an expression of the unchanged columns. A derived
        column is computed anew wherever the rows hold its inputs. An `optional` column that the
        rows lack is blank.
        """
        changes = {resolve(n, self.columns, "column"): new for n, new in (changes or {}).items()}
        read = [n for name in changes for n in self._read_by(name, changes[name])]
        saved = self._read(table, self.with_inputs([*columns, *read]), sought=columns)
        given = [n for n in columns if n not in optional or not self._absent([n], saved, changes)]
        if absent := self._absent(given, saved, changes) or self._absent(read, saved, {}):
            raise InputError(f"The new rows have no column {listed(map(repr, absent))}. Add it.")
        found = {name: self._column(name, saved, changes) for name in given}
        prepared = {n: decimal_years(c) if kind_of(c) == "date" else c for n, c in found.items()}
        index = table.index if isinstance(table, pd.DataFrame) else saved.index
        return frame_of(prepared, saved.index).reindex(columns=columns).set_axis(index)

    def with_inputs(self, columns: Sequence[str]) -> list[str]:
        """These columns, and every column from which one of them is derived."""
        inputs = [name for column in columns for name in self._inputs(column)]
        return list(dict.fromkeys([*columns, *(self.with_inputs(inputs) if inputs else [])]))

    def _inputs(self, name: str) -> list[str]:
        return inputs_of(name, self.derived, list(self.columns))

    def _read_by(self, name: str, change: str | float) -> list[str]:
        return [] if self.columns[name].kind == "category" else columns_in(change, self.columns)

    def _absent(self, columns: Sequence[str], saved: pd.DataFrame, changes: Changes) -> list[str]:
        needed = dict.fromkeys(self._needed(columns, saved, changes))
        return [name for name in needed if not matching(name, saved.columns)]

    def _needed(self, columns: Sequence[str], saved: pd.DataFrame, changes: Changes) -> list[str]:
        """The saved columns from which these are taken or computed."""
        needed = []
        for name in (name for name in columns if name not in changes):
            inputs = self._needed(self._inputs(name), saved, changes)
            is_computed = name in self.derived and (
                not matching(name, saved.columns)
                or all(matching(other, saved.columns) for other in inputs)
                or any(other in changes for other in self.with_inputs([name]))
            )
            needed += inputs if is_computed else [name]
        return needed

    def _column(self, name: str, saved: pd.DataFrame, changes: Changes) -> pd.Series:
        def computed(expression: str | float, inputs: list[str], changes: Changes) -> pd.Series:
            values = {other: as_numbers(self._column(other, saved, changes)) for other in inputs}
            return evaluate(expression, pd.DataFrame(values, saved.index))

        if name in changes and self.columns[name].kind == "category":
            column = pd.Series(changes[name], saved.index)
        elif name in changes:
            column = computed(changes[name], self._read_by(name, changes[name]), {})
        elif self._needed([name], saved, changes) != [name]:
            column = computed(self.derived[name], self._inputs(name), changes)
        else:
            column = saved[resolve(name, saved.columns, "column")]
        return self.columns[name].apply(column.rename(name))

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
