"""Print a ranking in the chosen format."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from pipelines.cli.formats import as_json
from pipelines.cli.options import Format
from pipelines.cli.show import cell, grid, line
from pipelines.cli.terminal import emit, tell
from pipelines.past.stored import change_of
from pipelines.store.tables import facts_of
from ranking_ops.change import Change, ForecastCheck
from ranking_ops.ranking import Ranking
from ranking_ops.report.gains import gains
from ranking_ops.report.news import advice
from ranking_ops.report.reported_run import ReportedRun
from ranking_ops.report.spreadsheets import to_csv

SHOWN_FEATURES = 40
SHOWN_LINES = 12
SHOWN_FINDINGS = 5
ROLES_IN_USE = ("response", "feature", "coordinate")
SAMPLING = re.compile(r"\ba random [\d,]+|\d random ")
STYLES = {"driver": "bold", "no_evidence": "dim"}


def ranking(result: Ranking, output: Format, parts: pd.DataFrame | None = None) -> None:
    """`parts` holds the side-by-side ranks and effects of a study that is repeated."""
    if output is Format.json:
        emit(as_json(_everything(result) | ({} if parts is None else {"side_by_side": parts})))
    elif output is Format.csv:
        tell(result.verdict["headline"])
        for note in result.notes:
            tell(note)
        rows = result.consensus.assign(study_verdict=result.verdict["verdict"])
        emit(to_csv(rows if parts is None else rows.join(parts.iloc[:, 2:])))
    else:
        _readable(result, parts)


def _everything(result: Ranking) -> dict[str, Any]:
    change = change_of(result)
    return {
        "headline": result.verdict["headline"],
        "verdict": result.verdict,
        "consensus": result.consensus,
        "effects": result.get("effects"),
        "selected": result.selected,
        "columns": result.columns,
        "models": result.models,
        "scores": result.scores,
        "notes": result.notes,
        "findings": result.get("findings"),
        "change": change and facts_of(change) | {"rows": change.frame},
        "provenance": {key: value for key, value in result.provenance.items() if key != "history"},
    }


def _readable(result: Ranking, parts: pd.DataFrame | None) -> None:
    line(result.verdict["headline"], "bold")
    line("")
    consensus = result.consensus.head(SHOWN_FEATURES)
    grid(_digest(consensus), consensus["verdict"].map(STYLES).fillna(""))
    if hidden := len(result.consensus) - len(consensus):
        line(f"… and {hidden:,} more features. --format csv lists them all.")
    run = ReportedRun(result)
    if len(effects := _effects(run)):
        line("")
        line(_effects_title(run), "bold")
        grid(effects.head(SHOWN_FEATURES))
    _section("Recommended", [", ".join(result.selected) or "None: no feature has earned a place."])
    unused = result.columns[~result.columns["role"].isin(ROLES_IN_USE)]
    _section("Left out", (f"{c} ({row.role}): {row.reason}" for c, row in unused.iterrows()))
    notes = [note for note in result.notes if not SAMPLING.search(note)]
    if len(notes) < len(result.notes):
        notes.append("Some steps read a sample. The report and --format json say which.")
    _section("Notes", notes, len(notes))
    if (findings := result.get("findings")) is not None:
        _section("Findings", findings["message"], SHOWN_FINDINGS)
    if change := change_of(result):
        _section("What changed", _news(run, change))
    if parts is not None:
        line("")
        line("Side by side (* marks a driver)", "bold")
        grid(_starred(parts.head(SHOWN_FEATURES)))
        if not (effects := _effects_beside(parts)).empty:
            line("")
            line("Each lever's effect, from its low to its high value (90% interval)", "bold")
            grid(effects.head(SHOWN_FEATURES))


def _digest(consensus: pd.DataFrame) -> pd.DataFrame:
    verdicts = consensus["verdict"].str.replace("_", " ")
    partner = consensus["redundant_with"].fillna("")
    marks = consensus["controllable"].map({True: " (controllable)", False: ""})
    low, high = (consensus[end].map(cell) for end in ("rank_low", "rank_high"))
    shown = {
        "rank": consensus["rank"],
        "feature": consensus.index.to_series() + marks,
        "range": low.where(low == high, low + "–" + high),
        "score": consensus["score"].map("{:.3f}".format),
        "direction": consensus["direction"],
        "verdict": verdicts.where(partner == "", verdicts + " with " + partner),
    }
    return pd.DataFrame(shown).reset_index(drop=True)


def _effects_title(run: ReportedRun) -> str:
    if run.has_classes:
        return f"Effects on the chance of a class of {run.response}, in percentage points"
    return f"Effects on {run.outcome()}"


def _effects(run: ReportedRun) -> pd.DataFrame:
    """In the report's words. Format 1 has no intervals."""
    rows = [(gain.name, gain.size, gain.range, gain.span) for gain in gains(run).values()]
    return pd.DataFrame(rows, columns=["feature", "change", "90% interval", "going"])


def _news(run: ReportedRun, change: Change) -> list[str]:
    lines = [change.headline]
    if not run.why_absent("forecast_check"):
        lines.append(run.results.typed("forecast_check", ForecastCheck).headline)
    details = without_steady_columns(change.frame)["message"]
    return [*lines, *advice(run), *(text for text in details if text not in change.headline)]


def without_steady_columns(changes: pd.DataFrame) -> pd.DataFrame:
    """A change has a row for each column's drift, even where there is none."""
    return changes[changes["material"] | (changes["kind"] != "psi")]


def _starred(parts: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            label: parts[f"{label}: rank"].astype(object).map(cell)
            + parts[f"{label}: verdict"].eq("driver").map({True: " *", False: ""})
            for label in _labels(parts, "rank")
        }
    )


def _effects_beside(parts: pd.DataFrame) -> pd.DataFrame:
    def effect(row: pd.Series, label: str) -> str:
        change, low, high = (row.get(f"{label}: change{end}") for end in ("", "_low", "_high"))
        return cell(change) + (f" ({cell(low)} to {cell(high)})" if pd.notna(low) else "")

    labels = _labels(parts, "change")
    levers = parts.dropna(how="all", subset=[f"{label}: change" for label in labels])
    rows = {name: [effect(row, label) for label in labels] for name, row in levers.iterrows()}
    return pd.DataFrame.from_dict(rows, "index", columns=labels).rename_axis("feature")


def _labels(parts: pd.DataFrame, measure: str) -> list[str]:
    return [name.rpartition(": ")[0] for name in parts if name.endswith(f": {measure}")]


def _section(title: str, lines: Iterable[str], most: int = SHOWN_LINES) -> None:
    if not (lines := list(lines)):
        return
    line("")
    line(title, "bold")
    for text in lines[:most]:
        line(f"  {text}")
    if len(lines) > most:
        line(f"  … and {len(lines) - most:,} more. --format json lists them all.")
