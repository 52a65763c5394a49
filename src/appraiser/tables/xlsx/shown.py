"""What a person sees in a sheet and its stored values lack: currencies, formulas not yet calculated, merged cells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from appraiser.tables.headers import Header, Row
from appraiser.tables.uncalculated import UNCALCULATED
from appraiser.tables.xlsx.markup import Range

_DIGITS = 15


def with_currencies(body: pl.DataFrame, amounts: pl.DataFrame) -> pl.DataFrame:
    """A number whose format shows a currency becomes text such as £12.5, as it would in a CSV file."""
    for (position,), own in amounts.group_by("column"):
        column = body.to_series(position)
        if column.dtype in (pl.Float64, pl.String):
            figures = _figures(column.gather(own["row"]).cast(pl.Float64, strict=False))
            currency, figure = pl.lit(own["currency"]), pl.lit(figures)
            is_sign = currency.str.contains(r"\p{Sc}$")
            texts = pl.select(pl.when(is_sign).then(currency + figure).otherwise(figure + " " + currency)).to_series()
            body = body.with_columns(_as_text(column).scatter(own["row"], texts))
    return body


def with_uncalculated(body: pl.DataFrame, cells: pl.DataFrame, is_calculated_on_opening: bool) -> pl.DataFrame:
    """A program that cannot calculate stores no result, or stores 0 throughout and asks for a calculation."""
    for (position,), formulas in cells.filter("is_formula").group_by("column"):
        has_zeros_only = is_calculated_on_opening and (formulas["is_zero"] | ~formulas["has_value"]).all()
        # A formula that gives "" stores nothing either, but its cell is marked as text.
        pending = formulas if has_zeros_only else formulas.filter("is_number", ~pl.col("has_value"))
        if pending.height:
            body = body.with_columns(_as_text(body.to_series(position)).scatter(pending["row"], UNCALCULATED))
    return body


def _as_text(column: pl.Series) -> pl.Series:
    return _figures(column) if column.dtype == pl.Float64 else column.cast(pl.String).clone()


def _figures(numbers: pl.Series) -> pl.Series:
    """A third decimal gets a fourth, so that 1.299 cannot be taken for 1299."""
    figures = numbers.round_sig_figs(_DIGITS).cast(pl.String)
    return figures.str.strip_suffix(".0").str.replace(r"(\.[0-9]{3})$", "${1}0")


def with_merged(body: pl.DataFrame, blocks: Sequence[Range]) -> pl.DataFrame:
    """Each cell of a block gets the value of its first. A heading across the table stays in its own column."""
    if not blocks:
        return body
    is_heading = (body.select(pl.sum_horizontal(pl.all().is_not_null())).to_series() <= 1).to_numpy()
    covering: defaultdict[tuple[int, int], list[Range]] = defaultdict(list)
    for block in blocks:
        right = block.left if is_heading[block.top] else min(block.right, body.width - 1)
        for position in range(block.left, right + 1):
            covering[position, block.left].append(block)
    columns = body.get_columns()
    for (position, left), own in covering.items():
        sources = np.full(body.height, -1)
        for block in own:
            sources[block.top : block.bottom + 1] = block.top
        rows = np.flatnonzero(sources >= 0)
        column, values = columns[position], body.to_series(left).gather(sources[rows])
        if column.dtype == values.dtype:  # a note across a column of numbers is no value of it
            columns[position] = column.clone().scatter(rows, values)
    return pl.DataFrame(columns)


def merged_header(header: Header, rows: Sequence[Row], blocks: Sequence[Range]) -> Header:
    """A header as its merged cells extend it: to further columns, or to a second row."""
    if len(header.rows) != 1:
        return _within_headings(header, blocks) if header.rows else header
    at, width = header.end - 1, len(header.cells)
    blocks = [
        block
        for block in blocks
        if at - 1 <= block.top <= block.bottom <= min(at + 1, len(rows) - 1) and 0 <= block.left < width
    ]
    tall = [block for block in blocks if block.bottom == block.top + 1 and rows[block.top][block.left].strip()]
    # A listing's cell may reach down from the row below, but none reaches across the header's edge.
    top, bottom = (tall[0].top, tall[0].bottom) if tall else (at, at)
    filled = {position: list(rows[position]) for position in range(top, bottom + 1)}
    for block in blocks:
        for position in filled.keys() & range(block.top, block.bottom + 1):
            for column in range(block.left, min(block.right + 1, width)):
                filled[position][column] = rows[block.top][block.left]
    names = [" ".join(dict.fromkeys(map(str.strip, cells))).strip() for cells in zip(*filled.values(), strict=True)]
    return replace(header, cells=names, rows=rows[top : bottom + 1], end=bottom + 1)


def _within_headings(header: Header, blocks: Sequence[Range]) -> Header:
    """Where the upper of two rows has merged cells, they say how far each heading reaches."""
    upper, lower = header.rows
    headings = [range(block.left, block.right + 1) for block in blocks if block.top == header.end - 2]
    if not headings:
        return header
    has_heading = [bool(cell.strip()) or any(at in reach for reach in headings) for at, cell in enumerate(upper)]
    return replace(header, cells=[header.cells[at] if has_heading[at] else cell for at, cell in enumerate(lower)])
