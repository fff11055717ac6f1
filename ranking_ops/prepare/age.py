"""Time on production, which a cumulative to date grows with whatever the well is like."""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ranking_ops.graph import step
from ranking_ops.phrases import listed
from ranking_ops.prepare.columns import decimal_years, kind_of, ranked_columns, response_column
from ranking_ops.prepare.names import resolve
from ranking_ops.values import Skipped, Table
from ranking_ops.words import words

FOLLOWS = 0.9
YOUNGEST = 0.05
YOUNG_SHARE = 1 / 3
"""A volume is taken to be still growing if the youngest rows have under this share of the usual."""

# These match a name's words, in lower case with a space between them.
_CUMULATIVE = re.compile(r"\b(cum|cumul\w*|lifetime|ltd|to ?date)\b")
_VOLUME = re.compile(r"\b(oil|gas|boe|water|liquids?|prod|production|produced)\b")
_HORIZON = re.compile(
    r"\b((?!(19|20)\d\d\b)\d+|first|initial|ip|peak|best|eur|ultimate|rate|daily|monthly|annual"
    r"|days?|mos?|months?|yrs?|years?)\b"
)
_STARTS = [
    re.compile(r"\b(first|fprod|start\w*|begin\w*|online|on (line|prod\w*|stream)|onstream)\b"),
    re.compile(r"\b(comp|compl\w*|frac|stim\w*|install\w*)\b"),
    re.compile(r"\b(spud\w*|drill\w*|vintage)\b"),
]
_TIME_ON = re.compile(
    r"(days|months|years) (on|online|on line|on stream|(on |of )?prod\w*)"
    r"|(prod\w*|online) (days|months|years)|well age"
)


@dataclass(frozen=True, eq=False)
class Age(Table):
    sentence: str
    """What the headline says first."""


@step
def age(
    complete_rows: pd.DataFrame,
    column_roles: pd.DataFrame,
    *,
    event: str | None,
    start: Literal[False] | str | None = None,
) -> Age | Skipped:
    """The features that measure time on production, where the response is a cumulative to date.

    The models allow for them, and they are never called drivers. `start` names the date that
    shows a row's age, or is false if the response covers the same time in every row.
    """
    response = response_column(column_roles)
    if event or start is False or column_roles.at[response, "kind"] != "number":
        return Skipped("the response is not a cumulative to date")
    features = ranked_columns(column_roles)
    clocks = {name: c for name in features if (c := _clock(complete_rows[name])) is not None}
    chosen = resolve(start, features, "ranked column") if start else _start_among(list(clocks))
    if not chosen or not (start or _is_cumulative(complete_rows[response], clocks[chosen])):
        return Skipped("the response is not a cumulative to date with a known start")
    follows = pd.DataFrame(clocks).corr("spearman").get(chosen, pd.Series(dtype=float))
    names = list(dict.fromkeys([chosen, *follows.index[follows >= FOLLOWS]]))
    verb = "is" if len(names) == 1 else "are"
    said = f"{response} is a cumulative to date, so {listed(names)} {verb} age, not vintage."
    remedy = "The models allow for age. To compare vintages, rank a fixed period's volume."
    return Age(pd.DataFrame({"feature": names}), said, notes=(f"{said} {remedy}",))


def age_features(age: pd.DataFrame | Skipped) -> list[str]:
    return [] if isinstance(age, Skipped) else list(age["feature"])


def _said(name: object) -> str:
    return " ".join(words(str(name)))


def _clock(column: pd.Series) -> pd.Series | None:
    """A date, a calendar year or a time on production, as a number that is higher if younger."""
    said = _said(column.name)
    if kind_of(column) == "date":
        return decimal_years(column)
    if kind_of(column) != "number":
        return None
    if _TIME_ON.search(said):
        return -column
    is_year = (
        re.search(r"\b(year|yr|vintage)\b", said) and column.dropna().between(1850, 2100).all()
    )
    return column if is_year else None


def _start_among(names: list[str]) -> str | None:
    return next((n for form in (_TIME_ON, *_STARTS) for n in names if form.search(_said(n))), None)


def _is_cumulative(response: pd.Series, clock: pd.Series) -> bool:
    said = _said(response.name)
    if _HORIZON.search(said):
        return False
    youngest = response[clock >= clock.quantile(1 - YOUNGEST)]
    is_growing = youngest.median() < YOUNG_SHARE * response.median()
    return bool(_CUMULATIVE.search(said) or (_VOLUME.search(said) and is_growing))
