import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
import yaml

import ranking_ops
from pipelines import run_study
from pipelines.cli import main
from pipelines.past import stored
from pipelines.runs import links, publish, studies
from pipelines.runs.run import Run
from pipelines.store import records
from ranking_ops.report import vega

ROOT = Path(__file__).resolve().parents[2]
OUTSIDE = ("DAGSTER_HOME", "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "RANKING_OPS_CONFIGS")


class Project:
    """A folder with a small table, a study and a home of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "wells.csv"
        self.write(self.table())
        self.path = self.configure()

    def enter(self, patch):
        patch.chdir(self.folder)
        patch.setenv("RANKING_OPS_HOME", str(self.folder / "home"))
        patch.setenv("PYTHONPATH", str(ROOT))
        for name in OUTSIDE:
            patch.delenv(name, raising=False)
        return self

    @staticmethod
    def table(seed=0, rows=80, driver="Porosity"):
        rng = np.random.default_rng(seed)
        names = ["Porosity", "Length", "Depth"]
        table = pd.DataFrame(rng.normal(10, 2, (rows, 3)).round(3), columns=names)
        table.insert(0, "Well", [f"W-{number}" for number in range(rows)])
        return table.assign(Oil=(30 * table[driver] + rng.normal(0, 10, rows)).round(2))

    def write(self, table):
        draft = self.folder / "draft"
        table.to_csv(draft, index=False)
        draft.replace(self.source)

    def configure(self, file="wells.yaml", **settings):
        path = self.folder / "configs" / file
        path.parent.mkdir(exist_ok=True)
        given = {"source": "../wells.csv", "response": "Oil", "settle_seconds": 0} | settings
        path.write_text(yaml.safe_dump(given))
        return path

    def new_run(self, **arguments):
        return Run(studies.load(self.path), str(uuid4()), **arguments)

    def store_run(self):
        """A stored run, without the cost of Dagster and MLflow."""
        return publish.commit(self.new_run(force=True))

    def records(self, name="wells"):
        return list(records.newest_first(name))[::-1]

    def start(self, *arguments, launcher=("-m", "pipelines.cli"), **options):
        command = [sys.executable, *launcher, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, text=True, **(pipes | options))

    def finish(self, process):
        out, err = process.communicate(timeout=600)
        return SimpleNamespace(status=process.returncode, out=out, err=err)

    def run(self, *arguments, **options):
        return self.finish(self.start("run", self.path, "--format", "json", *arguments, **options))

    def assert_right(self, record, table):
        """The stored run says what `rank()` says of this table."""
        expected, found = ranking_ops.rank(table, "Oil"), stored.ranking_of(record)
        pd.testing.assert_frame_equal(found.consensus, expected.consensus)
        pd.testing.assert_frame_equal(found.scores, expected.scores)

    def materialize(self, *names, instance=None, **options):
        """A run as the UI launches it: of every asset, or of those named."""
        from pipelines.orchestration import jobs
        from ranking_ops import graph

        definitions = jobs.definitions_of(studies.load(self.path), graph.build())
        keys = [spec.key for spec in definitions.resolve_all_asset_specs()]
        chosen = [key for key in keys if key.path[-1] in names] or None
        return definitions.resolve_job_def("rank_wells").execute_in_process(
            instance=instance, asset_selection=chosen, raise_on_error=False, **options
        )

    def dagster_runs(self):
        from pipelines.orchestration.instance import open_instance

        with open_instance() as instance:
            return instance.get_runs()[::-1]

    def mlflow_runs(self, name="wells", deleted=False):
        from pipelines.tracking import database

        client = database.connect()
        experiment = client.get_experiment_by_name(name).experiment_id
        return client.search_runs([experiment], run_view_type=3 if deleted else 1)

    @contextmanager
    def serving(self, *command, ports):
        """A server of our own, once it answers."""
        with (self.folder / "server.log").open("a") as log:
            server = self.start(*command, launcher=("-m",), stdout=log, stderr=log)
        try:
            self.wait_for(lambda: server.poll() is not None or all(map(self.answers, ports)))
            assert server.poll() is None, (self.folder / "server.log").read_text()
            yield server
        finally:
            server.terminate()
            server.wait(60)

    @contextmanager
    def ui(self, *options):
        ports = self.free_port(), self.free_port()
        options += "--dagster-port", ports[0], "--mlflow-port", ports[1]
        with self.serving("pipelines.cli", "ui", *options, ports=ports):
            yield links.ui("dagster")
        assert not any(map(self.answers, ports))

    @staticmethod
    def answers(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    @staticmethod
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    @staticmethod
    def wait_for(condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.5)
        return result


@pytest.fixture(autouse=True)
def _blank_pictures(monkeypatch):
    """Drawing takes a second a run. The `tracked` home and every other process do draw."""
    monkeypatch.setattr(vega, "to_pngs", lambda specs: dict.fromkeys(specs, b""))


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path).enter(monkeypatch)


@pytest.fixture(scope="session")
def _tracked(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tracked"))
    with pytest.MonkeyPatch.context() as patch:
        project.enter(patch)
        project.store_run()
        project.latest_table = project.table(driver="Length").rename(
            columns={"Porosity": "Porosity (%)"}
        )
        project.latest_table["Stages"] = np.arange(80) * 7 % 11 + 20
        project.latest_table["Zone"] = ["upper", "lower", "middle", "lower"] * 20
        project.latest_table["Refrac"] = np.arange(80) % 3 == 0
        project.write(project.latest_table)
        run_study(project.path)
    return project


@pytest.fixture
def tracked(_tracked, monkeypatch):
    """A home with two runs, Porosity's and then Length's. Tests leave it as it is."""
    return _tracked.enter(monkeypatch)


@pytest.fixture
def copied(_tracked, tmp_path, monkeypatch):
    """The same runs in a folder that a test may change, and that has no Dagster or MLflow yet."""
    project = Project(tmp_path).enter(monkeypatch)
    project.write(_tracked.latest_table)
    project.latest_table = _tracked.latest_table.copy()
    for folder in ("store", "reports"):
        shutil.copytree(_tracked.folder / "home" / folder, tmp_path / "home" / folder)
    return project


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return invoke


@pytest.fixture
def web():
    """A server on loopback that serves `files` and keeps what is posted to it."""
    state = SimpleNamespace(files={}, posts=[], status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(state.status)
            self.send_header("Location", "/moved")
            self.end_headers()

        def do_HEAD(self):
            self.send_response(200 if self.path in state.files else 404)
            self.send_header("Content-Length", str(len(state.files.get(self.path, b""))))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(state.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()
