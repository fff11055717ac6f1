"""Pairs of features whose joint effect is more than the sum of their own."""

from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt

from ranking_ops.explain.choice import Explanation, credited, shown_outputs
from ranking_ops.explain.grids import Background, grid_of, nearest
from ranking_ops.explain.signal import NO_SIGNAL, lacks_signal
from ranking_ops.graph import step
from ranking_ops.models.fitting import Model
from ranking_ops.models.skill import Blend
from ranking_ops.parallel import each
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.response import Response
from ranking_ops.values import Fitted, Skipped

COARSE = (np.arange(6) + 0.5) / 6
FINE = (np.arange(10) + 0.5) / 10
NEGLIGIBLE = 0.02  # Of the response's standard deviation, which for a class is at most a half.


@step
def interaction_strengths(
    explained: Fitted[Model],
    model_skill: Fitted[Blend],
    analysis_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    consensus_rank: pd.DataFrame,
    study_verdict: pd.DataFrame,
    response: Response,
    row_sharing: Sharing,
    named_features: NamedFeatures,
    *,
    seed: int,
    leading: Annotated[int, Field(ge=2)] = 6,
    max_rows: PositiveInt = 30,
) -> Explanation | Skipped:
    """How far each pair of leading features, and each named pair, departs from adding up.

    `strength` is the standard deviation of the pair's partial dependence once each feature's own
    effect is removed, in the response's units. `h` is that over the deviation of the whole, which
    is Friedman's H. Both treat the two features as independent.
    """
    named = named_features.interactions
    if lacks_signal(study_verdict):
        return NO_SIGNAL
    found = combinations(consensus_rank.index.drop(row_sharing.coordinates)[:leading], 2)
    pairs = list({frozenset(pair): pair for pair in [*found, *named]}.values())
    if not pairs:
        return Skipped("there is only one feature")
    grids = _grids(pairs, analysis_table, column_roles, COARSE)
    background = Background.of(explained.final, analysis_table, max_rows, seed)
    codes, outputs = background.encoded(grids), shown_outputs(explained.final.classes_)

    def measure(pair: tuple[str, str]) -> tuple[str, float, float]:
        surface = background.average({name: codes[name] for name in pair})
        shares = [grids[name]["share"].to_numpy() for name in pair]
        by_class = [(name, *strength_of(surface[..., at], *shares)) for name, at in outputs.items()]
        return max(by_class, key=lambda measured: measured[1])

    table = pd.DataFrame(
        [(*pair, *m, pair in named) for pair, m in zip(pairs, each(measure, pairs), strict=True)],
        columns=["first", "second", "class", "strength", "h", "named"],
    ).sort_values("strength", ascending=False, kind="stable", ignore_index=True)
    spread = 0.5 if response.classes else response.values.std()
    table["negligible"] = table["strength"] < NEGLIGIBLE * spread
    return credited(table, model_skill.table, *background.notes)


def strength_of(surface: NDArray, first: NDArray, second: NDArray) -> tuple[float, float]:
    """The spread of a surface's non-additive part, and Friedman's H. Axes come as row shares."""
    first, second = first / first.sum(), second / second.sum()
    whole = surface - first @ surface @ second
    joint = whole - (whole @ second)[:, None] - first @ whole
    strength, spread = (float(np.sqrt(first @ part**2 @ second)) for part in (joint, whole))
    # Below this, an additive model's rounding error would be ranked.
    return (strength, strength / spread) if strength > 1e-9 * np.abs(surface).max() else (0.0, 0.0)


@step
def joint_dependence(
    interaction_strengths: pd.DataFrame,
    explained: Fitted[Model],
    model_skill: Fitted[Blend],
    analysis_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    *,
    seed: int,
    strongest: NonNegativeInt = 2,
    max_rows: PositiveInt = 80,
) -> Explanation | Skipped:
    """Partial dependence on two features, for the `strongest` pairs and those that are named.

    After the first, a negligible pair is left out. `rows` counts the table's rows nearest to each
    point. Where it is 0, the model is guessing.
    """
    ranked = interaction_strengths
    matters = ~ranked["negligible"] | ((ranked.index == 0) & (ranked["strength"] > 0))
    chosen = ranked[((ranked.index < strongest) & matters) | ranked["named"]]
    if chosen.empty:
        return Skipped("the model finds no interaction, and none is named in `interactions`")
    pairs = list(zip(chosen["first"], chosen["second"], strict=True))
    grids = _grids(pairs, analysis_table, column_roles, FINE)
    background = Background.of(explained.final, analysis_table, max_rows, seed)
    codes = background.encoded(grids)
    surfaces = each(lambda pair: background.average({name: codes[name] for name in pair}), pairs)
    parts = []
    for pair, output, surface in zip(pairs, chosen["class"], surfaces, strict=True):
        first, second = (
            grids[name][["value", "label"]].add_prefix(f"{side}_").assign(**{side: name})
            for side, name in zip(("first", "second"), pair, strict=True)
        )
        part = first.merge(second, how="cross")
        a, b = (nearest(analysis_table[name], grids[name]) for name in pair)
        part["class"] = output
        part["prediction"] = surface[..., shown_outputs(explained.final.classes_)[output]].ravel()
        part["rows"] = np.bincount((a * len(second) + b)[(a >= 0) & (b >= 0)], minlength=len(part))
        parts.append(part)
    table = pd.concat(parts, ignore_index=True).set_index(["first", "second", "class"])
    return credited(table.reset_index(), model_skill.table, *background.notes)


def _grids(
    pairs: list[tuple[str, str]], table: pd.DataFrame, roles: pd.DataFrame, shares: NDArray
) -> dict[str, pd.DataFrame]:
    names = dict.fromkeys(name for pair in pairs for name in pair)
    return {name: grid_of(table[name], roles.at[name, "kind"], shares) for name in names}
