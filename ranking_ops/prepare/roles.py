"""A role for every column, with its reason."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ranking_ops import words
from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import listed
from ranking_ops.prepare import identifiers
from ranking_ops.prepare.assemble.derived import derived_outcomes
from ranking_ops.prepare.cleaning import CleanTable
from ranking_ops.prepare.columns import RANKED, decimal_years, kind_of, spread_out, varies
from ranking_ops.prepare.coordinates import coordinates_among
from ranking_ops.prepare.echoes import Leak
from ranking_ops.prepare.identifiers import Identifier
from ranking_ops.prepare.listwise import usable_rows
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.outcomes import other_outcomes
from ranking_ops.prepare.run_life import known_after_failure
from ranking_ops.prepare.task import read_response
from ranking_ops.settings.screening import Split
from ranking_ops.settings.table import Role
from ranking_ops.sources.raw import RawTable
from ranking_ops.sources.reading import Guess
from ranking_ops.values import Table

Columns = dict[str, pd.Series]
Assigned = dict[str, tuple[str, str]]
"""By column: its role, and the reason."""

JUDGED_ROWS = 5000
SAMPLE_LABELS = {"train", "training", "test", "testing", "val", "valid", "validation", "holdout"}
_READINGS = {"number": "it holds numbers", "date": "it holds dates", "category": "it holds labels"}


@dataclass(frozen=True, eq=False)
class Roles(Table):
    id_column: str | None = None
    group_column: str | None = None
    guesses: list[Guess] = field(default_factory=list)
    """All so far: those of reading, of cleaning and of roles."""


@step
def column_roles(
    raw_table: RawTable,
    clean_table: CleanTable,
    *,
    response: str,
    task: str | None,
    per: str | None,
    event: str | None,
    features: list[str] | None,
    exclude: list[str],
    roles: dict[str, Role],
    id: str | None,
    group: str | Literal[False] | None,
    coordinates: list[str],
    split: Split | None,
    missing: str,
    min_coverage: float,
) -> Roles:
    """Each column's role and the reason for it, with its kind, its unit and the share missing."""
    columns: Columns = dict(clean_table.frame.items())
    response = resolve(response, columns, "response column")
    answered = columns[response].notna().to_numpy()
    are_classes, reading = read_response(response, columns[response][answered], task)
    chosen = _chosen(columns, response, features, exclude, roles, id, group, coordinates, split)

    free = {name: column for name, column in columns.items() if name not in chosen}
    ids = _identifiers(columns, response, raw_table)
    are_wells = any(words.WELLS.intersection(words.letters(name)) for name in ids)
    undivided = columns[response] * columns[resolve(per, columns, "column")] if per else None
    kept = [name for name in chosen if chosen[name][0] in RANKED]
    candidates = {n: columns[n] for n in [*free, *kept] if n not in ids}
    leaks = _counters(candidates, raw_table)
    leaks |= _outcomes(candidates, columns[response], undivided, are_classes, are_wells)
    places = coordinates_among(free)
    found = {
        name: _guess(name, c, ids.get(name), leaks.get(name), name in places)
        for name, c in free.items()
    }
    made = raw_table.outcomes | known_after_failure(columns, event)
    found |= {name: ("outcome", why) for name, why in made.items() if name in free}
    found |= chosen
    found |= derived_outcomes(raw_table.derived, found, chosen)

    group_column = _group(columns, group, roles, found, ids, chosen)
    unlisted = [name for name in free if features is not None and found[name][0] in RANKED]
    found |= dict.fromkeys(unlisted, ("excluded", "it is not among `features`"))
    _set_aside_unusable(found, columns, response, chosen, min_coverage, missing)

    table = pd.DataFrame(
        [(*found[name], 1 - c.count() / len(c), kind_of(c)) for name, c in columns.items()],
        pd.Index(list(columns), name="column"),
        ["role", "reason", "missing", "kind"],
    )
    table["unit"] = [clean_table.units.get(name, "") for name in columns]
    if are_classes:
        table.loc[response, "kind"] = "category"
    named = [n for n in sorted(chosen) if chosen[n][0] == "id"]
    automatic = identifiers.best_id({n: one for n, one in ids.items() if found[n][0] == "id"})
    id_column = resolve(id, columns, "column") if id else next(iter(named), automatic)
    guessed = {
        n: found[n] for n in sorted(found) if found[n] != chosen.get(n) and n not in unlisted
    }
    # Neither the wells' names nor a constant could be ranked, so leaving them out is no guess.
    certain = {
        *made,
        *(
            n
            for n in ids
            if ids[n].is_text and ids[n].is_key and (n == id_column or ids[n].variety == 1)
        ),
    }
    unsure = {n: guessed[n] for n in guessed if n not in certain and varies(columns[n])}
    guesses = [*clean_table.guesses, *_guesses(unsure, leaks)]
    notes = filter(None, [reading, *_left_out({n: role for n, (role, _) in guessed.items()})])
    return Roles(table, id_column, group_column, guesses, notes=tuple(notes))


