"""Which features belong in the regression: each must add to all the others."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ranking_ops.regression.least_squares import Evidence, Fit, Whitened
from ranking_ops.regression.pairs import Pairs
from ranking_ops.regression.terms import Term, features_in

# A feature is tested in several shapes, which share its level in these proportions.
SHAPES = {
    ("line",): 0.45,
    ("line", "bend"): 0.2,
    ("line", "bend", "wave"): 0.1,
    ("levels",): 0.5,
    ("blank",): 0.05,
}
IN_PAIRS = 0.15
CURVES = ("bend", "wave", "detail")
SHAPE_LEVEL = 0.01
"""A driver's curve gains detail at this level, before any other feature can stand in for it."""
ROUNDS = 4
MOST_PAIRS = 12
# In a long table the least misfit is significant, so an effect must also have some size.
LEAST_OF_VARIANCE = 0.001
LEAST_OF_NOISE = 0.002
LEAST_INDIRECT = 0.04
"""Of the noise, for a pair, a blank, or the difference between a driver and its near copy. Real
tables hold many faint ones that mean nothing."""


@dataclass(frozen=True)
class Rules:
    """What a feature must show to be a driver. Features go by their positions."""

    level: float
    credence: Mapping[int, float]
    """The share of the level that each feature gets, which is at most 1."""
    family: Sequence[object]
    """Near copies have the same one."""
    held: Collection[int] = ()
    """Features that stay in while the others are chosen, and are judged only at the end."""


@dataclass
class Search:
    """Stepwise selection with Holm's correction. It changes `terms` as it goes."""

    whitened: Whitened
    terms: list[Term]
    rules: Rules
    mapped: Collection[int] = ()
    """Effects vary from place to place, so any smooth map would pass in a pair. These may not."""

    def __post_init__(self) -> None:
        self.own = self.whitened.data.basis.by_feature
        self.whitened.where(self.whitened.data.basis.terms)
        self._fit = Fit(self.whitened, self.terms)

    @property
    def fit(self) -> Fit:
        """The regression on the present terms."""
        if self._fit.terms != self.terms:
            self._fit = Fit(self.whitened, self.terms)
        return self._fit

    @property
    def drivers(self) -> list[int]:
        return features_in(self.terms)

    def run(self) -> list[Term]:
        if not self.rules.level:
            return []
        self._admit(
            [self.own[f]["levels"] for f in self.rules.held if "levels" in self.own.get(f, {})]
        )
        for _ in range(ROUNDS):
            before = set(self.terms)
            while self._refine() or self._add():
                pass
            grown = set(self.terms)
            self._swap()
            self._drop(sparing=self.rules.held)
            if set(self.terms) in (before, grown):
                break
        if self.rules.held:
            self._drop(sparing=())
        return self.terms

    def evidence(self, features: Sequence[int]) -> dict[int, Evidence]:
        """For each of some features, its best shape given the drivers that are not among them."""
        fit = Fit(self.whitened, [t for t in self.terms if t.features.isdisjoint(features)])
        pairs = self._pairs(fit, features, fit.features)
        found = {feature: list(self._tests(fit, feature, pairs)) for feature in features}
        return {
            feature: _best(shapes)._replace(merit=max((e.merit for e in shapes), default=-np.inf))
            for feature, shapes in found.items()
        }

    def _pairs(self, fit: Fit, *sides: Sequence[int]) -> Pairs:
        return Pairs(fit, *([f for f in side if f not in self.mapped] for side in sides))

    def _judged(
        self, features: Sequence[int], hypotheses: int
    ) -> dict[int, tuple[bool, float, Evidence]]:
        """For each feature: whether it passes, its merit with its credence, and the evidence."""
        judged = {}
        for feature, evidence in self.evidence(features).items():
            credence = self.rules.credence[feature]
            merit = round(evidence.merit + 2 * np.log(credence), 3)
            judged[feature] = self._passes(evidence, hypotheses / credence), merit, evidence
        return judged

    def _leader(self, features: Sequence[int]) -> tuple[int, Evidence] | None:
        """The best of those that pass. Of two copies, the first by name."""
        passing = {f: j for f, j in self._judged(features, len(features)).items() if j[0]}
        best = max(passing, key=lambda feature: passing[feature][1], default=None)
        return None if best is None else (best, passing[best][2])

    def _tests(self, fit: Fit, feature: int, pairs: Pairs) -> Iterator[Evidence]:
        own, family = self.own[feature], self.rules.family
        has_twin = any(family[driver] == family[feature] for driver in fit.features)
        for kinds, share in SHAPES.items():
            if kinds[-1] in own:
                terms = [own[kind] for kind in kinds if kind in own]
                yield _tested(fit, terms, 1 / share, is_indirect=has_twin)
        for pair, tried in pairs.best(feature):
            yield _tested(fit, [own.get("line") or own["levels"], pair], tried / IN_PAIRS)

    def _passes(self, evidence: Evidence, hypotheses: float) -> bool:
        if evidence.p_value * max(hypotheses, 1) >= self.rules.level:
            return False
        y, noise = self.whitened.data.y, self.fit.noise
        # Whitening makes the noise about 1 where it is measured on rows that share nothing.
        unexplained = noise / self.whitened.least_row_weight
        return evidence.statistic / len(y) * unexplained > LEAST_OF_VARIANCE * y.var(axis=0).sum()

    def _add(self) -> bool:
        """Bring in the best feature or, failing that, two that act only together."""
        drivers = self.drivers
        rest = [feature for feature in self.own if feature not in drivers]
        if leader := self._leader(rest):
            self._admit(leader[1].terms)
            return True
        fit = self.fit
        for pair, tried in self._pairs(fit, rest, rest).best():
            credence = min(self.rules.credence[feature] for feature in pair.features)
            if self._passes(_tested(fit, [pair], tried / IN_PAIRS), 1 / credence):
                self._admit([pair])
                return True
        return False

    def _swap(self) -> None:
        """Give a driver's place to a feature that fills it better, as a driver does its proxy's."""
        for driver in (d for d in self.drivers if d in self.drivers and d not in self.rules.held):
            leader = self._leader([f for f in self.own if f == driver or f not in self.drivers])
            if leader and leader[0] != driver:
                self._remove(driver)
                self._admit(leader[1].terms)

    def _admit(self, terms: Sequence[Term]) -> None:
        owned = (self.own[feature] for feature in features_in(terms))
        usual = [own[kind] for own in owned for kind in ("line", "apart", "levels") if kind in own]
        self.terms = list(dict.fromkeys([*self.terms, *usual, *terms]))

    def _remove(self, feature: int) -> None:
        self.terms = [term for term in self.terms if feature not in term.features]

    def _refine(self) -> bool:
        """Give the drivers whatever more of their own shapes, or else of pairs, the data shows."""
        fit, drivers = self.fit, self.drivers
        found = []
        for feature in drivers:
            unused = [term for term in self.own[feature].values() if term not in self.terms]
            curves = [term for term in unused if term.kind in CURVES]
            shapes = [curves[: count + 1] for count in range(len(curves))]
            shapes += [[term] for term in unused if term not in curves]
            found.append(_best(map(fit.test, shapes)))
        least = LEAST_OF_NOISE * len(fit.residuals)
        found = [e for e in found if e.p_value < SHAPE_LEVEL and e.statistic > least]
        if sum(term.kind == "pair" for term in self.terms) < MOST_PAIRS:
            pairs = (_tested(fit, [p], n) for p, n in Pairs(fit, drivers, drivers).best())
            found += [evidence for evidence in pairs if evidence.p_value < SHAPE_LEVEL]
        # The strongest goes first, as another's curve may only be imitating it.
        self.terms = [*self.terms, *_best(found).terms]
        return bool(found)

    def _drop(self, sparing: Collection[int]) -> None:
        """Remove the weakest driver that fails, until every one passes given the rest."""
        while True:
            hypotheses = len(self.own) - len(self.drivers) + 1
            judged = {f: self._judged([f], hypotheses)[f] for f in self.drivers if f not in sparing}
            failing = [feature for feature in reversed(judged) if not judged[feature][0]]
            if not failing:
                return
            self._remove(min(failing, key=lambda feature: judged[feature][1]))


