"""A table's cells in the form that compiled loops read: one buffer of UTF-8 and a matrix of numbers."""

from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

#: Characters past this many say nothing new about a price, and would only cost time.
LONGEST_CELL = 20_000


class Cells(NamedTuple):
    text: np.ndarray
    #: Where each cell of each text column lies in `text`, as [row, column]. An empty cell is a missing one.
    starts: np.ndarray
    ends: np.ndarray
    #: As [row, column], with NaN where missing.
    numbers: np.ndarray

    @property
    def height(self) -> int:
        return len(self.numbers)

    @property
    def is_filled(self) -> np.ndarray:
        """As [row, column], text columns first."""
        return np.hstack([self.ends > self.starts, ~np.isnan(self.numbers)])

    def take(self, rows: np.ndarray | slice) -> "Cells":
        return Cells(self.text, self.starts[rows], self.ends[rows], self.numbers[rows])

    def keep(self, is_kept: np.ndarray) -> "Cells":
        """Blank every cell that `is_kept`, laid out like `is_filled`, leaves out."""
        texts, numbers = np.hsplit(is_kept, [self.starts.shape[1]])
        ends = np.where(texts, self.ends, self.starts)
        return Cells(self.text, self.starts, ends, np.where(numbers, self.numbers, np.nan))


class Columns(NamedTuple):
    """The names of a model's columns. The first text column is the title."""

    texts: list[str]
    numbers: list[str]

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Columns":
        types = table.schema.items()
        return cls([name for name, kind in types if kind == pl.String], [n for n, kind in types if kind != pl.String])

    @property
    def names(self) -> list[str]:
        return self.texts + self.numbers

    def read(self, table: pl.DataFrame) -> Cells:
        texts = [table.get_column(name).to_list() for name in self.texts]
        numbers = np.empty((table.height, len(self.numbers)))
        for column, name in enumerate(self.numbers):
            numbers[:, column] = table.get_column(name).to_numpy()
        return cells_of(texts, numbers)


def cells_of(texts: list[list[str | None]], numbers: np.ndarray) -> Cells:
    """Cells from a list of strings for each text column."""
    encoded = [folded(cell[:LONGEST_CELL]).encode() if cell else b"" for column in texts for cell in column]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    shape = len(texts), len(numbers)
    ends = lengths.cumsum().reshape(shape).T.copy()
    starts = np.ascontiguousarray(ends - lengths.reshape(shape).T)
    return Cells(np.frombuffer(b"".join(encoded), np.uint8), starts, ends, np.where(np.isinf(numbers), np.nan, numbers))


def folded(text: str) -> str:
    """One spelling for text that differs only in case, width or how its accents are encoded.

    >>> folded(" Ｃafe\u0301 ")
    'café'
    """
    return normalize("NFKC", text).lower().strip()
