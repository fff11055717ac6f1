"""Well logs in the Log ASCII Standard."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.sources.delimited import read_rows
from ranking_ops.sources.layout import Columns
from ranking_ops.sources.reading import Reading

_DATA = re.compile(rb"(?im)^[ \t]*~(?:A|Log_Data).*\n")
_SECTION = re.compile(rb"\n[ \t]*~")


def is_las(text: bytes) -> bool:
    lines = (line.strip() for line in text[:20_000].splitlines())
    return next((line for line in lines if line[:1] not in b"#"), b"").upper().startswith(b"~V")


def read_las(text: bytes, reading: Reading) -> Columns:
    """lasio reads the header. It would pour the values of a short line into other curves."""
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not (start := _DATA.search(text)):
        raise InputError("It has no ~A or ~Log_Data section of data. Export it again.")
    end = _SECTION.search(text, start.end() - 1)
    head, data = text[: start.end()], text[start.end() : end.start() if end else None]
    log = _header(text[: start.start()].decode().replace("~Log_Definition", "~Curve"))
    names = [curve.mnemonic for curve in log.curves]
    stated = {item.mnemonic.upper(): str(item.value) for item in [*log.version, *log.well]}
    # Fixed-width columns run into each other, as in 12.5-999.25.
    data = re.sub(rb"(\.\d+)-(?=\d)", rb"\1 -", re.sub(rb"(?m)^[ \t]*#.*", b"", data))
    if stated.get("WRAP", "").upper().startswith("Y"):
        data = _unwrapped(data, len(names))
    reading.units |= {curve.mnemonic: curve.unit for curve in log.curves if curve.unit}
    columns = read_rows(head + data, head.count(b"\n"), names, None, reading)
    if re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", null := stated.get("NULL", "")):
        reading.notes.append(f"The log's NULL value, {null}, is read as a gap.")
        numbers = {name: column for name, column in columns.items() if column.dtype == float}
        columns |= {name: np.where(c == float(null), np.nan, c) for name, c in numbers.items()}
    _compare_with_stop(np.asarray(next(iter(columns.values()), [])), stated, reading)
    return columns


def _compare_with_stop(depths: NDArray, stated: dict[str, str], reading: Reading) -> None:
    """A log that was cut at the end of a row looks whole, but for what its header promises."""
    stop = pd.to_numeric(stated.get("STOP", ""), errors="coerce")
    if depths.dtype == float and len(depths) > 1 and stated.get("STOP") != stated.get("NULL"):
        step = (depths[-1] - depths[0]) / (len(depths) - 1)
        if step and (stop - depths[-1]) / step > 1.5:
            message = f"The log ends at {depths[-1]:g}, short of its STOP of {stop:g}."
            reading.guessed([], f"{message} If it was cut short, export it again.")


def _header(text: str) -> Any:
    import lasio

    text = re.sub(r"(?m)^\s*~(\w+)", lambda title: f"~{title[1].title()}", text)
    try:
        # Given a string, lasio would open it as a path or a URL.
        log = lasio.read(io.StringIO(text), ignore_data=True, mnemonic_case="preserve")
    except Exception as error:  # lasio raises many kinds.
        reason = str(error).strip().splitlines()[-1][:200]
        raise InputError(f"Its LAS header is not valid ({reason}). Export it again.") from None
    if not log.curves:
        raise InputError("It has no ~C section of curves. Export it again.")
    return log


def _unwrapped(data: bytes, width: int) -> bytes:
    """A line for each depth. Each must start as the first does, and end where a line does."""
    lines, values = list[bytes](), list[bytes]()
    rows = [row for line in data.splitlines() if (row := line.split())]
    for row in rows:
        if not values and len(row) != len(rows[0]):
            values = lines[-1].split()
            break
        values += row
        if len(values) == width:
            lines.append(b" ".join(values))
            values = []
    if values:
        raise InputError(
            f"It is cut short, or lacks a value: depth {values[0].decode()} does not have "
            f"{width} values. Export it again."
        )
    return b"\n".join(lines)