def clear_lines(whitened: Whitened, lines: list[Term], least_t: float = 3.0) -> list[Term]:
    """Backward elimination among straight lines. Of two copies, the later name goes."""
    lines = lines.copy()
    while lines:
        fit = Fit(whitened, lines)
        squares = np.mean(fit.coefficients**2, axis=1) / np.sum(fit.root**2, axis=1) / fit.noise
        backwards = squares[::-1][: len(lines)].round(3)
        if backwards.min() > least_t**2:
            break
        del lines[-1 - int(backwards.argmin())]
    return lines


def _tested(fit: Fit, terms: list[Term], tests: float, *, is_indirect: bool = False) -> Evidence:
    """The evidence for these terms as one of so many tests, or none if the effect is too small."""
    evidence = fit.test(terms)
    least = LEAST_INDIRECT if is_indirect or terms[-1].kind in ("pair", "blank") else LEAST_OF_NOISE
    is_small = evidence.statistic < least * len(fit.residuals) and evidence.p_value < SHAPE_LEVEL
    if is_small:
        # What is tested is an effect of some size, and this is no evidence of one.
        evidence = evidence._replace(p_value=SHAPE_LEVEL, merit=-np.inf)
    p_value = min(evidence.p_value * tests, 1.0)
    return evidence._replace(p_value=p_value, merit=evidence.merit - 2 * np.log(tests))


def _best(found: Iterable[Evidence]) -> Evidence:
    return min(found, key=_order, default=Evidence())


def _order(evidence: Evidence) -> tuple[float, float]:
    """Rounded, so that copies in other units tie."""
    return float(f"{max(evidence.p_value, 1e-12):.5g}"), -round(evidence.statistic, 3)
