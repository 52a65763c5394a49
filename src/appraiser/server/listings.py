"""A request's listings as a table. Numbers and dates in text are read a column at a time, as a file's are."""

from typing import Any

import polars as pl
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from appraiser.curate import Plan, cells, dates, misreadings
from appraiser.curate.uses import Use
from appraiser.tables import as_table


def table_of(plan: Plan, body: BaseModel | list[BaseModel]) -> pl.DataFrame:
    """A cell that gives no number or date, or perhaps a wrong one, is refused with its place in the request."""
    rows = [listing.model_dump(by_alias=True) for listing in (body if isinstance(body, list) else [body])]
    problems = []
    for name, role in plan.inputs.items():
        if role in ("number", "date") and any(isinstance(row[name], str) for row in rows):
            read = _read_numbers if role == "number" else _check_dates
            for row, problem in read(rows, name, plan.uses[name]).items():
                place = ("listings", row) if isinstance(body, list) else ("listing",)
                problems.append({"loc": ("body", *place, name), "msg": problem, "type": "value_error"})
    if problems:
        raise RequestValidationError(problems)
    return as_table(rows)


def _texts(rows: list[dict[str, Any]], name: str) -> pl.Series:
    return pl.Series(name, [row[name] if isinstance(row[name], str) else None for row in rows], pl.String)


def _unread(texts: pl.Series, values: pl.Series, problem: str) -> dict[int, str]:
    is_blank = values.is_null() & texts.is_not_null()
    return dict.fromkeys((is_blank & cells.filled(texts)).arg_true(), problem) if is_blank.any() else {}


def _read_numbers(rows: list[dict[str, Any]], name: str, use: Use) -> dict[int, str]:
    """Replace each text with its number, as the training file spelled them. Returns the problems by row."""
    texts = _texts(rows, name)
    numbers = cells.quantities(texts, use.mark, use.unit)
    for row, number in zip(rows, numbers, strict=True):
        if isinstance(row[name], str):
            row[name] = number
    problem = "Input should be a number" + (f" of {use.unit}" if use.unit else "")
    return _unread(texts, numbers, problem) | misreadings.other_marks(texts, use)


def _check_dates(rows: list[dict[str, Any]], name: str, use: Use) -> dict[int, str]:
    texts = _texts(rows, name)
    years = pl.select(dates.years(pl.lit(texts), use.date_format)).to_series()
    return _unread(texts, years, "Input should be a date such as 2024-12-31")
