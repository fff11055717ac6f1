"""Each effect as a reader would say it: from what to what, by how much, and how sure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ranking_ops.explain.labels import number
from ranking_ops.report.reported_run import ReportedRun

CLEAR = 2
"""An effect this many times its 90% margin would pass at about 99.9%."""


@dataclass(frozen=True)
class Gain:
    name: str
    span: str
    size: str
    percent: str
    range: str
    certainty: str
    value: float
    low: float
    high: float
    """The last three place it on a chart. Without an interval, they are equal."""

    def __str__(self) -> str:
        return f"{self.size}{f' ({self.range})' if self.range else ''} {self.span}"


def amount_in_words(run: ReportedRun, value: float, *, unit: bool = True) -> str:
    """To three digits, in the response's units."""
    if run.has_classes:
        return number(round(100 * value, 1)) + (" points" if unit else "")
    return f"{number(float(f'{value:.3g}'))} {run.unit(run.response) if unit else ''}".strip()


def signed(run: ReportedRun, change: float, *, unit: bool = True) -> str:
    return ("+" if change > 0 else "") + amount_in_words(run, change, unit=unit)


def gain_of(run: ReportedRun, name: str, effect: pd.Series) -> Gain:
    low, high, turn = (effect[f"{end}_label"] for end in ("low", "high", "turn"))
    unit = f" {run.unit(name)}".rstrip() if pd.notna(effect["low"]) else ""
    # Format 1 has no intervals and no percentages.
    value, percent = effect["change"], effect.get("percent", np.nan)
    margin = effect.get("change_high", np.nan) - value
    span, word = f"from {low} to {high}{unit}", "peak" if effect["shape"] == "optimum" else "dip"
    # Any other feature's turn may be noise.
    is_driver = effect["verdict"] == "driver"
    if effect["span"] == "places":
        name, span = "Location", "from a poor place to a good one"
    elif effect["depends_on"]:
        span += f" on average, but it depends on {effect['depends_on']}"
    elif is_driver and effect["low"] < effect["turn"] < effect["high"]:
        value, start = (
            effect["turn_prediction"] - effect["low_prediction"],
            effect["low_prediction"],
        )
        percent = 100 * value / start if start > 0 else np.nan
        margin = _margin_between(run, name, effect)
        after = signed(run, effect["high_prediction"] - effect["turn_prediction"])
        span = f"from {low} to a {word} near {turn}{unit}, then {after} by {high}"
    elif is_driver and turn:
        span += f"; {word}s near {turn}"
    span += f", for class {effect['class']}" if len(run.classes) > 2 else ""
    share = "" if pd.isna(percent) or run.has_classes else f"{percent:+z,.0f}%".replace("-", "−")
    size = signed(run, value)
    if pd.isna(margin):
        return Gain(name, span, size, share, "", "", value, value, value)
    ends = value - margin, value + margin
    reach = " to ".join(signed(run, end, unit=False) for end in ends)
    certainty = _certainty(effect, value, margin, run.rock is not None and name in run.rock.mapped)
    return Gain(name, span, size, share, reach, certainty, value, *ends)


def _margin_between(run: ReportedRun, name: str, effect: pd.Series) -> float:
    """From the low end to the turn. The sum of the two points' margins is never too narrow."""
    curves = run.results["partial_dependence"].reindex(
        columns=["feature", "class", "value", "prediction", "prediction_high"]
    )
    curve = curves[(curves["feature"] == name) & (curves["class"] == effect["class"])]
    ends = curve[curve["value"].isin([effect["low"], effect["turn"]])]
    return (ends["prediction_high"] - ends["prediction"]).sum(skipna=False)


def _certainty(effect: pd.Series, value: float, margin: float, is_mapped: bool) -> str:
    if abs(value) <= margin:
        return "Could be nothing"
    if effect["verdict"] != "driver":
        return "Not proven"
    # A mapped feature's effect is carried on from the small differences between neighbours.
    return "Very sure" if abs(value) > CLEAR * margin and not is_mapped else "Fairly sure"


def gains(run: ReportedRun) -> dict[str, Gain]:
    """By feature, for the drivers and the controllable ones. One coordinate stands for location."""
    if (effects := run.results.get("effects")) is None:
        return {}
    is_wanted = (effects["verdict"] == "driver") | run.consensus["controllable"][effects.index]
    is_repeat = (effects["span"] == "places") & effects["span"].duplicated()
    shown = effects[is_wanted & ~is_repeat]
    return {name: gain_of(run, name, effect) for name, effect in shown.iterrows()}
