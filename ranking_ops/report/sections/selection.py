"""How many features are needed."""

import pandas as pd

from ranking_ops.consensus.dimensionality import Dimensionality
from ranking_ops.explain.labels import number
from ranking_ops.phrases import listed
from ranking_ops.report.cards import Card, Chart, Omitted, TextTable, card
from ranking_ops.report.charts import (
    Spec,
    amount,
    bars,
    chart,
    coloured,
    field,
    layer,
    line_at,
    tips,
)
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.theme import BLUE, ORANGE

ELIMINATIONS = {"rfe_linear": "linear model", "rfe_forest": "random forest"}


def _sizes(most: int) -> Spec:
    x = amount(
        "size", "Features kept", nice=False, padding=8, type="log" if most > 20 else "linear"
    )
    ticks = [1, 2, 3, 5, 10, 20, 50, 100] if most > 20 else range(1, most + 1, 1 + most // 11)
    x["axis"] |= {"values": list(ticks), "format": "d", "labelOverlap": False, "tickCount": 100}
    return x


@card("How many features are enough", "subset_curve")
def subsets(run: ReportedRun, curve: pd.DataFrame) -> Card:
    table = curve.reset_index().assign(
        low=lambda t: t["skill"] - t["skill_se"], high=lambda t: t["skill"] + t["skill_se"]
    )
    x, y = _sizes(table["size"].max()), amount("skill", "Held-out R²", zero=True)
    tooltip = tips(size="Features", feature="Joins", skill="R²")
    layers = [
        layer({"type": "area", "opacity": 0.15}, x=x, y=y | field("low"), y2=field("high")),
        layer({"type": "line", "point": True}, x=x, y=y, tooltip=tooltip),
    ]
    reading = "Skill with only the leading features, ± one standard error. "
    if selected := list(run.consensus.index[run.consensus["selected"]]):
        layers += line_at("x", len(selected), "recommended")
        reading += f"Past the dashed line, more add nothing. Recommended: {listed(selected, 12)}."
    else:
        reading += "No subset beats the average by more than luck."
    return Card(reading, [Chart(chart(table, 200, *layers))], half=True)


@card("Recursive elimination")
def elimination(run: ReportedRun) -> Card | Omitted:
    curves = [
        table[["score", "skill"]].dropna().reset_index(names="feature").assign(model=model)
        for step, model in ELIMINATIONS.items()
        if (table := run.results.get(step)) is not None
    ]
    if not curves:
        return Omitted(run.why_absent("rfe_forest"))
    table = pd.concat(curves).rename(columns={"score": "size"})
    if table.empty:
        return Omitted("no size could be scored")
    colours = {model: BLUE if "forest" in model else ORANGE for model in table["model"]}
    line = layer(
        {"type": "line", "point": True},
        x=_sizes(int(table["size"].max())),
        y=amount("skill", "R² on unseen rows", zero=True),
        color=coloured("model", colours),
        tooltip=tips(size="Features", feature="Dropped next", skill="R²"),
    )
    reading = (
        "From right to left, each model drops its weakest feature and is fitted again. A forest "
        "well above the linear model points to curves or interactions."
    )
    return Card(reading, [Chart(chart(table, 190, line))], half=True)


@card("The cost of many features", "dimensionality")
def dimensionality(run: ReportedRun, table: pd.DataFrame) -> Card:
    facts = run.results.typed("dimensionality", Dimensionality)
    bins, coverage = facts.bins, facts.coverage
    needed = [number(10**p) if p < 10 else _power_of_ten(p) for p in table["log10_rows_needed"]]
    shown = {
        "Set": table.index,
        "Features": table["features"],
        f"{run.rows.capitalize()} needed": needed,
        "Space covered": table["coverage"].map(_percent),
        "Space not in corners": table["sphere_share"].map(_percent),
    }
    reading = (
        f"To see every combination of {bins} bins a feature, ten times each, takes this many "
        f"{run.rows}; there are {len(run.table):,}. If each feature's range is {coverage:.0%} "
        "sampled, the space covered shrinks with each one added, and most of it lies in corners."
    )
    return Card(reading, [TextTable.of(pd.DataFrame(shown), figures=list(shown)[1:])])


def _power_of_ten(exponent: float) -> str:
    return "10" + f"{exponent:.0f}".translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _percent(share: float) -> str:
    return f"{number(100 * share, 2)}%" if share >= 1e-5 else "<0.001%"


@card("Where the differences come from", "structure", needs_signal=True)
def structure(run: ReportedRun, parts: pd.DataFrame) -> Card:
    shares = parts["share"].rename({"rest": "unexplained"})
    reading = f"Shares of the variance of {run.response}, on the models' scale."
    return Card(reading, [Chart(bars(shares, "Share", step=30, percent=True))], half=True)


CARDS = [structure, subsets, elimination, dimensionality]
