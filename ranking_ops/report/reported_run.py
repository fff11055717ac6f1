"""What every part of the report needs to know about a run, and the words for it."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ranking_ops.explain.rock_table import RockQuality
from ranking_ops.explain.signal import lacks_signal
from ranking_ops.prepare.analysis import RowLabels, row_names
from ranking_ops.prepare.encoding import is_category
from ranking_ops.prepare.listwise import CompleteRows
from ranking_ops.results import Results
from ranking_ops.values import Skipped

POINTS = 500
_WELL_WORD = re.compile(r"(well|wellbore|borehole|api|uwi)(s|id|name|no|num|number)?")


@dataclass
class ReportedRun:
    results: Results

    def why_absent(self, step: str) -> str:
        """Why a step has no table, or "" if it has one."""
        if step not in self.results.names:
            return f"this run did not compute {step}"
        value = self.results.read(step)
        return value.reason if isinstance(value, Skipped) else ""

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.results["analysis_table"]

    @cached_property
    def consensus(self) -> pd.DataFrame:
        return self.results["consensus_rank"]

    @cached_property
    def has_signal(self) -> bool:
        return not lacks_signal(self.results["study_verdict"])

    @cached_property
    def response(self) -> str:
        return self.results.response.name

    @cached_property
    def classes(self) -> list[str]:
        return self.results.response.classes

    @cached_property
    def rows_supplied(self) -> int:
        return self.results.typed("complete_rows", CompleteRows).rows_supplied

    @property
    def has_classes(self) -> bool:
        return bool(self.classes)

    @cached_property
    def ids(self) -> pd.Series:
        return self.results["row_labels"]["id"]

    @cached_property
    def row(self) -> str:
        """What to call a row. It is a well if the id column names wells, and none repeats."""
        column = self.results.typed("row_labels", RowLabels).id_column or ""
        words = map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column))
        return "well" if any(map(_WELL_WORD.fullmatch, words)) and self.ids.is_unique else "row"

    @property
    def rows(self) -> str:
        return self.row + "s"

    @cached_property
    def known_ids(self) -> set[str]:
        return set(self.every_id)

    @cached_property
    def every_id(self) -> pd.Series:
        """Of the rows that were not used, too."""
        column = self.results.typed("row_labels", RowLabels).id_column
        return row_names(self.results["clean_table"], column)

    @cached_property
    def explained_by(self) -> str:
        """The step with each row's contributions, or "". Format 1 has only SHAP values."""
        step = "row_contributions" if "row_contributions" in self.results.names else "shap_values"
        return step if self.has_signal and not self.why_absent(step) else ""

    @cached_property
    def forecasts(self) -> pd.DataFrame | None:
        """Each row's held-out forecast. Format 1 has only a `mean`, by another name."""
        if (forecast := self.results.get("forecast")) is not None:
            return forecast
        held_out = self.results.get("held_out_predictions")
        return None if held_out is None else held_out.rename(columns={"predicted": "mean"})

    @cached_property
    def rock(self) -> RockQuality | None:
        is_absent = self.why_absent("rock_quality")
        return None if is_absent else self.results.typed("rock_quality", RockQuality)

    def leading(self, most: int) -> list[str]:
        return list(self.consensus.index[:most])

    def leading_numbers(self, most: int) -> list[str]:
        numbers = [name for name in self.leading(10 * most) if not is_category(self.table[name])]
        return numbers[:most]

    def cut(self, shown: int) -> list[str]:
        """The note for a picture that has room for only some features."""
        total = len(self.consensus)
        return [f"Shows {shown} of the {total:,} features."] if shown < total else []

    def sample(self, table: pd.DataFrame, most: int = POINTS) -> tuple[pd.DataFrame, list[str]]:
        """Few enough rows to draw, and the note that says so."""
        if len(table) <= most:
            return table, []
        note = f"Draws a random {most:,} of {len(table):,} {self.rows}."
        return table.sample(most, random_state=0), [note]

    @cached_property
    def _columns(self) -> dict[str, dict[str, str]]:
        return self.results["column_roles"][["kind", "unit"]].to_dict()

    def kind(self, name: str) -> str:
        return self._columns["kind"].get(name, "number")

    def unit(self, name: str) -> str:
        return self._columns["unit"].get(name, "")

    def titled(self, name: str) -> str:
        """What a column of the ranked table holds."""
        if name == self.response and self.results.settings.event:
            return f"life score of {name}"
        return self.with_unit(name)

    def with_unit(self, name: str) -> str:
        """A column's name with its unit, unless the name already has it."""
        unit = self.unit(name)
        is_shown = not unit or re.search(rf"[\s(\[_]{re.escape(unit)}[)\]]?$", name)
        return name if is_shown else f"{name} ({unit})"

    def chances(self, *fields: str) -> tuple[str, ...]:
        """These fields of predictions, if they are chances and so read as percentages."""
        return fields if self.has_classes else ()

    def outcome(self, output: str = "") -> str:
        """What a prediction is of."""
        if self.results.settings.event:
            return f"median {self.with_unit(self.response)}"
        return f"chance that {self.response} is {output}" if output else self.titled(self.response)


def plain(name: str) -> str:
    """One of our own identifiers, as words."""
    return name.replace("_", " ")
