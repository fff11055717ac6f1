"""A LightGBM model's trees as arrays.

Shuffles and subsets predict millions of rows. LightGBM walks one row down one tree at a time, and
the processor cannot guess its branches. Applying each split to many rows at once has no branch.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ranking_ops.compiled import compiled

if TYPE_CHECKING:
    import lightgbm

BATCH = 512  # Rows whose columns stay in the processor's cache.


@dataclass(frozen=True)
class Trees:
    text: str
    """The model in LightGBM's own format."""
    features: int
    sizes: NDArray
    """Each tree's number of splits. The arrays below run through the trees in turn."""
    feature: NDArray
    threshold: NDArray
    split_gain: NDArray
    parent: NDArray
    """The leaf that each split divides. Its higher rows move to a new leaf."""
    leaf_value: NDArray

    @classmethod
    def of(cls, booster: lightgbm.Booster) -> Self:
        sizes, splits, values = [], [], []
        for tree in booster.dump_model()["tree_info"]:
            own_splits, own_values = [()] * (tree["num_leaves"] - 1), [0.0] * tree["num_leaves"]
            _read(tree["tree_structure"], own_splits, own_values)
            sizes.append(len(own_splits))
            splits += own_splits
            values += own_values
        feature, threshold, gain, parent = np.array(splits, float).reshape(-1, 4).T.copy()
        return cls(
            booster.model_to_string(), booster.num_feature(), np.array(sizes, int),
            feature.astype(int), threshold, gain, parent.astype(int), np.array(values),
        )  # fmt: skip

    @property
    def gain_by_tree(self) -> NDArray:
        gains = np.zeros((len(self.sizes), self.features))
        tree = np.repeat(np.arange(len(self.sizes)), self.sizes)
        np.add.at(gains, (tree, self.feature), self.split_gain)
        return gains

    @property
    def gain(self) -> NDArray:
        return self.gain_by_tree.sum(axis=0)

    def predict(self, x: NDArray) -> NDArray:
        """The sum of the trees, for rows without gaps."""
        total = np.zeros(len(x))
        nodes = self.feature, self.threshold, self.parent, self.leaf_value
        _add_trees(self.sizes, *nodes, np.ascontiguousarray(x, float), total)
        return total

    def booster(self) -> lightgbm.Booster:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)


def _read(node: dict[str, Any], splits: list[Any], values: list[float]) -> int:
    """File a node's splits and leaves by number. Returns its leftmost leaf: the one it divided."""
    if "split_index" not in node:
        leaf = node.get("leaf_index", 0)
        values[leaf] = node["leaf_value"]
        return leaf
    leaf = _read(node["left_child"], splits, values)
    _read(node["right_child"], splits, values)
    splits[node["split_index"]] = node["split_feature"], node["threshold"], node["split_gain"], leaf
    return leaf


@compiled(nogil=True)
def _add_trees(
    sizes: NDArray, feature: NDArray, threshold: NDArray, parents: NDArray, leaf_value: NDArray,
    x: NDArray, total: NDArray,
) -> None:  # fmt: skip
    """Replay each tree's growth: split k moves a leaf's higher rows to the new leaf k + 1."""
    columns, leaf = np.empty((x.shape[1], BATCH)), np.empty(BATCH, np.uint64)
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
                parent, child = np.uint64(parents[first + k]), np.uint64(k + 1)
                for i in range(rows):
                    moves = (leaf[i] == parent) & (column[i] > limit)
                    leaf[i] += (child - parent) * np.uint64(moves)
            values = leaf_value[first + tree :]
            for i in range(rows):
                sums[i] += values[leaf[i]]
            first += sizes[tree]
