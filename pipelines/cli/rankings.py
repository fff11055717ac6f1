"""Commands that need neither Dagster nor MLflow."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pipelines.cli import options as opt
from pipelines.cli.terminal import progress, tell
from ranking_ops.errors import InputError

if TYPE_CHECKING:
    from ranking_ops.ranking import Ranking


def rank(
    table: opt.Table,
    response: opt.Response,
    features: opt.Features = None,
    exclude: opt.Exclude = None,
    group: opt.Group = None,
    coordinates: opt.Coordinates = None,
    filters: opt.Filters = None,
    seed: opt.Seed = None,
    threads: opt.Threads = None,
    assignments: opt.Assignments = None,
    output: opt.Output = opt.Format.table,
    out: opt.Folder = None,
) -> None:
    """Rank one table's features now, and keep no history."""
    from pipelines.cli import summary

    settings = opt.settings_from(
        assignments,
        features=features,
        exclude=exclude,
        group=group,
        coordinates=coordinates,
        filters=filters,
        seed=seed,
        threads=threads,
    )
    check_folder(out)
    result = _ranked(table, response, settings)
    summary.ranking(result, output)
    if out:
        with progress("Writing the report"):
            result.save(out)
        tell(f"Wrote {out / 'report.html'} and the tables beside it.")


def explain(
    source: Annotated[
        str, Argument(metavar="STUDY|TABLE", help="A study's file or name, or else a table.")
    ],
    row: Annotated[str, Argument(metavar="ID", help="The row's id, or else its number from 1.")],
    response: Annotated[
        str | None, Option("--response", "-r", metavar="COLUMN", help="Needed with a table.")
    ] = None,
    run: Annotated[str, Option(help="A study's run: latest, previous or an id.")] = "latest",
    of_class: Annotated[
        str | None, Option("--class", help="The class whose probability is explained.")
    ] = None,
    part: opt.Part = None,
    assignments: opt.Assignments = None,
    output: opt.Output = opt.Format.table,
) -> None:
    """Say why one row is high or low: each feature's share of its prediction."""
    from pipelines.cli import show
    from pipelines.past import stored
    from pipelines.runs import studies
    from ranking_ops.explain.choice import RowExplanation

    if response is not None:
        result = _ranked(source, response, opt.settings_from(assignments))
    elif assignments or (Path(source).is_file() and Path(source).suffix not in studies.SUFFIXES):
        raise InputError("To explain a row of a table, add --response COLUMN.")
    else:
        result = stored.open_run(source, run, part=part)
    shares = result.explain(row, of_class)
    about = RowExplanation.of(shares)
    subject = f"The chance of {about.of_class!r}" if about.of_class else result.settings.response
    sentences = [
        *([result.verdict["headline"]] if result.verdict["verdict"] == "no_signal" else []),
        f"{subject} for {about.id} is predicted at {show.cell(about.prediction)}, from a base of "
        f"{show.cell(about.base_value)}. The actual response is {about.actual}.",
        *about.notes,
    ]
    shown = shares[["value", "contribution"]] if output is opt.Format.table else shares
    show.table(shown, output, "contributions", " ".join(sentences))


def metrics(output: opt.Output = opt.Format.table) -> None:
    """List every metric, with what it sees and whether it votes."""
    import pandas as pd

    from pipelines.cli import show
    from ranking_ops import graph

    rows = [
        {
            "metric": name,
            "sees": step.metric.sees,
            "best": step.metric.best,
            "votes": "no" if step.metric.abstains else "yes",
            "options": ", ".join(step.options),
            "description": " ".join(step.description.split("\n\n")[0].split()),
        }
        for name, step in sorted(graph.build().items())
        if step.metric
    ]
    show.table(pd.DataFrame(rows), output, "metrics")


def _ranked(table: str, response: str, settings: dict[str, Any]) -> Ranking:
    from pipelines.runs.studies import SUFFIXES
    from ranking_ops import api
    from ranking_ops.settings import Settings
    from ranking_ops.settings.operations import OperationSettings

    if Path(table).suffix in SUFFIXES:
        raise InputError(f"{table} is a study, not a table. Use `ranking-ops run {table}`.")
    for key in settings:
        if key in OperationSettings.model_fields and key != "threads":
            raise InputError(f"`{key}` is for tracked runs. Put it in a study, and use `run`.")
        if key in ("source", "response", "model"):
            raise InputError(f"`{key}` cannot be given with --set. Remove it.")
    Settings.parse(settings | {"response": response})
    with progress("Ranking") as advance:
        return api.rank(table, response, progress=advance, **settings)


def check_folder(folder: Path | None) -> None:
    """Refuse a place that cannot be a folder before the work starts, not after it."""
    for place in (folder, *folder.parents) if folder else ():
        if place.exists() and not place.is_dir():
            raise InputError(f"{place} is a file, and a folder is needed there. Choose another.")
