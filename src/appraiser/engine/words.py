"""Splitting UTF-8 bytes into hashed words and numbers."""

import numpy as np

from appraiser.engine.compiling import step

_SEPARATOR, _LETTER, _DIGIT, _ALONE = range(4)
_ZERO, _COMMA, _POINT = ord("0"), ord(","), ord(".")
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
def _read_number(text: np.ndarray, position: int, end: int) -> tuple[float, int]:
    """The value of a number such as 51,000 or 3.7 or 1,5, and where it ends."""
    value, divisor, is_fraction = 0.0, 1.0, False
    while True:
        for _ in range(_digits_at(text, position, end)):
            value = value * 10 + (text[position] - _ZERO)
            divisor *= 10 if is_fraction else 1
            position += 1
        following = _digits_at(text, position + 1, end)
        if is_fraction or following == 0 or (text[position] != _COMMA and text[position] != _POINT):
            return min(value, 1e300) / min(divisor, 1e300), position
        after = position + 1 + following
        is_lakh = following == 2 and _digits_at(text, after + 1, end) == 3 and text[after] == _COMMA
        is_fraction = text[position] == _POINT or not (following == 3 or is_lakh)
        position += 1


@step
def split_words(text: np.ndarray, position: int, end: int, words: np.ndarray, values: np.ndarray) -> int:
    """Fill `words` with the hash of each word, and `values` with its value if it is a number, else NaN."""
    count = 0
    while position < end:
        start, kind = position, _KINDS[text[position]]
        if kind == _DIGIT:
            value, position = _read_number(text, position, end)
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
