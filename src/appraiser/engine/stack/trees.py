"""Small boosted models. LightGBM grows the trees; they are kept as plain arrays, which predict one row quickly."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled
from appraiser.engine.stack.folds import HeldOutRows
from appraiser.runtime.threads import map_threads

#: One model learns from all rows, and beside it, in the same time, one from each half. This is what each counts for.
_SHARES = 0.5, 0.25, 0.25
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
        return _flattened([])

    def predict(self, inputs: np.ndarray, output_count: int = 1) -> np.ndarray:
        sums = np.zeros((len(inputs), output_count))
        _walk(self, inputs, sums)
        return sums


class _Grown(NamedTuple):
    #: As LightGBM describes it.
    root: dict[str, Any]
    output: int
    share: float


def cross_fit(
    inputs: np.ndarray,
    targets: np.ndarray,
    start: np.ndarray,
    rows: HeldOutRows,
    rounds: int,
    settings: dict[str, Any],
    jobs: int | None,
) -> tuple[Trees, np.ndarray]:
    """Trees boosted from `start`, and each row's correction from those of them that never saw its group."""
    import lightgbm

    settings = settings | {
        "min_data_in_leaf": round(settings["min_data_in_leaf"] * rows.redundancy),
        "verbose": -1,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "max_bin": 63,
        "bin_construct_sample_cnt": 1500,
    }
    is_odd, out_of_fold = rows.groups % 2 == 1, np.zeros(start.shape)
    # A half that cannot split would say nothing of the errors that the whole model's splits make.
    if min(is_odd.sum(), (~is_odd).sum()) <= 3 * settings["min_data_in_leaf"]:
        return Trees.none(), out_of_fold

    def fit(model: int) -> list[_Grown]:
        seen = (np.ones_like(is_odd), is_odd, ~is_odd)[model]
        data = lightgbm.Dataset(
            inputs[seen], targets[seen], weight=rows.weights[seen], init_score=start[seen].squeeze()
        )
        trees = lightgbm.train(settings | {"seed": model}, data, rounds).dump_model()["tree_info"]
        grown = [_Grown(t["tree_structure"], turn % start.shape[1], _SHARES[model]) for turn, t in enumerate(trees)]
        if not seen.all():
            out_of_fold[~seen] = _flattened(grown).predict(inputs[~seen], start.shape[1]) / _SHARES[model]
        return grown

    return _flattened([tree for model in map_threads(fit, range(len(_SHARES)), jobs) for tree in model]), out_of_fold


def _flattened(trees: list[_Grown]) -> Trees:
    nodes: list[tuple[int, float, int, int, float]] = []

    def add(node: dict[str, Any], share: float) -> tuple[int, int]:
        """Returns the node's number and depth."""
        if "leaf_value" in node:
            nodes.append((0, 0, len(nodes), len(nodes), node["leaf_value"] * share))
            return len(nodes) - 1, 0
        (left, left_depth), (right, right_depth) = add(node["left_child"], share), add(node["right_child"], share)
        nodes.append((node["split_feature"], node["threshold"], left, right, 0))
        return len(nodes) - 1, 1 + max(left_depth, right_depth)

    roots, depths = np.array([add(tree.root, tree.share) for tree in trees], np.uint32).reshape(-1, 2).T
    table = np.array(nodes, np.float64).reshape(-1, 5)
    return Trees(
        roots.copy(),
        depths.astype(np.uint8),
        np.array([tree.output for tree in trees], np.uint32),
        table[:, 0].astype(np.uint32),
        _rounded_down(table[:, 1]),
        table[:, 2:4].astype(np.uint32),
        table[:, 4].astype(np.float32),
    )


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
