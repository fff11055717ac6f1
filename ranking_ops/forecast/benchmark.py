"""Each operator, or other label, against what its rock and vintage predict."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from ranking_ops import words
from ranking_ops.errors import InputError
from ranking_ops.explain.effects import SIDES, percent_of
from ranking_ops.forecast.circumstances import OPERATORS, given_drivers, vintages
from ranking_ops.graph import step
from ranking_ops.models.regression import Z_90, Regression
from ranking_ops.parallel import cores
from ranking_ops.phrases import listed
from ranking_ops.prepare.columns import is_whole
from ranking_ops.prepare.names import resolve
from ranking_ops.regression.account import Account
from ranking_ops.regression.terms import Term
from ranking_ops.results import Results
from ranking_ops.sources.frames import as_text
from ranking_ops.values import Fitted, Skipped, Table, noted

JOINT_LEVELS = 1000
"""With more levels than this, each is compared with the rest on its own."""
PRIOR_VARIANCE = 1.0
"""Of a level's own effect, over the response's. It only steadies a level with a well or two."""
WELLS_A_CODE = 5
"""Numbers serve as labels if they are whole, and shared by this many wells on average."""
NO_AMOUNT = "the response is a class or a run life, and a benchmark needs an amount"


def benchmark(results: Results, by: str) -> Table:
    regression, table = results.fitted("driver_tests", Regression), results["clean_table"]
    if regression.coding.classes or results.settings.event:
        raise InputError(f"There is no benchmark, because {NO_AMOUNT}.")
    name = resolve(by, table.columns, "column to benchmark by")
    if name == results.response.name:
        raise InputError(f"{name} is the response. Name a label, such as the operator.")
    role, kind = results["column_roles"].loc[name, ["role", "kind"]]
    column = table[name]
    is_code = is_whole(column) and WELLS_A_CODE * column.nunique() <= column.count()
    if not (kind == "category" or role in ("id", "group") or is_code):
        raise InputError(
            f"{name} is a {kind} rather than a label. See its effect in `effects`, or set "
            f"`kinds: {{{name}: category}}` if its values are codes."
        )
    with cores(results.settings.threads):
        return _compare(regression, table[name], results["consensus_rank"], results["column_roles"])


@step
def operator_benchmark(
    driver_tests: Fitted[Regression],
    consensus_rank: pd.DataFrame,
    clean_table: pd.DataFrame,
    column_roles: pd.DataFrame,
    *,
    event: str | None,
) -> Table | Skipped:
    """Each operator against what its rock and vintage predict, and how much its designs add.

    The column is the best ranked label with a name such as `Operator`. `benchmark` takes any other.
    """
    regression, kinds = driver_tests.final, column_roles["kind"]
    labels = [name for name in consensus_rank.index if kinds[name] == "category"]
    operators = [name for name in labels if OPERATORS.intersection(words.words(name))]
    if regression.coding.classes or event:
        return Skipped(NO_AMOUNT)
    if not operators:
        return Skipped("no column names an operator")
    return _compare(regression, clean_table[operators[0]], consensus_rank, column_roles)


def _compare(
    regression: Regression, labels: pd.Series, consensus: pd.DataFrame, roles: pd.DataFrame
) -> Table:
    """A level's lead is what its wells made beyond the regression, plus what their designs add."""
    name, encoder = str(labels.name), regression.coding.encoder
    codes, levels = pd.factorize(as_text(labels.loc[regression.rows]), sort=True)
    if len(levels) < 2:
        raise InputError(f"{name} has fewer than two values, so there is nothing to compare.")
    rows = np.flatnonzero(codes >= 0)
    members = csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(levels)))
    wells = members.sum(axis=0)
    twins = [other for other in encoder.labels if _same_label(regression, other, codes)]
    own = {*encoder.positions([name]), *twins}
    vintage = [other for other in vintages(regression, roles) if other != name][:1]
    account = regression.including(vintage).account
    account = account.with_terms([term for term in account.terms if not term.features & own])
    drivers = [other for other in regression.drivers if encoder.names.index(other) not in own]
    given = [other for other in given_drivers(regression, roles, consensus) if other in drivers]
    designs = [other for other in drivers if other not in given]
    levers = regression.coding.preparation.tied_to(consensus.index[consensus["controllable"]])
    credited = [other for other in designs if other in levers or not levers]

    lead, covariance, slopes = _level_effects(account, members, wells)

    def added_by(features: list[str]) -> tuple[NDArray, NDArray]:
        """By level, what these drivers add, and its variance."""
        terms = [t for t in account.terms if t.features.intersection(encoder.positions(features))]
        gaps = _design_gaps(account, terms, encoder.positions(vintage), members, wells)
        places = account.fit.places(terms)
        return gaps @ slopes[places], np.sum((gaps @ account.fit.root[places]) ** 2, axis=1)

    by_designs, design_variance = added_by(designs)
    total, margin = lead + by_designs, Z_90 * np.sqrt(covariance + design_variance)
    expected = regression.baseline[:, 0] - members @ total

    def mean_with(added: NDArray) -> NDArray:
        return members.T @ regression.in_units(expected + members @ added) / wells

    start = mean_with(0 * lead)
    table = pd.DataFrame({"wells": wells.astype(int)}, pd.Index(levels, name=name))
    for side, sign in SIDES.items():
        table[f"percent{side}"] = percent_of(start, mean_with(total + sign * margin) - start)
    table["from_design"] = percent_of(start, mean_with(added_by(credited)[0]) - start)
    table["expected"], table["change"] = start, mean_with(total) - start
    held = dict.fromkeys([*["location"] * bool(regression.coding.coordinates), *given, *vintage])
    notes = [
        f"Each {name} is set against the average one in the same rock and vintage, as shown by "
        f"{listed(held, 12) or 'no column'}. All else counts towards its `percent`.",
        "`from_design` is the part of `percent` that comes from "
        f"{listed(credited, 12) or 'no driver'}; `controllable` chooses those.",
    ]
    if len(rows) < len(codes):
        notes.append(f"{len(codes) - len(rows):,} rows have no {name}, and are in no comparison.")
    return noted(table.sort_values("percent", ascending=False, kind="stable"), *notes)


