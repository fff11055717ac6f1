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
    columns = np.empty((x.shape[1], BATCH), np.float32)
    leaves = np.empty((len(sizes), BATCH), np.uint32)
    for start in range(0, len(x), BATCH):
        rows, first = min(BATCH, len(x) - start), 0
        for i in range(rows):
            for j in range(x.shape[1]):
                columns[j, i] = x[start + i, j]
        for tree in range(len(sizes)):
            # Leaves are numbered through all the trees, as `leaf_value` is.
            leaf, root = leaves[tree], first + tree
            for i in range(rows):
                leaf[i] = root
            for k in range(sizes[tree]):
                column, limit = columns[feature[first + k]], threshold[first + k]
                parent, child = np.uint32(root + parents[first + k]), np.uint32(root + k + 1)
                for i in range(rows):
                    moves = (leaf[i] == parent) & (column[i] > limit)
                    leaf[i] = max(leaf[i], np.uint32(child * np.uint32(moves)))
            first += sizes[tree]
        _add_leaves(leaf_value, leaves, total[start : start + rows])


@compiled(inline="always")
def _add_leaves(values: NDArray, leaves: NDArray, sums: NDArray) -> None:
    """The innermost loop must be a long one: over the rows, or else over the classes."""
    rows, outputs = sums.shape
    if outputs == 1:
        for tree in range(len(leaves)):
            for i in range(rows):
                sums[i, 0] += values[leaves[tree, i], 0]
    else:
        for i in range(rows):
            for tree in range(len(leaves)):
                leaf = leaves[tree, i]
                for output in range(outputs):
                    sums[i, output] += values[leaf, output]
