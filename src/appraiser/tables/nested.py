"""Lists and maps in cells, written as lines for a model to read, or as JSON that loses nothing."""

import ast
from typing import Any

import msgspec
import polars as pl


def holds_objects(column: pl.Series) -> bool:
    """Whether polars cannot cast a column to text, so that its values are written one by one."""
    return column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration)


def from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def parse(cell: str) -> Any:
    """The value that a cell spells in JSON, or in Python as pandas saves it, or else the cell itself."""
    try:
        return msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError):
        try:
            return ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell


def as_lines(value: Any, separator: str = "\n") -> str:
    """One "key: value" or one item a line, with commas between those of a deeper level."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        lines = [
            f"{key}: {text}"
            for key, item in value.items()
            if (text := item if type(item) is str else as_lines(item, ", "))
        ]
        return separator.join(lines)
    if isinstance(value, list | tuple):
        return separator.join([as_lines(item, ", ") for item in value if item is not None])
    if isinstance(value, bytes):  # Parquet writers store free-form JSON as bytes
        return as_lines(parse(value.decode(errors="replace")), separator)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def lossless_text(column: pl.Series) -> pl.Series:
    """A column as text that loses nothing: lists and maps become JSON."""
    if holds_objects(column):
        return pl.Series(column.name, list(map(as_json, column.to_list())), pl.String)
    return column.cast(pl.String)


def as_json(value: Any) -> str | None:
    value = _jsonable(value)
    if isinstance(value, dict | list | bool):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return None if value is None else str(value)


def _jsonable(value: Any) -> Any:
    value = from_numpy(value)
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_jsonable, value))
    if isinstance(value, bytes):
        try:
            return msgspec.json.decode(value)
        except ValueError:
            return value.decode(errors="backslashreplace")
    return value
