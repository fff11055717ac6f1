"""A LightGBM model's trees as arrays.

Shuffles and subsets predict millions of rows. LightGBM walks one row down one tree at a time, and
the processor cannot guess its branches. Applying each split to many rows at once has no branch.
A leaf here can also hold a value for each class, where LightGBM's holds one.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ranking_ops.compiled import compiled

if TYPE_CHECKING:
    import lightgbm

BATCH = 512  # Rows whose columns stay in the processor's cache.


@dataclass(frozen=True)
class Trees:
    features: int
    sizes: NDArray
    """Each tree's number of splits. The arrays below run through the trees in turn."""
    feature: NDArray
    threshold: NDArray
    split_gain: NDArray
    parent: NDArray
    """The leaf that each split divides. Its higher rows move to a new leaf."""
    leaf_value: NDArray
    """By leaf and output."""
    leaf_count: NDArray

    @classmethod
    def of(cls, booster: lightgbm.Booster) -> Self:
        # `dump_model` gives the same as nested dictionaries, but takes longer than the fit did.
        text = booster.model_to_string()

        def field(name: str, kind: type) -> NDArray:
            return np.fromstring(" ".join(re.findall(rf"\n{name}=(.*)", text)), kind, sep=" ")

        sizes = field("num_leaves", int) - 1
        return cls(
            booster.num_feature(), sizes, field("split_feature", int), field("threshold", float),
            field("split_gain", float), _leftmost_leaves(field("left_child", int), sizes),
            field("leaf_value", float)[:, None], field("leaf_count", float),
        )  # fmt: skip

    @property
    def gain_by_tree(self) -> NDArray:
        gains = np.zeros((len(self.sizes), self.features))
        tree = np.repeat(np.arange(len(self.sizes)), self.sizes)
        np.add.at(gains, (tree, self.feature), self.split_gain)
        return gains

    @property
    def gain(self) -> NDArray:
        return np.bincount(self.feature, self.split_gain, self.features)

    def predict(self, x: NDArray) -> NDArray:
        """The sum of the trees by row and output, for rows without gaps."""
        values = np.column_stack([self.leaf_value])
        total = np.zeros((len(x), values.shape[1]))
        # Our scores are rounded, so single precision compares them exactly, and twice as fast.
        splits = self.feature, self.threshold.astype(np.float32), self.parent
        _add_trees(self.sizes, *splits, values, np.ascontiguousarray(x, float), total)
        return total


def _leftmost_leaves(left_child: NDArray, sizes: NDArray) -> NDArray:
    """A child is another split of the same tree or, if negative, the complement of a leaf."""
    first_split, node = np.repeat(sizes.cumsum() - sizes, sizes), left_child.copy()
    while (is_split := node >= 0).any():
        node[is_split] = left_child[first_split[is_split] + node[is_split]]
    return ~node


@compiled(nogil=True)
def _add_trees(
    sizes: NDArray, feature: NDArray, threshold: NDArray, parents: NDArray, leaf_value: NDArray,
    x: NDArray, total: NDArray,
) -> None:  # fmt: skip
    """Replay each tree's growth: split k moves a leaf's higher rows to the new leaf k + 1."""
    columns, leaf = np.empty((x.shape[1], BATCH), np.float32), np.empty(BATCH, np.uint32)
    for start in range(0, len(x), BATCH):
        rows, first = min(BATCH, len(x) - start), 0
        for i in range(rows):
            for j in range(x.shape[1]):
                columns[j, i] = x[start + i, j]
        sums = total[start : start + rows]
        for tree in range(len(sizes)):
            for i in range(rows):
                leaf[i] = 0
            for k in range(sizes[tree]):
                column, limit = columns[feature[first + k]], threshold[first + k]
                parent, child = np.uint32(parents[first + k]), np.uint32(k + 1)
                for i in range(rows):
                    moves = (leaf[i] == parent) & (column[i] > limit)
                    leaf[i] = max(leaf[i], np.uint32(child * np.uint32(moves)))
            _add_leaves(leaf_value[first + tree :], leaf, sums)
            first += sizes[tree]


@compiled(inline="always")
def _add_leaves(values: NDArray, leaf: NDArray, sums: NDArray) -> None:
    if sums.shape[1] == 1:  # An inner loop of one step would double the time of a prediction.
        for i in range(len(sums)):
            sums[i, 0] += values[leaf[i], 0]
        return
    for i in range(len(sums)):
        for output in range(sums.shape[1]):
            sums[i, output] += values[leaf[i], output]
