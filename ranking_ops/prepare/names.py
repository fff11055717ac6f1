"""Column names as people type them."""

from collections.abc import Iterable

from ranking_ops.errors import InputError, unknown
from ranking_ops.sources.spelling import matching


def resolve(name: str, columns: Iterable[str], what: str) -> str:
    """The column that `name` means, whatever its case and spacing, and with or without its unit."""
    columns = list(columns)
    matches = matching(name, columns)
    if len(matches) > 1:
        raise InputError(f"The {what} {name!r} could be any of {matches}. Type it exactly.")
    if not matches:
        raise unknown(what, name, columns)
    return matches[0]
