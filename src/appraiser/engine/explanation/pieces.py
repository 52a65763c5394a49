"""The words and fields of a listing, each of which can be taken away."""

import re
from typing import NamedTuple

from appraiser.engine.features.cells import LONGEST_CELL, Columns, Row

WORD = re.compile(r"(\w+(?:(?:['’-]|(?<=\d)[.,](?=\d))\w+)*)")
_WORDS_PER_CELL = 120
#: A category with more words than this is a stock description, and is explained word by word.
_FIELD_WORDS = 5

#: A column's place in the row, and a word of its cell or the whole cell. Listings have many, so it is a plain tuple.
Piece = tuple[int, str]


class _SplitCell(NamedTuple):
    #: Gaps and words in turn, and the words in lower case.
    parts: list[str]
    words: list[str]

    @classmethod
    def of(cls, cell: str) -> "_SplitCell":
        parts = WORD.split(cell[:LONGEST_CELL])
        return cls(parts, list(map(str.lower, parts[1::2])))

    @property
    def spellings(self) -> list[str]:
        return list(dict(zip(self.words, self.parts[1::2], strict=True)).values())[:_WORDS_PER_CELL]

    def without(self, word: str) -> str:
        parts, place = self.parts.copy(), -1
        for _ in range(self.words.count(word)):
            place = self.words.index(word, place + 1)
            parts[2 * place + 1] = ""
        return "".join(parts)


class SplitRow:
    def __init__(self, row: Row, columns: Columns) -> None:
        self.row, self._cells, self.fields = row, dict[int, _SplitCell](), list[Piece]()
        for column, (name, cell) in enumerate(zip(columns.texts, row, strict=False)):
            if cell and column and name in columns.categories and len(cell.split()) <= _FIELD_WORDS:
                self.fields.append((column, cell.strip()))
            elif cell:  # the title is always explained word by word
                self._cells[column] = _SplitCell.of(cell)
        self.words = [(column, word) for column, cell in self._cells.items() for word in cell.spellings]

    def without_word(self, word: str) -> Row:
        """It goes from all of the row's text."""
        cells, word = list(self.row), word.lower()
        for column, cell in self._cells.items():
            if word in cell.words:
                cells[column] = cell.without(word)
        return tuple(cells)

    def with_cell(self, column: int, cell: float | None) -> Row:
        return *self.row[:column], cell, *self.row[column + 1 :]
