"""The study's table: its source, with the joined, summed and derived columns beside it."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.expressions import columns_in, evaluate
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.assemble.history import UNMEASURED, sum_name, summed, volume_columns
from ranking_ops.prepare.assemble.join import joined
from ranking_ops.prepare.assemble.keys import Matched
from ranking_ops.prepare.cleaning import as_numbers
from ranking_ops.prepare.columns import kind_of
from ranking_ops.prepare.missing_codes import Codes, are_codes, detected_codes
from ranking_ops.prepare.names import resolve
from ranking_ops.settings.assembly import History, Join, Keyed, by_name
from ranking_ops.settings.source import SourceSettings
from ranking_ops.sources.long import read_long
from ranking_ops.sources.raw import RawTable, blaming
from ranking_ops.sources.reading import Reading
from ranking_ops.sources.snapshot import Snapshot
from ranking_ops.sources.spelling import matching
from ranking_ops.sources.table import SavedTable, read_table
from ranking_ops.units import split_unit
from ranking_ops.values import noted


@step
def raw_table(
    source: Snapshot,
    *,
    response: str,
    sheet: str | None,
    delimiter: str | None,
    decimal: str | None,
    encoding: str | None,
    header_row: int | None,
    date_order: str | None,
    tidy: bool,
    kinds: dict[str, str],
    id: str | None,
    group: str | Literal[False] | None,
    join: list[Join],
    history: History | None,
    derive: dict[str, str],
    units: dict[str, str],
    missing_codes: list[float | str],
    detect_missing_codes: bool,
) -> RawTable:
    """The source as it was saved, with each column read as numbers, dates or text, and then the
    columns that `join`, `history` and `derive` add."""
    entries = by_name(join, history)
    keys = [name for entry in entries.values() for name in entry.key]
    labels = [n for n in (id, group, *(n for n in kinds if kinds[n] == "category"), *keys) if n]
    hints = _Hints([response, *kinds, *keys], labels, kinds, missing_codes, detect_missing_codes)
    layout = sheet, delimiter, decimal, encoding, header_row, date_order, tidy
    reading = Reading(keys[:1] or [response], *layout, numbers=hints.numbers, labels=labels)
    table = RawTable(**vars(read_table(source, reading)))
    for name, entry in entries.items():
        other = source.others[name]
        with blaming(name, other.name):
            saved = hints.read(other, entry)
            add = _with_history if isinstance(entry, History) else _with_join
            table = add(table, name, saved, entry, hints)  # type: ignore[arg-type]
    table = _with_derived(table, derive, hints)
    given = {resolve(name, table.frame, "column in `units`"): unit for name, unit in units.items()}
    return replace(table, units=table.units | given)


@dataclass(frozen=True)
class _Hints:
    """What the study says about columns, whichever table holds them."""

    numbers: list[str]
    labels: list[str]
    kinds: dict[str, str]
    codes: Codes
    detect_codes: bool

    def read(self, snapshot: Snapshot, entry: Keyed) -> SavedTable:
        keys = list(entry.key.values())
        volumes = entry.sum if isinstance(entry, History) else []
        layout = entry.model_dump(include=set(SourceSettings.model_fields) - {"source", "query"})
        numbers, labels = [*self.numbers, *keys, *volumes], [*self.labels, *keys]
        reading = Reading(volumes[:1] or keys[:1], **layout, numbers=numbers, labels=labels)
        if isinstance(entry, History):
            return read_long(snapshot, reading, keys, entry.date, volumes)
        return read_table(snapshot, reading)

    def measured(self, table: pd.DataFrame, unmeasured: float | None = None) -> pd.DataFrame:
        """Columns fit for arithmetic, in which a code such as −999 would no longer be seen."""
        numeric = {n for k in self.kinds if self.kinds[k] == "number" for n in matching(k, table)}
        columns = {n: as_numbers(c) if n in numeric else c for n, c in dict(table).items()}
        detected = detected_codes(columns)[0] if self.detect_codes else {}
        for name, column in columns.items():
            if (is_code := are_codes(column, self.codes + detected.get(name, []))).any():
                columns[name] = column.mask(
                    is_code, unmeasured if kind_of(column) == "number" else None
                )
        return pd.DataFrame(columns, table.index, copy=False)

    def marked(self, saved: SavedTable, names: list[str]) -> SavedTable:
        """The table with the codes in these columns as `UNMEASURED`, before they are added up."""
        used = saved.frame[list({n: 0 for name in names for n in matching(name, saved.frame)})]
        marked = self.measured(used, UNMEASURED)
        notes = [
            f"The value {listed(used[name][is_code].unique())} is read as not measured in {name} "
            f"({counted(is_code.sum(), 'row')})."
            for name in marked.select_dtypes("number")
            if (is_code := marked[name] == UNMEASURED).any()
        ]
        return noted(replace(saved, frame=saved.frame.assign(**dict(marked))), *notes)


def _with_join(
    table: RawTable, name: str, saved: SavedTable, entry: Join, hints: _Hints
) -> RawTable:
    saved = hints.marked(saved, list(entry.aggregate))
    added = joined(table.frame, saved.frame, entry.key, entry.aggregate)
    return _beside(table, name, saved, added)


def _with_history(
    table: RawTable, name: str, saved: SavedTable, entry: History, hints: _Hints
) -> RawTable:
    saved = hints.marked(saved, entry.sum)
    added = summed(table.frame, saved.frame, entry)
    sums = {
        sum_name(volume, months): (volume, months)
        for volume in volume_columns(saved.frame, entry)
        for months in entry.months
    }
    units = {made: saved.units.get(of) or split_unit(of)[1] for made, (of, _) in sums.items()}
    saved = replace(saved, units={made: unit for made, unit in units.items() if unit}, formats={})
    reasons = {
        made: f"it is the sum of {volume} over the first {counted(months, 'producing month')}"
        for made, (volume, months) in sums.items()
    }
    return replace(_beside(table, name, saved, added), outcomes=table.outcomes | reasons)


def _beside(table: RawTable, name: str, saved: SavedTable, added: Matched) -> RawTable:
    """The table with the added columns. One that it already has is kept once, or renamed."""
    frame, names, notes = table.frame.copy(deep=False), {}, [*saved.notes, *added.notes]
    for column, values in dict(added.frame).items():
        names[column] = column
        if column in frame:
            if frame[column][values.notna()].equals(values.dropna()):
                continue
            # Under another name, a sum that is named as the response would be passed over.
            if name == "history" and kind_of(values) == "number":
                raise InputError(f"The first table already has a column {column}. Rename it.")
            names[column] = f"{column} ({name})"
            notes.append(
                f"Its {column} differs from the one already there, and is {names[column]}."
            )
        frame[names[column]] = values
    wider = replace(
        table,
        frame=frame,
        units={names[n]: unit for n, unit in saved.units.items() if n in names} | table.units,
        formats={names[n]: form for n, form in saved.formats.items() if n in names} | table.formats,
        guesses=table.guesses + saved.guesses + added.guesses,
        other_rows=table.other_rows | {name: len(saved.frame)},
        unmatched_rows=table.unmatched_rows | {name: added.unmatched_rows},
    )
    return noted(wider, *(f"{saved.source}: {note}" for note in notes))


def _with_derived(table: RawTable, derive: dict[str, str], hints: _Hints) -> RawTable:
    if not derive:
        return table
    frame, measured, notes = table.frame.copy(deep=False), hints.measured(table.frame), []
    for name, expression in derive.items():
        if name in frame:
            raise InputError(f"In `derive`: the table already has {name!r}. Choose another name.")
        try:
            inputs, values = columns_in(expression, frame), evaluate(expression, measured)
        except InputError as error:
            raise InputError(f"In `derive`, for {name}: {error}") from None
        if undefined := (values.isna() & measured[inputs].notna().all(axis=1)).sum():
            notes.append(
                f"{name} has no value in {counted(undefined, 'row')} where {expression} is "
                "undefined, as in division by zero."
            )
        frame[name] = measured[name] = values
    return noted(replace(table, frame=frame, derived=derive), *notes)
