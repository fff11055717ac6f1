"""Column names as people type them."""

import unicodedata
from collections.abc import Iterable

from ranking_ops.errors import InputError, unknown


def resolve(name: str, columns: Iterable[str], what: str) -> str:
    """The column that `name` means, whatever its case and spacing."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if _folded(column) == _folded(name)]
    if len(matches) > 1:
        raise InputError(f"The {what} {name!r} could be any of {matches}. Type it exactly.")
    if not matches:
        raise unknown(what, name, columns)
    return matches[0]


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
