"""Settings that say where the table is and what its columns mean."""

from ranking_ops.settings.base import Names, Strict


class TableSettings(Strict):
    source: str | None = None
    """A path or URL. In a study file, a path is relative to that file."""
    response: str
    """The column to explain."""
    features: Names | None = None
    """Rank exactly these columns, whatever role they would get."""
    exclude: Names = []
    """Columns to leave out."""
    group: str | None = None
    """Rows that share this column's value (pad, well, township) are held out together."""
    coordinates: Names = []
    """Columns that locate a row. Rows are then held out in spatial blocks."""
