"""What rows share beside their features, found from the table: a place, a label or a sequence."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.phrases import listed
from ranking_ops.prepare.analysis import RowLabels
from ranking_ops.prepare.columns import kind_of
from ranking_ops.prepare.coordinates import coordinates_among
from ranking_ops.prepare.names import resolve
from ranking_ops.prepare.places import Projection
from ranking_ops.prepare.resemblance.copies import copies
from ranking_ops.prepare.resemblance.labels import area_label, pad_label
from ranking_ops.prepare.resemblance.pad_values import pad_values
from ranking_ops.prepare.resemblance.sequences import sequence_axis
from ranking_ops.response import Response
from ranking_ops.values import Table

STRETCHES = 25


@dataclass(frozen=True, eq=False)
class Sharing(Table):
    """By row: `draw`, `unit` and any of `east`, `north`, `pad`, `group`, `area`, `step`, `copy`."""

    held_out_by: str = "row"
    """What a unit is: the rows that cannot be taken as independent."""
    projection: Projection | None = None
    coordinates: list[str] = field(default_factory=list)
    """The ranked columns that say where a row is, used or not."""
    label: str | None = None
    """The column behind `group`."""
    axis: str | None = None
    """The column behind `step`."""
    area: str | None = None
    grouped_by: list[str] = field(default_factory=list)
    """The columns whose values make `group`: the label, or numbers that repeat by pad."""

    @property
    def located_by(self) -> list[str]:
        """The ranked coordinates that stand for location."""
        used = self.projection.columns if self.projection else []
        return used if set(used) <= set(self.coordinates) else []


@step
def row_sharing(
    analysis_table: pd.DataFrame,
    response: Response,
    complete_rows: pd.DataFrame,
    column_roles: pd.DataFrame,
    row_labels: RowLabels,
    *,
    group: str | Literal[False] | None,
    coordinates: list[str],
    seed: int,
) -> Sharing:
    """What each row shares with others, and so the `unit` with which it is held out.

    `draw` is a random number that follows from the row's id, so it is the same every week.
    """
    features, roles = response.features_of(analysis_table), column_roles["role"]
    ids = row_labels.frame["id"]
    identity = pd.DataFrame({"id": ids, "turn": ids.groupby(ids).cumcount(), "seed": seed})
    table = pd.DataFrame({"draw": pd.util.hash_pandas_object(identity, index=False) / 2.0**64})
    numbers, unranked = features.select_dtypes("number"), complete_rows[roles.index[roles == "id"]]

    places = _coordinates(complete_rows, roles, coordinates)
    projection = Projection.fit(complete_rows[places]) if places else None
    if projection:
        points = projection.points(complete_rows)
        table[["east", "north"]], table["pad"] = points, projection.pads(points)

    # Pads come from the first of these that shows any: the group, coordinates, a label, values.
    label, area = row_labels.group_column, None
    may_guess = group is None and not label and not projection
    if may_guess:
        labels = features.select_dtypes("category")
        label = pad_label(pd.concat([labels, unranked], axis=1), numbers)
        area = area_label(labels, numbers)
    if label:
        table["group"] = units_of(complete_rows[label])
    if area:
        table["area"] = units_of(features[area])

    # Readings follow one another within a group, or in a table with no pads.
    axis = None
    if row_labels.group_column or not (projection or label):
        within = table["group"].to_numpy() if label else np.zeros(len(table), int)
        candidates = numbers.drop(columns=places, errors="ignore")
        axis = sequence_axis(candidates, unranked.select_dtypes("number"), within)
    if axis:
        table["step"] = numbers[axis] if axis in numbers else unranked[axis]

    copy, same = copies(features), [label] if label else []
    if may_guess and not label and not axis and (values := pad_values(numbers)):
        pads = units_of(numbers.groupby(values, sort=False).ngroup())
        # Rows that repeat in every feature are copies, and no pads.
        if copy is None or pads.max() < copy.max():
            table["group"], same = pads, values
    # Copies add nothing if the groups are as fine as they are.
    if copy is not None and not ("group" in table and copy.max() <= table["group"].max()):
        table["copy"] = copy

    held_out_by, table["unit"] = _units(table)
    ranked = [name for name in places if name in features and projection]
    notes = _notes(table, projection, listed(same), axis)
    if area:
        notes += (f"Tests allow for whatever rows with the same {area} share.",)
    return Sharing(table, held_out_by, projection, ranked, label, axis, area, same, notes=notes)


def _coordinates(rows: pd.DataFrame, roles: pd.Series, named: list[str]) -> list[str]:
    """Those named, or else those found. One that is left out of the ranking still locates rows."""
    numeric = [name for name in rows if kind_of(rows[name]) == "number"]
    given = [resolve(name, rows.columns, "`coordinates` column") for name in named]
    if unusable := [name for name in given if name not in numeric]:
        raise InputError(
            f"The coordinate {unusable[0]!r} does not hold numbers. Use it as `group`."
        )
    usable = [name for name in numeric if roles[name] not in ("response", "outcome", "id")]
    found = {
        *coordinates_among(dict(rows[usable].items())),
        *(name for name in usable if roles[name] == "coordinate"),
    }
    found = {name for name in found if rows[name].notna().mean() > 0.5}
    return given or (sorted(found) if len(found) > 1 else [])


def units_of(labels: pd.Series) -> NDArray:
    """A number for each label. A row without one stands alone."""
    codes = pd.factorize(labels)[0]
    return np.where(codes < 0, codes.max(initial=-1) + np.cumsum(codes < 0), codes)


def _units(table: pd.DataFrame) -> tuple[str, NDArray]:
    if "group" in table:
        return "group", table["group"].to_numpy()
    if "pad" in table and table["pad"].duplicated().any():
        return "pad", table["pad"].to_numpy()
    if "step" in table:
        # A round length, so that new readings leave the earlier stretches as they were.
        length = 2 ** np.round(np.log2(np.ptp(table["step"].quantile([0.01, 0.99])) / STRETCHES))
        return "stretch", units_of(table["step"] // length)
    if "copy" in table:
        return "distinct row", table["copy"].to_numpy()
    return "row", np.arange(len(table))


def _notes(
    table: pd.DataFrame, projection: Projection | None, label: str | None, axis: str | None
) -> tuple[str, ...]:
    notes = []
    if projection:
        notes.append(
            f"Location is read from {listed(projection.columns)}. Neighbours may share what no "
            "column records, those on one pad most of all."
        )
    if label:
        notes.append(f"Rows with the same {label} may share what no column records.")
    if axis:
        notes.append(f"Rows are successive readings along {axis}, and may drift together.")
    if "copy" in table:
        repeats = table["copy"].duplicated().sum()
        notes.append(
            f"{repeats:,} rows repeat another's features, and are not taken as new evidence."
        )
    return tuple(notes)
