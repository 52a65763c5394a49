"""Finding a sheet's column names: under a title, in two rows, or nowhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest
from statistics import median_high

from appraiser.runtime.progress import log
from appraiser.tables import currencies
from appraiser.tables.columns import distinct_names

Row = Sequence[str]

_MOST_TITLE_ROWS = 30
#: A number, perhaps with a sign or a short word such as EUR or kg on either side.
is_figure = re.compile(r"\W*+(?:[^\W\d]{1,3}\W*+)?\d[\d\W]*+(?:[^\W\d]{1,4}\W*+)?").fullmatch
_is_bare_figure = re.compile(r"\W*\d[\d\W]*").fullmatch
_is_year = re.compile(r"(19|20)\d\d").fullmatch


@dataclass(frozen=True)
class Header:
    #: One for each column, blank where the sheet gives none.
    cells: Row
    #: The rows that hold the names: one, two or none.
    rows: Sequence[Row]
    #: The position of the first row under the names. Added names belong in the row before it, if there are `rows`.
    end: int

    @property
    def names(self) -> list[str]:
        return distinct_names(self.cells)


def find_header(rows: Sequence[Row]) -> Header:
    """The header among a sheet's first rows, given as text with "" for an empty cell."""
    if not any(map(_filled, rows)):
        return Header([], [], 0)
    position = _first_full_row(rows)
    row, body = rows[position], [row for row in rows[position + 1 :] if _filled(row)]
    if _is_listing(row, body):
        return Header([""] * len(row), [], position)
    if position and (names := _joined(rows[position - 1], row, body)):
        return Header(names, rows[position - 1 : position + 1], position + 1)
    words = _words_over_figures(rows[position + 1], body[1:]) if body else set()
    if words and (names := _joined(row, body[0], body[1:], is_likely=len(words) > 1)):
        return Header(names, rows[position : position + 2], position + 2)
    return Header(row, [row], position + 1)


def note_header(header: Header, rows: Sequence[Row], name: str) -> None:
    """Say where the names were found, unless that is the first row alone."""
    start = header.end - len(header.rows)
    if not header.rows:
        log.info(f"{name} has no column names, so its columns are called column_1, column_2 and so on.")
    elif len(header.rows) > 1:
        log.info(f"{name}: rows {start + 1} and {header.end} together name the columns.")
    elif any(map(_filled, rows[:start])):
        log.info(f"{name}: the column names are in row {header.end}, and what is above them is skipped.")


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _first_full_row(rows: Sequence[Row]) -> int:
    """The first row with text, unless a much fuller one follows."""
    filled = list(map(_filled, rows))
    first = next(index for index, cells in enumerate(filled) if cells)
    for index in range(first + 1, min(len(rows), _MOST_TITLE_ROWS)):
        names, above = filled[index], max(map(len, filled[:index]))
        below = [len(row) for row, cells in zip(rows[index + 1 :], filled[index + 1 :], strict=True) if cells]
        if above < len(names) and above <= max(2, len(names) // 2) and below and len(names) <= median_high(below):
            figures = sum(bool(_is_bare_figure(name)) for name in names)
            if figures == 0 or (above == 1 and 2 * figures < len(names)):
                first = index
    return first


def _figure_columns(body: Sequence[Row]) -> dict[int, list[str]]:
    """By position, the cells of the columns that mostly hold figures."""
    columns = enumerate(map(_filled, zip_longest(*body, fillvalue="")))
    return {at: cells for at, cells in columns if sum(bool(is_figure(cell)) for cell in cells) > 0.7 * len(cells)}


def _is_listing(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has figures wherever those below do. Years, and 0, 1, 2, can be names all the same."""
    pairs = [(row[at].strip(), cells) for at, cells in _figure_columns(body).items() if _filled(row[at : at + 1])]
    if not pairs or list(row) == [str(position) for position in range(len(row))]:
        return False
    if all(_is_odd_year(cell, cells) for cell, cells in pairs):
        return False
    return all(is_figure(cell) and _letters(cell) in map(_letters, cells) for cell, cells in pairs)


def _letters(cell: str) -> str:
    return "".join(filter(str.isalpha, cell))


def _words_over_figures(row: Row, body: Sequence[Row]) -> set[str]:
    """The words that a row has above columns of figures, if it could be a row of names."""
    over = [(row[at].strip(), cells) for at, cells in _figure_columns(body).items() if _filled(row[at : at + 1])]
    words = {cell for cell, cells in over if _is_odd_year(cell, cells) or not (is_figure(cell) or cell in cells)}
    is_names = all(cell in words for cell, _ in over) and not any(map(_is_bare_figure, set(_filled(row)) - words))
    return words if is_names else set()


def _is_odd_year(cell: str, cells_below: Row) -> bool:
    return bool(_is_year(cell)) and not any(map(_is_year, cells_below))


def _joined(upper: Row, lower: Row, body: Sequence[Row], is_likely: bool = False) -> list[str] | None:
    """The names that two rows give together, or None if the upper one is a title or the lower one a listing.

    A heading reaches to the next one. It is part of the name where the lower cell alone says too little: over figures,
    as with Retail under Price, and where that cell is blank or repeated.
    """
    pairs = [(above.strip(), below.strip()) for above, below in zip_longest(upper, lower, fillvalue="")]
    first = next(at for at, pair in enumerate(pairs) if any(pair))
    if any(map(_is_bare_figure, upper)) or pairs[first][0].endswith(":"):
        return None
    headings, lowers, figures = [pairs[0][0]], [below for _, below in pairs], _figure_columns(body)
    for above, below in pairs[1:]:
        headings.append(above or (headings[-1] if below else ""))
    spans = [list(span) for heading, span in groupby(range(len(pairs)), headings.__getitem__) if heading]
    wide = [span for span in spans if len(span) > 1]
    heads_figures = any(span[0] > first and any({a, b} <= figures.keys() for a, b in pairwise(span)) for span in wide)
    # The first name fills both rows, and the lower row has only units or the parts of a heading.
    has_tall_cell = len(spans) > 1 and not lowers[first] and all(_filled(row[first : first + 1]) for row in body[:5])
    has_tall_cell &= all(len(span) > 1 or span[0] in figures or not lowers[span[0]] for span in spans)
    is_likely |= any(pairs[at][0] and currencies.codes(lowers[at]) for at in figures if at < len(pairs))
    if not (heads_figures or has_tall_cell or (is_likely and wide)):
        return None

    def name(at: int, heading: str, below: str) -> str:
        says_too_little = (at in figures and heading != pairs[first][0]) or not below or lowers.count(below) > 1
        return f"{heading} {below}".strip() if says_too_little and heading != below else below

    return list(map(name, range(len(pairs)), headings, lowers))
