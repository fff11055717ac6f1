"""Settings that say where a table is and how to read it."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from ranking_ops.settings.base import Location, Strict


class SourceSettings(Strict):
    source: Location | None = None
    """A path, a URL or a database URL. In a study file, a path is relative to that file.
    `${NAME}` stands for that environment variable."""
    query: str | None = None
    """The SQL query to read, when `source` is a database URL."""
    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1. By default, the one with the response."""
    delimiter: Annotated[str, Field(min_length=1)] | None = None
    """The character between cells, or `tab` or `space`. By default, detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when every number could be read either way, like 1,234."""
    encoding: str | None = None
    """The text encoding, such as `cp1251`. By default, detected."""
    header_row: PositiveInt | None = None
    """The row that holds the column names, counted from 1. By default, detected."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Day or month first. Needed only when every date could be read either way."""
    tidy: bool = True
    """Whether unit rows, totals and footnotes are skipped, a label's spellings merged, and mixed
    scales and late starts looked for."""
