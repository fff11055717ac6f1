"""A derived column and its inputs cannot all be set freely. Which of them gives way?"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from ranking_ops.errors import InputError
from ranking_ops.expressions import evaluate
from ranking_ops.inverses import solve
from ranking_ops.phrases import listed
from ranking_ops.prepare.cleaning import as_numbers
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.preparation import Preparation

type Columns = dict[str, pd.Series]


@dataclass(frozen=True)
class Ties:
    """Changes that keep every derived column equal to its expression."""

    preparation: Preparation
    named: NamedFeatures

    def plan(self, changed: Collection[str], given: Collection[str]) -> Plan:
        """How the `given` columns answer to new values of some."""
        plan, inputs = Plan(self.preparation, {*changed}, {}), self.preparation.inputs
        derived = [
            name for name in self.preparation.tied_to(changed) if name in self.preparation.derived
        ]
        for name in (name for name in derived if name in changed):
            self._fix(plan, name, self.named.solvable.get(name, []))
        for name in (name for name in self.named.held if name in derived and name in given):
            if plan.is_free(name):
                self._fix(plan, name, self.named.solvable[name][:1])
        for name in (name for name in derived if name in given and plan.is_free(name)):
            # An input that the rows do not state can be whatever keeps the column as it is.
            if lacking := [n for n in inputs(name) if n not in given and plan.is_free(n)]:
                solvable = self.named.solvable.get(name, [])
                self._fix(plan, name, [n for n in solvable if n in lacking])
                plan.fixed.add(name)
        return plan

    def _fix(self, plan: Plan, name: str, candidates: list[str]) -> None:
        """Let the first input that can give way to a derived column do so."""
        for candidate in filter(plan.is_free, candidates):
            others = [other for other in self.preparation.inputs(name) if other != candidate]
            if not any(candidate in plan.sources(other) for other in others):
                if name not in plan.solved:
                    plan.fixed.add(name)
                plan.solved[candidate] = name
                # The input may be derived too.
                self._fix(plan, candidate, self.named.solvable.get(candidate, []))
                return


@dataclass(frozen=True)
class Plan:
    preparation: Preparation
    fixed: set[str]
    """The columns that are changed or held."""
    solved: dict[str, str]
    """Each input that gives way, and the derived column to which it does."""

    def is_free(self, name: str) -> bool:
        return name not in self.fixed and name not in self.solved

    def reads(self, name: str) -> list[str]:
        if tie := self.solved.get(name):
            return [tie, *(other for other in self.preparation.inputs(tie) if other != name)]
        return [] if name in self.fixed else self.preparation.inputs(name)

    def sources(self, name: str) -> set[str]:
        """A column, and all from which it is now computed."""
        return {name}.union(*map(self.sources, self.reads(name)))

    def moved(self, before: Columns, changed: Mapping[str, pd.Series]) -> Columns:
        """The changed columns, and those of `before` that move with them."""

        def value(name: str) -> pd.Series:
            if name in changed:
                return changed[name]
            if self.sources(name).isdisjoint(changed) and name in before:
                return before[name]
            if not self.reads(name):
                raise InputError(
                    f"The new rows have no column {name!r}, which a change of {listed(changed)} "
                    "needs. Add it."
                )
            read = pd.DataFrame({other: as_numbers(value(other)) for other in self.reads(name)})
            if tie := self.solved.get(name):
                values = solve(self.preparation.derived[tie], name, read.pop(tie), read)
            else:
                values = evaluate(self.preparation.derived[name], read)
            return self.preparation.columns[name].apply(values.rename(name))

        following = [name for name in before if not self.sources(name).isdisjoint(changed)]
        return {name: value(name) for name in [*changed, *following]}
