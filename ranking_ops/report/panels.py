"""The parts of a report. Sections summarize tables into these, and the template draws them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import pandas as pd

from ranking_ops.explain.dependence import NO_SIGNAL
from ranking_ops.explain.labels import number
from ranking_ops.report.study import Study


@dataclass(frozen=True)
class Chart:
    spec: dict[str, Any]
    """A Vega-Lite specification with its data."""
    caption: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Table:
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
    if isinstance(cell, bool):
        return "yes" if cell else ""
    return number(cell) if isinstance(cell, int | float) or pd.isna(cell) else str(cell)


@dataclass(frozen=True)
class Choice:
    """A menu that sets the parameter `name` of its panel's charts to an option's position."""

    name: str
    label: str
    options: list[str]
    chosen: int = 0


@dataclass(frozen=True)
class Panel:
    reading: str
    """A line on how to read it."""
    items: Sequence[Chart | Table]
    notes: Sequence[str] = ()
    across: Literal[1, 2, 3, 4] = 1
    """Items side by side, on a wide page."""
    half: bool = False
    """Whether it takes half of a wide page."""
    choices: Sequence[Choice] = ()
    title: str = ""


@dataclass(frozen=True)
class Omitted:
    reason: str
    title: str = ""


Maker = Callable[[Study], Panel | Omitted]


def panel(
    title: str, *steps: str, needs_signal: bool = False
) -> Callable[[Callable[..., Panel | Omitted]], Maker]:
    """Call a function with the study and these steps' tables, or say why the panel is left out.

    The tables' notes are shown beneath the panel.
    """

    def decorate(function: Callable[..., Panel | Omitted]) -> Maker:
        def make(study: Study) -> Panel | Omitted:
            if needs_signal and not study.has_signal:
                return Omitted(NO_SIGNAL.reason, title)
            if reason := next(filter(None, map(study.why_absent, steps)), ""):
                return Omitted(reason, title)
            made = function(study, *(study.results[step] for step in steps))
            if isinstance(made, Panel):
                made = replace(made, notes=[*study.results.notes_of(steps), *made.notes])
            return replace(made, title=title)

        return make

    return decorate


@dataclass
class Section:
    title: str
    panels: list[Panel] = field(default_factory=list)
    omitted: dict[str, list[str]] = field(default_factory=dict)
    """Titles, by the reason that they are left out."""

    @classmethod
    def of(cls, title: str, makers: Sequence[Maker], study: Study) -> Self:
        section = cls(title)
        for made in (make(study) for make in makers):
            if isinstance(made, Panel):
                section.panels.append(made)
            else:
                section.omitted.setdefault(made.reason, []).append(made.title)
        return section
