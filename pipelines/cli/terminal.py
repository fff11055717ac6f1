"""Writing to the terminal. Users' text is never markup, and never a control sequence."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

# Control characters, and the marks that reorder a line.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
PIPED_WIDTH = 200
PIPED_PROGRESS_SECONDS = 5


def printable(text: object) -> str:
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def console(stderr: bool = False) -> Console:
    is_piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = PIPED_WIDTH if is_piped else None
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def tell(message: str) -> None:
    """A message, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def emit(text: str) -> None:
    """Text on standard output. A file or a pipe gets it exactly, in UTF-8."""
    if sys.stdout.isatty():
        print(*map(printable, text.splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """Gives the function to call as each step ends. A log gets a line every few seconds.

    It also shows what the science logs, which is what a first run stops to compile.
    """
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    is_live = sys.stderr.isatty()
    steps, last_line, announced = 0, -float("inf"), set()

    def show(state: str, is_due: bool) -> None:
        nonlocal last_line
        line = printable(f"{title}: {state}")
        display.update(task, description=line)
        if is_due and not is_live:
            last_line = time.monotonic()
            tell(line)

    def advance(step: str) -> None:
        nonlocal steps
        steps += 1
        show(f"step {steps}, {step}", time.monotonic() - last_line > PIPED_PROGRESS_SECONDS)

    def announce(message: str) -> None:
        show(message, message not in announced)
        announced.add(message)

    display = Progress(*columns, console=console(stderr=True), transient=True, disable=not is_live)
    task = display.add_task(printable(title))
    with display if is_live else nullcontext(), _Relay(announce):
        yield advance


class _Relay(logging.Handler):
    """While entered, passes each message that the science logs to a function."""

    def __init__(self, listen: Callable[[str], None]):
        super().__init__()
        self.listen, self.logger = listen, logging.getLogger("ranking_ops")

    def __enter__(self) -> None:
        self.logger.setLevel(logging.INFO)
        self.logger.addHandler(self)

    def __exit__(self, *_: object) -> None:
        self.logger.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.listen(record.getMessage())
