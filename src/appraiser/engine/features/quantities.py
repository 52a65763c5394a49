"""The numbers of a listing, from its numeric columns and from inside its text, as ranks."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.packs import PACK_UNIT
from appraiser.engine.features.tokens import scratch_for
from appraiser.engine.features.words import hash_bytes, split_words
from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, step

#: What a quantity measures in a cell. Any other key is the hash of a unit: the word after a number.
LENGTH, FIRST_NUMBER, YEAR = (np.uint64(key) for key in range(3))
#: A pack's count is 1 where a cell gives none.
PACK_COUNT = np.uint64(3)
_PACK_UNIT = np.frombuffer(PACK_UNIT.encode(), np.uint8)
_QUANTILES = 256
_SAMPLE_ROWS = 2000
_MOST_FROM_TEXT = 32
_UNITS_PER_COLUMN = 4
_UNIT_SHARE = 0.05
_SHORT_CELL_BYTES = 80


class Quantities(NamedTuple):
    #: The text column and the key of each quantity that is read from text. They follow the numeric columns.
    columns: Annotated[np.ndarray, Key("text_columns", "int64", "text_quantities", indexes="text_columns")]
    keys: Annotated[np.ndarray, Key("text_units", "uint64", "text_quantities")]
    #: Each quantity's training values at evenly spaced ranks.
    quantiles: Annotated[np.ndarray, Key("quantiles", "float64", "quantities quantiles")]

    def values(self, cells: Cells) -> np.ndarray:
        """As [row, quantity], with NaN where missing."""
        return _values(cells, self.columns, self.keys)

    def ranks_of(self, values: np.ndarray) -> np.ndarray:
        """Each value's place among the training values, from 0 to 1."""
        return _rank(values, self.quantiles)

    @property
    def is_length(self) -> np.ndarray:
        return np.append(np.zeros(len(self.quantiles) - len(self.keys), bool), self.keys == LENGTH)

    def describe(self, quantity: int, columns: Columns) -> str:
        if (place := quantity - len(columns.numbers)) < 0:
            return repr(columns.numbers[quantity])
        kind = {YEAR: "the year", PACK_COUNT: "the pack count"}.get(self.keys[place], "a number")
        return f"{kind} in {columns.texts[self.columns[place]]!r}"

    def source_columns(self, cells: Cells) -> np.ndarray:
        """The column that each quantity comes from, numbered as in `Cells.is_filled`."""
        return np.concatenate([cells.starts.shape[1] + np.arange(cells.numbers.shape[1]), self.columns])


def fit_quantities(cells: Cells) -> Quantities:
    sample = cells.take(slice(_SAMPLE_ROWS))
    found = [(column, key) for column in range(cells.starts.shape[1]) for key in _worth_reading(sample, column)]
    columns = np.array([column for column, _ in found[:_MOST_FROM_TEXT]], np.int64)
    keys = np.array([key for _, key in found[:_MOST_FROM_TEXT]], np.uint64)
    values = _values(cells.take(slice(20 * _SAMPLE_ROWS)), columns, keys)
    quantiles = np.zeros((values.shape[1], _QUANTILES))
    for quantity, column in enumerate(values.T):
        if len(known := np.sort(column[~np.isnan(column)])):
            quantiles[quantity] = known[np.linspace(0, len(known) - 1, _QUANTILES).round().astype(int)]
    return Quantities(columns, keys, quantiles)


def _worth_reading(sample: Cells, column: int) -> list[np.uint64]:
    lengths = sample.ends[:, column] - sample.starts[:, column]
    units = np.zeros((sample.height, 16), np.uint64)
    _list_units(sample, column, units)
    units.sort(axis=1)
    units, counts = np.unique(units[np.diff(units, prepend=np.uint64(0)) > 0], return_counts=True)
    is_pack = units == _pack_unit()
    is_common = (counts > _UNIT_SHARE * sample.height) & ~is_pack
    common = [units[i] for i in np.argsort(-counts, kind="stable") if is_common[i]]
    keys = np.array([LENGTH, FIRST_NUMBER, YEAR, *common[:_UNITS_PER_COLUMN]], np.uint64)
    values = _values(sample, np.full(len(keys), column), keys)[:, -len(keys) :]
    kept: list[int] = []
    for position, key in enumerate(keys):
        known = values[~np.isnan(values[:, position]), position]
        if key == LENGTH:
            is_useful = len(np.unique(known)) > 30
        elif key in (FIRST_NUMBER, YEAR):
            is_useful = lengths.mean() < _SHORT_CELL_BYTES and len(known) > 0.5 * sample.height
        else:
            is_useful = True
        is_copy = any(
            np.mean(values[:, other] == values[:, position]) > 0.9 * len(known) / len(values) for other in kept
        )
        if is_useful and not is_copy and len(np.unique(known)) > 2:
            kept.append(position)
    return [PACK_COUNT] * bool(is_pack.any()) + list(keys[kept])


def _values(cells: Cells, columns: np.ndarray, keys: np.ndarray) -> np.ndarray:
    values = np.empty((cells.height, len(keys)))
    _read_from_text(cells, columns, keys, values)
    return np.hstack([cells.numbers, values])


@compiled
def _pack_unit() -> np.uint64:
    return hash_bytes(_PACK_UNIT, 0, len(_PACK_UNIT))


@compiled
def _list_units(cells: Cells, column: int, units: np.ndarray) -> None:
    words, values, _ = scratch_for(cells)
    for row in range(len(units)):
        found = 0
        for word in range(1, split_words(cells, row, column, words, values)):
            if found < units.shape[1] and np.isnan(values[word]) and not np.isnan(values[word - 1]):
                units[row, found] = words[word]
                found += 1


@step
def _find(words: np.ndarray, values: np.ndarray, count: int, key: np.uint64) -> float:
    if key == PACK_COUNT and count:
        is_pack = count > 1 and words[count - 1] == hash_bytes(_PACK_UNIT, 0, len(_PACK_UNIT))
        return values[count - 2] if is_pack else 1.0
    for word in range(count):
        value = values[word]
        if not np.isnan(value) and (
            key == FIRST_NUMBER
            or (key == YEAR and 1900 <= value < 2100)
            or (word + 1 < count and words[word + 1] == key)
        ):
            return value
    return np.nan


@compiled
def _read_from_text(cells: Cells, columns: np.ndarray, keys: np.ndarray, found: np.ndarray) -> None:
    words, values, _ = scratch_for(cells)
    for row in range(len(found)):
        split_column, count = -1, 0
        for quantity in range(len(keys)):
            column = columns[quantity]
            start, end = cells.starts[row, column], cells.ends[row, column]
            if keys[quantity] == LENGTH:
                found[row, quantity] = end - start if end > start else np.nan
                continue
            if column != split_column:
                split_column, count = column, split_words(cells, row, column, words, values)
            found[row, quantity] = _find(words, values, count, keys[quantity])


@step
def _count_below(ordered: np.ndarray, value: float, or_equal: bool) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value or (or_equal and ordered[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _rank(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Ties share their middle rank, and values between two quantiles lie between their ranks."""
    ranks = np.empty(values.shape, np.float32)
    for row in range(len(values)):
        for quantity in range(len(quantiles)):
            value = values[row, quantity]
            below = _count_below(quantiles[quantity], value, False)
            through = _count_below(quantiles[quantity], value, True)
            ranks[row, quantity] = np.nan if np.isnan(value) else (below + through + 1) / (2 * quantiles.shape[1] + 2)
    return ranks
