"""Splitting UTF-8 bytes into hashed words and numbers."""

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.native.compiling import step

_SEPARATOR, _LETTER, _DIGIT, _ALONE = range(4)
_ZERO, _COMMA, _POINT, _SPACE, _BRACKET = b"0,. ("
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _kinds_by_first_byte() -> np.ndarray:
    kinds = np.full(256, _SEPARATOR, np.uint8)
    kinds[ord("a") : ord("z") + 1] = _LETTER
    kinds[0xC3:0xE2] = _LETTER  # alphabets; 0xC2 and 0xE2 begin punctuation and symbols
    kinds[ord("0") : ord("9") + 1] = _DIGIT
    kinds[0xE3:0xF5] = _ALONE  # Chinese, Japanese, Korean and emoji: no spaces mark their words
    kinds[[ord("!"), ord("?")]] = _ALONE
    return kinds


_KINDS = _kinds_by_first_byte()


@step
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """One hash from two, in which order matters."""
    mixed = (np.uint64(first) * _FNV_PRIME + np.uint64(second)) * _GOLDEN
    return mixed ^ (mixed >> np.uint64(29))


@step
def hash_bytes(text: np.ndarray, start: int, end: int) -> np.uint64:
    hashed = _FNV_OFFSET
    for position in range(start, end):
        hashed = (hashed ^ np.uint64(text[position])) * _FNV_PRIME
    return hashed


@step
def _continues(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@step
def _digits_at(text: np.ndarray, start: int, end: int) -> int:
    position = start
    while position < end and _KINDS[text[position]] == _DIGIT:
        position += 1
    return position - start


@step
def _digits_after(text: np.ndarray, position: int, end: int, mark: int) -> int:
    """How many digits follow, if `mark` stands at this position."""
    return _digits_at(text, position + 1, end) if position < end and text[position] == mark else 0


@step
def _figure(text: np.ndarray, start: int, end: int, mark: int, gap: int) -> tuple[int, int]:
    """Where a figure's whole part and its decimals end, under the grammar of `tables.numbers` for this decimal mark."""
    whole_end = position = start + _digits_at(text, start, end)
    if 1 <= whole_end - start <= 3 and text[start] != _ZERO:
        while True:
            size = _digits_after(text, position, end, gap)
            if size != 2 and size != 3:
                break
            position += 1 + size
            whole_end = position if size == 3 else whole_end
    decimals = _digits_after(text, whole_end, end, mark)
    return whole_end, whole_end + decimals + (decimals > 0)


@step
def _figure_of_format_2(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """As `_figure`, for models that learned any comma before three digits as a thousands separator."""
    whole_end = start + _digits_at(text, start, end)
    while True:
        size = _digits_after(text, whole_end, end, _COMMA)
        is_lakh = size == 2 and _digits_after(text, whole_end + 3, end, _COMMA) == 3
        if size != 3 and not is_lakh:
            break
        whole_end += 1 + size
    decimals = max(size, _digits_after(text, whole_end, end, _POINT))
    return whole_end, whole_end + decimals + (decimals > 0)


@step
def _read_number(text: np.ndarray, start: int, end: int, grammar: int) -> tuple[float, int]:
    """The value of a number such as 51,000 or 1.299,50, and where it ends. A point wins unless a comma reads more."""
    if grammar == 2:
        whole_end, figure_end = _figure_of_format_2(text, start, end)
    else:
        with_point, with_comma = _figure(text, start, end, _POINT, _COMMA), _figure(text, start, end, _COMMA, _POINT)
        whole_end, figure_end = with_comma if with_comma[1] > with_point[1] else with_point
    value, divisor = 0.0, 1.0
    for position in range(start, figure_end):
        if _KINDS[text[position]] == _DIGIT:
            value = value * 10 + (text[position] - _ZERO)
            divisor *= 10 if position > whole_end else 1
    return min(value, 1e300) / min(divisor, 1e300), figure_end


@step
def _opens_decimals(text: np.ndarray, position: int, start: int, end: int) -> bool:
    """As the point of ".5 ct" does, and not that of "no.5"."""
    is_apart = position == start or text[position - 1] == _SPACE or text[position - 1] == _BRACKET
    return is_apart and _digits_after(text, position, end, _POINT) > 0


@step
def split_words(cells: Cells, row: int, column: int, words: np.ndarray, values: np.ndarray) -> int:
    """Fill `words` with the hash of each word of a cell, and `values` with its value if it is a number, else NaN."""
    text, first, end = cells.text, cells.starts[row, column], cells.ends[row, column]
    count, position = 0, first
    while position < end:
        start, kind = position, _KINDS[text[position]]
        if kind == _DIGIT or (text[start] == _POINT and cells.grammar > 2 and _opens_decimals(text, start, first, end)):
            value, position = _read_number(text, position, end, cells.grammar)
            words[count], values[count] = mix(_GOLDEN, np.float64(value).view(np.uint64)), value
            count += 1
            continue
        position += 1
        while position < end and (_continues(text[position]) or kind == _LETTER == _KINDS[text[position]]):
            position += 1
        if kind != _SEPARATOR:
            words[count], values[count] = hash_bytes(text, start, position), np.nan
            count += 1
    return count
