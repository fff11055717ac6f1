"""Each fold's matrices. Whatever depends on the response is learned without the held-out rows."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from ranking_ops.graph import step
from ranking_ops.models.encoder import Encoder
from ranking_ops.models.gap_flags import telling_gaps
from ranking_ops.models.location import Location
from ranking_ops.models.sample import Sample
from ranking_ops.models.shortlist import shortlist
from ranking_ops.models.wild_values import tamed
from ranking_ops.parallel import each
from ranking_ops.phrases import counted, listed
from ranking_ops.prepare.encoding import cross_fitted_values, level_values
from ranking_ops.prepare.preparation import Preparation
from ranking_ops.prepare.sharing import Sharing
from ranking_ops.regression.terms import Encoded
from ranking_ops.response import Response
from ranking_ops.scales import Scale, without_rounding_error
from ranking_ops.values import Fitted

# With more levels than this, a row's own response would show in its level's mean.
FEW_LEVELS = 6
FLAG = 2.0  # This gives a flag about the spread of the other columns.


@dataclass(frozen=True)
class Coding:
    """Turns rows into one fold's matrix: the features, then flags of gaps, then location."""

    preparation: Preparation
    encoder: Encoder
    scale: Scale | None
    """The response's, from this fold's training rows. Classes have none."""
    classes: list[str]
    level_scores: dict[int, NDArray]
    """By column position. The last entry serves code -1."""
    columns: NDArray
    """Positions of the features that this fold's models see."""
    flagged: list[int]
    """Those of them, by their place in `names`, whose gaps have a column."""
    location: Location | None = None

    @property
    def names(self) -> list[str]:
        return [self.encoder.names[at] for at in self.columns]

    @property
    def coordinates(self) -> list[str]:
        return self.location.projection.columns if self.location else []

    @property
    def owners(self) -> NDArray:
        """For each column of the matrix, its feature's place in `names`."""
        outputs = self.location.surface.values.shape[1] if self.location else 0
        located = [self.names.index(name) for name in self.coordinates[:1]] * outputs
        return np.array([*range(len(self.columns)), *self.flagged, *located])

    def by_feature(self, by_column: Any) -> Any:
        """A table or series with a row for each column of the matrix, cut to the features' own."""
        return by_column.iloc[: len(self.columns)].set_axis(self.names)

    def matrix(self, rows: pd.DataFrame) -> NDArray:
        x, gaps = self.encoder.encode(rows)
        for at, scores in self.level_scores.items():
            x[:, at] = scores[x[:, at].astype(int)]
        return self.assemble(Encoded(x, gaps), self.location.at(rows)[0] if self.location else None)

    def assemble(self, scored: Encoded, location: NDArray | None) -> NDArray:
        parts = [scored.x[:, self.columns], FLAG * scored.gaps[:, self.columns[self.flagged]]]
        return np.ascontiguousarray(np.hstack(parts if location is None else [*parts, location]))


@dataclass(frozen=True)
class Design:
    coding: Coding
    train: Sample
    test: Sample
    held_out: NDArray
    """Positions of the test rows in the `folds` table."""
    rows: pd.Index
    """The training rows' labels in the analysis table."""


type Designs = Fitted[Design]


@step
def fold_designs(
    analysis_table: pd.DataFrame,
    response: Response,
    folds: pd.DataFrame,
    row_sharing: Sharing,
    preparation: Fitted[Preparation],
    *,
    seed: int,
    max_features: Annotated[int, Field(ge=5)] = 64,
) -> Designs:
    """The matrices that the models learn from, for each fold and for all rows.

    Past `max_features`, each fold shortlists features from its own training rows, so that the
    shortlist cannot inflate held-out skill.
    """
    features = response.features_of(analysis_table).loc[folds.index]
    response = _without_wild_values(response.at(folds.index))
    encoder, in_units = Encoder.fit(features), response.in_units()
    encoded, fold = encoder.encode(features), folds["fold"].to_numpy()
    coordinates = encoder.positions(row_sharing.coordinates)

    def design(label: int) -> Design:
        is_test, rows = fold == label, folds.index[fold != label]
        scale = response.at(rows).fit_scale()
        y = scale.fenced(in_units) if scale else in_units
        sample = Sample(encoded.x, y, in_units, folds["unit"].to_numpy())
        train, gaps = sample.take(~is_test), encoded.gaps[~is_test]
        scores = {at: _score_levels(train, at, levels) for at, levels in encoder.labels.items()}
        columns = np.union1d(shortlist(train, max_features, seed), coordinates).astype(int)
        flagged = telling_gaps(train.x[:, columns], gaps[:, columns], train.y)
        location = located = None
        if row_sharing.located_by:
            numbers = [at for at in columns.tolist() if at not in [*coordinates, *scores]]
            location, located = Location.fit(
                row_sharing, rows, numbers, Encoded(train.x, gaps), train.y
            )
        coding = Coding(
            preparation.final, encoder, scale, response.classes, scores, columns, flagged, location
        )
        train = train.over(coding.assemble(Encoded(train.x, gaps), located))
        test = sample.take(is_test).over(coding.matrix(features[is_test]))
        return Design(coding, train, test, np.flatnonzero(is_test), rows)

    *designs, final = each(design, [*np.unique(fold), -1])
    summary = pd.DataFrame(index=pd.Index(encoder.names, name="feature"))
    summary["in_final_models"] = summary.index.isin(final.coding.names)
    summary["folds"] = np.sum([summary.index.isin(d.coding.names) for d in designs], axis=0)
    notes = [*response.notes]
    if len(summary) > max_features:
        notes.append(f"Each model sees a shortlist of {max_features} of {len(summary):,} features.")
    if flagged := [final.coding.names[at] for at in final.coding.flagged]:
        notes.append(f"Gaps in {listed(flagged, 6)} go with the response, so the models see them.")
    return Fitted(summary, designs, final, tuple(notes))


def _without_wild_values(response: Response) -> Response:
    if response.classes or response.is_life_score:
        return response
    kept = response.frame.apply(lambda column: tamed(column.to_numpy()))
    moved = kept[response.name] != response.values
    notes = [
        f"{response.name} lies far beyond the rest in {counted(len(wild), 'row')} "
        f"({listed(map('{:,.10g}'.format, wild))}). The models take that as {taken:,.10g}."
        for taken, wild in response.values[moved].groupby(kept[response.name])
    ]
    return Response(kept, notes=tuple(notes))


def _score_levels(train: Sample, at: int, levels: int) -> NDArray:
    """Replace a training column's codes by scores, and return the scores for other rows."""
    codes = train.x[:, at].astype(int)
    values = np.append(level_values(codes, train.y, levels), 0)
    column = values[codes]
    if levels > FEW_LEVELS:
        inner_fold = pd.factorize(train.unit)[0] % 10
        column = np.nan_to_num(cross_fitted_values(codes, train.y, levels, inner_fold))
    spread = column.std() if column.std() > 1e-9 else 1
    train.x[:, at] = without_rounding_error(column / spread)
    return without_rounding_error(values / spread)
