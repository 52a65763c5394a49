"""What a sheet's XML says of its cells beside their values: place, style, formula and merging."""

import re
from collections.abc import Iterator
from functools import cached_property

import polars as pl

from appraiser.tables import limits
from appraiser.tables.xlsx.markup import PREFIX, Range, attribute, column_number

_ROW_OR_CELL = rf"(?s)<{PREFIX}row(?:[ \t\r\n/][^>]*)?>|<{PREFIX}c(?:[ \t\r\n][^>]*?)?(?:/>|>.*?</{PREFIX}c>)"
_FORMULA = rf"<{PREFIX}f[ />]"
_VALUE = rf"<{PREFIX}(?:v(?: [^>/]*)?>[^<]|is>)"
_ROW_END = re.compile(rf"</{PREFIX}row>|\Z")
_PIECE = 8 * limits.MB


class Grid:
    """Polars does the scanning, since a loop over the cells in Python would take many times as long as reading them."""

    def __init__(self, xml: str) -> None:
        self.xml = xml

    @cached_property
    def has_formulas(self) -> bool:
        return any(piece.str.contains(_FORMULA).item() for piece in self._pieces())

    @cached_property
    def merged(self) -> list[Range]:
        return self._ranges(rf"<{PREFIX}mergeCell [^>]*>")

    @cached_property
    def computed(self) -> list[Range]:
        """The blocks that one formula fills, of which only the first cell shows the formula."""
        return self._ranges(rf"""<{PREFIX}f [^>]*t=["'](?:array|dataTable)["'][^>]*>""")

    @property
    def is_surely_small(self) -> bool:
        """Whether no cell lies beyond Z999999, which is far quicker to tell than where the values end."""
        cell, near_cell = rf"<{PREFIX}c[ \t\r\n/>]", rf'<{PREFIX}c r="[A-Z][0-9]{{1,6}}"'
        return all(
            (each.str.count_matches(cell) == each.str.count_matches(near_cell)).item() for each in self._pieces()
        )

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The cells that hold a value or a formula, with `row` and `column` counted from 0."""
        tags = pl.concat(_described(piece.str.extract_all(_ROW_OR_CELL).explode()) for piece in self._pieces())
        is_row = pl.col("is_row")
        row = _numbered(pl.when(is_row).then("row"), is_row.cum_sum())
        column = _numbered(pl.when(is_row).then(0).otherwise("column"), pl.int_range(pl.len()))
        placed = tags.with_columns(row=pl.coalesce("row", row) - 1, column=column - 1)
        return placed.filter(pl.col("has_value") | pl.col("is_formula")).drop("is_row")

    def _pieces(self) -> Iterator[pl.Series]:
        start = 0
        while cut := _ROW_END.search(self.xml, start + _PIECE):
            yield pl.Series("tag", [self.xml[start : cut.end()]])
            if (start := cut.end()) == len(self.xml):
                return

    def _ranges(self, pattern: str) -> list[Range]:
        tags = (tag for piece in self._pieces() for tag in piece.str.extract_all(pattern).item())
        return [block for tag in tags if (block := Range.at(attribute(tag, "ref")))]


def _numbered(given: pl.Expr, count: pl.Expr) -> pl.Expr:
    """A row or a cell that does not say where it is follows the one before it."""
    return count + (given - count).forward_fill().fill_null(0)


def _described(tags: pl.Series) -> pl.DataFrame:
    tag = pl.col("tag")

    def value_of(name: str) -> pl.Expr:
        found = tag.str.extract(rf"""[ \t\r\n]{name}=["'][A-Za-z0-9]*""", 0)
        return found.str.slice(len(name) + 3)

    letters = pl.col("place").str.strip_chars_end("0123456789")
    described = (
        tags.drop_nulls()
        .to_frame()
        .select(
            is_row=tag.str.contains(f"^<{PREFIX}row"),
            place=value_of("r"),
            style=value_of("s").cast(pl.Int32, strict=False).fill_null(0),
            is_number=~tag.str.contains(r"""^[^>]*[ \t\r\n]t=["'][^n]"""),
            is_error=tag.str.contains(r"""^[^>]*[ \t\r\n]t=["']e["']"""),
            is_formula=tag.str.contains(_FORMULA),
            has_value=tag.str.contains(_VALUE),
            is_zero=tag.str.contains(rf"<{PREFIX}v>0<"),
        )
    )
    columns = {name: column_number(name) for name in described.select(letters.unique()).to_series() if name}
    return described.select(
        pl.exclude("place"),
        row=pl.col("place").str.extract("[0-9]+", 0).cast(pl.Int64, strict=False),
        column=letters.replace_strict(columns, default=None, return_dtype=pl.Int64),
    )
