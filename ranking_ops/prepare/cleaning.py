"""The table with its codes read as gaps, its filters applied and its response per unit."""

import numpy as np
import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.prepare.columns import is_whole, kind_of
from ranking_ops.prepare.filters import rows_meeting
from ranking_ops.prepare.missing_codes import CONVENTIONAL, codes_by_column, placeholder_dates
from ranking_ops.prepare.names import resolve, response_in
from ranking_ops.settings.table import Filter
from ranking_ops.sources import words
from ranking_ops.sources.frames import as_text, frame_of
from ranking_ops.sources.spelling import counted, listed, split_unit
from ranking_ops.values import noted

Columns = dict[str, pd.Series]


@step
def clean_table(
    raw_table: pd.DataFrame,
    *,
    response: str,
    per: str | None,
    filters: list[Filter],
    kinds: dict[str, str],
    missing_codes: list[float | str],
    detect_missing_codes: bool,
) -> pd.DataFrame:
    """The table after missing-value codes, row filters and the response per unit."""
    response = response_in(raw_table, response)
    bare = raw_table.copy(deep=False)
    bare.attrs = {}
    columns: Columns = dict(bare.items())
    units = {name: unit for name in columns if (unit := split_unit(name)[1])}
    units |= raw_table.attrs.get("units", {})
    kinds = {resolve(name, columns, "column in `kinds`"): kind for name, kind in kinds.items()}
    notes = _read_as_numbers(columns, [name for name in kinds if kinds[name] == "number"])
    notes += _blank_codes(columns, missing_codes, detect_missing_codes)
    keep, filter_notes = rows_meeting(filters, frame_of(columns) if filters else bare)
    notes += _read_as_labels(columns, kinds, response) + filter_notes
    if not keep.all():
        columns = {name: column[keep] for name, column in columns.items()}
    if per:
        per = resolve(per, columns, "`per` column")
        notes += _divide(columns, response, per)
        units[response] = f"{units.get(response, '')} per {units.get(per, per)}".strip()
    table = frame_of(columns)
    table.attrs = {"units": units, "rows_supplied": len(raw_table)}
    return noted(table, *notes)


def _read_as_numbers(columns: Columns, names: list[str]) -> list[str]:
    notes = []
    for name in names:
        if kind_of(columns[name]) == "category":
            numbers = pd.to_numeric(columns[name], errors="coerce").astype(float)
            if lost := columns[name].count() - numbers.count():
                notes.append(f"{name} is read as numbers, which leaves {counted(lost, 'gap')}.")
            columns[name] = numbers
    return notes


def _blank_codes(columns: Columns, given: list[float | str], detect: bool) -> list[str]:
    """Turn codes and infinities into gaps."""
    given_codes = pd.Series(given, dtype=object)
    given_numbers = pd.to_numeric(given_codes, errors="coerce").dropna().astype(float)
    texts = [*map(str, given), *as_text(given_numbers), *(map(str, CONVENTIONAL) if detect else ())]
    numeric = {name: c.to_numpy() for name, c in columns.items() if kind_of(c) == "number"}
    detected = codes_by_column(numeric) if detect else {}
    places: dict[str, list[str]] = {}
    for name, column in columns.items():
        if name in numeric:
            codes = [*given_numbers, *detected.get(name, [])]
            is_code = np.isinf(numeric[name]) | np.isin(numeric[name], codes)
        elif kind_of(column) == "category":
            is_code = column.isin(texts).to_numpy()
        else:
            is_code = detect & placeholder_dates(column.to_numpy())
        if is_code.any():
            for code, count in column[is_code].value_counts().sort_index().items():
                label = f"{code:.7g}" if name in numeric else str(code).removesuffix(" 00:00:00")
                places.setdefault(label, []).append(f"{name} ({counted(count, 'row')})")
            columns[name] = column.mask(is_code)
    return [
        f"The value {code} is read as a gap in {listed(at, 20)}." for code, at in places.items()
    ]


def _read_as_labels(columns: Columns, kinds: dict[str, str], response: str) -> list[str]:
    """Turn numeric codes, such as a facies or a zip code, into labels."""
    guessed = [n for n in columns if n not in (*kinds, response) and _holds_codes(n, columns[n])]
    for name in [*guessed, *(name for name in kinds if kinds[name] == "category")]:
        columns[name] = as_text(columns[name])
    note = f"The numbers in {listed(guessed, 20)} are read as labels. `kinds` changes that."
    return [note] if guessed else []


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
