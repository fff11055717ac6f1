"""Each row as the regression sees it: what its drivers add, and the rock that it stands on."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.consensus.verdicts import LOCATION
from ranking_ops.explain.rock_table import RockQuality
from ranking_ops.explain.shap_values import shap_column
from ranking_ops.explain.signal import NO_SIGNAL, lacks_signal
from ranking_ops.graph import step
from ranking_ops.models.regression import Regression
from ranking_ops.phrases import listed
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.maps import MOSTLY_MAPPED, likeness_to_neighbours
from ranking_ops.values import Fitted, Skipped
from ranking_ops.words import ROCK, words

RUN_LIFE = Skipped("the response is a run life, which is not yet known for rows that still run")


def _added_by_drivers(regression: Regression) -> dict[str, NDArray]:
    """What each driver adds to each row's score. A pair's term is split evenly."""
    account, names = regression.account, regression.coding.encoder.names
    parts = {name: np.zeros(account.data.y.shape) for name in regression.drivers}
    for term in account.terms:
        share = account.added_by([term]) / len(term.features)
        for at in term.features:
            parts[names[at]] += share
    return parts


@step
def row_contributions(
    driver_tests: Fitted[Regression],
    row_sharing: Sharing,
    row_labels: pd.DataFrame,
    study_verdict: pd.DataFrame,
    *,
    event: str | None,
) -> pd.DataFrame | Skipped:
    """By id: what each driver, and location, adds to a typical row, laid out like `shap_values`.

    The regression's terms add up on the models' scale. One factor for each row takes them to
    the response's units. Of many classes, the likeliest is given.
    """
    if event or lacks_signal(study_verdict):
        return RUN_LIFE if event else NO_SIGNAL
    regression = driver_tests.final
    account, parts = regression.account, _added_by_drivers(regression)
    if row_sharing.projection:
        parts[LOCATION] = parts.get(LOCATION, 0) + account.regional
    if not parts:
        return Skipped("no single driver is certain")
    added = np.stack([part - part.mean(axis=0) for part in parts.values()], axis=-1)
    typical, total = account.data.y.mean(axis=0), added.sum(axis=-1)
    base, predicted = regression.in_units(typical), regression.in_units(typical + total)
    factor = np.divide(predicted - base, total, out=np.zeros(total.shape), where=total != 0)
    rows, output = np.arange(len(total)), predicted.argmax(axis=1)
    classes = regression.coding.classes[-len(base) :] or [""]
    ids = pd.Index(row_labels["id"][regression.rows], name="id")
    about = {
        "row": regression.rows,
        "class": np.take(classes, output),
        "base_value": base[output],
        "prediction": predicted[rows, output],
    }
    pushes = (added * factor[..., None])[rows, output]
    return pd.DataFrame(about | dict(zip(map(shap_column, parts), pushes.T, strict=True)), ids)


def numeric_drivers(
    regression: Regression, roles: pd.DataFrame, consensus: pd.DataFrame
) -> tuple[list[str], list[str], list[str]]:
    """The designs, the properties of the rock, and those of either kind that follow the map."""
    names = regression.coding.encoder.names
    likeness = pd.Series(likeness_to_neighbours(regression.account), names)
    is_number = (roles["kind"] == "number") & (consensus["verdict"] == "driver")
    numbers = [name for name in regression.drivers if is_number[name]]
    mapped = [name for name in numbers if likeness[name] > MOSTLY_MAPPED]
    given = [name for name in numbers if not consensus.at[name, "controllable"]]
    properties = [name for name in given if name in mapped or ROCK.intersection(words(name))]
    return [name for name in numbers if name not in properties], properties, mapped


@step
def rock_quality(
    driver_tests: Fitted[Regression],
    row_sharing: Sharing,
    column_roles: pd.DataFrame,
    consensus_rank: pd.DataFrame,
    study_verdict: pd.DataFrame,
    *,
    event: str | None,
) -> RockQuality | Skipped:
    """By row: its place, what a typical design would give there, and its own `lead` over that.

    `rock` is location with the drivers that follow the map or name a property of the rock.
    Every other driver is held equal.
    """
    regression, account = driver_tests.final, driver_tests.final.account
    if event or lacks_signal(study_verdict):
        return RUN_LIFE if event else NO_SIGNAL
    if not row_sharing.projection:
        return Skipped("the table has no coordinates")
    if account.data.y.shape[1] > 1:
        return Skipped("the response has more than two classes")
    designs, properties, mapped = numeric_drivers(regression, column_roles, consensus_rank)
    parts = _added_by_drivers(regression)
    added = sum((parts[name] for name in properties), account.regional)
    scores, scale = account.data.y, regression.coding.scale
    rock = regression.in_units(scores.mean() + added - added.mean())[:, 0]
    actual = (scale.back(scores) if scale else scores)[:, 0]
    table = account.shared[["east", "north"]].assign(rock=rock, lead=actual - rock)
    note = f"Rock quality comes from {listed([LOCATION, *properties], 10)}."
    return RockQuality(table, designs, mapped, notes=(note,))
