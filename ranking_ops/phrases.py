"""How lists and counts are worded in messages."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 5) -> str:
    """`a, b, c and 4 more`."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
