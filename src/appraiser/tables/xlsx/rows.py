"""Putting cells into the rows of a sheet's XML."""

import html
from collections import defaultdict
from typing import NamedTuple

from appraiser.tables.xlsx import markup
from appraiser.tables.xlsx.markup import attribute, column_number, content_of, with_attributes, with_content


class Cell(NamedTuple):
    value: str | float | bool | None
    #: None keeps the style of the cell that is there.
    style: int | None = None
    #: For a place that has no style to keep.
    usual_style: int = 0


class Changes:
    """New cells by row and then by column, both counted from 0."""

    def __init__(self) -> None:
        self.rows: defaultdict[int, dict[int, Cell]] = defaultdict(dict)

    def put(self, row: int, column: int, cell: Cell) -> None:
        self.rows[int(row)][column] = cell


def with_cells(xml: str, changes: Changes) -> str:
    """A changed row holds a value already, or follows one that does, as the lower half of merged names."""
    prefix, row = markup.prefix_of(xml), -1

    def changed(tag: str, position: int) -> str:
        return _row_with(tag, position, changes.rows[position], prefix) if position in changes.rows else tag

    def change(tag: str) -> str:
        nonlocal row
        following, row = row + 1, (markup.number(tag, "r") or row + 2) - 1
        is_absent = following < row and following in changes.rows
        inserted = changed(f'<{prefix}row r="{following + 1}"/>', following) if is_absent else ""
        return inserted + changed(tag, row)

    return markup.changed(xml, "row", change)


def _row_with(tag: str, row: int, new: dict[int, Cell], prefix: str) -> str:
    from xlsxwriter.utility import xl_col_to_name

    cells, column = {}, -1
    for cell in markup.elements(tag, "c"):
        place = attribute(cell, "r")
        column = column_number(place.rstrip("0123456789")) - 1 if place else column + 1
        cells[column] = cell
    for column, (value, style, usual_style) in new.items():
        own_style = attribute(cells.get(column, ""), "s", str(usual_style)) if style is None else style
        kind, content = _stored(value, prefix)
        cells[column] = f'<{prefix}c r="{xl_col_to_name(column)}{row + 1}" s="{own_style}"{kind}>{content}</{prefix}c>'
    content = "".join(cells[column] for column in sorted(cells)) + markup.first(content_of(tag), "extLst")
    return with_attributes(with_content(tag, content), spans=None)


def _stored(value: str | float | bool | None, prefix: str) -> tuple[str, str]:
    """A cell's type attribute and its content. Text is stored as such, so it is never taken for a formula."""
    if value is None:
        return "", ""
    if isinstance(value, str):
        text = html.escape(markup.spelled(value), quote=False)
        return ' t="inlineStr"', f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    if isinstance(value, bool):
        return ' t="b"', f"<{prefix}v>{value:d}</{prefix}v>"
    return "", f"<{prefix}v>{value}</{prefix}v>"
