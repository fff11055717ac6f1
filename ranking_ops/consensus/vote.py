"""The vote: metrics speak with their magnitudes, weighted by the skill behind them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ranking_ops.consensus.scores import MetricScores
from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.scores import Metric
from ranking_ops.values import Fitted, Skipped

# By what a metric sees: the model whose skill it borrows, and the weight that all such metrics
# share when that model is the best.
STANDING = {
    "models": ("blend", 2.0),
    "splines": ("spline", 3.0),
    "process": ("gaussian_process", 0.6),
    "linear": ("linear", 0.5),
    "forest": ("forest", 0.3),
    "one feature": ("", 0.03),
    "redundancy": ("", 0.01),
}


@step
def metric_weights(
    metric_scores: MetricScores,
    model_skill: Fitted,
    *,
    weights: dict[str, float],
    declared: Mapping[str, Metric],
) -> pd.DataFrame:
    """Each metric's weight in the vote, the held-out skill behind it, and the reason.

    `votes` says whether the metric counts in the mean rank.
    """
    skipped, models = (
        metric_scores.skipped,
        model_skill.table.fillna({"weight": 1}).to_dict("index"),
    )
    voters = [name for name in metric_scores.frame if not declared[name].abstains]
    rows = {}
    for name, kind in declared.items():
        model, standing = STANDING[kind.sees]
        if model not in models:
            # With no model's skill to borrow, it counts no more than one feature alone does.
            standing = min(standing, STANDING["one feature"][1])
        alike = sum(declared[voter].sees == kind.sees for voter in voters)
        earned = models.get(model, {}).get("weight", 1)
        weight = standing * earned / max(alike, 1)
        if name in skipped:
            weight, reason = 0.0, f"skipped, because {skipped[name]}"
        elif name in weights:
            weight, reason = weights[name], "set in the study"
        elif kind.abstains:
            weight, reason = 0.0, f"does not vote: {kind.abstains}"
        else:
            reason = _reason(kind, model, models)
        skill = np.nan if name in skipped else models.get(model, {}).get("skill", np.nan)
        rows[name] = {
            "weight": weight, "votes": name in voters, "model": model, "skill": skill,
            "reason": reason,
        }  # fmt: skip
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")
    if not table["weight"].any():
        raise InputError("Every metric has a weight of 0. Raise one in `weights`.")
    return table.sort_values("weight", ascending=False, kind="stable")


def _reason(kind: Metric, model: str, models: Mapping[Any, Any]) -> str:
    if not model:
        return "sees one feature at a time" if kind.sees == "one feature" else "sees only pairs"
    speaker = "all models, together" if model == "blend" else f"the {model.replace('_', ' ')} model"
    if model not in models:
        return f"speaks for {speaker}, which was skipped"
    skill, scale = models[model]["skill"], models[model]["scale"]
    return f"speaks for {speaker}: held-out R² {skill:.2f} on {scale}"


@step
def votes(
    metric_weights: pd.DataFrame,
    families: pd.DataFrame,
    named_features: NamedFeatures,
    *,
    declared: Mapping[str, Metric],
    **metrics: pd.DataFrame | Skipped,
) -> pd.DataFrame:
    """Each feature's own vote and its family's, and the member that stands for the family.

    A metric gives a feature the square root of its share of that metric's total. The member with
    the best vote stands for a family, unless the study prefers or keeps another.
    """
    family = families["family"]
    weight = metric_weights["weight"][lambda w: w > 0]
    merit = pd.DataFrame({name: declared[name].merit(metrics[name]) for name in weight.index})
    # Models split one effect among twins. The other metrics give each twin the whole of it.
    split = [name for name in merit if _splits_effects(name, declared[name])]
    pooled = merit.groupby(family).max()
    pooled[split] = merit[split].groupby(family).sum()
    total = pooled.sum().replace(0, 1)
    table = pd.DataFrame({"own": np.sqrt(merit / total) @ weight / weight.sum()})
    table["of_family"] = family.map(np.sqrt(pooled / total) @ weight / weight.sum())
    table = table.round(9)
    wanted = [*named_features.prefer, *named_features.keep]
    is_preferred = table.index.isin(named_features.prefer)
    # A vote is at most 1, so a kept member outranks the rest, and a preferred one outranks it.
    claim = table["own"] + 2 * table.index.isin(wanted) + 2 * is_preferred
    table["family"] = claim.groupby(family).transform("idxmax")
    return table.sort_values(["of_family", "own"], ascending=False, kind="stable")


def _splits_effects(name: str, kind: Metric) -> bool:
    return (
        kind.sees in ("models", "splines", "process", "forest") and name != "conditional_importance"
    )
