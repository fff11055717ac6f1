"""The terms that a feature can have in the regression, and their columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

KNOTS = {"bend": [0.5], "wave": [0.25, 0.75], "detail": [0.12, 0.38, 0.62, 0.88]}
ENDS = [0.025, 0.975]
MOST_LEVELS = 100
PAIRED_LEVELS = 3
FEWEST_ROWS = 5

type Kind = Literal["line", "bend", "wave", "detail", "levels", "blank", "apart", "pair"]


class Factor(NamedTuple):
    """A number, or one level of a label."""

    feature: int
    level: int | None = None


class Term(NamedTuple):
    kind: Kind
    factors: tuple[Factor, ...]

    @classmethod
    def of(cls, kind: Kind, feature: int) -> Self:
        return cls(kind, (Factor(feature),))

    @property
    def features(self) -> set[int]:
        return {factor.feature for factor in self.factors}


def features_in(terms: Iterable[Term]) -> list[int]:
    return sorted({feature for term in terms for feature in term.features})


class Encoded(NamedTuple):
    """Rows as the encoder gives them: filled scores and level codes, with where the gaps were."""

    x: NDArray
    gaps: NDArray

    def take(self, rows: NDArray) -> Encoded:
        return Encoded(self.x[rows], self.gaps[rows])

    def having(self, feature: int, scores: ArrayLike, is_blank: ArrayLike) -> Encoded:
        """With new scores for one feature. A blank keeps its score, as a filled gap has one."""
        x, gaps = self.x.copy(order="K"), self.gaps.copy(order="K")
        x[:, feature], gaps[:, feature] = np.where(is_blank, x[:, feature], scores), is_blank
        return Encoded(x, gaps)


@dataclass(frozen=True)
class Basis:
    """What each feature's terms need to know of the training rows."""

    knots: dict[Term, NDArray]
    """The two ends, then the inner knots."""
    levels: dict[int, NDArray]
    """Each label's commonest levels."""
    apart: dict[int, float]
    """The score of a value that marks a separate population."""
    terms: list[Term]

    @classmethod
    def fit(
        cls,
        rows: Encoded,
        numbers: list[int],
        labels: list[int],
        apart: dict[int, float],
        blank: Iterable[int] = (),
    ) -> Self:
        knots, levels, terms = {}, {}, []
        for feature in numbers:
            measured = rows.x[~rows.gaps[:, feature], feature]
            usual = measured[measured != apart.get(feature)]
            terms.append(Term.of("line", feature))
            if feature in apart:
                terms.append(Term.of("apart", feature))
            if len(usual) < FEWEST_ROWS:
                continue
            ends = taken = np.quantile(usual, ENDS)
            for kind, shares in KNOTS.items():
                inner = np.setdiff1d(np.quantile(usual, shares), taken)
                if len(inner):
                    terms.append(Term.of(kind, feature))  # type: ignore[arg-type]
                    knots[terms[-1]], taken = np.r_[ends, inner], np.r_[taken, inner]
        for feature in labels:
            codes, counts = np.unique(rows.x[~rows.gaps[:, feature], feature], return_counts=True)
            commonest = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, len(rows.x) // 4)]
            levels[feature] = codes[commonest[counts[commonest] > 1]]
            if len(levels[feature]):
                terms.append(Term.of("levels", feature))
        return cls(knots, levels, apart, terms + [Term.of("blank", feature) for feature in blank])

    @cached_property
    def factors(self) -> list[Factor]:
        """What can stand in a pair."""
        numbers = [term.factors[0] for term in self.terms if term.kind == "line"]
        levels = (
            Factor(f, int(code))
            for f, codes in self.levels.items()
            for code in codes[:PAIRED_LEVELS]
        )
        return [*numbers, *levels]

    @cached_property
    def by_feature(self) -> dict[int, dict[str, Term]]:
        """Each feature's terms by kind."""
        found: dict[int, dict[str, Term]] = {}
        for term in self.terms:
            found.setdefault(term.factors[0].feature, {})[term.kind] = term
        return dict(sorted(found.items()))

    def factor(self, rows: Encoded, factor: Factor) -> NDArray:
        column = rows.x[:, factor.feature]
        return column if factor.level is None else 2.0 * (column == factor.level) - 1

    def columns(self, rows: Encoded, term: Term) -> NDArray:
        feature = term.factors[0].feature
        x = rows.x[:, [feature]]
        match term.kind:
            case "line":
                return x
            case "levels":
                return (x == self.levels[feature]) * 1.0
            case "blank":
                return rows.gaps[:, [feature]] * 1.0
            case "apart":
                return (x == self.apart[feature]) * 1.0
            case "pair":
                return np.prod([self.factor(rows, factor) for factor in term.factors], axis=0)[
                    :, None
                ]
        return _natural_spline(x, self.knots[term])

    def matrix(self, rows: Encoded, terms: Iterable[Term]) -> NDArray:
        return np.hstack([np.empty((len(rows.x), 0)), *(self.columns(rows, t) for t in terms)])


def _natural_spline(x: NDArray, knots: NDArray) -> NDArray:
    """A column for each inner knot: cubic between the ends, and straight beyond them."""
    low, high, inner = knots[0], knots[1], knots[2:]
    share = (high - inner) / (high - low)

    def cube(knot: NDArray) -> NDArray:
        above = np.maximum(x - knot, 0)
        return above * above * above

    return (cube(inner) - share * cube(low) - (1 - share) * cube(high)) / (high - low) ** 2
