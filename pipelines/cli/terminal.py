"""Writing to the terminal. Users' text is never markup, and never a control sequence."""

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
    """Gives the function to call as each step ends. A log gets a line every few seconds."""
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    is_live = sys.stderr.isatty()
    steps, last_line = 0, -float("inf")

    def advance(step: str) -> None:
        nonlocal steps, last_line
        steps += 1
        line = printable(f"{title}: step {steps}, {step}")
        display.update(task, description=line)
        if not is_live and time.monotonic() - last_line > PIPED_PROGRESS_SECONDS:
            last_line = time.monotonic()
            tell(line)

    display = Progress(*columns, console=console(stderr=True), transient=True, disable=not is_live)
    task = display.add_task(printable(title))
    with display if is_live else nullcontext():
        yield advance
