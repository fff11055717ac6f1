"""The embedded Dagster instance, and the runs that died in it."""

import os
import re
from contextlib import suppress
from pathlib import Path

import dagster as dg
import yaml
from dagster._core.instance.ref import InstanceRef

from pipelines import home, locks, studies, webhook
from pipelines.orchestration import FILE_TAG
from pipelines.orchestration.event_log import OpenEventLog
from pipelines.store import files
from ranking_ops.errors import InputError

CONFIG = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Capturing a run's output would start extra processes, and take over the terminal.
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    # One run already uses every core.
    "concurrency": {"runs": {"max_concurrent_runs": 2}},
    # Fails a run that died before it could take its lock.
    "run_monitoring": {"enabled": True, "start_timeout_seconds": 300},
    "retention": {"sensor": {"purge_after_days": {"skipped": 7}}},
}
KILLED = "The run's process ended before the run did. Earlier results are as they were."


def open_instance() -> dg.DagsterInstance:
    folder = home.dagster()
    # Dagster puts the path into a URL as it stands, and would write to another place.
    if re.search(r"\?|%[0-9A-Fa-f]{2}", str(folder)):
        raise InputError(
            f"Dagster cannot work in {folder}, whose path has a ? or a %. "
            "Set RANKING_OPS_HOME to another folder."
        )
    # Dagster's SQLite stores race when two processes create them.
    with locks.lock("dagster-instance"):
        if not any(folder.glob("*")) and not os.environ.get("DAGSTER_HOME"):
            # Built aside, so that a kill cannot leave half a schema.
            with files.draft_of(folder) as draft:
                files.write(draft / "dagster.yaml", yaml.safe_dump(CONFIG).encode())
                _open(draft).dispose()
        folder.mkdir(parents=True, exist_ok=True)
        return _open(folder)


def _open(folder: Path) -> dg.DagsterInstance:
    file = folder / "dagster.yaml"
    config = (yaml.safe_load(file.read_bytes()) if file.exists() else None) or {}
    overrides = {}
    if not config.keys() & {"storage", "event_log_storage", "instance_class"}:
        overrides["event_log_storage"] = {
            "module": OpenEventLog.__module__,
            "class": OpenEventLog.__name__,
            "config": {"base_dir": str(folder / "history" / "runs")},
        }
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(folder), overrides=overrides))


def fail_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """Close each run whose process is gone, so that it does not hold a place in the queue."""
    with locks.lock("abandoned-runs"):
        for run_id in locks.abandoned():
            run = instance.get_run_by_id(run_id)
            if run and not run.is_finished:
                instance.report_run_failed(run, KILLED)
                with suppress(InputError, KeyError):
                    webhook.notify(studies.load(run.tags[FILE_TAG]), "failure", KILLED, run_id)
            locks.forget(run_id)
