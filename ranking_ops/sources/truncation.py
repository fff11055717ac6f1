"""Signs that a text file stops in the middle of a row."""

import re

import pyarrow as pa

from ranking_ops.errors import InputError

LEAST_ROWS = 10
COMPARED_ROWS = 2000


def cut_short(sign: str) -> InputError:
    return InputError(
        f"It seems to be cut short: {sign}. Copy or export it again. If it is whole, "
        "complete its last line and end it with a line break."
    )


def ends_a_line(text: bytes) -> bool:
    return text[-200:].rstrip(b" \t").endswith((b"\n", b"\r"))


def check_last_cell(column: pa.ChunkedArray) -> None:
    """Refuse a last cell that looks like the start of a longer one."""
    cells = [(cell or "").strip() for cell in column[-COMPARED_ROWS:].to_pylist()]
    *others, last = [*filter(None, cells[:1]), *cells[1:]] or [""]
    if len(others) < LEAST_ROWS or last in others:
        return
    decimals = {_decimals(cell) for cell in others if cell}
    if re.fullmatch(r"-?[\d.,]*", last) and decimals:
        fixed_format = len(decimals) == 1 and _decimals(last) < min(decimals)
        shortest = min(len(cell) for cell in others if cell)
        is_cut = not last or fixed_format or len(last) < shortest - 1 or last[-1] in "-.,"
    else:
        is_cut = len(set(others)) < len(others) / 5 and any(c.startswith(last) for c in others)
    if is_cut:
        raise cut_short(f"it ends with {last!r}, where the row above has {others[-1]!r}")


def _decimals(cell: str) -> int:
    match = re.search(r"[.,](\d*)$", cell)
    return len(match[1]) if match else 0
