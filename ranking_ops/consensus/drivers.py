"""Which features matter beyond what rows share, and beyond the other drivers."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from ranking_ops.consensus.shares import Shares, location_evidence
from ranking_ops.graph import step
from ranking_ops.metrics.relevance import inclusion_probability
from ranking_ops.models.designs import Designs
from ranking_ops.models.fitting import TableModel
from ranking_ops.models.regression import Regression
from ranking_ops.models.splines import Splines
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.populations import separate_value
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.account import Account, Accountant
from ranking_ops.regression.least_squares import Evidence
from ranking_ops.regression.maps import likeness_to_neighbours, with_design_map
from ranking_ops.regression.search import Rules, Search
from ranking_ops.regression.terms import Basis, Term
from ranking_ops.response import Response
from ranking_ops.survival.model import refuted
from ranking_ops.values import Fitted, Skipped

SIGNAL_LEVEL = 0.03
SMALLEST_SKILL = 0.002
SUSPECTED = 0.05
"""Below this p-value, a feature could be recommended, so the hazard model tests it too."""
ESTIMATED_VARIANCES = 0.25
"""Wald's test takes what rows share as known. As it is only estimated, the level is cut to this."""
ALONG_THE_SEQUENCE = 0.01
"""Any drift looks like a trend along its own axis."""
MAPPED = 0.5
"""A feature this much like its neighbours could stand in for the rock."""
LEAST_INCLUSION = 0.1
LEAST_LOCATION = 0.01
MOSTLY_MISFIT = 0.25
LEAST_NOISE_SHARE = 0.01


def has_signal(model_skill: pd.DataFrame) -> bool:
    """Whether the blend beats the mean by more than luck, and by enough to matter."""
    blend = model_skill.loc["blend"]
    return bool(blend["p_value"] < SIGNAL_LEVEL and blend["skill"] > SMALLEST_SKILL)


