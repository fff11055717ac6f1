"""Columns that name rows, or the things of which rows are samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ranking_ops import words
from ranking_ops.prepare.columns import is_whole, kind_of, spread_out, varies
from ranking_ops.prepare.lines import BEYOND_CHANCE, strength

NEARLY_UNIQUE = 0.9
ONE_TO_A_ROW = 0.6
"""With more different values than this share of the rows, an id names rows and not groups."""
API_DIGITS = 8
FEWEST_THINGS = 8
FEWEST_COUNTED = 10
MOST_HOLDINGS = 500
JUDGED_ROWS = 20_000
_NAMING = words.KEYS | words.NUMBERINGS | words.LABELS
_COUNTING = _NAMING | words.ROWS | {"unnamed", "i", "n"}
_MEASURES = words.AXES | words.AMOUNTS - {"n", "num", "number"}


@dataclass(frozen=True)
class Identifier:
    reason: str
    variety: float
    """Its different values as a share of the rows."""
    names_subject: bool
    """It names a well, a patient or the like, of which rows can be samples."""
    is_key: bool
    """It is named as an id, and does more than count the rows."""
    is_text: bool


def identify(
    name: str, columns: dict[str, pd.Series], unfiltered: pd.Series, is_index: bool, response: str
) -> Identifier | None:
    """Why the column is an id, or None. `unfiltered` is the column before any row was dropped."""
    column = columns[name]
    is_text, said = kind_of(column) == "category", words.letters(name)
    if not (is_index or is_text or is_whole(column)) or not column.count():
        return None
    counts = column.value_counts(sort=False).to_numpy()
    distinct, rows = len(counts), int(counts.sum())
    subject = _names_subject(said, column, distinct)
    if is_index:
        reason = "it is the frame's index"
    elif subject:
        reason = "its name says that it identifies a " + _subject_word(said)
    elif distinct > 6 and distinct / rows > _variety_of_an_id(said, is_text, distinct):
        reason = f"it is named like an id and has {distinct:,} different values"
    elif is_text and distinct > 6 and (counts == 1).sum() > rows / 2:
        reason = f"it is text with {distinct:,} different values in {rows:,} rows"
    elif not is_text and distinct > rows / 2 and _is_counter(name, unfiltered):
        if _is_ranking(name, columns, response):
            return None
        reason = "it numbers the rows"
    elif not is_text and distinct == rows and _is_long_code(name, column):
        reason = "it holds a long code that is different in every row"
    else:
        return None
    is_named = bool(said) and (said[-1] in _NAMING or said[0] in words.KEYS)
    is_key = subject or (is_named and not words.ROWS.intersection(said))
    return Identifier(reason, distinct / len(column), subject or said == ("id",), is_key, is_text)


def _names_subject(said: tuple[str, ...], column: pd.Series, distinct: int) -> bool:
    """`Well`, `WELL_BORE_CODE` and `API14` do. `Well Spacing` and an API gravity do not."""
    stem = list(said)
    while stem and stem[-1] in _NAMING:
        stem.pop()
    if not stem or stem[-1] not in words.SUBJECTS - {"wells"} or words.AMOUNTS.intersection(stem):
        return False
    digits = column.dropna().head(100).astype(str).str.count(r"\d")
    is_number = kind_of(column) == "number"
    if stem[-1] == "api":
        return digits.median() >= API_DIGITS
    if len(stem) < len(said):
        return not ("index" in said and is_number and column.max() > 10 * len(column))
    # `Wellbore` as horizontal or vertical, or `Student` as 0 or 1, names only a kind.
    kinds = 2 if is_number else 0 if digits.any() else 4 if stem[-1] in words.WELLS else 12
    # "Distance to well" and "New customer" only end in such a word.
    return (words.WELLS | words.PEOPLE).issuperset(stem) and (stem == ["well"] or distinct > kinds)


def _subject_word(said: tuple[str, ...]) -> str:
    return "well" if words.WELLS.intersection(said) else "person or an account"


def _variety_of_an_id(said: tuple[str, ...], is_text: bool, distinct: int) -> float:
    """The share of different values above which this name makes an id. At 1, none does."""
    *before, last = said or [""]
    if last in words.KEYS or said[:1] == ("id",):
        return 0.5
    if is_text:
        owner = before[-1] if before and last in _NAMING else last
        # A lease is a label like any other, until there are too many to rank.
        is_label = owner in words.HOLDINGS and distinct <= MOST_HOLDINGS
        return 1 / 3 if owner in words.DOCUMENTS | words.PERSONAL and not is_label else 1
    if last in words.NUMBERINGS:
        # Not a Reynolds number, a brittleness index or a number of stages.
        is_id = not before or last == "code" or before[-1] in words.ROWS | words.DOCUMENTS
    else:
        is_id = last in words.PERMITS or (not before and last in {"row", "sample", "record", "obs"})
    return NEARLY_UNIQUE if is_id else 1


def _is_counter(name: str, column: pd.Series) -> bool:
    """0, 1, 2, … or 1001, 1002, …, in any order. Days and depths are measurements."""
    said = words.letters(name)
    if (
        kind_of(column) != "number"
        or _MEASURES.intersection(said)
        or column.count() < FEWEST_COUNTED
    ):
        return False
    if words.is_placeholder(name) and not {"#", "i", "n"}.intersection(said):
        return False
    low, high, rows = column.min(), column.max(), column.count()
    starts_a_count = low in (0, 1, 101, 1001, 10_001) or low >= 100_000
    is_dense = starts_a_count and high - low < 1.05 * rows and column.nunique() >= 0.98 * rows
    return bool(is_dense or said == ("unnamed",))


def _is_ranking(name: str, columns: dict[str, pd.Series], response: str) -> bool:
    """Places from 1 to n that go with the response, and not because they follow a sorted column.

    The order of the rows plays no part, so shuffling them changes no role.
    """
    column, y = columns[name], columns[response]
    if column.min() > 1 or _COUNTING.issuperset(words.letters(name)):
        return False
    if strength(column, y.rank()) * np.sqrt(y.count()) <= BEYOND_CHANCE:
        return False
    order = np.argsort(column.to_numpy())[: column.count()]
    return not any(_is_sorted_by(c.iloc[order].dropna()) for n, c in columns.items() if n != name)


def _is_sorted_by(column: pd.Series) -> bool:
    """Names that are all different are left out, since their order says nothing of a result."""
    is_names = kind_of(column) == "category" and column.is_unique
    return (
        len(column) >= FEWEST_COUNTED and _is_in_order(column) and varies(column) and not is_names
    )


def _is_in_order(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def counts_rows(name: str, column: pd.Series) -> bool:
    """Whether the column counts up or down the rows as they stand."""
    return is_whole(column) and _is_in_order(column.dropna()) and _is_counter(name, column)


def _is_long_code(name: str, column: pd.Series) -> bool:
    """Ten or more digits behind one prefix, as in an API number under any name."""
    if kind_of(column) != "number" or words.is_placeholder(name):
        return False
    low, high = column.min(), column.max()
    is_epoch = any(1e9 * scale < low < 2.2e9 * scale for scale in (1, 1000))
    is_amount = (_MEASURES | words.SUMMARIES).intersection(words.letters(name))
    if is_epoch or is_amount or not 1e9 <= low <= high < min(1e15, 1.1 * low):
        return False
    # Amounts in a tiny unit are all multiples of a large number. A 14-digit API ends in 0000.
    return bool(np.gcd.reduce(column.dropna().to_numpy().astype(np.int64)) <= 10_000)


def best_id(found: dict[str, Identifier]) -> str | None:
    """The id that best names a row. Counts decide little, so that it stays from week to week."""

    def merit(name: str) -> tuple[bool, ...]:
        one, is_nearly_unique = found[name], found[name].variety > NEARLY_UNIQUE
        return is_nearly_unique, one.names_subject, one.is_key, *_readability(name, one)

    return max(
        (n for n in sorted(found) if found[n].variety > ONE_TO_A_ROW), key=merit, default=None
    )


def _readability(name: str, one: Identifier) -> tuple[bool, ...]:
    """A name, then a key, then a number such as 1H that is unique only within its lease."""
    said = set(words.letters(name))
    return "name" in said, bool(said & (words.KEYS | {"api", "uwi"})), one.is_text


def thing_measured(found: dict[str, Identifier], features: dict[str, pd.Series]) -> str | None:
    """The column that names what the rows are samples of, by its name or else by its values."""
    keys = [one for one in found.values() if one.is_key and one.variety > ONE_TO_A_ROW]
    named = [
        n for n in sorted(found) if found[n].names_subject and found[n].variety <= ONE_TO_A_ROW
    ]
    if named and not keys:
        return max(named, key=lambda name: (found[name].variety, *_readability(name, found[name])))
    # Where each row is a well of its own, a label can only be its pad or its place.
    return None if any(one.names_subject for one in keys) else _label_of_constants(features)


def _label_of_constants(features: dict[str, pd.Series]) -> str | None:
    """The label within which most features are constant. A date is when, not what, was measured."""
    labels = [name for name, column in sorted(features.items()) if _may_name_things(column)]
    if not labels:
        return None
    rows = spread_out(np.arange(len(features[labels[0]])), JUDGED_ROWS)
    table = pd.DataFrame({n: c.iloc[rows] for n, c in features.items() if kind_of(c) != "date"})
    codes = {name: pd.factorize(column)[0] for name, column in table.items()}
    # A column that is nearly always the same is constant within any label.
    codes = pd.DataFrame(
        {n: c for n, c in codes.items() if np.bincount(c + 1).max() < NEARLY_UNIQUE * len(c)}
    )
    merits = {}
    for label in (name for name in labels if name in codes):
        things = codes[(codes[label] >= 0) & codes[label].duplicated(keep=False)]
        if len(things) > len(rows) / 2 and things[label].nunique() >= FEWEST_THINGS:
            others = things.drop(columns=label)
            by_thing = others.groupby(things[label])
            is_constant = (by_thing.min() == by_thing.max()).mean() > NEARLY_UNIQUE
            are_numbers = table.dtypes[others.columns].eq(float)
            if is_constant.mean() > 0.5 and is_constant[are_numbers].mean() > 0.5:
                merits[label] = is_constant.sum(), kind_of(features[label]) == "category"
    return max(merits, key=merits.__getitem__, default=None)


def _may_name_things(column: pd.Series) -> bool:
    """Text, or numbers that only count: 1, 2, 3 and so on."""
    if not is_whole(column):
        return kind_of(column) == "category"
    return column.min() in (0, 1) and FEWEST_THINGS <= column.max() <= column.nunique()
