"""Giving a workbook back with its edits. Only the XML that they touch is changed, so all else stays as it was."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import excel
from appraiser.tables.edits import Edit, Edits, Rewriter
from appraiser.tables.files import File
from appraiser.tables.styles import NumberStyle, plain
from appraiser.tables.workbooks import Sheet, open_sheet
from appraiser.tables.xlsx import layout, macros, markup
from appraiser.tables.xlsx.grid import Grid
from appraiser.tables.xlsx.markup import Range
from appraiser.tables.xlsx.package import WORKBOOK, Package
from appraiser.tables.xlsx.rows import Cell, Changes, with_cells
from appraiser.tables.xlsx.styles import Styles

# What the format puts before <calcPr>, of which only the first is always there.
_BEFORE_CALCULATION = rf"</{markup.PREFIX}(?:sheets|functionGroups|externalReferences|definedNames)>"
_EMPTY_BEFORE_CALCULATION = rf"<{markup.PREFIX}(?:functionGroups|externalReferences|definedNames)\b[^<>]*/>"
_MOST_SHOWN_DECIMALS = 4


def rewriter(file: File, suffix: str) -> Rewriter | None:
    if Package(file.whole(), str(file)).sheets:
        return partial(_rewrite, suffix)
    log.warning(
        f"The output will hold only the values of the table in {file}. To keep its formulas, formats, title rows "
        "and other sheets, save it as .xlsx first."
    )
    return None


def _rewrite(suffix: str, file: File, edits: Edits, path: Path) -> None:
    sheet = open_sheet(file)
    package, part = sheet.package, sheet.package.sheets[sheet.name]
    edit = edits.take(len(sheet.rows))
    edits.check_all_taken()
    if any(name.startswith("_xmlsignatures/") for name in package.parts):
        log.warning(f"{file} has a digital signature, which will not hold for the changed copy. Sign that again.")

    changes, styles = Changes(), Styles(package.text(package.styles))
    renamed = edits.renamed(sheet.header.names) if sheet.header.rows else {}
    for old, new in renamed.items():
        _rename(sheet, old, new, changes)
    has_new_figures = _replace_figures(sheet, edit, styles, changes)
    block = _added_block(sheet, edit.added.width)
    _add_columns(sheet, edit.added, block, styles, changes)

    texts = {part: with_cells(sheet.grid.xml, changes)}
    if edit.added.width:
        texts[part] = layout.with_room(texts[part], block, list(map(excel.width_of, edit.added)))
        texts |= layout.extended_tables(package, part, block, edit.added.columns, renamed)
        texts |= layout.renamed_references(package, part, texts, renamed)
    if styles.is_changed:
        texts[package.styles] = styles.xml()
    if has_new_figures:
        texts[WORKBOOK] = _calculated_on_opening(package.text(WORKBOOK))
        if any(Grid(package.text(each)).has_formulas for each in package.sheets.values()):
            log.info("Excel recalculates the formulas on opening. In LibreOffice, press Ctrl+Shift+F9.")
    package.save(path, texts | macros.parts_for(suffix, package))


def fixed_cells(file: File) -> pl.DataFrame:
    """For each listing and column, whether an edit leaves the cell: it is a formula, or is merged with another."""
    sheet = open_sheet(file)
    return pl.DataFrame(_fixed(sheet), sheet.body.columns, orient="row")


def _fixed(sheet: Sheet) -> np.ndarray:
    is_fixed = np.zeros(sheet.body.shape, bool)
    formulas = sheet.of_listings(sheet.grid.cells).filter("is_formula")
    is_fixed[formulas["row"].to_numpy(), formulas["column"].to_numpy()] = True
    for top, left, bottom, right in sheet.in_body(sheet.grid.merged + sheet.grid.computed):
        is_fixed[top : bottom + 1, left : right + 1] = True
    return is_fixed[sheet.rows]


def _rename(sheet: Sheet, old: str, new: str, changes: Changes) -> None:
    """Of two rows of names, the lower one may be blank there, or covered by the cell above."""
    position, header = sheet.header.names.index(old), sheet.header
    is_above = len(header.rows) > 1 and not header.rows[-1][position].strip()
    changes.put(header.end - 1 - is_above, sheet.left + position, Cell(new))


def _replace_figures(sheet: Sheet, edit: Edit, styles: Styles, changes: Changes) -> bool:
    """Whether any cell gets a new figure."""
    if not edit.replaced.width:
        return False
    is_fixed, count = _fixed(sheet), 0
    for figures in edit.replaced:
        position = sheet.body.get_column_index(figures.name)
        is_new = figures.is_finite().fill_null(False).to_numpy()
        if left_alone := np.count_nonzero(is_new & is_fixed[:, position]):
            log.warning(f"Formulas and merged cells are left as they are: {left_alone:,} in {figures.name!r}.")
        kept = pl.Series(~is_new | is_fixed[:, position])
        for row, cell in _new_cells(sheet, position, figures.set(kept, None), edit.mark, styles):
            changes.put(sheet.header.end + row, sheet.left + position, cell)
            count += 1
    return count > 0


def _new_cells(
    sheet: Sheet, position: int, figures: pl.Series, mark: str | None, styles: Styles
) -> Iterator[tuple[int, Cell]]:
    """Text stays text, and a number a number. An empty cell becomes like most in its column."""
    filled = sheet.of_listings(sheet.grid.cells).filter(column=position)
    kinds = {row: (style, is_number) for row, style, is_number in filled.select("row", "style", "is_number").rows()}
    usual = max(counts := Counter(kinds.values()), key=counts.__getitem__, default=(0, True))
    is_text = np.isin(sheet.rows, filled.filter(~pl.col("is_number"))["row"].to_numpy())
    old = sheet.body.to_series(position).gather(sheet.rows).cast(pl.String).set(pl.Series(~is_text), None)
    spelling = NumberStyle.of(old, mark)
    for row, text, figure in zip(sheet.rows.tolist(), old, figures, strict=True):
        if figure is None:
            continue
        style, is_number = kinds.get(row, usual)
        if is_number:
            roomy = styles.with_room(style, min(len(plain(figure).partition(".")[2]), _MOST_SHOWN_DECIMALS))
            yield row, Cell(figure, None if roomy == style else roomy, style)
        else:
            yield row, Cell(spelling.respelled(text, figure), usual_style=style)


def _added_block(sheet: Sheet, width: int) -> Range:
    """From the row of the names down, to the right of everything in those rows."""
    top = sheet.header.end - len(sheet.header.rows)
    last_filled = sheet.grid.cells.filter(pl.col("row") >= top)["column"].to_numpy().max(initial=0)
    blocks = (block for block in sheet.grid.merged + sheet.grid.computed if block.bottom >= top)
    left = 1 + max([int(last_filled), *(block.right for block in blocks)])
    if left + width > excel.MOST_COLUMNS:
        raise AppraiserError(f"{sheet.package.name} has no room for {width} more columns. Write a .csv file.")
    return Range(max(top, sheet.header.end - 1), left, sheet.header.end + sheet.body.height - 1, left + width - 1)


def _add_columns(sheet: Sheet, added: pl.DataFrame, block: Range, styles: Styles, changes: Changes) -> None:
    rows = (sheet.header.end + sheet.rows).tolist()
    for position, column in enumerate(added, block.left):
        if sheet.header.rows:
            changes.put(block.top, position, Cell(column.name, _header_style(sheet)))
        if len(sheet.header.rows) > 1:
            changes.put(block.top - 1, position, Cell(None, _header_style(sheet)))
        for row, (value, number_format) in zip(rows, excel.cells_of(column, excel.fitting_format(column)), strict=True):
            if value is not None:
                changes.put(row, position, Cell(value, styles.showing(number_format)))


def _header_style(sheet: Sheet) -> int:
    is_named = pl.col("row").is_between(sheet.header.end - len(sheet.header.rows), sheet.header.end - 1)
    return sheet.grid.cells.filter(is_named).sort("column", "row")["style"][-1]


def _calculated_on_opening(xml: str) -> str:
    """The stored results of formulas that depend on a changed cell are out of date."""
    if not markup.first(xml, "calcPr"):
        *_, before = re.finditer(f"{_BEFORE_CALCULATION}|{_EMPTY_BEFORE_CALCULATION}", xml)
        xml = f"{xml[: before.end()]}<{markup.prefix_of(xml)}calcPr/>{xml[before.end() :]}"
    return markup.changed(xml, "calcPr", lambda tag: markup.with_attributes(tag, fullCalcOnLoad=1))
