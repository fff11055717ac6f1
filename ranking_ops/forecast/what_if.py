"""What a change of design would add to a well, on average."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ranking_ops.errors import InputError
from ranking_ops.explain.dependence import ALLOWS_FOR
from ranking_ops.explain.effects import changes_and_percents
from ranking_ops.explain.signal import NO_SIGNAL, lacks_signal
from ranking_ops.explain.tied_curves import estimable
from ranking_ops.forecast.changes import carried_through
from ranking_ops.forecast.model import RUN_LIFE
from ranking_ops.forecast.support import Support
from ranking_ops.models.designs import Coding
from ranking_ops.models.regression import Mean, Regression
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.named import NamedFeatures
from ranking_ops.prepare.preparation import NewRows
from ranking_ops.prepare.ties import Ties
from ranking_ops.regression.terms import FEWEST_ROWS, Encoded
from ranking_ops.results import Results
from ranking_ops.values import Table, noted

MANY = 0.1
"""From this share of the wells, a design that the data lacks is worth a warning."""
COMPARED_ROWS = 2000
RELATED = 0.5
USUAL = 0.99
UNLIKE = 1.5
SHOWN_ROWS = 3


def what_if(results: Results, changes: Mapping[str, str | float], table: NewRows | None) -> Table:
    """One row, or one for each class: the mean change a well, its 90% interval and any warning."""
    if results.settings.event or lacks_signal(results["study_verdict"]):
        cause = RUN_LIFE if results.settings.event else NO_SIGNAL
        raise InputError(f"No change can be estimated, because {cause.reason}.")
    if not changes:
        raise InputError("Name a change, such as {'Proppant': 'Proppant * 1.33'}.")
    regression = results.fitted("driver_tests", Regression)
    coding = regression.coding
    ties = Ties(coding.preparation, results.typed("named_features", NamedFeatures))
    source = results["clean_table"].loc[regression.rows] if table is None else table
    before, after, note = carried_through(regression, ties, changes, source)
    moved = [name for name in after if name in estimable(regression)]
    regression = regression.including(moved)
    account = regression.account
    if table is None:
        rows, baseline = account.data.rows, regression.baseline
    else:
        rows = coding.encoder.encode(before.reindex(columns=coding.encoder.names))
        baseline = account.explained(rows)
        if coding.location:
            baseline += account.surface().at(coding.location.projection.points(before))[0]
    # An expression of a gap is a gap, and says nothing of what the change would do.
    is_known = after[moved].notna().any(axis=1).to_numpy()
    if not is_known.any():
        raise InputError(f"The change leaves {listed(moved)} blank in every row. Check it.")
    after, known = after[moved].fillna(before[moved])[is_known], np.flatnonzero(is_known)
    given, columns = (rows.take(known), baseline[known]), dict(after.items())
    answer = _gains(regression.mean_if(*given, {}), regression.mean_if(*given, columns), coding)
    answer.insert(list(answer).index("change"), "wells", len(known))

    data = results["analysis_table"]
    warnings = [*_outside(data, after)]
    warnings = warnings or [*_unlike(regression, regression.changed(given[0], columns), moved)]
    if table is not None:
        judged = [*dict.fromkeys([*regression.drivers, *coding.coordinates])]
        warnings += _doubtful(results, coding, table, before[judged])
    notes = [note, ALLOWS_FOR.format("location" if "pad" in account.shared else "what rows share")]
    if len(known) < len(before):
        notes.append(f"{len(before) - len(known):,} rows with no {listed(moved)} are left out.")
    return noted(answer.assign(warning=" ".join(warnings)), *notes)


def _gains(now: Mean, then: Mean, coding: Coding) -> pd.DataFrame:
    """The unchanged mean is taken as known, so all of the error lies with the changed one."""
    table = pd.DataFrame(changes_and_percents(now.value, then.value - now.value, then.margin))
    if not coding.classes:
        return table
    # Of two classes, only the second has a column.
    classes = coding.classes[-len(table) :]
    return table.set_axis(pd.Index(classes, name="class")).sort_index().reset_index()


def _doubtful(results: Results, coding: Coding, table: NewRows, rows: pd.DataFrame) -> list[str]:
    """What `predict` would say of the planned wells as they are, each warning once."""
    names, kinds = list(rows), results["column_roles"]["kind"]
    no_stakes = pd.Series(0.0, names)
    support = Support.of(results["analysis_table"][names], kinds, no_stakes, coding.location, 1.0)
    warnings = dict(enumerate(support.judge(rows)[0]))
    for at, doubt in coding.preparation.overruled(table, names).items():
        warnings[at] = f"{doubt} {warnings[at]}".strip()
    doubtful = [at for at in warnings if warnings[at]]
    shown = [f"Row {at + 1}: {warnings[at]}" for at in doubtful[:SHOWN_ROWS]]
    more = len(doubtful) - len(shown)
    return shown + [f"`predict` warns of {counted(more, 'more row')}."] * bool(more)


def _outside(data: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    """Stricter than a forecast's warning, since a curve's slope is poorly known in the tails."""
    for name, values in after.items():
        if data[name].dtype == "category":
            share = (values.map(data[name].value_counts()) < FEWEST_ROWS).mean()
        else:
            low, high = data[name].quantile([1 - USUAL, USUAL], interpolation="nearest")
            share = ((values < low) | (values > high)).mean()
        if share >= MANY:
            yield f"The data holds next to no such {name} for {share:.0%} of these wells."


def _unlike(regression: Regression, changed: Encoded, moved: list[str]) -> Iterator[str]:
    """Whether each value is known, but not together with those that usually go with it."""
    encoder, x = regression.coding.encoder, regression.account.data.rows.x
    numbers = [at for at in regression.account.drivers if at not in encoder.labels]
    own = [at for at in encoder.positions(moved) if at in numbers]
    related = [at for at in numbers if at in own or _follows(x[:, at], x[:, own])]
    if len(related) < 2:
        return
    data = KDTree(x[regression.sample(COMPARED_ROWS)][:, related])
    usual = np.quantile(data.query(data.data, [2])[0], USUAL)
    share = np.mean(data.query(changed.x[:COMPARED_ROWS, related])[0] > max(UNLIKE * usual, 0.25))
    if share >= MANY:
        names = listed(np.take(encoder.names, related))
        yield f"The data holds no such combination of {names} for {share:.0%} of these wells."


def _follows(scores: NDArray, others: NDArray) -> bool:
    """Scores are standardized, so their mean product is their correlation."""
    return bool(np.abs(scores @ others).max(initial=0) > RELATED * len(scores))
