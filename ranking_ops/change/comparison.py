"""The table of everything that changed between two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic_core import to_json

from ranking_ops.change import Change
from ranking_ops.change.columns import column_changes, drifts, new_names
from ranking_ops.change.effects import effect_changes
from ranking_ops.change.items import Item
from ranking_ops.change.ranks import rank_changes, verdict_changes
from ranking_ops.change.rows import Match, newly_answered, row_changes
from ranking_ops.change.run_tables import RunTables
from ranking_ops.consensus.associations import Associations
from ranking_ops.graph import step
from ranking_ops.phrases import counted
from ranking_ops.prepare.roles import Roles
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.response import Response
from ranking_ops.results import Results
from ranking_ops.settings import Settings

REDEFINE_THE_RESPONSE = ("response", "per", "task", "event")
COUNTED_ROWS = ("rows_answered", "rows_added", "rows_removed", "rows_revised")
COUNTED_KINDS = {
    "columns_added": "column_added",
    "columns_removed": "column_removed",
    "settings_changed": "setting",
    "unit_jumps": "units",
}
MINOR_CHANGES = {
    "rows_answered": ("row", "with a new response"),
    "rows_added": ("row", "added"),
    "rows_removed": ("row", "removed"),
    "rows_revised": ("row", "revised"),
    "columns_added": ("column", "added"),
    "columns_removed": ("column", "removed"),
    "settings_changed": ("setting", "changed"),
}
COUNTED_IF_MATERIAL = {"drifted_columns": "psi", "ranks_moved": "rank", "verdicts_moved": "verdict"}


def between(previous: Results, current: Results) -> Change:
    new, settings = RunTables.read(current), current.settings.choices
    # Format 1 knew only of a named group.
    has_sharing = "row_sharing" in current.names
    grouped_by = current.typed("row_sharing", Sharing).grouped_by if has_sharing else []
    analysis = current["analysis_table"]
    return _table(previous, new.sharing(grouped_by), analysis, current.response, settings)


@step
def change(
    previous_run: Results,
    clean_table: pd.DataFrame,
    column_roles: Roles,
    analysis_table: pd.DataFrame,
    response: Response,
    row_sharing: Sharing,
    associations: Associations,
    consensus_rank: pd.DataFrame,
    study_verdict: pd.DataFrame,
    *,
    choices: dict[str, Any],
) -> Change:
    """What changed since the previous run: rows, columns, units, drift, ranks and settings.

    A change is material only if noise cannot explain it and it is large enough to matter.
    """
    new = RunTables.of(
        clean_table, column_roles, consensus_rank, associations.follows, study_verdict
    ).sharing(row_sharing.grouped_by)
    return _table(previous_run, new, analysis_table, response, choices)


def _table(
    previous: Results,
    new: RunTables,
    analysis: pd.DataFrame,
    response: Response,
    settings: Mapping[str, Any],
) -> Change:
    old = RunTables.read(previous)
    names = new_names(old, new)
    old = (old.renamed(names) if names else old).sharing(new.grouped_by)
    match = Match.of(old, new)
    new_settings = [*_setting_changes(previous.settings, settings)]
    # Format 1 has no forecast, and chose its drivers by another method.
    is_same_method = "forecast" in previous.names
    is_same_study = is_same_method and not new_settings and old.analysed == new.analysed
    # Causes come before their effects, so that the headline names a cause.
    items = [
        *new_settings,
        *(Item("column_renamed", b, False, f"{a} is now {b}.", a, b) for a, b in names.items()),
        *column_changes(old, new, match),
        *newly_answered(old, new, match, response.name, settings["history"]),
        *row_changes(old, new, match, response.name),
        *rank_changes(old, new, match, is_same_study),
        *effect_changes(new, analysis, response, match),
        *verdict_changes(old, new),
    ]
    converted = {item.subject for item in items if item.kind == "units"}
    for drift in drifts(old, new, match):
        items.append(replace(drift, material=False) if drift.subject in converted else drift)
    items.sort(key=lambda item: not item.material)
    table = pd.DataFrame(items, columns=list(Item.__annotations__))
    table = table.astype({"material": bool, "size": float})
    counts = _counts(table)
    return Change(table, _headline(previous, items, counts), bool(counts["material"]), counts)


def _setting_changes(previous: Settings, settings: Mapping[str, Any]) -> Iterator[Item]:
    earlier = previous.choices
    for name, value in settings.items():
        if earlier[name] != value:
            before, after = (to_json(v, fallback=str).decode() for v in (earlier[name], value))
            message = f"The setting {name} went from {before} to {after}."
            yield Item("setting", name, name in REDEFINE_THE_RESPONSE, message, before, after)


def _counts(table: pd.DataFrame) -> dict[str, float]:
    kind, material = table["kind"], table["material"]
    return {
        "material": int(material.sum()),
        **{name: int(table.loc[kind == name, "size"].sum()) for name in COUNTED_ROWS},
        **{name: int((kind == k).sum()) for name, k in COUNTED_KINDS.items()},
        **{name: int((material & (kind == k)).sum()) for name, k in COUNTED_IF_MATERIAL.items()},
        "largest_psi": float(max(table.loc[kind == "psi", "size"], default=0)),
    }


def _headline(previous: Results, items: list[Item], counts: dict[str, float]) -> str:
    since = f"since {previous.provenance.get('date') or 'the previous run'}"
    if counts["material"]:
        return f"{counted(int(counts['material']), 'material change')} {since}. {items[0].message}"
    details = ", ".join(
        f"{counted(int(counts[name]), noun)} {verb}"
        for name, (noun, verb) in MINOR_CHANGES.items()
        if counts[name]
    )
    return f"No material change {since}" + (f" ({details})." if details else ".")
