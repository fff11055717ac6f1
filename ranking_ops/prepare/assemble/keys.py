"""Which rows of two tables belong to the same well."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.names import resolve
from ranking_ops.sources.frames import as_text
from ranking_ops.sources.reading import Guess
from ranking_ops.values import Table

NO_MATCH = -1
API_WIDTHS = (10, 12, 14)
"""State, county and well. Two more digits name the wellbore, and two more its completion."""
_API_NUMBER = r"(?:us)?[- ]?\d{1,2}[- ]?\d{3}[- ]?\d{5}(?:[- ]?\d\d){0,2}"


@dataclass(frozen=True, eq=False)
class Matched(Table):
    """Columns from another table, in the first table's rows."""

    unmatched_rows: int
    guesses: list[Guess] = field(default_factory=list)


@dataclass(frozen=True)
class Keys:
    """A number for each key that both tables hold, and each row's number or `NO_MATCH`."""

    first: NDArray
    other: NDArray
    names: pd.Series
    """By number, the key as the first table spells it."""
    columns: list[str]
    """The other table's key columns."""
    merged: list[str]
    """The sets of different keys that are matched as one."""
    notes: list[str]

    @classmethod
    def match(cls, first: pd.DataFrame, other: pd.DataFrame, key: dict[str, str]) -> Self:
        ours = [resolve(name, first.columns, "`key` column in the first table") for name in key]
        theirs = [resolve(name, other.columns, "`key` column") for name in key.values()]
        # A history has many rows to a well, so the work is done on the distinct keys.
        (left_rows, left), (right_rows, right) = _distinct(first[ours]), _distinct(other[theirs])
        spelled = pd.concat([left, right], ignore_index=True)
        is_left = np.arange(len(spelled)) < len(left)
        written = _together([spelled[part] for part in spelled])
        forms = [_comparable(spelled[part], is_left) for part in spelled]
        common, full = (_together(list(parts)) for parts in zip(*forms, strict=True))
        codes = pd.factorize(common)[0]
        shared = pd.Index(np.intersect1d(codes[is_left & (codes >= 0)], codes[~is_left]))
        if shared.empty:
            raise InputError(
                f"No row matches: {listed(ours)} holds {listed(written[is_left].dropna(), 3)}, and "
                f"{listed(theirs)} holds {listed(written[~is_left].dropna(), 3) or 'nothing'}. "
                "Set `key` to columns that name the same wells."
            )
        numbers = shared.get_indexer(codes).astype(np.int32)
        found = pd.DataFrame({"number": numbers, "left": is_left, "full": full, "key": written})
        found = found[numbers != NO_MATCH].drop_duplicates(["number", "left", "full"])
        alike = found[found.duplicated(["number", "left"], keep=False)]
        merged = list(alike.groupby(["number", "left"])["key"].agg(" and ".join))
        first_rows, other_rows = numbers[is_left][left_rows], numbers[~is_left][right_rows]
        lost = written.fillna("a blank key").where(numbers == NO_MATCH)
        notes = _unmatched(first_rows, lost[is_left], "of the first table", "gaps are left")
        notes += _unmatched(other_rows, lost[~is_left], "here", "nothing is used")
        names = found.drop_duplicates("number").set_index("number")["key"]
        return cls(first_rows, other_rows, names, theirs, merged, notes)

    @property
    def merging(self) -> list[str]:
        """A sentence on the keys that are matched as one, if any are."""
        sentence = (
            "Different keys are matched as one well, which merges wellbores: "
            f"{listed(self.merged)}. Give both tables the full API number to keep them apart."
        )
        return [sentence] if self.merged else []

    def named(self, numbers: pd.Index | NDArray) -> str:
        """`3 wells (a, b, c)`."""
        names = self.names[np.unique(numbers)]
        return f"{counted(len(names), 'well')} ({listed(names)})"

    def spread(self, by_number: pd.DataFrame, index: pd.Index, notes: Iterable[str]) -> Matched:
        """Rows by key, as a row for each of the first table's."""
        rows, unmatched = by_number.reindex(self.first), int((self.first == NO_MATCH).sum())
        return Matched(rows.set_axis(index), unmatched, notes=(*self.notes, *self.merging, *notes))


def distinct_rows(table: pd.DataFrame) -> tuple[NDArray, pd.DataFrame]:
    """Each row's position among the distinct rows, and those."""
    first = table.iloc[:, 0]
    if table.shape[1] == 1 and first.dtype == "category" and not first.hasnans:
        return first.array.codes, first.cat.categories.to_frame(index=False, name=first.name)
    rows = table.groupby(list(table), sort=False, dropna=False).ngroup()
    return rows.to_numpy(), table[~rows.duplicated()].reset_index(drop=True)


def _distinct(keys: pd.DataFrame) -> tuple[NDArray, pd.DataFrame]:
    """Each row's position among the distinct keys, and those keys as text."""
    rows, distinct = distinct_rows(keys)
    parts = distinct.items()
    return rows, pd.DataFrame({n: as_text(part) for n, (_, part) in enumerate(parts)})


def _together(parts: list[pd.Series]) -> pd.Series:
    return parts[0].str.cat(parts[1:], sep=" | ") if parts[1:] else parts[0]


def _comparable(keys: pd.Series, is_left: NDArray) -> tuple[pd.Series, pd.Series]:
    """Each key in the form that both tables share, and in its fullest form.

    A well's API numbers are compared on as many digits as both tables give for that well.
    """
    text = keys.str.strip().str.lower()
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    plain = text.str.replace(r"^0+(\d+)$", r"\1", regex=True)
    digits = text[text.str.fullmatch(_API_NUMBER)].str.replace(r"\D", "", regex=True)
    digits = digits.where(digits.str.len() % 2 == 0, "0" + digits)
    well, side = pd.factorize(digits.str[: min(API_WIDTHS)])[0], is_left[digits.index]
    widths = digits.str.len().groupby([well, side]).transform("max").groupby(well).transform("min")
    full = digits.str.ljust(max(API_WIDTHS), "0")
    cut = full.case_when([(widths == width, full.str[:width]) for width in API_WIDTHS])
    return cut.reindex(keys.index).fillna(plain), full.reindex(keys.index).fillna(plain)


def _unmatched(rows: NDArray, keys: pd.Series, where: str, outcome: str) -> list[str]:
    count = int((rows == NO_MATCH).sum())
    note = f"No match for {counted(count, 'row')} {where}, so {outcome}: {listed(keys.dropna())}."
    return [note] if count else []