@step
def driver_tests(
    families: pd.DataFrame,
    named_features: NamedFeatures,
    analysis_table: pd.DataFrame,
    row_sharing: Sharing,
    fold_designs: Designs,
    model_skill: pd.DataFrame,
    spline_model: Fitted[TableModel[Splines]],
    response: Response,
    lives: pd.DataFrame | Skipped,
    *,
    level: Annotated[float, Field(gt=0, lt=1)] = 0.05,
) -> Fitted[Regression]:
    """What each feature adds to the drivers, and whether that is more than luck.

    One regression holds the drivers' curves and interactions, with errors that rows share as
    `row_sharing` found. Each feature must pass Wald's test given the rest, at a Holm-corrected
    `level`. With `event`, it must pass in a model of the hazard too.
    """
    design = fold_designs.final
    encoder, features = design.coding.encoder, analysis_table.loc[design.rows]
    # Coordinates and pads are the structure itself, and a preferred feature speaks for its twins.
    family, is_preferred = families["family"], families.index.isin(named_features.prefer)
    spoken_for = family.index[family.isin(family[is_preferred]) & ~is_preferred]
    untested = encoder.positions([*row_sharing.coordinates, row_sharing.label, *spoken_for])
    tested = [at for at in design.coding.columns.tolist() if at not in untested]
    # A derived column speaks for the input that it replaces, if it is tested itself.
    speaking = {encoder.names[at] for at in tested}
    replaced = encoder.positions(n for n, by in named_features.replaced.items() if by in speaking)
    tested = [at for at in tested if at not in replaced]
    numbers = [at for at in tested if at not in encoder.labels]
    apart = {
        at: float(encoder.scores(name, pd.Series([value]))[0])
        for at, name in zip(numbers, np.take(encoder.names, numbers), strict=True)
        if name not in encoder.levels
        and (value := separate_value(features[name].to_numpy())) is not None
    }
    rows = encoder.encode(features)
    labels = [at for at in tested if at in encoder.labels]
    blank = [at for at in design.coding.columns[design.coding.flagged].tolist() if at in tested]
    accountant, signal = Accountant(row_sharing, design.rows), has_signal(model_skill)
    account = accountant.first(Basis.fit(rows, numbers, labels, apart, blank), rows, design.train.y)
    credence = dict.fromkeys(tested, ESTIMATED_VARIANCES)
    credence |= dict.fromkeys(encoder.positions([row_sharing.axis]), ALONG_THE_SEQUENCE)
    if not account.variances:
        # The spline model follows any shape, so it knows a proxy that only mends a misfit here.
        inclusion = inclusion_probability(spline_model)["score"].to_numpy().clip(LEAST_INCLUSION)
        credence = {at: inclusion[at] ** (3 * model_skill.at["spline", "weight"]) for at in tested}
        likely = [Term.of("line", at) for at in numbers if inclusion[at] > 0.5]
        account = account.with_terms([*account.terms, *likely])
    held = encoder.positions([row_sharing.area])
    rules = Rules(level * signal, credence, family[encoder.names].tolist(), held)
    account = _search(accountant, account, rules)
    if (noise := _share_of_noise(account, model_skill)) < MOSTLY_MISFIT:
        # Misfit is not random, so other features follow it more often than a p-value allows for.
        account = _search(accountant, account, replace(rules, level=rules.level * noise))

    table = _table(account, rules, encoder.names).reindex(family.index)
    if not isinstance(lives, Skipped):
        is_found = table.index.isin(np.take(encoder.names, account.drivers))
        suspects = table.index[is_found | (table["p_value"] < SUSPECTED)]
        failing = refuted(suspects, response.features_of(features), lives, level)
        gone = encoder.positions(failing)
        terms = [term for term in account.terms if term.features.isdisjoint(gone)]
        account = accountant.refit(account.with_terms(terms))
        table = _table(account, rules, encoder.names).reindex(family.index)
        table.update(pd.DataFrame({"p_value": failing, "importance": 0.0}, dtype=float))
    table["is_driver"] = table.index.isin(np.take(encoder.names, account.drivers))
    table["is_mapped"] = pd.Series(likeness_to_neighbours(account) > MAPPED, encoder.names)
    if coordinates := row_sharing.located_by:
        location = location_evidence(account)
        table.loc[coordinates, list(location._fields)] = list(location)
        is_clear = location.p_value < level / 5 and location.importance > LEAST_LOCATION
        table.loc[coordinates, "is_driver"] = signal and is_clear
    return Fitted(table, [], Regression.of(account, design))


def _share_of_noise(account: Account, model_skill: pd.DataFrame) -> float:
    """Of what the regression leaves on independent rows, the share that the blend leaves too."""
    if account.variances or not account.drivers:
        return 1.0
    left = account.fit.noise / account.whitened.y.var(axis=0).mean()
    return max(1 - model_skill.at["blend", "skill"], 0) / left + LEAST_NOISE_SHARE


def _search(accountant: Accountant, account: Account, rules: Rules) -> Account:
    """Choose the drivers, estimate again what rows share beyond them, and choose once more."""
    account = account.with_terms(_searcher(account, rules).run())
    if not account.variances:
        return accountant.refit(account)
    if "pad" in account.shared:
        account = with_design_map(accountant, account)
    account = accountant.refit(account)
    return account.with_terms(_searcher(account, rules).run())


def _searcher(account: Account, rules: Rules) -> Search:
    mapped = np.flatnonzero(likeness_to_neighbours(account) > MAPPED).tolist()
    return Search(account.whitened, account.terms, rules, mapped)


def _table(account: Account, rules: Rules, names: list[str]) -> pd.DataFrame:
    search, shares = _searcher(account, rules), Shares(account)
    found: dict[int, Evidence] = search.evidence([f for f in search.own if f not in search.drivers])
    found |= {driver: search.evidence([driver])[driver] for driver in search.drivers}
    rows = {names[at]: shares.gain(at, evidence) for at, evidence in found.items()}
    table = pd.DataFrame.from_dict(rows, "index", float, ["importance", "importance_se", "p_value"])
    return table.assign(
        place=pd.Series({names[at]: n for n, at in enumerate(shares.order())}, dtype=float)
    )
