"""Noticing the filled cells that a plan cannot read, or may read wrongly. Each check gives a sentence, or None."""

import polars as pl

from appraiser.curate import cells, dates
from appraiser.curate.uses import Use
from appraiser.tables import money

# The only figures that both decimal marks explain: 1,299 and 1.299.
_EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}(?:[^0-9.,][^.,]*\.?)?$"
_MARK_NAMES = {".": "point", ",": "comma"}
#: How far beyond the training values a number may lie before it is surprising.
_SLACK = 3
_MOST_NAMED = 20


def unread(column: pl.Series, values: pl.Series, use: Use) -> str | None:
    """Filled cells that gave no number or date."""
    if values.null_count() == column.null_count() or (use.role == "number" and column.dtype.is_numeric()):
        return None
    lost = column.filter(values.is_null()).drop_nulls()
    if (lost := cells.text(lost).filter(cells.filled(lost))).is_empty():
        return None
    start = f"In {column.name!r}, cells such as {lost[0][:40]!r} count as empty"
    if use.role == "number":
        wanted = f"a number of {use.unit}" if use.unit else "a plain number"
        return f"{start}: the model reads {wanted} there."
    may_swap = use.date_format.startswith(("%d/", "%d-%m", "%m"))
    swapped = ", and others may have day and month swapped" if may_swap else ""
    return f"{start}{swapped}: the model reads dates as {dates.in_words(use.date_format)}. YYYY-MM-DD always works."


def other_mark(column: pl.Series, use: Use) -> str | None:
    return next(iter(other_marks(column, use).values()), None)


def other_marks(column: pl.Series, use: Use) -> dict[int, str]:
    """By row, figures such as 1.299 that the other cells or the training values say use the other decimal mark."""
    if column.dtype != pl.String or not (is_open := column.str.contains(_EITHER_MARK)).any():
        return {}
    open_cells, other = column.filter(is_open), money.OTHER_MARK[use.mark]
    read, meant = (cells.quantities(open_cells, mark, use.unit) for mark in (use.mark, other))
    notation = money.decimal_mark(cells.figures(column))
    if notation.mark == other and not notation.doubt:
        is_suspect = read.is_not_null()
    else:
        is_decimal = read.abs() < meant.abs()
        is_suspect = _is_usual(meant, ~is_decimal, use) & ~_is_usual(read, is_decimal, use)
        if use.is_whole:
            is_suspect |= read % 1 != 0
    rows = is_open.arg_true()
    return {
        rows[place]: f"In {column.name!r}, {open_cells[place]!r} is read as {read[place]:g} and may mean "
        f"{meant[place]:g}: the model learned this column with a decimal {_MARK_NAMES[use.mark]}. Save it so, without "
        "thousands separators."
        for place in is_suspect.arg_true().head(_MOST_NAMED)
    }


def _is_usual(values: pl.Series, has_decimals: pl.Series, use: Use) -> pl.Series:
    is_near = values.abs().is_between(use.smallest / _SLACK, use.largest * _SLACK)
    return is_near & ~has_decimals if use.is_whole else is_near
