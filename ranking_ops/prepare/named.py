"""The features that the settings single out."""

from dataclasses import dataclass, field

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.inverses import is_relative
from ranking_ops.prepare.assemble.derived import inputs_of, solvable_inputs
from ranking_ops.prepare.columns import ranked_columns
from ranking_ops.prepare.names import resolve
from ranking_ops.settings.table import Role
from ranking_ops.sources.raw import RawTable
from ranking_ops.values import Table


@dataclass(frozen=True, eq=False)
class NamedFeatures(Table):
    """Each setting's ranked features, as the table spells them."""

    controllable: list[str]
    keep: list[str]
    prefer: list[str]
    interactions: list[tuple[str, str]]
    solvable: dict[str, list[str]] = field(default_factory=dict)
    """Each derived column's inputs that can give way to it, the one that it stands for first."""
    held: list[str] = field(default_factory=list)
    """The derived columns that stay as they are while another of their inputs changes."""
    replaced: dict[str, str] = field(default_factory=dict)
    """Each input that cannot be a driver, and the derived column that stands for it."""


@step
def named_features(
    column_roles: pd.DataFrame,
    raw_table: RawTable,
    clean_table: pd.DataFrame,
    *,
    features: list[str] | None,
    roles: dict[str, Role],
    controllable: list[str],
    keep: list[str],
    prefer: list[str],
    interactions: list[tuple[str, str]],
) -> NamedFeatures:
    """The columns that `controllable`, `keep`, `prefer` and `interactions` name.

    One that is not ranked is passed over with a note, since it may be constant in only one part.
    A derived ratio or difference stands for one of its inputs, unless a setting names that input.
    """
    ranked, rows = ranked_columns(column_roles), list[tuple[str, str, bool]]()

    def among(setting: str, names: list[str]) -> list[str]:
        found = [resolve(name, column_roles.index, f"`{setting}` column") for name in names]
        rows.extend((setting, name, name in ranked) for name in found)
        return [name for name in found if name in ranked]

    single = among("controllable", controllable), among("keep", keep), among("prefer", prefer)
    pairs = [among("interactions", list(pair)) for pair in interactions]
    if same := [pair[0] for pair in pairs if len(set(pair)) < len(pair)]:
        raise InputError(f"`interactions` pairs {same[0]!r} with itself. Name two features.")
    table = pd.DataFrame(rows, columns=["setting", "column", "is_ranked"])
    notes = dict.fromkeys(
        f"`{setting}` names {name}, which is not ranked: {column_roles.at[name, 'reason']}."
        for setting, name, is_ranked in rows
        if not is_ranked
    )
    whole_pairs = [(pair[0], pair[1]) for pair in pairs if len(pair) == 2]
    listed = [resolve(name, column_roles.index, "column") for name in [*(features or []), *roles]]
    named, derived = {*table["column"], *listed}, raw_table.derived
    solvable = solvable_inputs(derived, clean_table, single[0])
    held, replaced = _standing_in(derived, solvable, column_roles, single[0], named)
    notes |= dict.fromkeys(
        f"{by} stands for {name}, which is therefore not tested as a driver. "
        f"`roles: {{{name}: feature}}` undoes that."
        for name, by in replaced.items()
    )
    return NamedFeatures(table, *single, whole_pairs, solvable, held, replaced, notes=tuple(notes))


def _standing_in(
    derived: dict[str, str],
    solvable: dict[str, list[str]],
    column_roles: pd.DataFrame,
    levers: list[str],
    named: set[str],
) -> tuple[list[str], dict[str, str]]:
    """The derived columns that are held, and the inputs that they replace.

    Any two of sand, length and sand per foot give the third. Among all three the search would take
    any two, and beside the total, more sand per foot means a shorter well.
    """
    columns, is_feature = list(column_roles.index), column_roles["role"] == "feature"
    held, replaced, kept = [], dict[str, str](), set[str]()
    for name in sorted(derived, key=lambda name: name not in levers):
        if not (solvable[name] and is_feature[name]):
            continue
        stood_for = solvable[name][0]
        others = [n for n in inputs_of(name, derived, columns) if n != stood_for]
        if not is_relative(derived[name], columns):
            # A product has no total to stand for, unless the levers leave only one input free.
            held += [name] * ({name, *others} <= set(levers) and stood_for not in levers)
            continue
        if is_feature[[stood_for, *others]].all() and stood_for not in {*named, *kept, *replaced}:
            replaced[stood_for] = name
            kept.update(others)
        if name in levers or stood_for in replaced or not is_feature[stood_for]:
            held.append(name)
    for name in (name for name in derived if is_feature[name] and name not in named):
        # The same total in other units would otherwise take its place.
        if len(inputs := inputs_of(name, derived, columns)) == 1 and inputs[0] in replaced:
            replaced.setdefault(name, replaced[inputs[0]])
    return held, replaced
