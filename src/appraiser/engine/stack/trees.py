"""Boosted trees as plain arrays, which predict one row quickly and without LightGBM."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled
from appraiser.engine.native.sparse import run_starts

#: Rows that walk a tree together; their independent steps overlap in the processor.
_ROWS_AT_ONCE = 16


class Trees(NamedTuple):
    """A node sends a row to `children[node, value > threshold]`. A leaf is its own child, and holds a value."""

    roots: Annotated[np.ndarray, Key("roots", "uint32", ".trees", indexes=".nodes")]
    depths: Annotated[np.ndarray, Key("depths", "uint8", ".trees")]
    outputs: Annotated[np.ndarray, Key("outputs", "uint32", ".trees", indexes="outputs")]
    columns: Annotated[np.ndarray, Key("columns", "uint32", ".nodes")]
    thresholds: Annotated[np.ndarray, Key("thresholds", "float32", ".nodes")]
    children: Annotated[np.ndarray, Key("children", "uint32", ".nodes 2", indexes=".nodes")]
    values: Annotated[np.ndarray, Key("values", "float32", ".nodes")]

    @classmethod
    def none(cls) -> "Trees":
        return cls.of_lightgbm("", 1)

    @classmethod
    def of_lightgbm(cls, model: str, output_count: int) -> "Trees":
        """From a model as text. The nodes are every tree's splits, and then every tree's leaves."""

        def field(name: str, kind: type) -> np.ndarray:
            return np.array(" ".join(re.findall(f"\n{name}=(.*)", model)).split(), kind)

        leaf_counts = field("num_leaves", np.int64)
        split_starts = run_starts(leaf_counts - 1)
        leaf_starts = split_starts[-1] + run_starts(leaf_counts)
        leaves, owners = np.arange(*leaf_starts[[0, -1]]), np.repeat(np.arange(len(leaf_counts)), leaf_counts - 1)
        # LightGBM numbers both within their tree, and writes a leaf's number inverted.
        local = np.stack([field("left_child", np.int64), field("right_child", np.int64)])
        children = np.where(local >= 0, split_starts[owners] + local, leaf_starts[owners] + ~local)
        roots = np.where(leaf_counts > 1, split_starts[:-1], leaf_starts[:-1])
        return cls(
            roots.astype(np.uint32),
            _heights(children, len(leaves))[roots],
            np.arange(len(roots), dtype=np.uint32) % output_count,
            np.pad(field("split_feature", np.uint32), (0, len(leaves))),
            np.pad(_rounded_down(field("threshold", np.float64)), (0, len(leaves))),
            np.hstack([children, [leaves, leaves]]).T.astype(np.uint32, order="C"),
            np.pad(field("leaf_value", np.float32), (len(owners), 0)),
        )

    @classmethod
    def weighted_sum(cls, parts: Sequence["Trees"], weights: Sequence[float]) -> "Trees":
        firsts = run_starts(np.array([len(part.values) for part in parts]))[:-1].tolist()
        moved = [
            part._replace(roots=part.roots + first, children=part.children + first, values=part.values * weight)
            for part, first, weight in zip(parts, firsts, weights, strict=True)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def predict(self, inputs: np.ndarray, output_count: int = 1) -> np.ndarray:
        sums = np.zeros((len(inputs), output_count))
        _walk(self, inputs, sums)
        return sums


def _heights(children: np.ndarray, leaf_count: int) -> np.ndarray:
    """The steps from each node to its furthest leaf, given the splits' children as [side, split]."""
    heights = np.zeros(children.shape[1] + leaf_count, np.uint8)
    of_splits = heights[: children.shape[1]]
    while ((taller := 1 + heights[children].max(axis=0)) > of_splits).any():
        of_splits[:] = taller
    return heights


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As float32. A threshold between two neighbouring values must not become the higher one."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@compiled
def _walk(trees: Trees, inputs: np.ndarray, sums: np.ndarray) -> None:
    roots, depths, outputs, columns, thresholds, children, values = trees
    nodes = np.empty(_ROWS_AT_ONCE, np.uint32)
    last_column, last_output = np.uint32(inputs.shape[1] - 1), np.uint32(sums.shape[1] - 1)
    for first in range(0, len(inputs), _ROWS_AT_ONCE):
        block = inputs[first : first + _ROWS_AT_ONCE]
        for tree in range(len(roots)):
            for row in range(len(block)):
                nodes[row] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = children[
                        node, np.uint8(block[row, min(columns[node], last_column)] > thresholds[node])
                    ]
            for row in range(len(block)):
                sums[first + row, min(outputs[tree], last_output)] += values[nodes[row]]