def _chosen(
    columns: Columns,
    response: str,
    features: list[str] | None,
    exclude: list[str],
    roles: dict[str, Role],
    id: str | None,
    group: str | Literal[False] | None,
    coordinates: list[str],
    split: Split | None,
) -> Assigned:
    """The roles that the settings give. A later setting wins, and `features` is the last."""
    given: list[tuple[str, list[str], str]] = [
        ("coordinates", coordinates, "coordinate" if features is None else "excluded"),
        ("split", [split.column] if split else [], "excluded"),
        ("exclude", exclude, "excluded"),
        ("id", [id] if id else [], "id"),
        ("group", [group] if group else [], "group"),
        *(("roles", [name], role) for name, role in roles.items()),
        ("features", features or [], "feature"),
    ]
    chosen = {}
    for setting, names, role in given:
        for name in (resolve(name, columns, f"`{setting}` column") for name in names):
            if name == response:
                raise InputError(f"{response!r} is the response. Remove it from `{setting}`.")
            chosen[name] = role, f"it is named in `{setting}`"
    return chosen | {response: ("response", "it is the column to explain")}


def _identifiers(columns: Columns, response: str, raw_table: RawTable) -> dict[str, Identifier]:
    found = {
        name: identifiers.identify(
            name, columns, raw_table.frame[name], name in raw_table.index_columns, response
        )
        for name in columns
        if name != response
    }
    return {name: one for name, one in found.items() if one}


def _counters(candidates: Columns, raw_table: RawTable) -> dict[str, Leak]:
    """A row counter is no id if it goes with the response, as the order of drilling can."""
    reason = "it counts the rows, and they may be sorted by a result"
    counters = [name for name in candidates if identifiers.counts_rows(name, raw_table.frame[name])]
    return {name: Leak(name, reason, is_proven=False) for name in counters}


def _outcomes(
    columns: Columns,
    response: pd.Series,
    undivided: pd.Series | None,
    are_classes: bool,
    are_wells: bool,
) -> dict[str, Leak]:
    rows = spread_out(np.flatnonzero(response.notna()), JUDGED_ROWS)
    sample = (
        columns if len(rows) == len(response) else {n: c.iloc[rows] for n, c in columns.items()}
    )
    y = response.iloc[rows]
    if kind_of(y) == "date" and not are_classes:
        y = decimal_years(y)
    leaks = other_outcomes(sample, y, are_classes, are_wells)
    if undivided is not None:
        whole = other_outcomes(sample, undivided.iloc[rows].rename(y.name), are_classes, are_wells)
        leaks |= {name: leak for name, leak in whole.items() if leak.is_proven}
    return leaks


