"""A table's cells in the form that compiled loops read: one buffer of UTF-8 and a matrix of numbers."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

from appraiser.engine.features.packs import has_packs, respelled
from appraiser.engine.keys import Key

#: Characters past this many say nothing new about a price, and would only cost time.
LONGEST_CELL = 20_000
_GRAMMAR = 3
#: Cells in the order of `Columns.names`.
Row = tuple[Any, ...]


class Cells(NamedTuple):
    text: np.ndarray
    #: Where each cell of each text column lies in `text`, as [row, column]. An empty cell is a missing one.
    starts: np.ndarray
    ends: np.ndarray
    #: As [row, column], with NaN where missing.
    numbers: np.ndarray
    grammar: int

    @property
    def height(self) -> int:
        return len(self.numbers)

    @property
    def is_filled(self) -> np.ndarray:
        """As [row, column], text columns first."""
        return np.concatenate([self.ends > self.starts, ~np.isnan(self.numbers)], axis=1)

    def missing_share(self, column_weights: np.ndarray) -> np.ndarray:
        return (~self.is_filled * column_weights).sum(axis=1)

    def take(self, rows: np.ndarray | slice) -> "Cells":
        return self._replace(starts=self.starts[rows], ends=self.ends[rows], numbers=self.numbers[rows])

    def keep(self, is_kept: np.ndarray) -> "Cells":
        """Blank every cell that `is_kept`, laid out like `is_filled`, leaves out."""
        texts, numbers = np.hsplit(is_kept, [self.starts.shape[1]])
        return self._replace(
            ends=np.where(texts, self.ends, self.starts), numbers=np.where(numbers, self.numbers, np.nan)
        )


class Columns(NamedTuple):
    """The names of a model's columns. The first text column is the title."""

    texts: Annotated[list[str], Key("texts")]
    numbers: Annotated[list[str], Key("numbers")]
    #: The text columns that hold categories and not free text.
    categories: Annotated[list[str], Key("categories")]
    #: The format version whose reading of figures in text the model learned.
    grammar: Annotated[int, Key("figure_grammar")] = _GRAMMAR
    #: The text columns in which pack counts are read.
    packs: Annotated[list[str] | None, Key("packs")] = None

    @classmethod
    def of(cls, table: pl.DataFrame, roles: dict[str, str]) -> "Columns":
        texts = [column.name for column in table if column.dtype == pl.String]
        numbers = [column.name for column in table if column.dtype != pl.String]
        categories = [name for name in texts if roles[name] == "category"]
        return cls(texts, numbers, categories, packs=[name for name in texts if has_packs(table[name])])

    @property
    def names(self) -> list[str]:
        return self.texts + self.numbers

    @property
    def is_category(self) -> list[bool]:
        """For each text column."""
        return list(map(set(self.categories).__contains__, self.texts))

    def spelled(self, name: str, cells: list[str | None]) -> list[str | None]:
        """A text column's cells, as the model learned to read them."""
        if name not in (self.packs or ()):
            return cells
        spellings = {cell: cell and respelled(cell[:LONGEST_CELL]) for cell in set(cells)}
        return [spellings[cell] for cell in cells]

    def read(self, table: pl.DataFrame, rows: slice | None = None) -> Cells:
        if rows and rows.stop - rows.start < table.height:
            table = table[rows]
        texts = (self.spelled(name, table.get_column(name).to_list()) for name in self.texts)
        numbers = np.empty((table.height, len(self.numbers)))
        for column, name in enumerate(self.numbers):
            numbers[:, column] = table.get_column(name).to_numpy()
        return cells_of(texts, numbers, self.grammar)

    def read_rows(self, rows: Sequence[Row]) -> Cells:
        texts = [self.spelled(name, [row[column] for row in rows]) for column, name in enumerate(self.texts)]
        numbers = np.array([row[len(texts) :] for row in rows], np.float64).reshape(len(rows), len(self.numbers))
        return cells_of(texts, numbers, self.grammar)


def cells_of(texts: Iterable[list[str | None]], numbers: np.ndarray, grammar: int = _GRAMMAR) -> Cells:
    """Cells from a list of strings for each text column. Python's strings are bulky, so one is held at a time."""
    columns, sizes = [], list[int]()
    for column in texts:
        encoded = [folded(cell[:LONGEST_CELL]).encode() if cell else b"" for cell in column]
        columns.append(b"".join(encoded))
        sizes += map(len, encoded)
    lengths = np.array(sizes, np.int64).reshape(len(columns), len(numbers))
    ends = lengths.cumsum().reshape(lengths.shape)
    finite = np.where(np.isinf(numbers), np.nan, numbers)
    return Cells(np.frombuffer(b"".join(columns), np.uint8), (ends - lengths).T.copy(), ends.T.copy(), finite, grammar)


def folded(text: str) -> str:
    """One spelling for text that differs only in case, width or how its accents are encoded.

    >>> folded(" Ｃafe\u0301 ")
    'café'
    """
    return normalize("NFKC", text).lower().strip()
