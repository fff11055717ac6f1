"""The answer, in plain words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ranking_ops.explain.labels import day
from ranking_ops.phrases import counted, listed
from ranking_ops.report.gains import Gain, amount_in_words, gains
from ranking_ops.report.news import news
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.sections.data import exclusions, findings_in_words

VERDICTS = {"usable": "Usable", "caution": "Use with caution", "no_signal": "No signal"}
EFFECTS, FINDINGS, REASONS, NAMES = 6, 3, 4, 3
HARDER = {"skill_far": "far from any other {row}", "skill_latest": "for the latest {row}s"}


@dataclass(frozen=True)
class Excerpt:
    """The first few of some lines, and how many more there are further down the page."""

    lines: list[Any]
    more: int

    @classmethod
    def of(cls, lines: list[Any], most: int) -> Excerpt:
        return cls(lines[:most], max(len(lines) - most, 0))


@dataclass(frozen=True)
class Group:
    title: str
    gains: Excerpt
    note: str = ""


def first_screen(run: ReportedRun) -> dict[str, Any]:
    verdict, found = run.results["study_verdict"].iloc[0], gains(run)
    findings = [] if run.why_absent("findings") else findings_in_words(run, 2, is_plain=True)
    shared = run.results.get("row_sharing")
    ends = [0, *(end for gain in found.values() for end in (gain.low, gain.high))]
    return {
        "headline": verdict["headline"],
        "verdict": verdict["verdict"],
        "verdict_title": VERDICTS[verdict["verdict"]],
        "basis": _basis(run, verdict),
        "news": news(run),
        "no_news": run.why_absent("change"),
        "groups": _groups(run, found),
        "legend": _legend(run, found),
        "span": (min(ends), max(ends)),
        "accuracy": _accuracy(run, verdict) if run.has_signal else [],
        "excluded": Excerpt.of(_excluded(run), REASONS),
        "findings": Excerpt.of(findings, FINDINGS),
        "is_located": shared is not None and "east" in shared,
        "has_signal": run.has_signal,
    }


def _basis(run: ReportedRun, verdict: pd.Series) -> str:
    """What the answer rests on, and any cause for caution."""
    basis = f"From {len(run.table):,} of " if len(run.table) < run.rows_supplied else "From "
    basis += counted(run.rows_supplied, run.row)
    if (lives := run.results.get("run_life")) is not None:
        basis += f" ({lives['failed'].sum():,} failed, {(~lives['failed']).sum():,} still running)"
    basis += f" and {counted(len(run.consensus), 'feature')}"
    # The file's own date says when it was copied, not how recent its rows are.
    if dates := [name for name in run.consensus.index if run.kind(name) == "date"]:
        basis += f", with {dates[0]} up to {day(run.table[dates[0]].max())}"
    cautions = verdict["reason"].partition(", but ")[2]
    return f"{basis}. But {cautions}" if cautions else f"{basis}."


def _groups(run: ReportedRun, found: dict[str, Gain]) -> list[Group]:
    def group(title: str, names: list[str], note: str = "") -> Group:
        chosen = sorted((found[name] for name in names), key=_merit)
        return Group(title, Excerpt.of(chosen, EFFECTS), note)

    if not found:
        return []
    if levers := [name for name in found if run.consensus.at[name, "controllable"]]:
        first, given = group("What you can change", levers), "What you cannot change"
    # Without a map, nothing tells a design from the rock, and there is no guess.
    elif run.rock and (levers := [name for name in found if name in run.rock.designs]):
        guess = f"A guess, as neighbouring {run.rows} differ in these. `controllable` sets them."
        first = group("What you can probably change", levers, guess)
        given = "What you probably cannot"
    else:
        remedy = "To set apart what you can change, name it under `controllable`."
        return [group("What makes the difference", list(found), remedy)]
    rest = [name for name in found if name not in levers]
    return [first, group(given, rest)] if rest else [first]


def _merit(gain: Gain) -> tuple[float, float]:
    """The least that it is likely to give, so that a sure gain comes before a wild one."""
    return -max(gain.low, -gain.high, 0), -abs(gain.value)


def _legend(run: ReportedRun, found: dict[str, Gain]) -> str:
    if not found:
        return ""
    if len(run.classes) > 2:
        of = f"the chance of a class of {run.response}, in percentage points"
    elif run.has_classes:
        of = f"the {run.outcome(run.classes[1])}, in percentage points"
    else:
        of = f"{run.outcome()} for one {run.row}"
    ranges = " Its range holds 9 times in 10." if any(gain.range for gain in found.values()) else ""
    return f"Each figure is the change in {of}.{ranges}"


def _accuracy(run: ReportedRun, verdict: pd.Series) -> list[str]:
    """How far off a forecast is: the main sentence, then others."""
    if run.has_classes:
        return _accuracy_of_classes(run)
    if run.results.settings.event or (forecasts := run.forecasts) is None:
        return []
    actual = run.table[run.response]
    typical, bad = (actual - forecasts["mean"]).abs().quantile([0.5, 0.8])
    explained = [f"{_share(verdict['skill'])} of the differences between {run.rows}"]
    explained += [
        f"{_share(verdict[check])} {where.format(row=run.row)}"
        for check, where in HARDER.items()
        if check in verdict
    ]
    return [
        f"A forecast for one {run.row} is typically off by {amount_in_words(run, typical)}.",
        f"One in five is off by over {amount_in_words(run, bad)}, and the middle {run.row} has "
        f"{amount_in_words(run, actual.median())}.",
        f"The models explain {explained[0]}"
        + (f" ({'; '.join(explained[1:])})." if explained[1:] else "."),
    ]


def _share(skill: float) -> str:
    return f"{min(max(skill, 0), 0.99):.0%}"


def _accuracy_of_classes(run: ReportedRun) -> list[str]:
    if (checked := run.results.get("model_check")) is None:
        return []
    check = checked.iloc[0]
    right = f"The forecast is right for {check['accuracy']:.0%} of {run.rows}."
    guess = f"Always guessing the commonest class gets {check['majority_accuracy']:.0%}."
    if len(run.classes) > 2:
        return [right, guess]
    no, yes = run.classes
    told = (
        f"Given one {run.row} where {run.response} is {yes} and one where it is {no}, the model "
        f"tells which is which {100 * check['auc']:.0f} times in 100."
    )
    return [told, "A coin would get 50.", right, guess]


def _excluded(run: ReportedRun) -> list[tuple[str, str]]:
    responses = run.results["clean_table"][run.response]
    lost = {
        "filtered out": run.rows_supplied - len(responses),
        f"no value of {run.response}": responses.isna().sum(),
        "a gap in a feature": responses.count() - len(run.table),
    }
    lines = [(counted(count, run.row), why) for why, count in lost.items() if count]
    for why, names in exclusions(run).items():
        lines.append((f"Column{'s' * (len(names) > 1)} {listed(names, NAMES)}", why))
    return lines
