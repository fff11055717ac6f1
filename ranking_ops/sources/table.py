"""A snapshot as a table of typed columns. The content decides the format, not the file's name."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from ranking_ops.errors import InputError
from ranking_ops.phrases import listed
from ranking_ops.sources import excel, gslib, limits, parquet
from ranking_ops.sources.archives import unpacked
from ranking_ops.sources.dates import numbered_dates
from ranking_ops.sources.delimited import read_delimited
from ranking_ops.sources.frames import frame_of, index_names, read_frame
from ranking_ops.sources.las import is_las, read_las
from ranking_ops.sources.layout import Columns
from ranking_ops.sources.reading import Format, Guess, Reading
from ranking_ops.sources.snapshot import Snapshot
from ranking_ops.sources.spelling import matching
from ranking_ops.values import Table
from ranking_ops.words import names_a_code

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
FORMATS = "delimited text, Parquet, Excel, LAS or GSLIB"


@dataclass(frozen=True, eq=False)
class SavedTable(Table):
    source: str = ""
    sheet: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    formats: dict[str, Format] = field(default_factory=dict)
    """Of the numbers and dates that were not written plainly."""
    index_columns: list[str] = field(default_factory=list)
    """The columns that were a frame's named index."""
    guesses: list[Guess] = field(default_factory=list)


def read_table(source: Snapshot, reading: Reading) -> SavedTable:
    """Each column of the source as floats, dates or text."""
    content, indexed = source.content, 0
    try:
        if isinstance(content, bytes):
            content = _one_table(unpacked(content))
        if isinstance(content, pd.DataFrame):
            columns, indexed = read_frame(content, reading), len(index_names(content))
        elif content.startswith(excel.MAGIC):
            columns = excel.read_workbook(content, reading)
        elif is_las(text := _as_utf8(content, reading)):
            columns = read_las(text, reading)
        elif names := gslib.name_lines(text):
            columns = gslib.read_gslib(text, names, reading)
        else:
            columns = read_delimited(text, reading)
        table = frame_of(
            columns | _dates_among_numbers(columns, reading) | _na_gaps(columns, reading)
        )
        if table.empty:
            raise InputError("It has no rows of data. Export the table again.")
    except InputError as error:
        raise InputError(f"Cannot read {source.name!r}. {error}") from None
    pa.default_memory_pool().release_unused()
    found = reading.usual_sheet, reading.units, reading.formats, list(table.columns[:indexed])
    return SavedTable(
        table, source.name, *found, reading.guesses, notes=tuple(dict.fromkeys(reading.notes))
    )


def _one_table(files: dict[str, bytes]) -> bytes | pd.DataFrame:
    if files and all(content.startswith(parquet.MAGIC) for content in files.values()):
        return parquet.read_parquet(files)
    if len(files) != 1:
        raise InputError(f"The archive holds {len(files)} files. Unpack it and name one.")
    return files.popitem()[1]


def _na_gaps(columns: Columns, reading: Reading) -> Columns:
    """Among labels NA may be North America, unless the table shows that it stands for a gap."""
    found: Columns = {}
    texts = {name: pd.Series(column) for name, column in columns.items() if column.dtype == "str"}
    for name, column in texts.items():
        if reading.known is None and (is_na := column == "NA").any():
            others = column[~is_na].dropna().drop_duplicates()
            are_codes = others.str.fullmatch("(?!YES$|NO$)[A-Z]{2,5}").mean() > 0.5
            is_sought = any(matching(sought, [name]) for sought in reading.sought)
            if not are_codes and (reading.gaps_are_na or is_sought):
                found[name] = column.mask(is_na)
            else:
                message = f"NA is a label in {name}. `missing_codes: [NA]` makes it a gap."
                reading.guessed([name], message, is_na.sum())
    return found


def _dates_among_numbers(columns: Columns, reading: Reading) -> Columns:
    settled = {match for name in reading.numbers for match in matching(name, columns)}
    dates: Columns = {}
    for name, column in columns.items():
        known = reading.known_format(name)
        may_be_dates = known.kind == "date" if known else name not in settled
        if may_be_dates and column.dtype == float:
            found = numbered_dates(name, np.asarray(column), is_known=bool(known))
            if found is not None and not names_a_code(name):
                dates[name] = found
    if dates:
        message = f"The numbers in {listed(dates)} are read as dates. `kinds` changes that."
        reading.guessed(list(dates), message)
    return dates


def _as_utf8(content: bytes, reading: Reading) -> bytes:
    limits.check_lines(content)
    encoding = reading.encoding
    if encoding or not content.isascii():
        try:
            chosen = encoding or _encoding(content)
            content = content.decode(chosen).removeprefix("\ufeff").encode()
        except LookupError, UnicodeError:
            raise InputError(
                f"It is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
                f"Set `encoding`, or save it as {FORMATS}."
            ) from None
        if chosen == "cp1252" and not encoding:
            reading.guessed([], "The text is read as Windows-1252. `encoding` changes that.")
    if not content or content.isspace():
        raise InputError("It is empty. Export the table again.")
    start = content[:4096]
    if start.count(0) > 4 or re.match(rb'\s*(<[!?h]|\{\s*"|\[\s*[{\[]|%PDF)', start):
        raise InputError(
            f"It is a web page, JSON or binary data. Save it as {FORMATS}, or set `encoding`."
        )
    # Old DOS programs end a file with this mark.
    return content.removesuffix(b"\x1a")


def _encoding(content: bytes) -> str:
    """The first of `ENCODINGS` that fits. Tables are not prose, so how it reads is no guide."""
    from charset_normalizer import from_bytes

    fitting = from_bytes(content, cp_isolation=ENCODINGS, threshold=np.inf)
    return min((match.encoding for match in fitting), key=ENCODINGS.index, default="utf_8")
