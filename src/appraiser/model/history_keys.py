"""A model's price history as keys of its file, and back. Without dates, a file has none of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from appraiser.engine.stack.engine import Engine
from appraiser.model.integrity import check_arrays, require
from appraiser.model.schema import Reader, part_keys

if TYPE_CHECKING:
    from appraiser.market.history import PriceHistory

_PREFIX = "history/"


def history_keys(history: PriceHistory) -> dict[str, Any]:
    return dict(part_keys(history, _PREFIX))


def read_history(keys: dict[str, Any], engine: Engine) -> PriceHistory | None:
    """Raises ValueError, or another error of a damaged file, unless the history agrees with itself and the engine."""
    reader = Reader(keys)
    if not reader.has(_PREFIX):
        return None
    from appraiser.market.history import PriceHistory

    history = reader.part(PriceHistory, _PREFIX, task=engine.task)
    index, forecast = history.index, history.forecast
    require(not engine.task.has_classes and 1000 < index.oldest <= index.newest < 10_000, "its dates are malformed")
    require(forecast.length > 0 and min(forecast.variance, history.widest) >= 0, "its forecast is malformed")
    for number, movement in enumerate(index.movements):
        check_arrays([each for each in reader.arrays if f"/movements/{number}/" in each.name], {})
        sizes = np.diff(movement.starts)
        require(len(sizes) == len(movement.level_numbers) and sizes.min() > 0, "its price index is malformed")
        is_readable = set(movement.columns) <= set(engine.columns.texts) and movement.clock.period > 0
        require(is_readable and movement.clock.origin in (None, *engine.columns.numbers), "its price index is astray")
    return history
