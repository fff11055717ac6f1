"""The parts of a report. Sections summarize tables into these, and the template draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import pandas as pd

from ranking_ops.explain.labels import number
from ranking_ops.explain.signal import NO_SIGNAL
from ranking_ops.report.reported_run import ReportedRun


@dataclass(frozen=True)
class Chart:
    spec: dict[str, Any]
    """A Vega-Lite specification with its data."""
    caption: str = ""
    remark: str = ""
    is_dense: bool = False
    """Whether it has too many marks to keep each as an element of the page."""


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[tuple[str, ...]]
    is_number: list[bool]
    caption: str = ""
    remark: str = ""

    @classmethod
    def of(cls, table: pd.DataFrame, caption: str = "", figures: Sequence[str] = ()) -> Self:
        """The columns as text. Those in `figures` are text already, but align as numbers."""
        columns = [[_text(cell) for cell in column.tolist()] for _, column in table.items()]
        is_number = [c.dtype.kind in "iuf" or name in figures for name, c in table.items()]
        return cls(list(table.columns), list(zip(*columns, strict=True)), is_number, caption)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "yes" if cell else ""
    return number(cell) if isinstance(cell, int | float) or pd.isna(cell) else str(cell)


@dataclass(frozen=True)
class Choice:
    """A menu that sets the parameter `name` of its card's charts to an option's position."""

    name: str
    label: str
    options: list[str]
    chosen: int = 0


@dataclass(frozen=True)
class Card:
    reading: str
    """A line on how to read it."""
    items: Sequence[Chart | TextTable]
    notes: Sequence[str] = ()
    across: Literal[1, 2, 3, 4] = 1
    """Items side by side, on a wide page."""
    half: bool = False
    """Whether it takes half of a wide page."""
    choices: Sequence[Choice] = ()
    rows: dict[str, Any] | None = None
    """With these, it has a search box, and its charts show the row that was found."""
    title: str = ""


@dataclass(frozen=True)
class Omitted:
    reason: str
    title: str = ""


Maker = Callable[[ReportedRun], Card | Omitted]


def card(
    title: str, *steps: str, needs_signal: bool = False
) -> Callable[[Callable[..., Card | Omitted]], Maker]:
    """Call a function with the run and these steps' tables, or say why the card is left out.

    The tables' notes are shown beneath the card.
    """

    def decorate(function: Callable[..., Card | Omitted]) -> Maker:
        def make(run: ReportedRun) -> Card | Omitted:
            if needs_signal and not run.has_signal:
                return Omitted(NO_SIGNAL.reason, title)
            if reason := next(filter(None, map(run.why_absent, steps)), ""):
                return Omitted(reason, title)
            made = function(run, *(run.results[step] for step in steps))
            if isinstance(made, Card):
                made = replace(made, notes=[*run.results.notes_of(steps), *made.notes])
            return replace(made, title=title)

        return make

    return decorate


@dataclass
class Section:
    title: str
    cards: list[Card] = field(default_factory=list)
    omitted: dict[str, list[str]] = field(default_factory=dict)
    """Titles, by the reason that they are left out."""

    @classmethod
    def of(cls, title: str, makers: Sequence[Maker], run: ReportedRun) -> Self:
        section = cls(title)
        for made in (make(run) for make in makers):
            if isinstance(made, Card):
                section.cards.append(made)
            else:
                section.omitted.setdefault(made.reason, []).append(made.title)
        return section

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")
