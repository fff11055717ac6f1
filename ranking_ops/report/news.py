"""On a refresh: what came in, how it did against the forecast, and whether advice changed."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from ranking_ops.change import Change, ForecastCheck
from ranking_ops.phrases import counted, listed
from ranking_ops.report.gains import amount_in_words, signed
from ranking_ops.report.prose import links, with_links
from ranking_ops.report.reported_run import ReportedRun

MISSES, CHANGES = 3, 3


@dataclass(frozen=True)
class News:
    headline: str
    lines: list[str]
    is_alarming: bool


def news(run: ReportedRun) -> News | None:
    if run.why_absent("change"):
        return None
    change = run.results.typed("change", Change)
    material = change.frame[change.frame["material"]]
    is_drift = material["kind"] == "psi"
    lines: list[str] = [with_links(run, text) for text in material["message"][~is_drift][:CHANGES]]
    is_alarming = change.material
    if not run.why_absent("forecast_check"):
        check = run.results.typed("forecast_check", ForecastCheck)
        lines += _against_the_forecast(run, check)
        is_alarming |= not check.is_sound
    lines += advice(run)
    if (levers := run.results.get("lever_changes")) is not None and len(levers):
        is_alarming |= bool(levers["advice_changed"].any())
    if is_drift.any():
        lines.append(f"Values have shifted in {listed(material['subject'][is_drift])}.")
    return News(_headline(run, change), lines, is_alarming)


def _headline(run: ReportedRun, change: Change) -> str:
    """The run's own headline goes on to details, which the lines give in plainer words."""
    verdict = re.split(r"\. | \(|\.$", change.headline)[0]
    counts = {verb: int(change.counts[f"rows_{verb}"]) for verb in ("added", "removed", "revised")}
    counts["with a new response"] = int(change.counts.get("rows_answered", 0))
    rows = ", ".join(f"{counted(n, run.row)} {verb}" for verb, n in counts.items() if n)
    return f"{rows or f'The same {run.rows}'}. {verdict}."


def _against_the_forecast(run: ReportedRun, check: ForecastCheck) -> list[str]:
    measures, worst = check.measures, check.frame.head(MISSES)
    new = counted(len(check.frame), f"new {run.row}")
    if run.has_classes:
        result = f"The last forecast was right for {measures['accuracy']:.0%} of {new}."
        details = [f"was {actual}" for actual in worst["actual"]]
    else:
        bias = measures["bias"]
        result = (
            f"For {new}, the last forecast was {abs(bias):.0%} too {'high' if bias > 0 else 'low'} "
            f"in total. {measures['within_range']:.0%} fell within its range, where 80% should."
        )
        details = [
            f"{amount_in_words(run, abs(miss))} {'above' if miss > 0 else 'below'}"
            for miss in worst["miss"]
        ]
    misses = Markup(", ").join(
        links(run, [name]) + f" ({detail})"
        for name, detail in zip(worst["id"], details, strict=True)
    )
    doubt = "" if check.is_sound else " That is worse than luck explains."
    return [result + doubt, Markup("Worst misses: {}.").format(misses)]


def advice(run: ReportedRun) -> list[str]:
    if (levers := run.results.get("lever_changes")) is None or levers.empty:
        return []
    return [
        f"The advice on {name} has changed: its effect was {signed(run, lever['change_before'])}, "
        f"and is now {signed(run, lever['change'])}."
        for name, lever in levers[levers["advice_changed"]].iterrows()
    ] or ["No advice has changed."]
