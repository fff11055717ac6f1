"""Tables for spreadsheets, in which text never becomes a formula."""

import math
import re
from io import BytesIO
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+@-]|[\t\r])")


def to_csv(table: pd.DataFrame) -> str:
    """CSV text, with the index if it is named. Text that looks like a formula gets a `'`."""
    flat = _flat(table)
    for at, dtype in enumerate(flat.dtypes):
        if dtype.kind == "O":
            flat.isetitem(at, flat.iloc[:, at].astype(object).map(_inert))
    # With this line end, a carriage return inside a cell is quoted too.
    return flat.rename(columns=_inert).to_csv(index=False, lineterminator="\r\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(drop=not any(table.index.names), allow_duplicates=True)


def to_workbook(tables: dict[str, pd.DataFrame]) -> bytes:
    """One sheet for each table, with its header frozen."""
    from xlsxwriter import Workbook

    stream = BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            sheet, flat = book.add_worksheet(name), _flat(table)
            sheet.freeze_panes(1, 1)
            sheet.set_row(0, None, bold)
            for at, (title, column) in enumerate(flat.items()):
                cells = [title, *column.tolist()]
                width = max(len(cell) if isinstance(cell, str) else 10 for cell in cells[:50])
                sheet.set_column(at, at, min(width, 70) + 2)
                for row, cell in enumerate(cells):
                    _write(sheet, row, at, cell)
    return stream.getvalue()


def _write(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, str) and cell.startswith("<r>"):
        # XlsxWriter would take it for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    elif not pd.isna(cell):
        sheet.write_string(row, column, str(cell))
