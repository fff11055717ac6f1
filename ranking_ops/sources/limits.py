"""The largest input that is read."""

import io
from typing import IO

from ranking_ops.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 250_000_000
MAX_BYTES = 2 * 1024**3


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has more than {limit:,} {what}, which is the limit. "
                "Supply a sample of the rows, or fewer columns."
            )


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The data is larger than {MAX_BYTES / 1024**3:g} GiB, which is the limit. "
            "Supply a sample of the rows, or fewer columns."
        )


def read_within_limit(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(1 << 24):
        content.write(chunk)
        check_size(content.tell())
    return content.getvalue()
