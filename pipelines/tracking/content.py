"""What an MLflow run holds. Metrics are what people compare between runs; the rest is in tables."""

import json
import math
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from zlib import crc32

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

from pipelines.errors import Damaged
from pipelines.past import stored
from pipelines.runs import freshness
from pipelines.store import files, records, tables
from pipelines.store.records import Record
from pipelines.tracking import database, models
from ranking_ops.change import ForecastCheck
from ranking_ops.ranking import Ranking

KEY_LENGTH = 100
PARAM_LENGTH = 6000
CHARTED_FEATURES = 100
LOGGED_TABLES = (
    "consensus_rank",
    "metric_scores",
    "metric_ranks",
    "model_skill",
    "column_roles",
    "effects",
    "structure",
    "forecast_check",
    "lever_changes",
    "operator_benchmark",
)
BRACKETED_UNIT = re.compile(r"(?<=\S)\s*(\([^()]*\)|\[[^][]*\])$")


def log(client: MlflowClient, experiment: str, run_id: str, record: Record) -> None:
    params = [Param(key, value[:PARAM_LENGTH]) for key, value in _params(record)]
    client.log_batch(run_id, params=params)
    datasets = [_dataset(record, table) for table in record.source.tables]
    training = InputTag("mlflow.data.context", "training")
    client.log_inputs(run_id, [DatasetInput(dataset, [training]) for dataset in datasets])
    # Waiting for tables that were lost since the run would block every later run's logging.
    if not freshness.is_intact(record):
        client.set_tag(run_id, "incomplete", "Its stored files were lost before it was logged.")
        return
    ranking = stored.ranking_of(record)
    keys = feature_keys(ranking.consensus.index)
    now = int(time.time() * 1000)
    finite = ((k, float(v)) for k, v in _metrics(ranking, record, keys) if math.isfinite(v))
    client.log_batch(run_id, [Metric(key, value, now, 0) for key, value in finite])
    client.set_tag(run_id, "headline", ranking.verdict["headline"][:PARAM_LENGTH])
    client.set_tag(run_id, "change", record.change[:PARAM_LENGTH])
    client.log_dict(run_id, keys, "feature_keys.json")
    # MLflow's pages show these two, and set them side by side for several runs.
    client.log_table(run_id, ranking.consensus.reset_index(), "consensus.json")
    client.log_table(run_id, ranking.scores.reset_index(), "scores.json")
    client.log_artifacts(run_id, str(record.report_folder), "report")
    with TemporaryDirectory() as folder:
        for name in (name for name in LOGGED_TABLES if ranking.get(name) is not None):
            copyfile(tables.path_of(name, record.tables[name]), Path(folder, f"{name}.parquet"))
        client.log_artifacts(run_id, folder, "tables")
    try:
        models.log_all(client, experiment, run_id, ranking, record)
    except Damaged:
        client.set_tag(run_id, "incomplete", "This release cannot load its models.")
    if not database.configured_uri():
        _keep_once(client, experiment, run_id, record)


def _keep_once(client: MlflowClient, experiment: str, run_id: str, record: Record) -> None:
    """In the home, MLflow's copies of the report and of the models' code can be links."""
    report = Path.from_uri(client.get_run(run_id).info.artifact_uri) / "report"
    for copy in filter(Path.is_file, report.rglob("*")):
        files.link(copy, record.report_folder / copy.relative_to(report))
    for model_id in models.of_run(client, experiment, run_id):
        folder = Path.from_uri(client.get_logged_model(model_id).artifact_location)
        for copy in folder.glob("code/*/*.zip"):
            original = database.artifacts() / ".code" / files.checksum(copy)
            files.write(original, copy.read_bytes())
            files.link(copy, original)


def _params(record: Record) -> Iterator[tuple[str, str]]:
    for key, value in records.without_secrets(record.settings).items():
        if value not in (None, [], {}):
            yield key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    yield "data_hash", record.source.digest
    for table, pin in record.source.others.items():
        yield f"{table}_hash", pin.digest
    yield "code_hash", record.code
    for library, version in record.versions.items():
        yield f"version.{library}", version


def _dataset(record: Record, table: str) -> Dataset:
    pin, rows = record.source.tables[table], record.other_rows.get(table, record.rows_read)
    name = records.without_secrets({"source": pin.name})["source"]
    source, profile = json.dumps({"uri": name}), json.dumps({"num_rows": rows})
    return Dataset(name[:KEY_LENGTH], pin.digest[:16], "local", source, profile=profile)


def _metrics(ranking: Ranking, record: Record, keys: dict[str, str]) -> Iterator[tuple[str, float]]:
    for column in ("rank", "score"):
        for feature, value in islice(ranking.consensus[column].items(), CHARTED_FEATURES):
            yield f"{column}/{keys[feature]}", value
    yield from {"rows_read": record.rows_read, "rows_used": record.rows_used}.items()
    yield "features", len(keys)
    for model, skill in ranking.models["skill"].items():
        yield f"skill/{model}", skill
    if (check := ranking.get("model_check")) is not None:
        for name, value in check.select_dtypes("number").iloc[0].items():
            yield f"held_out/{name}", value
    if ranking.get("forecast_check") is not None:
        for name, value in ranking.typed("forecast_check", ForecastCheck).measures.items():
            yield f"forecast/{name}", value
    if (effects := ranking.get("effects")) is not None:
        for feature, value in effects["change"][effects["verdict"] == "driver"].items():
            yield f"effect/{keys[feature]}", value
    if change := stored.change_of(ranking):
        yield "change/is_material", change.material
        for name, key in safe_keys(change.counts).items():
            yield f"change/{key}", change.counts[name]


def feature_keys(names: Iterable[str]) -> dict[str, str]:
    """`Porosity (%)` has the key of `Porosity`, so a header that gains a unit keeps its chart."""
    bare = {name: BRACKETED_UNIT.sub("", name) for name in names}
    uses = Counter(bare.values())
    distinct = {name: short if uses[short] == 1 else name for name, short in bare.items()}
    keys = safe_keys(distinct.values())
    return {name: keys[short] for name, short in distinct.items()}


def safe_keys(names: Iterable[str]) -> dict[str, str]:
    """A distinct key that MLflow accepts for each name: the name itself wherever that will do."""
    plain = {n: re.sub(r"[^A-Za-z0-9_-]+", "_", n).strip("_")[:KEY_LENGTH] or "_" for n in names}
    # Some databases compare keys without regard to case.
    uses = Counter(name.lower() for name in plain)
    return {
        name: key if key == name and uses[key.lower()] == 1 else f"{key}.{crc32(name.encode()):08x}"
        for name, key in plain.items()
    }
