"""The table with its codes read as gaps, its filters applied and its response per unit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from ranking_ops import words
from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.columns import is_whole, kind_of
from ranking_ops.prepare.filters import rows_meeting
from ranking_ops.prepare.missing_codes import Codes, are_codes, detected_codes
from ranking_ops.prepare.names import resolve, response_in
from ranking_ops.prepare.two_scales import mixed_scales
from ranking_ops.settings.table import Filter
from ranking_ops.sources.frames import as_text, frame_of
from ranking_ops.sources.raw import RawTable
from ranking_ops.sources.reading import Guess
from ranking_ops.units import split_unit
from ranking_ops.values import Table

Columns = dict[str, pd.Series]


@dataclass(frozen=True, eq=False)
class CleanTable(Table):
    units: dict[str, str] = field(default_factory=dict)
    rows_supplied: int = 0
    codes: dict[str, Codes] = field(default_factory=dict)
    """By column, the values that were found to mean "not measured"."""
    guesses: list[Guess] = field(default_factory=list)
    """Those of reading, then those of cleaning."""


@step
def clean_table(
    raw_table: RawTable,
    *,
    response: str,
    per: str | None,
    filters: list[Filter],
    kinds: dict[str, str],
    tidy: bool,
    missing_codes: list[float | str],
    detect_missing_codes: bool,
) -> CleanTable:
    """The table after missing-value codes, row filters and the response per unit."""
    response = response_in(raw_table, response)
    columns: Columns = dict(raw_table.frame.items())
    units = {name: unit for name in columns if (unit := split_unit(name)[1])} | raw_table.units
    kinds = {resolve(name, columns, "column in `kinds`"): kind for name, kind in kinds.items()}
    notes = _read_as_numbers(columns, [name for name in kinds if kinds[name] == "number"])
    detected, unsure = detected_codes(columns) if detect_missing_codes else ({}, {})
    notes += [given.message for given in _blank(columns, dict.fromkeys(columns, missing_codes), "")]
    guesses = _blank(columns, detected, " `detect_missing_codes: false` keeps it.")
    codes = {name: detected[name] for guess in guesses for name in guess.columns}
    guesses += _unsure_codes(columns, unsure)
    keep, filter_notes = rows_meeting(filters, frame_of(columns) if filters else raw_table.frame)
    guesses += _read_as_labels(columns, kinds, response)
    notes += [guess.message for guess in guesses] + filter_notes
    if not keep.all():
        columns = {name: column[keep] for name, column in columns.items()}
    if tidy:
        doubted = {name for guess in raw_table.guesses if guess.doubt for name in guess.columns}
        guesses += [guess for guess in mixed_scales(columns) if doubted.isdisjoint(guess.columns)]
    if per:
        per = resolve(per, columns, "`per` column")
        notes += _divide(columns, response, per)
        units[response] = f"{units.get(response, '')} per {units.get(per, per)}".strip()
    guesses = raw_table.guesses + guesses
    return CleanTable(frame_of(columns), units, len(keep), codes, guesses, notes=tuple(notes))


def as_numbers(column: pd.Series) -> pd.Series:
    is_text = kind_of(column) == "category"
    return pd.to_numeric(column, errors="coerce").astype(float) if is_text else column


def _read_as_numbers(columns: Columns, names: list[str]) -> list[str]:
    notes = []
    for name in names:
        before, columns[name] = columns[name].count(), as_numbers(columns[name])
        if lost := before - columns[name].count():
            notes.append(f"{name} is read as numbers, which leaves {counted(lost, 'gap')}.")
    return notes


def _blank(columns: Columns, codes: dict[str, Codes], undo: str) -> list[Guess]:
    """Turn codes and infinities into gaps, and say so once for each."""
    places = defaultdict[str, dict[str, int]](dict)
    for name in (name for name in codes if codes[name] or kind_of(columns[name]) == "number"):
        if (is_code := are_codes(columns[name], codes[name])).any():
            for code, count in as_text(columns[name][is_code]).value_counts().sort_index().items():
                places[code][name] = count
            columns[name] = columns[name].mask(is_code)
    guesses = []
    for code, counts in places.items():
        where = listed((f"{name} ({counted(count, 'row')})" for name, count in counts.items()), 20)
        message = f"The value {code} is read as a gap in {where}.{undo}"
        guesses.append(Guess(list(counts), message, max(counts.values())))
    return guesses


def _unsure_codes(columns: Columns, unsure: dict[str, float]) -> Iterator[Guess]:
    for name, value in unsure.items():
        column, rows = columns[name], int((columns[name] == value).sum())
        rest = column[column != value]
        clause = (
            f"{name} is {value:.10g} in {counted(rows, 'row')}, far from its other values (if that "
            f"means not measured, set `missing_codes: [{value:.10g}]`)"
        )
        is_remote = abs(value - rest.median()) > 2 * (rest.max() - rest.min())
        if rows:
            yield Guess([name], f"{clause}.", rows, clause if is_remote else "")


def _read_as_labels(columns: Columns, kinds: dict[str, str], response: str) -> list[Guess]:
    """Turn numeric codes, such as a facies or a zip code, into labels."""
    guessed = [n for n in columns if n not in (*kinds, response) and _holds_codes(n, columns[n])]
    for name in [*guessed, *(name for name in kinds if kinds[name] == "category")]:
        columns[name] = as_text(columns[name])
    note = f"The numbers in {listed(guessed, 20)} are read as labels. `kinds` changes that."
    return [Guess(guessed, note)] if guessed else []


def _holds_codes(name: str, column: pd.Series) -> bool:
    said = words.letters(name)
    is_kind = said and said[-1] in words.CLASSES | words.KEYS and not words.AMOUNTS & set(said)
    owner, *rest = said[-2:] or [""]
    if not (is_kind or (owner in words.HOLDINGS and words.NUMBERINGS.issuperset(rest))):
        return False
    if len(said) > 1 and said[-2] in words.SUBJECTS and said[-1] in words.KEYS | words.NUMBERINGS:
        return False
    # Two values rank the same either way, and as numbers they have a direction.
    return is_whole(column) and 2 < column.nunique() <= column.count() / 2


def _divide(columns: Columns, response: str, per: str) -> list[str]:
    if per == response or {kind_of(columns[response]), kind_of(columns[per])} != {"number"}:
        raise InputError(f"`per` divides {response} by {per}. Name two different numeric columns.")
    before = columns[response].count()
    columns[response] = columns[response] / columns[per].where(columns[per] > 0)
    notes = [f"The response is {response} divided by {per}."]
    if lost := before - columns[response].count():
        notes.append(f"{per} is missing, zero or negative in {counted(lost, 'row')}, now unused.")
    return notes
