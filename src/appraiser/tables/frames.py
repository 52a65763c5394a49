"""Whatever holds listings, as one polars table."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import distinct_names, without_patterns
from appraiser.tables.nested import as_json, from_numpy
from appraiser.tables.reading import read_as_saved

_PLAIN_TYPES = {str: pl.String, float: pl.Float64, bool: pl.Boolean}


def as_table(data: Any, name_file: bool = False) -> pl.DataFrame:
    """A table from one or several sources, a polars or pandas frame, a list of dicts, or one dict or pandas row.

    `name_file` is as in `shards`.
    """
    if isinstance(data, pl.DataFrame):
        return without_patterns(data)
    if isinstance(data, pl.LazyFrame):
        return without_patterns(data.collect())
    if isinstance(data, str | PathLike):
        return read_as_saved(data, name_file=name_file)
    if isinstance(data, Mapping):
        return from_records([data])
    if hasattr(data, "iloc"):
        return from_pandas(data if data.ndim == 2 else data.to_frame().T.infer_objects())
    if isinstance(data, Sequence):
        if all(isinstance(item, Mapping) for item in data):
            return from_records(data)
        if all(isinstance(item, str | PathLike) for item in data):
            return read_as_saved(*data, name_file=name_file)
    raise AppraiserError(
        f"Cannot read listings from this {type(data).__name__}. Give file names, a data frame or a list of dicts."
    )


def from_records(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(name for record in records for name in record)
    spellings = zip(names, distinct_names(map(str, names)), strict=True)
    return pl.DataFrame([_column(spelling, [record.get(name) for record in records]) for name, spelling in spellings])


def from_pandas(frame: Any) -> pl.DataFrame:
    """Convert a pandas frame without pyarrow. Categories become their values, and a named index comes first."""
    names = distinct_names(map(str, frame.columns.tolist()))
    columns = [_from_pandas(name, column) for name, (_, column) in zip(names, frame.items(), strict=True)]
    return pl.DataFrame([*index_columns(frame, taken=names), *columns])


def index_columns(data: Any, taken: Sequence[str | None]) -> list[pl.Series]:
    """The named levels of a pandas index, other than those that are columns as well."""
    levels = {str(name): level for level, name in enumerate(data.index.names) if name not in (None, "")}
    named = zip(distinct_names(levels), levels.values(), strict=True)
    return [_from_pandas(name, data.index.get_level_values(level)) for name, level in named if name not in taken]


def _from_pandas(name: str, column: Any) -> pl.Series:
    if getattr(column.dtype, "char", "O") != "O":  # a plain NumPy array
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    return _column(name, column.array.to_numpy(object, na_value=None).tolist())


def _column(name: str, values: list[Any]) -> pl.Series:
    """Values of one type keep it. Maps become JSON text, and so does a mixture."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and (dtype := _PLAIN_TYPES.get(next(iter(kinds)))):
        return pl.Series(name, values, dtype)
    values = [_plain(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list} and all(isinstance(item, str) for value in values for item in value or ()):
        return pl.Series(name, values, pl.List(pl.String))
    if kinds == {int, float} and all(abs(value) < 2**53 for value in values if type(value) is int):
        return pl.Series(name, values, pl.Float64)
    if len(kinds) == 1 and not kinds & {list, dict, tuple}:
        try:
            column = pl.Series(name, values)
        except (OverflowError, TypeError, ValueError):  # such as an id of 40 digits
            pass
        else:
            if column.dtype != pl.Object:
                return column
    return pl.Series(name, list(map(as_json, values)), pl.String)


def _plain(value: Any) -> Any:
    """NumPy's values as Python's, and NaN as None."""
    value = from_numpy(value)
    return None if isinstance(value, float) and value != value else value
