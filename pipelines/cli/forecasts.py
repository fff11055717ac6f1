"""Commands that answer from a stored run: planned wells, a change of design, and operators."""

from typing import Annotated

from typer import Argument, Option

from pipelines.cli import options as opt
from pipelines.cli.terminal import tell
from ranking_ops.errors import InputError

Study = Annotated[str, Argument(metavar="STUDY", help="A study's file or name.")]
Run = Annotated[str, Option(help="The study's run: latest, previous or an id.")]


def predict(
    study: Study,
    planned: Annotated[
        str | None,
        Argument(metavar="[PLANNED]", help="Wells saved like the source. --change can do without."),
    ] = None,
    change: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="A change of design, as in 'Proppant=Proppant*1.33'."),
    ] = None,
    run: Run = "latest",
    part: opt.Part = None,
    output: opt.Output = opt.Format.table,
) -> None:
    """Forecast planned wells, or say what a change of design would add to them."""
    from pipelines import open_run
    from pipelines.cli import show
    from ranking_ops.forecast.model import Forecaster

    changes = dict(map(_assignment, change or []))
    if planned is None and not changes:
        raise InputError("Give a table of planned wells, or a --change for the study's own.")
    result = open_run(study, run, part=part)
    subject = result.response.name + (f" per {result.settings.per}" if result.settings.per else "")
    if planned is None or changes:
        gain = result.what_if(changes, planned)
        headline = f"What the change adds to {subject} in a well, with its 90% interval."
        show.table(gain, output, "changes", " ".join([headline, *gain.attrs["notes"]]))
        return
    preparation = result.fitted("forecast", Forecaster).coding.preparation
    wells = preparation.read(planned)
    forecast = result.predict(wells)
    forecast.insert(0, "id", preparation.ids(wells))
    meaning = " P10 is the low value: one well in ten makes less." * ("p10" in forecast)
    if result.verdict["verdict"] != "usable":
        tell(result.verdict["reason"])
    show.table(forecast, output, "forecasts", f"Forecast of {subject}.{meaning}")


def _assignment(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (equals and column.strip() and value.strip()):
        raise InputError(f"Write --change {text!r} as COLUMN=VALUE, such as 'Stages=Stages+5'.")
    return column.strip(), value.strip()


def benchmark(
    study: Study,
    by: Annotated[str, Option(metavar="COLUMN", help="An operator, any other label, or the id.")],
    run: Run = "latest",
    part: opt.Part = None,
    output: opt.Output = opt.Format.table,
) -> None:
    """Compare operators, or any label, with what their rock and vintage predict."""
    from pipelines import open_run
    from pipelines.cli import show

    table = open_run(study, run, part=part).benchmark(by)
    show.table(table, output, "levels", " ".join(table.attrs["notes"]))
