"""A CSV or TSV file with its edits. Every other byte stays, but for an apostrophe before what could run.

A file that gains no column is bound for the program that it came from, which would keep an apostrophe. It gets none.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from appraiser.runtime.progress import log
from appraiser.tables.decoding import Text
from appraiser.tables.delimited import Layout
from appraiser.tables.edits import Edits, Rewriter
from appraiser.tables.files import File
from appraiser.tables.quoting import ONE_COLUMN, Row
from appraiser.tables.sheets import listing_rows
from appraiser.tables.styles import NumberStyle, usual_mark
from appraiser.tables.writing import as_cells

# Matches up to where the apostrophe goes, in a cell's spelling.
_RUNS = re.compile(r'(?: *")?(?=\s*(?:[=@]|[+-](?s:.*?)(?:[A-Za-z][0-9]{0,3}\(|[|!])))')
_may_run = re.compile(r"[=@(|!]").search


def suits(file: File, suffix: str) -> bool:
    """Tabs go to a .tsv file and other separators to a .csv file, unless the input has the same extension."""
    separator = Layout.of(Text(file)).dialect.separator
    return suffix in (".csv", ".tsv") and (file.suffix == suffix or (separator == "\t") == (suffix == ".tsv"))


def rewriter(file: File, suffix: str) -> Rewriter | None:
    if not suits(file, suffix):
        return None

    def rewrite(file: File, edits: Edits, path: Path) -> None:
        text = Text(file)
        editor = _Editor(Layout.of(text), edits, "\t" if suffix == ".tsv" else ",")
        text.save_like(editor.pieces(text), path)
        if count := editor.guarded:
            log.warning(
                f"{count:,} cell{'s' * (count > 1)} could run as a formula in a spreadsheet, and got a leading '."
            )

    return rewrite


class _Editor:
    def __init__(self, layout: Layout, edits: Edits, new_separator: str) -> None:
        self._layout, self._edits, self._dialect = layout, edits, layout.dialect
        self._gains_separator = layout.dialect.separator == ONE_COLUMN and bool(edits.added_names)
        if self._gains_separator:
            self._dialect = replace(layout.dialect, separator=new_separator)
        self._added_names = as_cells(pl.DataFrame({"name": edits.added_names}, {"name": pl.String}))["name"].to_list()
        self._renamed = edits.renamed(layout.header.names)
        self._header_rows = [list(row) for row in layout.header.rows]
        self._mark: str | None = None
        self.guarded = 0

    def pieces(self, text: Text) -> Iterator[str]:
        yield "".join(map(self._other_row, self._layout.top))
        for block in self._layout.blocks(text):
            yield "".join(self._block(self._layout.rows(block)))

    def _block(self, rows: list[Row]) -> Iterable[str]:
        table = self._layout.table(rows)
        positions = listing_rows(table, self._layout.header)
        mark = self._mark = self._mark or usual_mark(table, self._dialect.separator)
        edit = self._edits.take(len(positions))
        for values in edit.replaced:
            column, style = (
                table.get_column_index(values.name),
                NumberStyle.of(table[values.name][positions], edit.mark, mark),
            )
            for index, value in zip(positions, values, strict=True):
                if value is not None:
                    rows[index] = self._with_cell(
                        rows[index], column, style.respelled(table[int(index), column], value)
                    )
        added = as_cells(edit.added, mark).rows() or [()] * len(positions)
        listings = dict(zip(positions.tolist(), added, strict=True))
        return (
            self._text(row, listings[at]) if at in listings else self._other_row(row) for at, row in enumerate(rows)
        )

    def _other_row(self, row: Row) -> str:
        """A header gets the added names. Any other row that spans the table gets empty cells."""
        if row.cells not in self._header_rows:
            spans_table = len(row.cells) >= max(2, self._layout.width)
            return self._text(row, [""] * len(self._added_names) * spans_table)
        for column, name in enumerate(self._layout.header.names):
            if name in self._renamed and "".join(row.cells[column : column + 1]).strip() == name:
                row = self._with_cell(row, column, self._renamed[name])
        return self._text(row, self._added_names)

    def _with_cell(self, row: Row, column: int, cell: str) -> Row:
        spellings = row.spellings + [""] * (column + 1 - len(row.spellings))
        old = spellings[column].lstrip(" ") if self._dialect.is_spaced else spellings[column]
        spellings[column] = spellings[column].removesuffix(old) + self._dialect.spelled(cell, old.startswith('"'))
        return row._replace(spellings=spellings)

    def _text(self, row: Row, added: Sequence[str]) -> str:
        dialect, width, spellings = self._dialect, self._layout.width, row.spellings
        is_quoted = all(spelling.startswith('"') for spelling in spellings) and len(spellings) > 1
        if self._gains_separator and (row.has_stray_quote or not spellings[0].startswith('"')):
            spellings = [dialect.spelled(spellings[0]) if dialect.separator in spellings[0] else spellings[0]]
        if self._added_names and _may_run("".join(spellings)):
            spellings = list(map(self._guarded, spellings))
        if added:
            new = [" " * dialect.is_spaced + dialect.spelled(cell, is_quoted) for cell in added]
            spellings = spellings[:width] + [""] * (width - len(spellings)) + new + spellings[width:]
        return dialect.separator.join(spellings) + row.line_end

    def _guarded(self, spelling: str) -> str:
        if match := _RUNS.match(spelling):
            self.guarded += 1
            return f"{match[0]}'{spelling[match.end() :]}"
        return spelling
