"""A request's listings, and their answers. Numbers and dates in text are read a column at a time, as a file's are."""

from typing import Any

import polars as pl
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from appraiser.curate import Plan, misreadings
from appraiser.curate.specs import ColumnSpec
from appraiser.model import Model
from appraiser.tables import as_table

_LONGEST_AMOUNT = 100


def answers(
    model: Model, body: BaseModel | list[BaseModel], reading: dict[str, Any], explain: bool, options: dict[str, Any]
) -> list[dict[str, Any]]:
    listings = model.read(_table_of(model.plan, body), source=None, **reading)
    found = model.appraise(listings, **options).to_dicts()
    for row, listing in enumerate(body if isinstance(body, list) else [body]):
        understood = listings.understood.get(row, {})
        missing = [name for name in _lacking(model.plan, listing) if name not in understood]
        found[row] |= {key: value for key, value in [("understood", understood), ("missing", missing)] if value}
    if explain:
        for answer, explanation in zip(found, model.explain(listings), strict=True):
            answer.update(reasons=explanation.reasons, comparables=explanation.comparables)
    return found


def _table_of(plan: Plan, body: BaseModel | list[BaseModel]) -> pl.DataFrame:
    """A cell that gives no number or date, or perhaps a wrong one, is refused with its place in the request."""
    rows = [listing.model_dump(by_alias=True) for listing in (body if isinstance(body, list) else [body])]
    problems = []
    for name, role in (plan.inputs | ({plan.date: "date"} if plan.date else {})).items():
        if role in ("number", "date") and any(isinstance(row[name], str) for row in rows):
            for row, problem in _parse_texts(rows, name, plan.columns[name]).items():
                problems.append(_problem(body, row, problem, name))
    if problems:
        raise RequestValidationError(problems)
    for name in set(rows[0]).difference(plan.inputs):
        # The price and its currency may be anything, and only a text can name a currency.
        # A barcode may be a number.
        for listing in rows:
            cell = str(listing[name]) if type(listing[name]) is int else listing[name]
            listing[name] = cell[:_LONGEST_AMOUNT].encode(errors="replace").decode() if isinstance(cell, str) else None
    table = as_table(rows)
    if unsold := (~plan.is_listing(table)).arg_true().to_list():
        problem = "This row of a shop's export sells nothing: it is a further image, or the parent of variations"
        raise RequestValidationError([_problem(body, row, problem) for row in unsold])
    return table


def _problem(body: BaseModel | list[BaseModel], row: int, message: str, *field: str) -> dict[str, Any]:
    place = ("listings", row) if isinstance(body, list) else ("listing",)
    return {"loc": ("body", *place, *field), "msg": message, "type": "value_error"}


def typed_rows(plan: Plan, sent: Any) -> list[int]:
    """The listings of a valid request whose title came as `text`."""
    listings = sent if isinstance(sent, list) else [sent]
    is_free = "text" not in plan.columns
    return [row for row, listing in enumerate(listings) if is_free and "text" in listing]


def _lacking(plan: Plan, listing: BaseModel) -> list[str]:
    """The inputs that a listing does not name. A null is no oversight."""
    given = listing.model_dump(by_alias=True, exclude_unset=True)
    return [name for name in plan.inputs if name not in given]


def _parse_texts(rows: list[dict[str, Any]], name: str, spec: ColumnSpec) -> dict[int, str]:
    """The problems by row. Numbers replace their text, so that a column of text and JSON numbers has one type."""
    texts = pl.Series(name, [row[name] if isinstance(row[name], str) else None for row in rows], pl.String)
    values = spec.parse(texts)
    unread = misreadings.unread_rows(texts, values)
    if spec.role != "number":
        return dict.fromkeys(unread, "Input should be a date such as 2024-12-31")
    for row, number in zip(rows, values, strict=True):
        if isinstance(row[name], str):
            row[name] = number
    problem = f"Input should be {spec.expected_number(name)}"
    return dict.fromkeys(unread, problem) | misreadings.other_marks(texts, spec)
