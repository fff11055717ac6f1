"""Print any table in the chosen format."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from rich import box
from rich.table import Table
from rich.text import Text

from pipelines.cli.formats import as_json, flat
from pipelines.cli.options import Format
from pipelines.cli.terminal import console, emit, printable, tell
from ranking_ops.report.spreadsheets import to_csv

LONG = 500
"""Rich takes a second to lay out 2,000 rows, so a table with more than these is printed plain."""


def table(frame: pd.DataFrame, output: Format, key: str, headline: str = "") -> None:
    if output is Format.json:
        emit(as_json(({"headline": headline} if headline else {}) | {key: frame}))
    elif output is Format.csv:
        if headline:
            tell(headline)
        emit(to_csv(frame))
    else:
        if headline:
            line(headline, "bold")
        if not frame.empty:
            grid(frame)


def grid(frame: pd.DataFrame, styles: Iterable[str] | None = None) -> None:
    frame = flat(frame)
    names = list(map(printable, frame.columns))
    are_numbers = list(map(pd.api.types.is_any_real_numeric_dtype, frame.dtypes))
    rows = [list(map(cell, row)) for row in frame.itertuples(index=False)]
    if len(rows) > LONG:
        print(*_aligned([names, *rows], are_numbers), sep="\n")
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, is_number in zip(names, are_numbers, strict=True):
        table.add_column(Text(name), justify="right" if is_number else "left", overflow="fold")
    for row, style in zip(rows, [""] * len(rows) if styles is None else styles, strict=True):
        table.add_row(*map(Text, row), style=style)
    console().print(table)


def _aligned(rows: list[list[str]], are_numbers: list[bool]) -> list[str]:
    columns = []
    for texts, is_number in zip(zip(*rows, strict=True), are_numbers, strict=True):
        width = max(map(len, texts))
        columns.append([text.rjust(width) if is_number else text.ljust(width) for text in texts])
    return [" " + "   ".join(row).rstrip() for row in zip(*columns, strict=True)]


def cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return printable(value)


def line(text: str, style: str = "") -> None:
    console().print(Text(printable(text), style), soft_wrap=True)
