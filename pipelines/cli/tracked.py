"""Commands that set up and start tracked runs."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipelines.cli import options as opt
from pipelines.cli.rankings import check_folder
from pipelines.cli.terminal import emit, progress, tell
from pipelines.runs import links
from pipelines.store import files, home
from ranking_ops.errors import InputError

if TYPE_CHECKING:
    from pipelines.store.records import Record

Overwrite = Annotated[bool, Option("--force", help="Replace files that are already there.")]
EXAMPLE_STUDIES = Path(__file__).parent / "examples"


class Example(StrEnum):
    wells = "wells"
    loans = "loans"
    field = "field"


def example(
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path("configs"),
    name: Annotated[Example, Option(help="Which example.")] = Example.wells,
    force: Overwrite = False,
) -> None:
    """Write synthetic data whose true drivers are known, and its study."""
    from ranking_ops import examples

    made = getattr(examples, name)()
    tables = {f"{name}_{n}": t for n, t in made.items()} if name is Example.field else {name: made}
    texts = {
        folder / f"{n}.csv": t.to_csv(index=False, lineterminator="\n") for n, t in tables.items()
    }
    study = folder / f"{name}.yaml"
    text = (EXAMPLE_STUDIES / study.name).read_text(encoding="utf-8")
    _write_new(texts | {study: text}, force)
    tell(f"Wrote {study} and its data. Next: ranking-ops run {study}")


def init(
    table: opt.Table,
    response: opt.Response,
    assignments: opt.Assignments = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="By default, configs/TABLE.yaml. `-` prints it instead."),
    ] = None,
    force: Overwrite = False,
) -> None:
    """Write a study file that lists every column's role."""
    from pipelines.runs import studies
    from ranking_ops.api import Walk
    from ranking_ops.prepare.study_file import commented_study
    from ranking_ops.settings import Settings
    from ranking_ops.sources.raw import take_snapshots

    given = opt.settings_from(assignments) | {"source": table, "response": response}
    settings = Settings.parse(given)
    source = take_snapshots(settings, {})
    roles = Walk(settings, {"source": source}, None)("column_roles")
    file = out or Path("configs", studies.safe_name(Path(source.name).stem) + ".yaml")

    def located(place: str) -> str:
        if not studies.is_local(place):
            return place
        return home.relative(Path(place).expanduser().resolve(), file.parent.resolve())

    buckets = {"buckets": located(settings.buckets)} if settings.buckets else {}
    text = commented_study(settings.relocated(located).model_copy(update=buckets), roles)
    if str(file) == "-":
        emit(text)
    else:
        _write_new({file: text}, force)
        tell(f"Wrote {file}. Check its roles, then: ranking-ops run {file}")


def _write_new(texts: dict[Path, str], force: bool) -> None:
    for path, text in texts.items():
        check_folder(path.parent)
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        if path.exists() and not force and path.read_bytes() != text.encode():
            raise InputError(f"{path} already exists. Add --force to replace it.")
    for path, text in texts.items():
        files.write(path, text.encode())


def run(
    study: Annotated[Path, Argument(metavar="STUDY.yaml")],
    force: Annotated[bool, Option("--force", help="Run even if nothing changed.")] = False,
    accept_fewer_rows: Annotated[
        bool, Option("--accept-fewer-rows", help="Rank the table even if it has lost many rows.")
    ] = False,
    output: opt.Output = opt.Format.table,
    out: opt.Folder = None,
) -> None:
    """A tracked run: Dagster, the store, MLflow and the report."""
    from pipelines.cli import summary
    from pipelines.past import stored
    from pipelines.runs import freshness, publish, studies
    from pipelines.runs.launch import Launch

    check_folder(out)
    loaded = studies.load(study)
    try:
        with progress(loaded.name) as advance:
            launch = Launch(force, accept_fewer_rows, advance)
            record = launch(loaded)
    except InputError as error:
        raise InputError(f"{error}{publish.what_stands(loaded)}") from None
    if not launch.started:
        tell(f"{freshness.unchanged_since(record)}. This is its result; --force runs it again.")
    result = stored.ranking_of(record)
    summary.ranking(result, output, stored.side_by_side(record) if record.parts else None)
    _point_to(record)
    if out:
        result.provenance["history"] = stored.history_up_to(record)
        # With the source's full path, saving refuses to overwrite the table.
        result.settings = loaded.settings
        result.save(out)
    for problem in launch.problems[:-1]:
        tell(f"Error: {problem}")
    if launch.problems:
        raise launch.problems[-1]


def _point_to(record: Record) -> None:
    for part, reason in record.parts.items():
        if reason:
            tell(f"{record.repeat(part).label} is not ranked alone: {reason}.")
    tell(f"Report: {home.reports(record.study) / 'report.html'}")
    tell(f"Dagster: {links.dagster_run(record.run)} (start it with `ranking-ops ui`)")
    if record.mlflow_url:
        tell(f"MLflow: {links.current(record.mlflow_url)}")


def ui(
    studies: Annotated[
        list[Path] | None,
        Argument(help="Study files or folders. By default, configs and every study run here."),
    ] = None,
    dagster_port: Annotated[int, Option(min=1, max=65535)] = links.PORTS["dagster"],
    mlflow_port: Annotated[int, Option(min=1, max=65535)] = links.PORTS["mlflow"],
    daemon: Annotated[
        bool, Option("--daemon", help="Run schedules even on the instance in DAGSTER_HOME.")
    ] = False,
) -> None:
    """Serve Dagster and MLflow on loopback, and run the studies' schedules."""
    from pipelines.ui.servers import serve

    for path in studies or []:
        if not path.exists():
            raise InputError(f"There is no study file or folder {str(path)!r}.")
    tell("Starting. Schedules and sensors run until you press Ctrl-C.")
    with suppress(KeyboardInterrupt):
        serve(studies or [], {"dagster": dagster_port, "mlflow": mlflow_port}, daemon, tell)
