"""Checking a loaded engine. Compiled loops trust every index, so a wrong one must be caught here."""

import numpy as np

from appraiser.engine.features.tokens import LONGEST_GRAM, PREFIX
from appraiser.engine.learners import LEARNERS
from appraiser.engine.learners.embedding import encoder_among
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.regression import RegressionStacker
from appraiser.engine.stack.trends import MOST_STEPS
from appraiser.model.schema import StoredArray


def check_engine(engine: Engine, arrays: list[StoredArray]) -> None:
    """Raise ValueError unless every array is as declared and the parts agree with each other."""
    vectorizer, columns, labels = engine.corpus.vectorizer, engine.columns, engine.target.labels
    lengths = {
        "columns": len(columns.names),
        "text_columns": len(columns.texts),
        "quantities": len(columns.numbers) + len(vectorizer.quantities.keys),
        "features": vectorizer.feature_count,
        "rows": vectorizer.vocabulary.row_count,
        "outputs": max(len(labels), 1),
    }
    if encoder := encoder_among(engine.learners):  # this raises if it is absent or different
        lengths["dimensions"] = encoder.open().dimensions
    check_arrays(arrays, lengths)
    kind, first, last, shortest, longest = vectorizer.vocabulary.blocks.T
    require(((kind >= 0) & (kind <= PREFIX) & (first >= 0) & (last < len(columns.texts))).all(), "a block is astray")
    require(
        ((first <= last + 1) & (shortest >= 1) & (shortest <= longest) & (longest <= LONGEST_GRAM)).all(),
        "a block is malformed",
    )
    require(lengths["quantiles"] and lengths["features"] < 2**24, "its features are malformed")
    require(engine.stackers and isinstance(engine.learners[0], LEARNERS[0]), "a part is missing")
    require(all(stacker.blend_weights and stacker.input_names for stacker in engine.stackers), "a stacker is empty")
    for stacker in engine.stackers:
        if isinstance(stacker, RegressionStacker):
            require(stacker.intervals.product_count > 0, "it has lost count of its products")
            require((stacker.trends is None) == (vectorizer.hidden_quantities is None), "a trend is missing")
            require(lengths.get("trend_steps", 0) <= MOST_STEPS, "a trend is malformed")
    networks_have = lengths["outputs"], lengths["outputs"] + lengths.get("trends", 0)
    require(lengths["network_outputs"] in networks_have, "its networks are malformed")
    require(len(set(map(type, labels))) == engine.task.has_classes, "its labels are mixed or missing")
    require(not labels or np.isin(engine.listings.values, range(len(labels))).all(), "a class is unknown")


def check_arrays(arrays: list[StoredArray], lengths: dict[str, int]) -> None:
    """An axis that is not among `lengths` gets its length from the first array that has it."""
    for stored in arrays:
        _check_shape(stored, lengths)
    for stored in arrays:
        _check_values(stored, lengths)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _axis(stored: StoredArray, axis: str) -> str:
    return stored.name.rpartition("/")[0] + axis if axis.startswith(".") else axis


def _check_shape(stored: StoredArray, lengths: dict[str, int]) -> None:
    axes = stored.declared.axes.split()
    require(
        stored.array.dtype == stored.declared.dtype and stored.array.ndim == len(axes),
        f"{stored.name} has the wrong type",
    )
    require(stored.array.size or stored.declared.may_be_empty, f"{stored.name} is empty")
    for axis, length in zip(axes, stored.array.shape, strict=True):
        name, _, extra = axis.partition("+")
        length -= int(extra or 0)
        expected = int(name) if name.isdigit() else lengths.setdefault(_axis(stored, name), length)
        require(length == expected >= 0, f"{stored.name} has the wrong shape")


def _check_values(stored: StoredArray, lengths: dict[str, int]) -> None:
    name, array, declared = stored
    if array.dtype.kind == "f":
        require(np.isfinite(array).all(), f"{name} is not finite")
    if declared.indexes and array.size:
        limit = lengths[_axis(stored, declared.indexes)]
        require(array.min() >= 0 and int(array.max()) >> declared.shift < limit, f"{name} points outside the model")
    if declared.bounds:
        is_ordered = array[0] == 0 and array[-1] == lengths[declared.bounds] and (array[1:] >= array[:-1]).all()
        require(is_ordered, f"{name} is out of order")
