"""The error for bad input, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 20


class InputError(ValueError):
    """The table or the settings cannot be used. The message names the cause and the remedy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that does not exist, with the nearest one that does."""
    by_lower = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(name.lower(), by_lower, n=1):
        return InputError(f"There is no {kind} {name!r}. Did you mean {by_lower[nearest[0]]!r}?")
    choices = list(by_lower.values())
    listed = ", ".join(choices[:LISTED_CHOICES]) + (", …" if len(choices) > LISTED_CHOICES else "")
    remedy = f"Choose from: {listed}." if choices else "Remove it."
    return InputError(f"There is no {kind} {name!r}. {remedy}")