def _guess(
    name: str, column: pd.Series, identifier: Identifier | None, leak: Leak | None, is_place: bool
) -> tuple[str, str]:
    kind = kind_of(column)
    if identifier and identifier.is_text and not identifier.is_key:
        texts = column.dropna().head(200)
        if texts.str.count(r"[a-z]{2}\s").mean() >= 4:
            return "excluded", "it is free text"
        if texts.str.fullmatch(r"\W?\d[\d,.]* ?[^\d\s]{1,8}").mean() > 0.9:
            return "excluded", f"it has mixed or unknown units, as in {texts.iloc[0]!r}"
    if identifier and (identifier.is_key or not is_place):
        return "id", identifier.reason
    if leak and leak.is_proven:
        return "outcome", leak.reason
    if is_place:
        return "coordinate", "it is named like a coordinate, and is ranked"
    levels = column.dropna().unique() if kind == "category" else []
    if len(levels) > 1 and SAMPLE_LABELS.issuperset(level.lower() for level in levels):
        return "excluded", "it marks training and test rows"
    return "feature", _READINGS[kind]


def _group(
    columns: Columns,
    group: str | Literal[False] | None,
    roles: dict[str, Role],
    found: Assigned,
    ids: dict[str, Identifier],
    chosen: Assigned,
) -> str | None:
    """The column to hold rows out by. An inferred one gets its role here."""
    named = [name for name, role in roles.items() if role == "group"] + ([group] if group else [])
    groups = sorted({resolve(name, columns, "`group` column") for name in named})
    if len(groups) > 1:
        raise InputError(f"Only one column can be the group, not {listed(groups)}. Keep one.")
    if groups or group is False:
        return groups[0] if groups else None
    features = {n: c for n, c in columns.items() if found[n][0] in RANKED}
    name = identifiers.thing_measured(ids, features)
    if name is None or columns[name].nunique() < 2:
        return None
    # A column that is only left out of the ranking still ties its rows together.
    if name not in chosen:
        count = columns[name].nunique()
        found[name] = (
            "group",
            f"rows are samples within its {count:,} values, and are held out by it",
        )
    return name if found[name][0] in ("group", "excluded", "id") else None


def _set_aside_unusable(
    found: Assigned,
    columns: Columns,
    response: str,
    chosen: Assigned,
    min_coverage: float,
    missing: str,
) -> None:
    """Exclude the columns that are too sparse, then those that do not vary in the rows left."""
    answered = columns[response].notna().to_numpy()

    def ranked() -> list[str]:
        return [name for name in columns if found[name][0] in RANKED]

    def exclude_constants(rows: np.ndarray, reason: str) -> None:
        for name in ranked():
            if not varies(columns[name], rows):
                found[name] = "excluded", reason

    for name in ranked():
        coverage = pd.notna(columns[name].array)[answered].mean()
        if not coverage:
            found[name] = "excluded", "it has no values in the rows with a response"
        elif coverage < min_coverage and name not in chosen:
            percent = np.floor(coverage * 1000) / 10
            share = f"{percent:g}%" if percent else f"{coverage * answered.sum():,.0f}"
            found[name] = "excluded", f"it is measured in only {share} of the rows with a response"
    exclude_constants(answered, "it is constant")
    used = usable_rows([columns[name] for name in ranked()], columns[response], missing)[0]
    if 0 < used.sum() < answered.sum():
        exclude_constants(used, "it is constant in the rows without gaps")


def _left_out(guessed: dict[str, str]) -> Iterator[str]:
    for role, what in {"id": "ids", "outcome": "other outcomes", "excluded": "unusable"}.items():
        if names := [name for name in guessed if guessed[name] == role]:
            yield f"Left out of the ranking as {what}: {listed(names, 12)}."


def _guesses(unsure: Assigned, leaks: dict[str, Leak]) -> Iterator[Guess]:
    by_reason = defaultdict(list)
    for name, (role, reason) in unsure.items():
        if role not in RANKED:
            by_reason[role, reason].append(name)
        elif name in leaks:
            doubt = (
                f"{name} may be an outcome, since {leaks[name].reason} (set `roles: "
                f"{{{name}: outcome}}` if it is, and `feature` if not)"
            )
            yield Guess([name], f"{doubt}.", doubt=doubt)
    for (role, reason), names in by_reason.items():
        undo = "`group: false`" if role == "group" else f"`roles: {{{names[0]}: feature}}`"
        yield Guess(names, f"Not ranked: {listed(names, 20)}, as {reason}. {undo} undoes that.")
