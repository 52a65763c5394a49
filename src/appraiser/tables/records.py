"""JSON and JSON Lines. Only the top level of a record is taken apart, which makes wide raw files quick to read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits
from appraiser.tables.columns import ColumnFilter, ShardReader, distinct_names
from appraiser.tables.decoding import Block, Text
from appraiser.tables.files import File, join_whole

Record = dict[str, msgspec.Raw]

_WRAPPERS = ("data", "items", "listings", "products", "records", "results", "rows")
_records = msgspec.json.Decoder(Record)
_SCALARS = msgspec.json.Decoder(list[str | None]), msgspec.json.Decoder(list[bool | None])


class Document(NamedTuple):
    records: list[Record]
    #: The key above the records, if there is one.
    wrapper: str | None = None
    #: The rows' labels, if the document has an object for each column.
    labels: list[str] | None = None


def shard_readers(text: Text, size: int) -> Iterator[ShardReader]:
    if not text.head.strip():
        raise AppraiserError(f"{text.file} is empty.")
    if has_a_record_a_line(text):
        for block in line_blocks(text, size):
            yield partial(_parse_lines, block)
    else:
        yield partial(_document_table, join_whole(text.chunks(), text.file), text.file)


def line_blocks(text: Text, size: int) -> Iterator[Block]:
    return text.blocks(size, lambda content, limit: content.rfind(b"\n", 0, limit) + 1)


def has_a_record_a_line(text: Text) -> bool:
    if text.file.suffix in (".jsonl", ".ndjson"):
        return not re.match(rb"\s*(\[|\{\s*\n)", text.head)
    return bool(re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", text.head))


def _parse_lines(block: Block, wanted: ColumnFilter) -> pl.DataFrame:
    content = block.read()
    try:
        records = _records.decode_lines(content)
    except (ValueError, RecursionError):
        records = []
        for offset, line in enumerate(content.split(b"\n")):
            if line.strip():
                strict = _strict_json(line, block.file, block.first_line + offset)
                if not strict.startswith(b"{"):
                    raise AppraiserError(f"{block.line(offset)}: the line is not a JSON object.") from None
                records.append(_records.decode(strict))
    return _table(records, block.file, wanted)


def _strict_json(content: bytes, file: File, first_line: int) -> bytes:
    """What Python and pandas write, with its NaN and halved emoji, as standard JSON. Errors name their line."""
    try:
        value = json.loads(content, parse_constant=lambda _: None, strict=False)
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise AppraiserError(f"{file}, line {line}: not valid JSON at column {error.colno} ({error.msg}).") from error
    except ValueError as error:
        raise AppraiserError(f"{file}, line {first_line}: {error}") from error
    except RecursionError:
        raise _too_deep(f"{file}, line {first_line}") from None


def _document_table(content: bytes, file: File, wanted: ColumnFilter) -> pl.DataFrame:
    return _table(parse_document(content, file).records, file, wanted)


def parse_document(content: bytes, file: File) -> Document:
    try:
        document = msgspec.json.decode(content, type=Record | list[Record])
    except (ValueError, RecursionError):
        try:
            document = msgspec.json.decode(_strict_json(content, file, 1), type=Record | list[Record])
        except msgspec.ValidationError as error:
            raise AppraiserError(f"{file} must hold a list of objects, one for each listing: {error}.") from error
    return Document(document) if isinstance(document, list) else _unwrap(document, len(content))


def _unwrap(document: Record, size: int) -> Document:
    """The records in {"products": [...]}, or in pandas' {"column": {"0": ...}}, or else the object itself."""
    for key, value in document.items():
        if key.lower() in _WRAPPERS or len(document) == 1 or len(value) > 0.9 * size:
            with suppress(msgspec.ValidationError):
                return Document(msgspec.json.decode(value, type=list[Record]), wrapper=key)
    with suppress(msgspec.ValidationError):
        columns = {key: _records.decode(value) for key, value in document.items()}
        labels = dict.fromkeys(chain.from_iterable(columns.values()))
        if all(column.keys() == labels.keys() for column in columns.values()) and all(map(str.isdigit, labels)):
            records = [{key: column[label] for key, column in columns.items()} for label in labels]
            return Document(records, labels=list(labels))
    return Document([document])


def _table(records: list[Record], file: File, wanted: ColumnFilter) -> pl.DataFrame:
    keys = dict.fromkeys(chain.from_iterable(records))
    if records and not keys:
        raise AppraiserError(f'{file} has records with no fields. A listing looks like {{"title": "Desk lamp"}}.')
    limits.check_columns(len(keys), str(file))
    null = msgspec.Raw(b"null")
    return pl.DataFrame(
        _column([record.get(key, null) for record in records], file).alias(name)
        for key, name in zip(keys, distinct_names(keys), strict=True)
        if wanted(name) or key is next(iter(keys))  # one column must stay, or the rows would go too
    )


def _column(values: list[msgspec.Raw], file: File) -> pl.Series:
    """Text, numbers, booleans and lists of text get their type. Anything else stays JSON text."""
    array = msgspec.json.encode(values)
    for decoder in _SCALARS:
        with suppress(msgspec.ValidationError):
            return pl.Series(decoder.decode(array))
    cells = pl.Series(list(map(bytes, values))).cast(pl.String).replace("null", None)
    if not cells.str.contains(r'^["tf\[{]').any():
        return _numbers(cells)
    if not cells.str.contains(r'^(?:[^\[]|\[\s*[^"\s\]])').any():
        with suppress(pl.exceptions.ComputeError):
            return cells.str.json_decode(pl.List(pl.String))
    _check_nesting(cells, file)
    quoted = cells.str.starts_with('"').arg_true()
    return cells.scatter(quoted, pl.Series([msgspec.json.decode(values[row]) for row in quoted], dtype=pl.String))


def _numbers(cells: pl.Series) -> pl.Series:
    whole = cells.cast(pl.Int64, strict=False)
    if whole.null_count() == cells.null_count():
        return whole
    # Float64 would change the last digits of a long id.
    return cells if cells.str.contains("^-?[0-9]{16,}$").any() else cells.cast(pl.Float64)


def _check_nesting(cells: pl.Series, file: File) -> None:
    brackets = cells.str.count_matches(r"[\[{]")
    for cell in cells.filter(brackets > limits.NESTING):
        level: list[Any] = [json.loads(cell)]
        for _ in range(limits.NESTING):
            level = [
                item
                for value in level
                if isinstance(value, dict | list)
                for item in (value.values() if isinstance(value, dict) else value)
            ]
        if any(isinstance(value, dict | list) for value in level):
            raise _too_deep(str(file))


def _too_deep(place: str) -> AppraiserError:
    return AppraiserError(f"{place}: a value is nested deeper than the limit of {limits.NESTING} levels.")
