"""Listings in any form that users give them, read as a model's plan says."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from appraiser.curate import Plan, misreadings, names
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import append_columns, as_table, timestamps
from appraiser.tables.columns import match_columns
from appraiser.tables.frames import index_columns
from appraiser.tables.sources import TABLE_SUFFIXES, files_behind

if TYPE_CHECKING:
    from appraiser.model.blend import Quotes


@dataclass(frozen=True)
class Listings:
    #: The rows as they were given, with the values that were set.
    table: pl.DataFrame
    #: The same under the plan's names.
    aligned: pl.DataFrame
    features: pl.DataFrame
    #: By row, the values that were read out of its text.
    understood: dict[int, dict[str, Any]]
    #: How many of the table's columns were given, and not set.
    given_width: int
    #: What the model's market says of the rows, if that has been found out already.
    quotes: Quotes | None = None
    #: For a dated model: the time in years at which each row is to be priced, or NaN.
    times: np.ndarray | None = None

    @property
    def understood_columns(self) -> set[str]:
        return {name for values in self.understood.values() for name in values}

    def filled(self, columns: Collection[str]) -> pl.DataFrame:
        """`table`, and after it those of `columns` that it lacks, as the texts gave them."""
        if not columns:
            return self.table
        absent = set(columns).difference(self.aligned.columns, self.table.columns)
        rows = [self.understood.get(row, {}) for row in range(len(self.table))]
        added = [(name, dtype) for name, dtype in self.features.schema.items() if name in absent]
        return self.table.hstack([pl.Series(name, [row.get(name) for row in rows], dtype) for name, dtype in added])

    def additions(self, columns: Collection[str], appraisal: pl.DataFrame) -> pl.DataFrame:
        """The columns that go after the given ones: those that were set, `columns` as in `filled`, and `appraisal`."""
        return append_columns(pl.DataFrame(self.filled(columns).get_columns()[self.given_width :]), appraisal)


def read_listings(
    plan: Plan,
    listings: Any,
    *,
    values: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
    as_of: date | str | None = None,
    typed_rows: Sequence[int] = (),
    source: str | None = "The table",
) -> Listings:
    """A row's title fills its empty columns if it is all that the row has, or if the row is one of `typed_rows`.

    `as_of` takes the place of the rows' own dates.
    Missing columns are named in a warning about `source`. With None, they are the caller's to check.
    """
    titles = _as_titles(plan, listings)
    table = as_table(listings, plan.is_dated_by_files) if titles is None else titles
    given_width, sources = table.width, _sources(plan, table, rename or {})
    constants = _constants(plan, values or {})
    if constants:
        spellings = dict(zip(match_columns(table, plan.columns).columns, table.columns, strict=True)) | sources
        table = table.with_columns(cell.alias(spellings.get(name, name)) for name, cell in constants.items())
    aligned = plan.align(_renamed(plan, table, sources) if sources else table)
    features = plan.aligned_features(aligned)
    rows = sorted({*typed_rows, *_bare_rows(plan, features, constants)}) if plan.cues else []
    read = Listings(table, aligned, *_understand(plan, features, rows), given_width, times=_times(plan, aligned, as_of))
    if source and titles is None and table.height:
        plan.note_missing(aligned, source, read.understood_columns)
    return read


def files_of(plan: Plan, listings: Any) -> list[Path]:
    """The files that listings are read from, if any."""
    return files_behind(listings) if _as_titles(plan, listings) is None else []


def _times(plan: Plan, aligned: pl.DataFrame, as_of: date | str | None) -> np.ndarray | None:
    if as_of is None:
        return plan.times(aligned) if plan.date else None
    if plan.date is None:
        raise AppraiserError("--as-of needs a model that knows when its prices were seen. Fit one with --date COL.")
    text = str(date.today() if str(as_of).strip().lower() == "today" else as_of)
    time = timestamps.parse(pl.Series([text]), plan.columns[plan.date].date_format).item()
    if time is None:
        raise AppraiserError(f"--as-of takes a date such as 2025-12-31, or today, not {text!r}.")
    return np.full(len(aligned), time)


def _as_titles(plan: Plan, listings: Any) -> pl.DataFrame | None:
    """A table of one title or many, and None for listings of any other kind."""
    index = []
    if isinstance(listings, str) and Path(listings).suffix.lower() not in TABLE_SUFFIXES:
        listings = [listings]
    elif _is_column(listings):
        index = index_columns(listings, taken=[plan.title]) if hasattr(listings, "iloc") else []
        listings = list(listings)
    if not (isinstance(listings, list | tuple) and all(isinstance(title, str) for title in listings)):
        return None
    if plan.title is None:
        raise AppraiserError(f"This model reads no text. Give it these columns: {', '.join(plan.inputs)}.")
    return pl.DataFrame([*index, pl.Series(plan.title, listings, pl.String)])


def _is_column(listings: Any) -> bool:
    """A pandas Series is a column of titles, unless an index without a name of its own holds names: that is a row."""
    if hasattr(listings, "iloc"):
        is_row = listings.index.name is None and any(isinstance(name, str) for name in listings.index[:1])
        return listings.ndim == 1 and not is_row
    return isinstance(listings, pl.Series) or getattr(listings, "ndim", 0) == 1


def _constants(plan: Plan, values: Mapping[str, Any]) -> dict[str, pl.Expr]:
    """The cell for each column that is set. One that the model cannot read is refused."""
    constants = {}
    for given, value in values.items():
        name = names.find(given, [*plan.inputs, *filter(None, [plan.date, plan.target_spec.currency_column])], "--set")
        cell, spec = as_table({name: value}).to_series(), plan.columns[name]
        kind = "date" if name == plan.date else spec.role
        if kind in ("number", "date") and len(misreadings.unread_rows(cell, spec.parse(cell))):
            raise AppraiserError(f"--set: {name!r} takes a {kind}, and {value!r} cannot be read as one.")
        constants[name] = pl.lit(cell).first()
    return constants


def _sources(plan: Plan, table: pl.DataFrame, rename: Mapping[str, str]) -> dict[str, str]:
    """The table's column for each of the model's that is mapped."""
    known = list(plan.columns)
    sources = {names.find(new, known, "--map"): names.find(old, table.columns, "--map") for old, new in rename.items()}
    if len(sources) < len(rename):
        raise AppraiserError("--map: two columns are mapped to the same one.")
    return sources


def _renamed(plan: Plan, table: pl.DataFrame, sources: dict[str, str]) -> pl.DataFrame:
    """A mapped column takes the place of any that has the model's name already."""
    rest = match_columns(table.drop(set(sources.values())), plan.columns).drop(sources, strict=False)
    return pl.DataFrame([*rest, *(table.get_column(old).alias(new) for new, old in sources.items())])


