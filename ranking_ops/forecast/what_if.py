"""What a change of design would add to a well, on average."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ranking_ops.errors import InputError
from ranking_ops.explain.choice import shown_outputs
from ranking_ops.explain.dependence import ALLOWS_FOR
from ranking_ops.explain.signal import NO_SIGNAL, lacks_signal
from ranking_ops.forecast.model import RUN_LIFE
from ranking_ops.models.regression import Regression
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.preparation import NewRows
from ranking_ops.regression.terms import Encoded
from ranking_ops.results import Results
from ranking_ops.sources.spelling import listed
from ranking_ops.values import Table, noted

MANY = 0.1
"""From this share of the wells, a design that the data lacks is worth a warning."""
COMPARED_ROWS = 2000
RELATED = 0.5
USUAL = 0.99
UNLIKE = 1.5


def what_if(results: Results, changes: Mapping[str, str | float], table: NewRows | None) -> Table:
    """One row, or one for each class: the mean change a well, its 90% interval and any warning."""
    if results.settings.event or lacks_signal(results["study_verdict"]):
        cause = RUN_LIFE if results.settings.event else NO_SIGNAL
        raise InputError(f"No change can be estimated, because {cause.reason}.")
    regression = results.fitted("driver_tests", Regression)
    coding, account = regression.coding, regression.account
    moved = _moved_by(regression, changes)
    regression = regression.including(moved)
    source = results["clean_table"].loc[regression.rows] if table is None else table
    needed = [*dict.fromkeys([*regression.drivers, *moved])]
    before = coding.preparation.apply(source, needed + coding.coordinates * (table is not None))
    after = coding.preparation.apply(source, moved, dict(changes))
    if table is None:
        rows, baseline = account.data.rows, regression.baseline
    else:
        rows = coding.encoder.encode(before.reindex(columns=coding.encoder.names))
        baseline = account.explained(rows)
        if coding.location:
            baseline += account.surface().at(coding.location.projection.points(before))[0]
    # An expression of a gap is a gap, and says nothing of what the change would do.
    known = np.flatnonzero(after.notna().any(axis=1))
    if not len(known):
        raise InputError(f"The change leaves {listed(moved)} blank in every row. Check it.")
    given, columns = (rows.take(known), baseline[known]), dict(after.iloc[known].items())
    now, then = regression.mean_if(*given, {}), regression.mean_if(*given, columns)
    # The unchanged mean is taken as known, so all of the error lies with the changed one.
    change, start = then.value - now.value, np.where(now.value > 0, now.value, np.nan)
    answer = pd.DataFrame({"class": list(shown_outputs(coding.classes)), "wells": len(known)})
    outputs = [at - (len(coding.classes) == 2) for at in shown_outputs(coding.classes).values()]
    for side, sign in (("", 0), ("_low", -1), ("_high", 1)):
        answer[f"change{side}"] = (change + sign * then.margin)[outputs]
    for side in ("", "_low", "_high"):
        answer[f"percent{side}"] = 100 * answer[f"change{side}"] / start[outputs]
    changed = regression.changed(given[0], columns)
    warnings = [*_outside(results["analysis_table"], after.iloc[known])]
    warnings = warnings or [*_unlike(regression, changed, moved)]
    notes = [ALLOWS_FOR.format("location" if "pad" in account.shared else "what rows share")]
    if len(known) < len(after):
        notes.append(f"{len(after) - len(known):,} rows with no {listed(moved)} are left out.")
    answer["warning"] = " ".join(warnings)
    return noted(answer if coding.classes else answer.drop(columns="class"), *notes)


def _moved_by(regression: Regression, changes: Mapping[str, str | float]) -> list[str]:
    """The features that change: those named, and those derived from them."""
    if not changes:
        raise InputError("Name a change, such as {'Proppant': 'Proppant * 1.33'}.")
    preparation, names = regression.coding.preparation, regression.coding.encoder.names
    estimable = [names[at] for at in regression.account.data.basis.by_feature]
    moved = []
    for column in (resolve(name, preparation.columns, "column to change") for name in changes):
        reached = [name for name in estimable if column in preparation.with_inputs([name])]
        if not reached:
            raise InputError(
                f"{column} has no effect to estimate: it is not ranked, is not on the models' "
                "shortlist, has a preferred twin, or only locates or groups the rows."
            )
        # Where a derived column is the driver, its input has no effect beside it.
        moved += [name for name in reached if name in regression.drivers] or reached[:1]
    return list(dict.fromkeys(moved))


def _outside(data: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    for name, values in after.items():
        if data[name].dtype == "category":
            share = (values.notna() & ~values.isin(data[name].cat.categories)).mean()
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
