"""Which rows are held out together."""

from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from ranking_ops.errors import InputError
from ranking_ops.graph import step
from ranking_ops.prepare.encoding import is_category
from ranking_ops.values import noted

FOLDS = 5
BLOCKS = 100
SPATIAL_BLOCKS = 25


@step
def row_folds(analysis_table: pd.DataFrame, row_labels: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Each row's unit, block and fold.

    A unit is a group, a spatial block or a lone row: what can be taken as independent. A block is
    a set of whole units, and the tests count blocks. A fold is a set of whole blocks.
    """
    rng = np.random.default_rng(seed)
    unit, held_out_by = _units(row_labels, seed)
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        raise InputError(
            "Every row is in one group or at one place, so nothing can be held out. "
            "Choose a finer `group` or `coordinates`, or none."
        )
    # Dealing units out by class, then by size, keeps the folds alike in both.
    stratum = np.zeros(len(sizes))
    if held_out_by == "row" and is_category(analysis_table.iloc[:, -1]):
        stratum = pd.factorize(analysis_table.iloc[:, -1])[0]
    turn = np.argsort(np.lexsort((rng.random(len(sizes)), -sizes, stratum)))
    block = (turn % BLOCKS)[unit]
    table = pd.DataFrame({"unit": unit, "block": block, "fold": block % FOLDS}, row_labels.index)
    table.attrs["held_out_by"] = held_out_by
    if held_out_by != "row":
        noted(table, f"Rows are held out by {held_out_by}, of which there are {len(sizes):,}.")
    return table


def _units(labels: pd.DataFrame, seed: int) -> tuple[NDArray, str]:
    places = labels.filter(like="coordinate_")
    if "group" in labels:
        unit = pd.factorize(labels["group"])[0]
        # A row without a group stands alone.
        lone = unit < 0
        unit[lone] = unit.max() + 1 + np.arange(lone.sum())
        return unit, "group"
    if places.shape[1]:
        return _spatial_blocks(places, seed), "spatial block"
    return np.arange(len(labels)), "row"


def _spatial_blocks(places: pd.DataFrame, seed: int) -> NDArray:
    """Compact clusters. Rows without a place share one block."""
    from sklearn.cluster import KMeans

    known = places.dropna()
    cluster = pd.Series(-1, index=places.index)
    count = min(SPATIAL_BLOCKS, len(known.drop_duplicates()))
    if count > 1:
        scaled = ((known - known.mean()) / known.std().replace(0, 1)).round(9).to_numpy()
        cluster[known.index] = KMeans(count, n_init=1, random_state=seed).fit_predict(scaled)
    return pd.factorize(cluster)[0]


@step
def folds(
    row_folds: pd.DataFrame, *, seed: int, max_rows: Annotated[int, Field(ge=100)] = 20_000
) -> pd.DataFrame:
    """The rows that the models learn from, with their folds: all, or a sample of `max_rows`."""
    if len(row_folds) <= max_rows:
        return row_folds.copy(deep=False)
    sample = row_folds.sample(max_rows, random_state=seed).sort_index()
    return noted(sample, f"The models use a random {max_rows:,} of the {len(row_folds):,} rows.")
