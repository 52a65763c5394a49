"""A table of any length in a browser: the server sorts, filters and cuts it, and `<data-grid>` shows what is in view.

A page loads `grid/grid.js` (a module) and `grid/grid.css` of views/templates, and holds

    <data-grid src="/changes/rows" label="Price changes"></data-grid>

where `src`, which may have a query of its own, is answered by

    @app.get("/changes/rows")
    def rows(query: Annotated[GridQuery, Query()]) -> dict[str, Any]:
        return grid_page(changes, query, formats={"price": format_money}, initial=GridQuery(sort="price"))

Setting `src`, or calling the element's `reload()`, fetches the rows again. The user's sort and filters stay unless the
path changes. The CSS variable `--grid-height` limits the height. Each scroll calls the route, so it should keep the
frame in memory.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, Field

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, money, units
from appraiser.tables.formatting import clip
from appraiser.tables.text import as_text

Format = Callable[[Any], str]

_LONGEST_CELL = 400
_PROBE_CELLS = 200
#: A column of amounts may hold a few words, such as "on request".
_LEAST_NUMBER_SHARE = 0.8
_COMPARISON = re.compile(r"(<=|>=|<|>|=)\s*(.*)", re.DOTALL)
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


class GridQuery(BaseModel):
    """The rows that are asked for. With no `sort` at all, the table's initial view applies; "" is the file's order."""

    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=500)
    sort: str | None = Field(None, max_length=1000)
    direction: Literal["ascending", "descending"] = "ascending"
    search: str = Field("", max_length=200)
    #: Each is a column's name, a line break, and a text to look for or a comparison such as ">100".
    filters: list[Annotated[str, Field(max_length=1200)]] = Field([], max_length=50)

    @classmethod
    def where(cls, filters: Mapping[str, str], **others: Any) -> "GridQuery":
        return cls(filters=[f"{name}\n{text}" for name, text in filters.items()], **others)


def grid_page(
    frame: pl.DataFrame,
    query: GridQuery,
    *,
    formats: Mapping[str, Format] | None = None,
    initial: GridQuery | None = None,
    row_numbers: pl.Series | Sequence[int] | None = None,
) -> dict[str, Any]:
    """The JSON for one query. `formats` write a column's filled cells.

    `row_numbers` are by default those of a spreadsheet whose first row is the header.

    >>> stock = pl.DataFrame({"price": ["$1,299", "$80", "$450"]})
    >>> grid_page(stock, GridQuery.where({"price": ">100"}, sort="price"))["rows"]
    [{'number': 4, 'cells': ['$450']}, {'number': 2, 'cells': ['$1,299']}]
    """
    view = initial if initial and query.sort is None else query
    formats = formats or {}
    # A column may be gone from a table that was made anew while the page showed it.
    sort = view.sort if view.sort in frame.columns else ""
    asked = (each.rpartition("\n") for each in view.filters)
    filters = {name: text.strip() for name, _, text in asked if name in frame.columns and text.strip()}

    rows = _matching(frame, view.search.strip(), filters, formats)
    if sort:
        keys = _sort_keys(frame[sort]).gather(rows)
        order = pl.DataFrame({"row": rows, "key": keys})
        rows = order.sort("key", descending=view.direction == "descending", nulls_last=True, maintain_order=True)["row"]
    shown = rows.slice(query.offset, query.limit)
    numbers = pl.int_range(2, frame.height + 2, eager=True) if row_numbers is None else pl.Series(row_numbers)
    texts = [_display(column.gather(shown), formats.get(column.name)) for column in frame]
    return {
        "columns": [{"name": column.name, "kind": "number" if _is_number(column) else "text"} for column in frame],
        "total": frame.height,
        "highest_number": numbers.max(),
        "matching": len(rows),
        "view": {"sort": sort, "direction": view.direction, "search": view.search, "filters": filters},
        "rows": [{"number": number, "cells": row} for number, *row in zip(numbers.gather(shown), *texts, strict=True)],
    }


def _matching(frame: pl.DataFrame, search: str, filters: dict[str, str], formats: Mapping[str, Format]) -> pl.Series:
    """The rows that pass every filter, and hold each word of the search in some column."""
    passes = pl.repeat(True, frame.height, eager=True)
    for name, text in filters.items():
        passes &= _passes(frame[name], text, formats.get(name)).fill_null(False)
    texts = pl.DataFrame([_text(column) for column in frame] if search else [])
    for word in search.split():
        passes &= texts.select(pl.any_horizontal(pl.all().str.contains(_literally(word)))).to_series().fill_null(False)
    return passes.arg_true()


def _passes(column: pl.Series, text: str, format_cell: Format | None) -> pl.Series:
    comparison = _COMPARISON.fullmatch(text)
    if comparison and _is_number(column):
        sign, figure = comparison.groups()
        return _OPERATORS[sign](_values(column), _bound(figure, column))
    if comparison and comparison[1] == "=":
        return _text(column).fill_null("").str.to_lowercase() == comparison[2].lower()
    if format_cell is None:
        return _text(column).str.contains(_literally(text))
    distinct = column.unique()
    is_found = pl.Series(_display(distinct, format_cell), dtype=pl.String).str.contains(_literally(text))
    return column.is_in(distinct.filter(is_found).implode())


def _bound(figure: str, column: pl.Series) -> float:
    """The number in a comparison. Shares are stored as fractions, unless the cells have a percent sign themselves."""
    mark, unit = _notation(column)
    bound = cells.quantities(pl.Series([figure]), mark, unit or "%").item()
    if bound is None:
        raise AppraiserError(f"To filter {clip(column.name, 40)!r} by size, put a number after the sign, as in >100.")
    return bound / 100 if figure.endswith("%") and column.dtype.is_numeric() else bound


def _literally(text: str) -> str:
    return "(?i)" + pl.escape_regex(text)


def _text(column: pl.Series) -> pl.Series:
    return column if column.dtype == pl.String else as_text(column)


def _probe(column: pl.Series) -> pl.Series:
    filled = column.drop_nulls()
    return filled.gather_every(len(filled) // _PROBE_CELLS + 1)


def _notation(column: pl.Series) -> tuple[str, str]:
    """The decimal mark of a column's figures, and the commonest unit after them."""
    if column.dtype != pl.String:
        return ".", ""
    probe = _probe(column)
    found = cells.counts(units.split(probe)[1]).most_common(1)
    return money.decimal_mark(cells.figures(probe)).mark, found[0][0] if found else ""


def _values(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return cells.quantities(column, *_notation(column)).fill_nan(None)
    return column if column.dtype.is_integer() else column.cast(pl.Float64).fill_nan(None)


def _is_number(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    probe = _probe(column)
    probe = probe.filter(probe != "")
    return _values(probe).count() >= max(1, _LEAST_NUMBER_SHARE * len(probe))


def _sort_keys(column: pl.Series) -> pl.Series:
    if _is_number(column):
        return _values(column)
    return column if column.dtype.is_temporal() else _text(column).str.to_lowercase().replace("", None)


def _display(column: pl.Series, format_cell: Format | None) -> list[str]:
    if column.dtype.is_float():
        column, format_cell = column.fill_nan(None), format_cell or "{:.15g}".format
    values = column if format_cell else _text(column)
    return ["" if value is None else clip((format_cell or str)(value), _LONGEST_CELL) for value in values]
