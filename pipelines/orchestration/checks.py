"""Asset checks: those that block a bad refresh, and those that only warn."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from inspect import getdoc

import dagster as dg
import pandas as pd

from pipelines.errors import Damaged
from pipelines.orchestration.lineage import key_of
from pipelines.orchestration.metadata import escaped, listing
from pipelines.past import stored
from pipelines.runs.guards import Guard, guards_of
from pipelines.runs.run import Run
from pipelines.runs.studies import Study
from pipelines.store import records
from ranking_ops.change import Change, ForecastCheck
from ranking_ops.results import Results
from ranking_ops.settings import Settings
from ranking_ops.sources.raw import TableError

MODERATE_VIF = 5
SEVERE_VIF = 10

Outcome = tuple[pd.DataFrame, str]
"""The rows that give cause for a warning, and a sentence."""


def coverage(table: pd.DataFrame, settings: Settings) -> Outcome:
    """Every column is measured in at least `min_coverage` of the rows."""
    least = settings.min_coverage
    sparse = table[1 - table["missing"] < least]
    return (
        sparse,
        f"{len(sparse)} of {len(table)} columns are measured in under {least:.0%} of rows.",
    )


def values_in_range(table: pd.DataFrame, settings: Settings) -> Outcome:
    """No value is outside the plausible `ranges` that the study gives."""
    outside = table[table["check"] == "out_of_range"]
    return outside, f"{len(outside)} of {len(settings.ranges)} given ranges are exceeded."


def no_warnings(table: pd.DataFrame, settings: Settings) -> Outcome:
    """No other finding is a warning: extreme values, duplicates, spikes at zero and so on."""
    warnings = table[(table["severity"] == "warning") & (table["check"] != "out_of_range")]
    return warnings, f"{len(warnings)} of {len(table)} findings are warnings."


def vif_bands(table: pd.DataFrame, settings: Settings) -> Outcome:
    """No feature is nearly a sum of others: a VIF of 5 to 10 is moderate, and over 10 severe."""
    severe = table[table["score"] > SEVERE_VIF]
    moderate = table["score"].between(MODERATE_VIF, SEVERE_VIF).sum()
    return severe, f"VIF is severe for {len(severe)} features, and moderate for {moderate}."


def has_signal(table: pd.DataFrame, settings: Settings) -> Outcome:
    """Some model predicts the response on held-out rows."""
    return table[table["verdict"] == "no_signal"], table["headline"].iloc[0]


def no_material_change(table: pd.DataFrame, settings: Settings) -> Outcome:
    """Nothing moved since the last successful run by more than noise explains."""
    return table[table["material"]], Change.of(table).headline


def forecast_held(table: pd.DataFrame, settings: Settings) -> Outcome:
    """The last run's forecast was neither biased nor too sure for the wells that came in."""
    check = ForecastCheck.of(table)
    return table.iloc[:0] if check.is_sound else table, check.headline


WARNINGS: dict[str, list[Callable[[pd.DataFrame, Settings], Outcome]]] = {
    "completeness": [coverage],
    "findings": [values_in_range, no_warnings],
    "vif": [vif_bands],
    "study_verdict": [has_signal],
    "change": [no_material_change],
    "forecast_check": [forecast_held],
}


def specs(study: Study, partitions: dg.PartitionsDefinition | None) -> list[dg.AssetCheckSpec]:
    """The guards sit on the sources, so that they can speak even when no table can be made."""
    guards = [(guard.name, guard.table, guard.description) for guard in guards_of(study)]
    warnings = [(c.__name__, step, getdoc(c)) for step, checks in WARNINGS.items() for c in checks]
    return [
        dg.AssetCheckSpec(
            name,
            asset=key_of(study, asset),
            description=description,
            blocking=asset not in WARNINGS,
            partitions_def=partitions,
        )
        for name, asset, description in guards + warnings
    ]


def guard_result(study: Study, guard: Guard, seen: str, passed: bool = True) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=passed,
        asset_key=key_of(study, guard.table),
        check_name=guard.name,
        description=escaped(seen),
        metadata={} if passed else {"cause": seen},
    )


def warnings_of(
    study: Study, step: str, results: Results | None, wanted: Collection[str], preface: str = ""
) -> Iterator[dg.AssetCheckResult]:
    for check in (check for check in WARNINGS.get(step, []) if check.__name__ in wanted):
        rows, sentence = pd.DataFrame(), "Skipped, because there is no table to check."
        with suppress(Damaged):
            if results and (table := results.get(step)) is not None:
                rows, sentence = check(table, results.settings)
        yield dg.AssetCheckResult(
            passed=rows.empty,
            asset_key=key_of(study, step),
            check_name=check.__name__,
            severity=dg.AssetCheckSeverity.WARN,
            description=escaped(preface + sentence),
            metadata={} if rows.empty else listing("rows", rows),
        )


def unreached(
    study: Study, run: Run, pending: Collection[str], cause: str
) -> Iterator[dg.AssetCheckResult]:
    """Dagster shows a check that a failed run never came to as failed, so each gets an answer.

    The first guard of the table at fault refused. The warnings speak of the ranking that stands.
    """
    last = records.latest(run.study.name)
    standing = stored.ranking_of(last) if last else None
    preface = f"In the last good ranking, of {last.date}: " if last else ""
    for step in WARNINGS:
        yield from warnings_of(run.study, step, standing, pending, preface)
    if guards := [guard for guard in guards_of(study) if guard.name in pending]:
        blamed = run.error.table if isinstance(run.error, TableError) else None
        refusing = next((guard for guard in guards if guard.table == blamed), guards[0])
        for guard in (guard for guard in guards if guard is not refusing):
            yield guard_result(study, guard, f"Skipped, because {refusing.name} refused the table.")
        yield guard_result(study, refusing, cause, passed=False)
