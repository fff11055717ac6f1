"""Log a run's fitted models with their signatures, skill and code, and register the best."""

import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.sklearn
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from pipelines.store import tables
from pipelines.store.records import Record
from pipelines.tracking import packaging
from ranking_ops.prepare.columns import response_column
from ranking_ops.ranking import Ranking
from ranking_ops.values import Fitted

BEST_TAG = "best_model"
SAMPLE_ROWS = 5


def log_all(
    client: MlflowClient, experiment: str, run_id: str, ranking: Ranking, record: Record
) -> None:
    # With `event`, the models predict a life score, which a caller would take for a duration.
    steps = [] if ranking.settings.event else record.models
    fitted = {name: value for name in steps if isinstance(value := ranking.read(name), Fitted)}
    skills = {n: ranking.models["skill"].get(n.removesuffix("_model"), math.nan) for n in fitted}
    best_first = sorted(fitted, key=lambda n: -skills[n] if math.isfinite(skills[n]) else math.inf)
    # The forecast is what `predict` uses, so it leads, and is the one that is registered.
    best_first.sort(key=lambda name: name != "forecast")
    sample = tables.first_rows("raw_table", record.tables["raw_table"], SAMPLE_ROWS)
    sample = sample.drop(columns=response_column(ranking.columns), errors="ignore")
    logged = {}
    with TemporaryDirectory() as folder:
        code = packaging.write_code(Path(folder))
        # MLflow lists the newest model first.
        for name in reversed(best_first):
            model = fitted[name].final
            # A model computes a derived column itself.
            required = [n for n in model.feature_names_in_ if n not in ranking.settings.derive]
            predicted, inputs = model.predict(sample), _schema(sample, required)
            logged[name] = client.create_logged_model(experiment, name, run_id).model_id
            described = Model(run_id=run_id, model_id=logged[name])
            signature = ModelSignature(inputs, infer_signature(None, predicted).outputs)
            save(model, Path(folder, name), code, described, signature)
            client.log_model_artifacts(logged[name], str(Path(folder, name)))
            client.finalize_logged_model(logged[name], "READY")
    if logged:
        client.log_outputs(run_id, [LoggedModelOutput(logged[name], 0) for name in best_first])
        client.set_tag(run_id, BEST_TAG, best_first[0])
        # A run shows its latest value of a metric, which is then the best model's.
        now, scored = int(time.time() * 1000), [n for n in logged if math.isfinite(skills[n])]
        metrics = [Metric("skill", skills[n], now, 0, model_id=logged[n]) for n in scored]
        client.log_batch(run_id, metrics)


def save(model: Any, folder: Path, code: Path, described: Model, signature: ModelSignature) -> None:
    mlflow.sklearn.save_model(
        packaging.Compressed(model),
        str(folder),
        code_paths=[str(code)],
        mlflow_model=described,
        serialization_format="cloudpickle",
        signature=signature,
        pip_requirements=[*packaging.requirements()],
    )


def _schema(source: pd.DataFrame, required: list[str]) -> Schema:
    """The source's columns, since MLflow drops one that is not listed."""
    # A model reads a column as the source was read. MLflow would refuse all but one of its types.
    return Schema([ColSpec(AnyType(), name, required=name in required) for name in source])


def of_run(client: MlflowClient, experiment: str, run_id: str) -> dict[str, str]:
    """The name of each of a run's logged models, by its id."""
    found = client.search_logged_models([experiment], f"source_run_id = '{run_id}'")
    return {model.model_id: model.name for model in found}


def register_best(client: MlflowClient, name: str, run_id: str) -> None:
    run = client.get_run(run_id)
    best, logged = run.data.tags.get(BEST_TAG), of_run(client, run.info.experiment_id, run_id)
    # Release 0.1.0 tagged the id.
    model_id = next((id_ for id_ in logged if best in (logged[id_], id_)), None)
    versions = client.search_model_versions(f"run_id = '{run_id}'")
    if not model_id or any(version.name == name for version in versions):
        return
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    source = client.get_logged_model(model_id).artifact_location
    client.create_model_version(name, source, run_id, model_id=model_id)
