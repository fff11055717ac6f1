"""Whether the response is a number or a class."""

import pandas as pd

from ranking_ops import words
from ranking_ops.errors import InputError
from ranking_ops.phrases import listed
from ranking_ops.prepare.columns import is_whole, kind_of, varies

MOST_CLASSES = 50
MOST_UNNAMED_CLASSES = 10


def read_response(name: str, values: pd.Series, task: str | None) -> tuple[bool, str]:
    """Whether the response holds classes, and a sentence on the reading if there was a choice.

    Nothing here looks at the order of the codes, so relabelling classes cannot change the answer.
    """
    if values.empty:
        raise InputError(f"The response {name!r} has no values. Choose another, or fill it in.")
    if not varies(values):
        raise InputError(
            f"The response {name!r} is {values.iloc[0]} in every row that has a value, so there is "
            "nothing to explain. Choose another, supply more rows or, if a blank means no, fill it."
        )
    is_text = kind_of(values) == "category"
    if is_text and task == "regression":
        raise InputError(
            f"The response {name!r} holds text ({listed(values.unique()[:3])}), not numbers. "
            f"Remove `task`, or set `kinds: {{{name}: number}}`."
        )
    if not is_text and not task and values.iloc[:1000].nunique() > MOST_CLASSES:
        return False, ""
    counts = values.value_counts()
    if is_text or task == "classification":
        _check_classes(name, counts)
        return True, ""
    if task or kind_of(values) == "date":
        return False, ""
    if len(counts) == 2:
        return True, f"{name} has two values, so it is read as two classes."
    if not is_whole(values) or len(counts) > min(MOST_CLASSES, len(values) / 3):
        return False, ""
    if _are_codes(name, counts):
        return True, (
            f"The {len(counts)} whole numbers in {name} are read as classes, without order. "
            "If they are amounts, set `task: regression`."
        )
    return False, (
        f"The {len(counts)} whole numbers in {name} are read as amounts. "
        "If they are class codes, set `task: classification`."
    )


def _are_codes(name: str, counts: pd.Series) -> bool:
    said = set(words.letters(name))
    if said & words.AMOUNTS:
        return False
    if said & (words.CLASSES | words.KEYS):
        return True
    # Counts thin out into rare values. Classes seldom do.
    balanced = len(counts) <= MOST_UNNAMED_CLASSES and counts.min() >= counts.mean() / 4
    return bool(said and said <= words.GENERIC_RESPONSES and balanced)


def _check_classes(name: str, counts: pd.Series) -> None:
    if len(counts) > min(MOST_CLASSES, max(counts.sum() / 2, 2)):
        raise InputError(
            f"The response {name!r} has {len(counts):,} different labels in {counts.sum():,} rows "
            f"({listed(map(repr, counts.index[:3]))}), which is too many for classes: the limit is "
            f"{MOST_CLASSES}, with two rows to a class. Merge the labels, or, if it holds numbers, "
            f"set `kinds: {{{name}: number}}` and no `task`."
        )
