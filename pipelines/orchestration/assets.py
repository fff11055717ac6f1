"""A study's assets. One op makes them all, so that under any executor they see one snapshot."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from inspect import getdoc
from typing import Any

import dagster as dg

from pipelines.errors import OperationError
from pipelines.orchestration import checks, lifecycle, metadata, outputs
from pipelines.orchestration.instance import logs_held_open
from pipelines.orchestration.lifecycle import Options
from pipelines.orchestration.lineage import SOURCE, Asset, assets_among, key_of, name_of
from pipelines.runs import guards
from pipelines.runs.run import Run
from pipelines.runs.studies import Study
from pipelines.store import addresses, tables
from ranking_ops.errors import InputError
from ranking_ops.graph import Step

type Results = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


def assets_of(study: Study, steps: Mapping[str, Step], given: Run | None) -> dg.AssetsDefinition:
    """`given` is the command line's run. Without one, each Dagster run reads the study afresh."""
    assets = assets_among(steps)
    partitions = lifecycle.partitions_of(study)
    # Dagster still calls a check for each partition a preview.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        define = dg.multi_asset(
            name=f"{study.base_name}_ranking",
            specs=_specs(study, assets),
            check_specs=checks.specs(study, partitions),
            partitions_def=partitions,
            can_subset=True,
        )

    @define
    def ranking(context: dg.AssetExecutionContext, config: Options):  # type: ignore[no-untyped-def]
        wanted = {key.path[-1] for key in context.selected_asset_keys}
        pending = {key.name for key in context.selected_asset_check_keys}
        started = nullcontext(given) if given else lifecycle.started(context, study, config)
        with logs_held_open(context.run.run_id), started as run:
            try:
                if not given:
                    lifecycle.read_study(context, run)
                for result in _results(run, context, assets, wanted, set(pending)):
                    yield result
                    pending.discard(getattr(result, "check_name", ""))
            except Exception as error:
                cause = lifecycle.fail(run, context.instance, error)
                yield from checks.unreached(study, run, pending, cause)
                if isinstance(error, InputError | OperationError):
                    raise dg.Failure(cause, allow_retries=False) from None
                raise

    return ranking


def _specs(study: Study, assets: list[Asset]) -> list[dg.AssetSpec]:
    code = addresses.code_digest()

    def spec(name: str, about: Any, group: str, parents: list[str], kind: str) -> dg.AssetSpec:
        return dg.AssetSpec(
            key_of(study, name),
            description=getdoc(about),
            group_name=f"{study.base_name}_{group}",
            deps=[key_of(study, parent) for parent in parents],
            kinds={kind},
            code_version=addresses.code_version(about, code),
            skippable=True,
        )

    sources = [SOURCE, *study.settings.other_sources]
    parents = {asset.name: asset.parents for asset in assets} | {name_of("raw_table"): sources}
    read = {parent for asset in assets for parent in asset.parents}
    ends = [asset.name for asset in assets if asset.name not in read]
    return [
        *(spec(name, outputs.source, "ingestion", [], "file") for name in sources),
        *(spec(a.name, a.step.function, a.group, parents[a.name], "parquet") for a in assets),
        spec("report", outputs.report, "outputs", ends, "html"),
        spec("mlflow_run", outputs.mlflow_run, "outputs", ["report"], "mlflow"),
    ]


def _results(
    run: Run,
    context: dg.AssetExecutionContext,
    assets: list[Asset],
    wanted: set[str],
    checked: set[str],
) -> Results:
    def made(name: str, version: str, shown: dict[str, Any]) -> dg.MaterializeResult:
        key = key_of(run.study, name)
        # Given with the result, it would be stored once more.
        context.add_asset_metadata(shown, key)
        return dg.MaterializeResult(asset_key=key, data_version=dg.DataVersion(version))

    for name in (SOURCE, *run.study.settings.other_sources):
        if name in wanted:
            yield made(name, run.pin.tables[name].digest, outputs.source(run.pin.tables[name]))
    # A run of a few chosen assets is guarded too. Logging a stored run needs no source.
    for guard in guards.guards_of(run.study) if checked or wanted != {"mlflow_run"} else ():
        seen = guard.check(run)
        if guard.name in checked:
            yield checks.guard_result(run.study, guard, seen)
    for asset in assets:
        step = asset.step.name
        if asset.name in wanted:
            shown = metadata.of_value(run.read(step), asset.step.metric)
            path = dg.MetadataValue.path(tables.path_of(step, run.addresses[step]))
            found = {"path": path, "from_store": step not in run.computed}
            yield made(asset.name, run.addresses[step], shown | found)
        yield from checks.warnings_of(run.study, step, run.ranking, checked)
    if "report" in wanted:
        yield made("report", run.record_id, outputs.report(run, context.instance))
    if "mlflow_run" in wanted:
        shown = outputs.mlflow_run(run, context.instance)
        yield made("mlflow_run", shown["mlflow_run_id"], shown)
