"""The change log as text that the owner's spreadsheet opens rightly."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from appraiser.tables.decoding import Text
from appraiser.tables.delimited import Layout
from appraiser.tables.files import files_in
from appraiser.tables.reading import format_of
from appraiser.tables.styles import usual_mark
from appraiser.tables.writing import print_csv, write_delimited


class LogStyle(NamedTuple):
    separator: str
    mark: str

    @classmethod
    def of(cls, files: Sequence[Path], table: pl.DataFrame) -> Self:
        """For the owner of `table`, which was read from `files`. Decimal commas call for semicolons."""
        texts = (Text(file) for path in files for file in files_in(path) if format_of(file) == "delimited")
        separator = next((Layout.of(text).dialect.separator for text in texts), None)
        mark = usual_mark(table.select(pl.selectors.string()), separator) if separator else "."
        return cls(";" if separator == ";" or mark == "," else ",", mark)

    def write(self, log: pl.DataFrame, path: Path) -> None:
        write_delimited([self._spelled(log)], path, self.separator)

    def print(self, log: pl.DataFrame) -> None:
        print_csv(self._spelled(log), self.separator)

    def _spelled(self, log: pl.DataFrame) -> pl.DataFrame:
        """Figures have two decimals, and more only where they need them."""
        figures = pl.col("old", "new", "percent").cast(pl.Decimal(scale=6), strict=False).cast(pl.String)
        return log.with_columns(figures.str.replace("0{1,4}$", "").str.replace(".", self.mark, literal=True))
