"""Run a study's job in this process, recorded in the Dagster instance like any other run."""

import sqlite3

import dagster as dg
from sqlalchemy.exc import DBAPIError

from pipelines.errors import OperationError
from pipelines.orchestration import LOCATION, SEEN_TAG, STUDY_TAG, jobs, lifecycle
from pipelines.orchestration.instance import logs_held_open, open_instance
from pipelines.orchestration.lineage import key_of
from pipelines.runs import publish
from pipelines.runs.run import Run
from pipelines.store import home, locks

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute(run: Run, only_tracking: bool) -> None:
    """Leaves the cause of a failure in `run.error`."""
    try:
        _execute(run, only_tracking)
    except (DBAPIError, sqlite3.Error) as error:
        # A full disk stops Dagster's own bookkeeping too. The next run closes this one.
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        failure = OperationError(f"Dagster cannot write to {home.dagster()}: {cause}.")
        if not run.error:
            run.error = failure
            publish.announce_failure(run.study, str(failure), run.id)


def _execute(run: Run, only_tracking: bool) -> None:
    definitions = jobs.definitions_of(run.study, run.steps, run)
    job = definitions.resolve_job_def(jobs.job_name(run.study))
    tags = {
        STUDY_TAG: run.study.name,
        SEEN_TAG: lifecycle.sign_of(run.study, run.fingerprint),
        # These two put the run on the job's page.
        "dagster/code_location": LOCATION,
        ".dagster/repository": f"__repository__@{LOCATION}",
    }
    with open_instance() as instance, logs_held_open(run.id):
        lifecycle.add_partitions(instance, run.study, [run.study])
        claim = locks.Claim(run.id)
        try:
            result = job.execute_in_process(
                QUIET,
                instance,
                partition_key=run.study.label if run.study.is_repeated else None,
                raise_on_error=False,
                asset_selection=[key_of(run.study, "mlflow_run")] if only_tracking else None,
                run_id=run.id,
                tags=tags,
            )
        except BaseException:
            claim.abandon()
            raise
        finally:
            run.close()
        claim.settle()
    if result.dagster_run.status is dg.DagsterRunStatus.CANCELED:
        raise KeyboardInterrupt
    if not result.success and not run.error:
        failures = [event.step_failure_data.error for event in result.get_step_failure_events()]
        cause = next((error.message.strip() for error in failures if error), "no cause was given")
        run.error = OperationError(f"Dagster run {run.id} failed: {cause}")
