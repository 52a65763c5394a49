"""The training listings as people see them, kept to be shown as comparables and to be recognised."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.names import Names
from appraiser.engine.features.vocabulary import Vocabulary
from appraiser.engine.keys import Key
from appraiser.engine.native.sparse import run_starts
from appraiser.engine.stack.seen import hash_rows, remembered_rows

_TITLE_LENGTH = 140
_WORD = re.compile(r"\w+")


class Sales(NamedTuple):
    """For the rows of a dated table. The engine learns their values at the newest date, and only shows these."""

    #: In years, and 0 for a row without a date.
    times: Annotated[np.ndarray, Key("times", "float64", "rows")]
    values_then: Annotated[np.ndarray, Key("values_then", "float64", "rows")]
    values_now: Annotated[np.ndarray, Key("values_now", "float64", "rows")]

    def take(self, rows: np.ndarray) -> "Sales":
        return Sales(*(column[rows] for column in self))

    def latest(self, cells: Cells) -> "Sales":
        """Each row's is replaced by the newest sale of the same listing, which says most about its price today."""
        rows = pl.DataFrame({"listing": hash_rows(cells), "time": self.times}).with_row_index("row")
        return self.take(rows.select(pl.col("row").sort_by("time", "row").last().over("listing"))["row"].to_numpy())


@dataclass(frozen=True)
class Listings:
    text: Annotated[np.ndarray, Key("titles", "uint8", "title_bytes")]
    starts: Annotated[np.ndarray, Key("title_starts", "int64", "rows+1", bounds="title_bytes")]
    #: Exact targets, or class numbers.
    values: Annotated[np.ndarray, Key("targets", "float64", "rows", may_be_empty=False)]
    groups: Annotated[np.ndarray, Key("groups", "int32", "rows")]
    names: Annotated[Names | None, Key("names")]
    hashes: Annotated[np.ndarray, Key("hashes", "uint64", "row_hashes")]
    sales: Annotated[Sales | None, Key("sales")] = None
    #: The ranks of the numbers that have a trend, which the rows' terms do not show. A missing one is 0.5.
    trend_ranks: Annotated[np.ndarray | None, Key("trend_ranks", "float32", "rows trends")] = None

    @classmethod
    def of(
        cls,
        titles: pl.Series,
        values: np.ndarray,
        groups: np.ndarray,
        cells: Cells,
        columns: Columns,
        vocabulary: Vocabulary,
        sales: Sales | None,
        trend_ranks: np.ndarray | None,
    ) -> "Listings":
        text = np.frombuffer(titles.str.join().item().encode(), np.uint8)
        return cls(
            text,
            run_starts(titles.str.len_bytes().to_numpy()),
            values.astype(np.float64),
            groups.astype(np.int32),
            Names.of(cells, columns, vocabulary),
            remembered_rows(cells, columns, *((sales.values_then, sales.times) if sales else (values, None))),
            sales.latest(cells) if sales else None,
            None if trend_ranks is None else np.nan_to_num(trend_ranks, nan=0.5),
        )

    def title(self, row: int) -> str:
        return self.text[self.starts[row] : self.starts[row + 1]].tobytes().decode(errors="replace")

    def distinct(self, rows: Iterable[int], count: int) -> list[int]:
        """The first few rows that are not variants of an earlier one."""
        chosen: dict[int, list[str]] = {}
        for row in rows:
            words = _WORD.findall(self.title(row).lower())
            if not any(
                self.groups[row] == self.groups[other] or _are_variants(words, chosen[other]) for other in chosen
            ):
                chosen[row] = words
                if len(chosen) == count:
                    break
        return list(chosen)


def _are_variants(one: list[str], other: list[str]) -> bool:
    """Titles that open alike and differ in at most one word, such as a colour, that is not a number."""
    own, theirs = set(one) - set(other), set(other) - set(one)
    is_slight = max(len(own), len(theirs)) <= 1 and all(word.isalpha() for word in own | theirs)
    return is_slight and len(one) > 3 and one[:1] == other[:1]


def titles_of(table: pl.DataFrame, columns: Columns) -> pl.Series:
    """The first text column or, where that is only a category or there is none, the first few cells."""
    cells = [table.get_column(name) for name in columns.texts[:3]]
    if cells and not columns.is_category[0]:
        cells = cells[:1]
    else:
        cells += [
            f"{name} " + table.get_column(name).cast(pl.String).str.strip_suffix(".0") for name in columns.numbers[:2]
        ]
    joined = pl.concat_str([pl.lit(cell.str.head(_TITLE_LENGTH)) for cell in cells], separator=", ", ignore_nulls=True)
    return pl.select(joined.str.head(_TITLE_LENGTH)).to_series()
