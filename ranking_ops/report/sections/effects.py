"""By how much each feature moves the prediction."""

import numpy as np
import pandas as pd

from ranking_ops.explain.grids import RARE_LEVEL
from ranking_ops.report.cards import Card, Chart, Omitted, card
from ranking_ops.report.charts import (
    Spec,
    amount,
    chart,
    coloured,
    field,
    intervals,
    layer,
    measured,
    names,
    placed,
    tips,
)
from ranking_ops.report.gains import gain_of, gains
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.theme import CLASSES, GREY, MUTED

HEIGHT, STRIP, BINS = 170, 22, 30
BAND = ["prediction_low", "prediction_high"]


@card("From low to high", "effects")
def spans(run: ReportedRun, effects: pd.DataFrame) -> Card | Omitted:
    if not (found := gains(run)):
        return Omitted("no single effect is certain")
    table = pd.DataFrame(found.values()).rename(columns={"size": "text"})
    title = "Change in the chance" if run.has_classes else f"Change in {run.outcome()}"
    x = amount("value", title, percent=run.has_classes, zero=True)
    reading = (
        "The change in the average prediction as one feature goes from low (P10) to high (P90), or "
        "to its peak or dip. A label goes from its weakest common level to its strongest."
    )
    if table["range"].any():
        reading += " Bars are 90% intervals."
    return Card(reading, [Chart(intervals(table[["name", "value", "low", "high", "text"]], x))])


@card("The shape of each effect", "partial_dependence", "effects")
def curves(run: ReportedRun, dependence: pd.DataFrame, effects: pd.DataFrame) -> Card | Omitted:
    # Format 1 has no bands.
    has_bands = BAND[0] in dependence
    if not has_bands:
        dependence = dependence.assign(**dict.fromkeys(BAND, dependence["prediction"]))
    is_drawn = dependence["feature"].isin(gains(run))
    others, dependence = dependence["feature"][~is_drawn].unique(), dependence[is_drawn]
    if dependence.empty:
        return Omitted("no feature has a clear effect of its own")
    classes = list(dependence["class"].unique())
    of = f"chance of each class of {run.response}" if classes[1:] else run.outcome(classes[0])
    # A rare level's wide band must not flatten every other curve.
    common = dependence[dependence["value"].notna() | (dependence["share"] >= RARE_LEVEL)]
    reach = pd.concat([dependence["prediction"], *(common[end] for end in BAND)])
    scale: Spec = {"domain": [reach.min(), reach.max()], "nice": True, "clamp": True}
    axis = amount("prediction", ticks=4, percent=run.has_classes, **scale)
    by: Spec = {"tooltip": tips(*run.chances("prediction"), label="Value", prediction="Prediction")}
    if classes[1:]:
        by["color"] = coloured("class", dict(zip(classes, CLASSES * 9, strict=False)))
    charts = []
    for name, curve in dependence.groupby("feature", sort=False):
        draw = _levels if curve["value"].isna().all() else _along
        remark = str(gain_of(run, name, effects.loc[name]))
        charts.append(Chart(draw(run, name, curve, axis, by), run.titled(name), remark))
    reading = (
        f"The expected {of} if every {run.row} had this value. All share one scale. "
        + ("Bands hold 9 times in 10. " if has_bands else "")
        + f"Grey bars and counts show where the {run.rows} are."
    )
    notes = [f"Not drivers, so not drawn: {', '.join(others)}."] if len(others) else []
    if (dependence["value"].isna() & (dependence["share"] < RARE_LEVEL)).any():
        notes.append(
            f"A pale level has under {RARE_LEVEL:.0%} of the {run.rows}: too few to quote."
        )
    return Card(reading, charts, notes, across=3)


def _along(run: ReportedRun, name: str, curve: pd.DataFrame, axis: Spec, by: Spec) -> Spec:
    kind, values = run.kind(name), curve["value"]
    table = curve[["class", "label", "prediction", *BAND]].assign(value=placed(values, kind))
    counts, edges = np.histogram(run.table[name].dropna(), BINS, (values.min(), values.max()))
    bins = pd.DataFrame({"value": placed(edges[:-1], kind), "end": placed(edges[1:], kind)})
    bins["bar"] = (STRIP - 4) * counts / counts.max(initial=1)
    x = measured("value", kind, padding=6)
    y = axis | {"scale": axis["scale"] | {"range": [HEIGHT - STRIP, 0]}}
    strip = {"type": "rect", "color": GREY, "opacity": 0.6, "y2": HEIGHT}
    strip["y"] = {"expr": f"{HEIGHT} - datum.bar"}
    band: Spec = {"y": y | field(BAND[0]), "y2": field(BAND[1])}
    return chart(
        table,
        HEIGHT,
        layer(strip, bins, x=x, x2=field("end")),
        layer({"type": "area", "opacity": 0.18}, x=x, **band, **by),
        layer({"type": "line", "point": {"size": 14}}, x=x, y=y, **by),
    )


def _levels(run: ReportedRun, name: str, curve: pd.DataFrame, axis: Spec, by: Spec) -> Spec:
    table = curve[["class", "label", "prediction", "share", *BAND]]
    table = table.assign(rows=(table["share"] * run.table[name].count()).map("{:,.0f}".format))
    order = table.sort_values("prediction", ascending=False)["label"].unique()
    y = names("label", order, labelExpr="truncate(datum.label, 15, 'right', '…')")
    pale = {"condition": {"test": f"datum.share < {RARE_LEVEL}", "value": 0.3}, "value": 1}
    band = {"type": "rule", "strokeWidth": 6, "opacity": 0.2, "color": CLASSES[0]}
    count = {"type": "text", "align": "left", "x": "width", "dx": 6, "color": MUTED, "fontSize": 10}
    return chart(
        table,
        HEIGHT,
        layer(band, x=axis | field(BAND[0]), x2=field(BAND[1]), y=y, **by),
        layer({"type": "circle", "size": 55}, x=axis, y=y, opacity=pale, **by),
        layer(count, y=y, text=field("rows")),
    )