def _bare_rows(plan: Plan, features: pl.DataFrame, constants: Mapping[str, pl.Expr]) -> list[int]:
    """The rows that have no cell of their own but the title."""
    others = [features.get_column(name) for name in plan.inputs if name != plan.title and name not in constants]
    if not all(column.has_nulls() for column in others):
        return []
    if all(column.null_count() == len(column) for column in others):
        return list(range(len(features)))
    return pl.DataFrame(others).select(pl.all_horizontal(pl.all().is_null())).to_series().arg_true().to_list()


def _understand(plan: Plan, features: pl.DataFrame, rows: list[int]) -> tuple[pl.DataFrame, dict[int, dict[str, Any]]]:
    """The features with what the titles of `rows` name in their empty cells, and those values by row."""
    if not rows or plan.title is None:
        return features, {}
    cells = {name: features.get_column(name).to_list() for name in (plan.title, *plan.cues)}
    understood, changed = {}, {plan.title}
    for row in rows:
        given = [name for name in plan.cues if cells[name][row] is not None]
        values, title = plan.text_reader.read(cells[plan.title][row] or "", given)
        needed = {name: value for name, value in values.items() if plan.cues[name].needs_cell(value)}
        for name, value in (needed | {plan.title: title or None}).items():
            cells[name][row] = value
        changed.update(needed)
        if values:
            understood[row] = values
    columns = [
        pl.Series(each.name, cells[each.name], each.dtype) if each.name in changed else each for each in features
    ]
    return pl.DataFrame(columns), understood
