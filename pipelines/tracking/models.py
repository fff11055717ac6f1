"""Log a run's fitted models with their signatures, and register the best."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.sklearn
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from ranking_ops import graph
from ranking_ops.prepare.encoding import is_category
from ranking_ops.ranking import Ranking
from ranking_ops.values import Fitted

REQUIRED = ("ranking-ops", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy")
BEST_TAG = "best_model"
SAMPLE_ROWS = 5


def log_all(client: MlflowClient, experiment: str, run_id: str, ranking: Ranking) -> None:
    features = ranking["analysis_table"].iloc[:, :-1]
    inputs = Schema([ColSpec(_type_of(ranking, features[name]), name) for name in features])
    versions = ranking.provenance["versions"]
    requirements = [f"{library}=={versions[library]}" for library in REQUIRED]
    logged = {}
    steps = graph.build()
    # Earlier stages hold whole tables, and later ones pass these same models on.
    for name in (n for n in ranking.names if n in steps and steps[n].stage == "models"):
        value = ranking.read(name)
        if isinstance(value, Fitted) and hasattr(value.final, "predict"):
            predicted = value.final.predict(features.head(SAMPLE_ROWS))
            signature = ModelSignature(inputs, infer_signature(None, predicted).outputs)
            model = client.create_logged_model(experiment, name, run_id)
            with TemporaryDirectory() as folder:
                mlflow.sklearn.save_model(
                    value.final,
                    str(Path(folder, name)),
                    mlflow_model=Model(run_id=run_id, model_id=model.model_id),
                    serialization_format="cloudpickle",
                    signature=signature,
                    pip_requirements=requirements,
                )
                client.log_model_artifacts(model.model_id, str(Path(folder, name)))
            client.finalize_logged_model(model.model_id, "READY")
            logged[name] = model.model_id
    if logged:
        client.log_outputs(run_id, [LoggedModelOutput(id_, 0) for id_ in logged.values()])
        skill = ranking.models["skill"]
        best = max(logged, key=lambda name: skill.get(name.removesuffix("_model"), -float("inf")))
        client.set_tag(run_id, BEST_TAG, logged[best])


def _type_of(ranking: Ranking, feature: pd.Series) -> Any:
    """`any` for a column that may be read as several types, since MLflow would refuse the rest."""
    if is_category(feature):
        levels = feature.cat.categories.str.lower()
        is_code = pd.to_numeric(levels, errors="coerce").notna() | levels.isin(["true", "false"])
        return AnyType() if is_code.all() else "string"
    is_date = ranking.columns.loc[feature.name, "kind"] == "date"
    return AnyType() if is_date or (feature.dropna() % 1 == 0).all() else "double"


def discard(client: MlflowClient, experiment: str, run_id: str) -> None:
    for model in client.search_logged_models([experiment], f"source_run_id = '{run_id}'"):
        client.delete_logged_model(model.model_id)


def register_best(client: MlflowClient, name: str, run_id: str) -> None:
    model_id = client.get_run(run_id).data.tags.get(BEST_TAG)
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
