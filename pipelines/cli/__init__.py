"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import sys
import warnings
from io import TextIOWrapper

import typer

from pipelines.cli import forecasts, past, rankings, tracked
from pipelines.cli.terminal import tell
from pipelines.errors import Damaged, OperationError
from ranking_ops.errors import InputError

BAD_INPUT = 2
FAILURE = 1
YOUNG_OBJECTS = 2_000_000

app = typer.Typer(
    help="Find which features drive a response, how sure that is, and what changed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(rankings.rank, rankings.explain, rankings.metrics),
    *(forecasts.predict, forecasts.benchmark),
    *(tracked.example, tracked.init, tracked.run, tracked.ui),
    *(past.history, past.compare, past.reproduce, past.prune),
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    # Loading the libraries makes a million objects that stay, and sweeping them takes a second.
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    # Steps keep the linear algebra on one thread, and its idle threads spin as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A column's name may not fit the terminal's encoding.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="ranking-ops")
    except InputError as error:
        _stop(str(error), BAD_INPUT)
    except Damaged as error:
        _stop(f"{error} is damaged or gone. `ranking-ops run` recomputes the latest run.", FAILURE)
    except (OSError, OperationError) as error:
        _stop(str(error), FAILURE)


def _stop(message: str, status: int) -> None:
    tell(f"Error: {message}")
    sys.exit(status)
