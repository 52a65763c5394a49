"""Noticing the filled cells that a plan cannot read, or may read wrongly."""

import polars as pl

from appraiser.curate.specs import ColumnSpec
from appraiser.tables import cells, dates, money
from appraiser.tables.numbers import OTHER_MARK

# The only figures that both decimal marks explain: 1,299 and 1.299.
_EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}(?:[^0-9.,][^.,]*\.?)?$"
_MARK_NAMES = {".": "point", ",": "comma"}
#: How far beyond the training values a number may lie before it is surprising.
_SLACK = 3
_MOST_NAMED = 20


def describe(column: pl.Series, values: pl.Series, spec: ColumnSpec) -> str:
    """What is doubtful in the `values` read from a column of numbers or dates, if anything."""
    wrong = next(iter(other_marks(column, spec).values()), None) if spec.role == "number" else None
    return " ".join(filter(None, [_unread(column, values, spec), wrong]))


def unread_rows(column: pl.Series, values: pl.Series) -> pl.Series:
    """The rows whose cell is filled and gave no value."""
    rows = (values.is_null() & column.is_not_null()).arg_true()
    return rows.filter(cells.filled(column.gather(rows))) if len(rows) else rows


def _unread(column: pl.Series, values: pl.Series, spec: ColumnSpec) -> str | None:
    """Filled cells that gave no number or date."""
    if values.null_count() == column.null_count() or (spec.role == "number" and column.dtype.is_numeric()):
        return None
    if (lost := cells.text(column.gather(unread_rows(column, values).head(1)))).is_empty():
        return None
    start = f"In {column.name!r}, cells such as {lost[0][:40]!r} count as empty"
    if spec.role == "number":
        return f"{start}: the model reads {spec.expected_number(column.name)} there."
    swapped = ", and others may have day and month swapped" if dates.may_swap(spec.date_format) else ""
    return f"{start}{swapped}: the model reads dates as {dates.in_words(spec.date_format)}. YYYY-MM-DD always works."


def other_marks(column: pl.Series, spec: ColumnSpec) -> dict[int, str]:
    """By row, figures such as 1.299 that the other cells or the training values say use the other decimal mark."""
    if column.dtype != pl.String or not (is_open := column.str.contains(_EITHER_MARK)).any():
        return {}
    open_cells, other = column.filter(is_open), OTHER_MARK[spec.decimal_mark]
    read, meant = (cells.quantities(open_cells, mark, spec.unit) for mark in (spec.decimal_mark, other))
    notation = money.decimal_mark(cells.figures(column))
    if notation.mark == other and notation.is_sure:
        is_suspect = read.is_not_null()
    else:
        is_decimal = read.abs() < meant.abs()
        is_suspect = _is_usual(meant, ~is_decimal, spec) & ~_is_usual(read, is_decimal, spec)
        if spec.is_whole:
            is_suspect |= read % 1 != 0
    rows = is_open.arg_true()
    return {
        rows[place]: f"In {column.name!r}, {open_cells[place]!r} is read as {read[place]:g} and may mean "
        f"{meant[place]:g}: the model learned this column with a decimal {_MARK_NAMES[spec.decimal_mark]}. "
        "Save it so, without thousands separators."
        for place in is_suspect.arg_true().head(_MOST_NAMED)
    }


def _is_usual(values: pl.Series, has_decimals: pl.Series, spec: ColumnSpec) -> pl.Series:
    is_near = values.abs().is_between(spec.smallest / _SLACK, spec.largest * _SLACK)
    return is_near & ~has_decimals if spec.is_whole else is_near
