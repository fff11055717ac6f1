"""The embedded Dagster instance, and the runs that died in it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import dropwhile
from pathlib import Path

import dagster as dg
import yaml

from pipelines.errors import OperationError
from pipelines.orchestration import FILE_TAG, RESULT_TAG, STUDY_TAG
from pipelines.runs import publish, studies
from pipelines.runs.studies import Study
from pipelines.store import files, home, locks, records
from pipelines.store.records import Record
from ranking_ops.errors import InputError

CONFIG = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Capturing a run's output would start extra processes, and take over the terminal.
    "compute_logs": {
        "module": "dagster.core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    # One run already uses every core.
    "concurrency": {"runs": {"max_concurrent_runs": 2}},
    # Fails a run that died before it could take its lock.
    "run_monitoring": {"enabled": True, "start_timeout_seconds": 300},
    "retention": {"sensor": {"purge_after_days": {"skipped": 7}}},
}
BUSY_SECONDS = 60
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
        if home.owns_dagster() and not any(folder.glob("*")):
            # Built aside, so that a kill cannot leave half a schema.
            with files.draft_of(folder) as draft:
                files.write(draft / "dagster.yaml", yaml.safe_dump(CONFIG).encode())
                dg.DagsterInstance.from_config(str(draft)).dispose()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return dg.DagsterInstance.from_config(str(folder))
        except Exception as error:
            # The libraries' messages may quote the database's address, with its password.
            raise OperationError(
                f"The Dagster instance in {folder} cannot be opened ({type(error).__name__}). "
                "Check its dagster.yaml, that its database is up, and that the libraries that it "
                "names, such as dagster-postgres, are installed."
            ) from None


@contextmanager
def logs_held_open(run_id: str) -> Iterator[None]:
    """Keep an idle connection to each SQLite file that this run's events go to.

    Dagster connects anew for each event, and SQLite flushes its whole log to disk whenever the
    last connection closes.
    """
    logs = [home.dagster() / "history" / "runs" / f"{name}.db" for name in ("index", run_id)]
    with ExitStack() as held:
        for path in filter(Path.exists, logs):
            # If it cannot be read, Dagster will say so.
            with suppress(sqlite3.Error):
                connection = sqlite3.connect(path, check_same_thread=False)
                held.enter_context(closing(connection)).execute("PRAGMA schema_version").fetchall()
        yield


def fail_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """Close each run whose process is gone, so that it does not hold a place in the queue."""
    with locks.lock("abandoned-runs"):
        for run_id in locks.abandoned():
            run = instance.get_run_by_id(run_id)
            if run and not run.is_finished:
                instance.report_run_failed(run, KILLED)
                instance.add_run_tags(run_id, {RESULT_TAG: KILLED})
                with suppress(InputError, KeyError):
                    publish.announce_failure(_study_of(run), KILLED, run_id)
            locks.forget(run_id)


def _study_of(run: dg.DagsterRun) -> Study:
    study = studies.load(run.tags[FILE_TAG])
    whole = records.latest(study.name)
    parts = study.parts(whole) if whole else []
    return next((part for part in parts if part.name == run.tags.get(STUDY_TAG)), study)


def remove_runs(kept: list[Record], dropped: list[Record]) -> None:
    """Delete these runs, and those before them that left no record, from the home's instance."""
    spared, recorded = ({record.run for record in some} for some in (kept, dropped))
    doomed = set(recorded)
    history = home.dagster() / "history"
    with open_instance() as instance:
        for study in {record.study for record in dropped}:
            newest_first = instance.get_runs(dg.RunsFilter(tags={STUDY_TAG: study}))
            older = list(dropwhile(lambda run: run.run_id not in recorded, newest_first))
            doomed |= {run.run_id for run in older if run.is_finished} - spared
        for run_id in filter(instance.has_run, doomed):
            instance.delete_run(run_id)
            # Dagster empties a run's own database, and leaves it at its full size.
            for path in history.glob(f"runs/{run_id}.db*"):
                path.unlink()
    for path in filter(Path.exists, (history / "runs.db", history / "runs" / "index.db")):
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
            connection.execute("VACUUM")