def _same_label(regression: Regression, other: int, codes: NDArray) -> bool:
    """Whether another label mostly says the same, as the current operator does of the first."""
    pairs = pd.DataFrame({"mine": codes, "theirs": regression.account.data.rows.x[:, other]})
    counts = pairs.value_counts()
    return bool(min(counts.groupby(side).max().sum() for side in pairs) > 0.8 * len(pairs))


def _level_effects(
    account: Account, members: csr_array, wells: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Each level's effect less the average well's, its variance, and the slopes beside them."""
    fit, data = account.fit, account.data
    x = account.whitener @ np.c_[data.controls, data.basis.matrix(data.rows, account.terms)]
    z = account.whitener @ members
    shared = z.T @ x @ fit.root
    pull, prior = z.T @ fit.residuals[:, 0], 1 / PRIOR_VARIANCE
    if len(wells) > JOINT_LEVELS or wells.max() == 1:
        information = z.power(2).sum(axis=0) - np.sum(shared**2, axis=1)
        variance = 1 / information.clip(prior)
        return variance * pull, variance * fit.noise, fit.coefficients[:, 0]
    inverse = np.linalg.inv(z.T @ z + diags_array(np.full(len(wells), prior)) - shared @ shared.T)
    effects, centring = inverse @ pull, np.eye(len(wells)) - wells / wells.sum()
    slopes = fit.coefficients[:, 0] - fit.root @ (shared.T @ effects)
    noise = max(fit.squares - effects @ pull, 0) / max(fit.freedom - len(wells), 1)
    return centring @ effects, noise * np.sum(centring @ inverse * centring, axis=1), slopes


def _design_gaps(
    account: Account, terms: list[Term], dates: list[int], members: csr_array, wells: NDArray
) -> NDArray:
    """By level, how far its designs' columns lie from those of other wells of their vintage."""
    data = account.data
    vintage = [
        t
        for at in dates
        for t in data.basis.by_feature.get(at, {}).values()
        if t.kind in ("line", "bend")
    ]
    x = np.c_[np.ones(len(data.y)), data.basis.matrix(data.rows, vintage)]
    columns = data.basis.matrix(data.rows, terms)
    return members.T @ (columns - x @ np.linalg.lstsq(x, columns)[0]) / wells[:, None]
