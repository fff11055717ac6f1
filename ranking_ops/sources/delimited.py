"""Delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ranking_ops.errors import InputError
from ranking_ops.phrases import counted, listed
from ranking_ops.sources import limits
from ranking_ops.sources.header import HEAD_ROWS, filled, find_header, row_naming
from ranking_ops.sources.layout import Columns, read_grid
from ranking_ops.sources.reading import Reading

DELIMITERS = (",", ";", "\t", "|", " ")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_BYTES = 1 << 22

# By default the csv module refuses a cell of over 131,072 characters, as a geometry can be.
csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_LINE))


def read_delimited(text: bytes, reading: Reading) -> Columns:
    """Find the delimiter and the header in UTF-8 text, then read the rows."""
    lines = _lines(text).readlines(_HEAD_BYTES)[: HEAD_ROWS + (reading.header_row or 0)]
    limits.check_shape(0, min(max(map(line.count, DELIMITERS[:4])) for line in lines[-2:]))
    given = reading.delimiter or ""
    delimiter = _SPELLED.get(given, given) or _delimiter(lines, reading.sought)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"`delimiter` is {delimiter!r}. Give one character, `tab` or `space`.")
    reader = _reader(lines, delimiter)
    try:
        head, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error as error:
        raise _unreadable(reader.line_num, error) from None
    names, header = find_header(head, reading)
    if reading.known is None and not any(filled(row) > 1 for row in head):
        raise InputError("It has only one column. If it should have more, set `delimiter`.")
    if delimiter != ",":
        reading.notes.append(f"Cells are separated by {delimiter!r}.")
    return read_rows(text, ends[header], names, delimiter, reading)


def read_rows(
    text: bytes, skip: int, header: list[str], delimiter: str | None, reading: Reading
) -> Columns:
    """Read the rows that follow the first `skip` lines, by the delimiter that fits the header."""
    delimiter = delimiter or fitting_delimiter(text, skip, len(header)) or " "
    limits.check_shape(max(text.count(b"\n"), text.count(b"\r")) - skip, len(header))
    start = sum(len(line.encode()) for line in islice(_lines(text), skip))
    body = None
    # Arrow needs rows of one width, and takes a quote that never closes for one long cell.
    if delimiter != " " and text.count(b'"') % 2 == 0 and f'{delimiter} "'.encode() not in text:
        with suppress(pa.ArrowInvalid):
            body = _cells(pa.py_buffer(text)[start:], len(header), delimiter)
    if body is None:
        squared = _squared(text, skip, len(header), delimiter, reading)
        body = _cells(pa.py_buffer(squared), len(header), ",")
        del squared
    # Where commas part the cells, a comma inside a number parts thousands.
    return read_grid(header, body, reading, "." if delimiter == "," else None)


def fitting_delimiter(text: bytes, skip: int, width: int) -> str | None:
    """The one that gives the most rows of this width. Spaces come last, as they show no gaps."""
    lines = [line.rstrip("\r\n") for line in islice(_lines(text), skip, skip + HEAD_ROWS)]

    def fit(delimiter: str) -> int:
        rows = (line.split(None if delimiter == " " else delimiter) for line in lines)
        return sum(len(row) >= width and not filled(row[width:]) for row in rows)

    best = max(DELIMITERS, key=fit)
    return best if fit(best) else None


def _lines(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(lines: list[str], sought: Sequence[str]) -> str:
    """The one that sets a sought name apart, and gives rows of one width."""

    def fit(delimiter: str) -> tuple[bool, float, int]:
        try:
            rows = list(_reader(lines, delimiter))
        except csv.Error:
            return False, 0, 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = (widths.most_common(1) or [(1, 0)])[0]
        header = row_naming(sought, rows)
        # Spaces also stand inside names and after other delimiters.
        regular = count / (2 if delimiter == " " else 1)
        is_named = header is not None and (delimiter != " " or 2 * count > len(rows) - header)
        return is_named, regular, -abs(len(rows[header or 0]) - width)

    return max((d for d in DELIMITERS if d == "," or d in "".join(lines)), key=fit)


def _cells(text: pa.Buffer, width: int, delimiter: str) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        text,
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=2 * limits.MAX_LINE
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    ).columns


def _squared(text: bytes, skip: int, width: int, delimiter: str, reading: Reading) -> bytes:
    """The rows written again, each as wide as the header."""
    squared = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(squared)
    writer.writerow([""] * width)  # Arrow refuses empty text, and blank rows are dropped later.
    reader = _reader(islice(_lines(text), skip, None), delimiter, strict=True)
    short, remarks, line, last = [], [], skip, skip
    try:
        for row in reader:
            line = skip + reader.line_num
            if len(row) != width and _is_remark(row, width):
                remarks += [line] if filled(row) else []
                continue
            if filled(row[width:]):
                raise InputError(
                    f"Line {line:,} has {len(row)} cells, but there are {width} column names. "
                    f"Quote any cell that holds {delimiter!r}, name every column, or set "
                    "`delimiter` or `header_row`."
                )
            short += [(line, len(row))] if len(row) < width else []
            last = line
            writer.writerow(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        raise _unreadable(line + 1, error) from None
    _account_for_short_rows(short, last, width, delimiter, reading)
    if remarks:
        message = f"Skipped remarks on line {listed(remarks)}. A row needs a cell for each column."
        reading.guessed([], message, len(remarks))
    return squared.detach().getvalue()  # type: ignore[attr-defined]


def _is_remark(row: Sequence[str], width: int) -> bool:
    if not filled(row) or re.match(r"#(?![\dA-Z]+\b[/!?]|\d)|```", row[0]):
        return True
    return len(row) == 1 and width > 2 and len(row[0].split()) > 1


def _account_for_short_rows(
    short: list[tuple[int, int]], last: int, width: int, delimiter: str, reading: Reading
) -> None:
    """Some programs leave out a row's empty last cells. A lone short row at the end was cut."""
    if not short:
        return
    line, cells = short[-1]
    if line == last and cells < min((count for _, count in short[:-1]), default=width):
        raise InputError(
            f"It seems to be cut short: line {line:,} has {cells} of {width} cells. "
            "Copy or export it again, or complete that line."
        )
    if delimiter == " ":
        raise InputError(
            f"Line {short[0][0]:,} has {short[0][1]} of {width} cells, and spaces cannot show "
            "which are missing. Write NA in each gap, or correct the names of the columns."
        )
    reading.notes.append(
        f"The last cells of {counted(len(short), 'short row')} are read as gaps: "
        f"line {listed(line for line, _ in short)}."
    )


def _unreadable(line: int, error: csv.Error) -> InputError:
    return InputError(
        f"A quote on line {line:,} is not closed properly ({error}). "
        "Close or remove it. If the file was cut short, copy it again."
    )
