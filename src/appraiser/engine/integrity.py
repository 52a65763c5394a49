"""Checking a loaded engine. Compiled loops trust every index, so a wrong one must be caught here."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.arrays import Array
from appraiser.engine.core import Engine
from appraiser.engine.heads import LabelHead
from appraiser.engine.network import OUTPUTS
from appraiser.engine.regions import SKETCH_WIDTH
from appraiser.engine.tokens import LONGEST_GRAM, OPENING


class Found(NamedTuple):
    name: str
    array: np.ndarray
    declared: Array


def check_engine(engine: Engine, arrays: list[Found]) -> None:
    """Raise ValueError unless every array is as declared and the parts agree with each other."""
    features, columns = engine.learners.features, engine.columns
    outputs = max(len(engine.labels), 1)
    lengths = {
        "columns": len(columns.names),
        "text_columns": len(columns.texts),
        "quantities": len(columns.numbers) + len(features.quantities.keys),
        "features": features.count,
        "outputs": outputs,
        "dense_rows": OUTPUTS + outputs,
        "sketch_width": SKETCH_WIDTH + len(features.position_scales),
    }
    for found in arrays:
        _check_shape(found, lengths)
    for found in arrays:
        _check_values(found, lengths)
    kind, first, last, shortest, longest = features.vocabulary.blocks.T
    targets = np.concatenate([engine.learners.precedents.targets, engine.listings.values])
    _require(all(lengths[axis] > 0 for axis in ("blocks", "regions", "rows", "knots", "aspects")), "a part is empty")
    _require(len(engine.learners.networks.dense), "it has no network")
    _require(features.vocabulary.row_count == lengths["rows"], "it has lost count of its rows")
    _require({type(label) for label in engine.labels} in (set(), {str}, {int}, {float}, {bool}), "its labels are mixed")
    _require(((kind >= 0) & (kind <= OPENING) & (first >= 0) & (last < len(columns.texts))).all(), "a block is astray")
    _require(
        ((first <= last + 1) & (shortest >= 1) & (shortest <= longest) & (longest <= LONGEST_GRAM)).all(),
        "a block is malformed",
    )
    _require(lengths["linear_outputs"] in (0, outputs) and lengths["features"] < 2**24, "the learners disagree")
    _require(len(engine.routes) in (1, 2), "it has no route")
    _require(
        all(isinstance(r.head, LabelHead) == engine.task.has_classes == bool(engine.labels) for r in engine.routes),
        "the task is unclear",
    )
    _require(not engine.labels or ((targets >= 0) & (targets < outputs)).all(), "a class is unknown")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _axis(found: Found, axis: str) -> str:
    return found.name.rpartition(".")[0] + axis if axis.startswith(".") else axis


def _check_shape(found: Found, lengths: dict[str, int]) -> None:
    axes = found.declared.axes.split()
    _require(
        found.array.dtype == found.declared.dtype and found.array.ndim == len(axes), f"{found.name} has the wrong type"
    )
    for axis, length in zip(axes, found.array.shape, strict=True):
        name, _, extra = axis.partition("+")
        length -= int(extra or 0)
        expected = int(name) if name.isdigit() else lengths.setdefault(_axis(found, name), length)
        _require(length == expected >= 0, f"{found.name} has the wrong shape")


def _check_values(found: Found, lengths: dict[str, int]) -> None:
    name, array, declared = found
    if array.dtype.kind == "f":
        _require(np.isfinite(array).all(), f"{name} is not finite")
    if declared.indexes and array.size:
        limit = lengths[_axis(found, declared.indexes)]
        _require(array.min() >= 0 and int(array.max()) >> declared.shift < limit, f"{name} points outside the model")
    if declared.bounds:
        is_ordered = array[0] == 0 and array[-1] == lengths[declared.bounds] and (array[1:] >= array[:-1]).all()
        _require(is_ordered, f"{name} is out of order")
