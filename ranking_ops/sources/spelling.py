"""How names are matched."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ranking_ops.units import split_unit


@lru_cache(maxsize=20_000)
def folded(name: str) -> str:
    """A name without its case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def matching(name: str, names: Iterable[str]) -> list[str]:
    """The names that `name` can mean: itself, else in another case, else with or without a unit."""
    names = list(names)
    if name in names:
        return [name]
    wanted, bare = folded(name), folded(split_unit(name)[0])
    return [other for other in names if folded(other) == wanted] or [
        other
        for other in names
        if folded(split_unit(other.strip())[0]) == wanted or folded(other) == bare
    ]
