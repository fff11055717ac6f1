"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

import python_calamine as calamine

from ranking_ops.errors import InputError, unknown
from ranking_ops.phrases import listed
from ranking_ops.sources import limits
from ranking_ops.sources.archives import ZIP
from ranking_ops.sources.cells import cell_text, text_column
from ranking_ops.sources.header import HEAD_ROWS, TITLE_WIDTH, find_header, row_naming
from ranking_ops.sources.layout import Columns, read_grid
from ranking_ops.sources.reading import Reading
from ranking_ops.sources.spelling import matching

MAGIC = (ZIP, b"\xd0\xcf\x11\xe0")
COPIES_OF_TEXT = 4
"""How many times a sheet's text is in memory while it is read."""


def read_workbook(content: bytes, reading: Reading) -> Columns:
    try:
        _check_shared_text(content)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _chosen(book, reading)
        limits.check_shape(*(last + 1 for last in sheet.end or (0, 0)))
        rows = sheet.to_python(skip_empty_area=False)
    except calamine.PasswordError:
        raise InputError("The workbook has a password. Save it without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). Delete whatever lies outside the table and "
            "save it again, or save it as CSV."
        ) from None
    name, merged = sheet.name, []
    del sheet
    # Finding merged cells reads the sheet again, and each leaves a blank. ODS does not list them.
    if any("" in row for row in rows):
        with suppress(calamine.MergedCellsNotSupported):
            merged = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    merged = [(a, b) for a, b in merged if a[0] < len(rows) and a[1] < len(rows[0])]
    head = _texts(rows[: HEAD_ROWS + (reading.header_row or 0)])
    for (top, left), (_, right) in merged:
        if top < len(head) and right - left + 1 < TITLE_WIDTH * len(head[top]):
            head[top][left : right + 1] = [head[top][left]] * len(head[top][left : right + 1])
    names, header = find_header(head, reading)
    # A cell merged down the table, as a pad's name is, holds for each of its rows.
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1] if top > header else []:
            row[left] = rows[top][left]
    below = [row for row in rows[header + 1 :] if row.count("") < len(row)]
    body = [text_column(cell_text(row[i]) for row in below) for i in range(len(names))]
    return read_grid(names, body, reading, None)


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell_text(cell) for cell in row] for row in rows]


def _chosen(book: Any, reading: Reading) -> Any:
    """The sheet asked for, or the longest with a sought name in its header. Hidden ones last."""

    def fit(name: str) -> tuple[bool, bool, bool, int]:
        sheet = loaded[name] = book.get_sheet_by_name(name, load_merged_cells=False)
        holds = row_naming(reading.sought, _texts(sheet.to_python(nrows=HEAD_ROWS))) is not None
        is_visible = tables[name].visible == calamine.SheetVisibleEnum.Visible
        return holds, name == reading.usual_sheet, is_visible, sheet.height

    loaded: dict[str, Any] = {}
    tables = {s.name: s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet}
    names = list(tables)
    if given := reading.sheet:
        numbered = [name for at, name in enumerate(book.sheet_names, 1) if str(at) == given]
        names = (matching(given, tables) or [name for name in numbered if name in tables])[:1]
    if not names:
        raise unknown("sheet", given or "with a table", tables)
    chosen = reading.usual_sheet = max(names, key=fit)
    if others := listed(repr(name) for name in names if name != chosen):
        reading.guessed([], f"Read the sheet {chosen!r}. `sheet` can choose {others}.")
    return loaded[chosen]


def _check_shared_text(content: bytes) -> None:
    """An xlsx file stores a text once, and loading it copies that text into each of its cells."""
    if not content.startswith(ZIP):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_size(unpacked := sum(part.file_size for part in archive.infolist()))
        shared = b"".join(
            archive.read(n) for n in archive.namelist() if "sharedstrings" in n.lower()
        )
        lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", shared)[1:]]
        # A cell takes at least twenty bytes, so most workbooks need no count.
        if COPIES_OF_TEXT * max(lengths, default=0) * unpacked / 20 > limits.MAX_BYTES:
            sheets = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
            cell = re.compile(rb"t=[\"']s[\"'][^>]*>\s*<(?:\w+:)?v>(\d+)")
            cells = (int(found[1]) for sheet in sheets for found in cell.finditer(sheet))
            limits.check_size(
                COPIES_OF_TEXT * sum(lengths[at] for at in cells if at < len(lengths))
            )
