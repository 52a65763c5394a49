"""Which character separates a file's cells: the one that the user names, or the one that makes a table of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.headers import find_header
from appraiser.tables.quoting import ONE_COLUMN, Dialect

_SEPARATORS = "\t;|,"
SAMPLE_ROWS = 100
#: What `--sep` or `sep=` names, for every file that the job opens.
chosen_separator: ContextVar[str | None] = ContextVar("separator", default=None)


def as_separator(given: str) -> str:
    separator = "\t" if given.lower() in ("tab", r"\t") else given
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n':
        raise AppraiserError(f"--sep takes one ASCII sign, such as ';', or the word tab, not {given!r}.")
    return separator


@contextmanager
def separated_by(given: str | None) -> Iterator[None]:
    token = chosen_separator.set(chosen_separator.get() if given is None else as_separator(given))
    try:
        yield
    finally:
        chosen_separator.reset(token)


class _Reading(NamedTuple):
    #: The share of the rows that are as wide as the header.
    regularity: float
    width: int
    dialect: Dialect
    has_comma_in_figures: bool


def find_dialect(head: str, name: str) -> Dialect:
    """The dialect under which most rows are as wide as the header."""
    hint = re.match(r'"?sep=([^\w\r\n"])"?\r?\n', head)  # Excel's own way to name it
    if separator := chosen_separator.get() or (hint and hint[1]):
        return reading.dialect if (reading := _reading(head, separator)) else Dialect(separator)
    readings = [reading for separator in _SEPARATORS if (reading := _reading(head, separator))]
    if not readings:
        return Dialect(ONE_COLUMN)
    best = [each for each in readings if each.regularity == max(other.regularity for other in readings)]
    if best[0].dialect.separator == "\t" or best[0].has_comma_in_figures:
        return best[0].dialect
    first, *rivals = (each.dialect for each in best if each.width == max(other.width for other in best))
    if rivals and best[0].regularity == 1:
        raise AppraiserError(
            f"{name} makes a table with {first.separator!r} as the separator and with {rivals[0].separator!r} too. "
            f'Name the right one, as in --sep "{first.separator}" (sep= in Python).'
        )
    return first


def _reading(head: str, separator: str) -> _Reading | None:
    if separator not in head:
        return None
    dialect = Dialect(separator)
    rows = _sample(head, dialect)
    header = find_header(rows)
    width, start = len(header.cells), header.end - len(header.rows)
    if width <= 1:
        return None
    if all(cell.startswith(" ") for cell in rows[start][1:]):
        dialect = Dialect(separator, is_spaced=True)
        rows = _sample(head, dialect)
    regular = sum(len(row) >= width and not any(row[width:]) for row in rows)
    if start and (dialect.is_spaced or regular < 0.8 * (len(rows) - start)):
        return None  # one column of text with commas in it, not a table under a title
    has_comma_in_figures = any(re.fullmatch(r"\D{0,4}\d[\d. ]*,[\d.]+\D{0,4}", cell) for row in rows for cell in row)
    return _Reading(regular / len(rows), width, dialect, has_comma_in_figures)


def _sample(head: str, dialect: Dialect) -> list[list[str]]:
    return [row.cells for row in islice(dialect.rows(head), SAMPLE_ROWS) if any(map(str.strip, row.cells))]
