"""A JSON or JSON Lines file with its edits. They are put into its text, so that all else keeps its spelling."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits, records
from appraiser.tables.columns import folded
from appraiser.tables.decoding import Text
from appraiser.tables.edits import Edit, Edits, Rewriter
from appraiser.tables.files import File, join_whole
from appraiser.tables.prices import Prices
from appraiser.tables.styles import NumberStyle, plain
from appraiser.tables.writing import json_rows

_decode = json.JSONDecoder(strict=False).raw_decode
_PUNCTUATION = re.compile(r"[\s,:]*")
_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*')


class _Item(NamedTuple):
    """A member of an object or an element of an array, with where its key and its value are."""

    key: str
    start: int
    key_stop: int
    value_start: int
    stop: int


def rewriter(file: File, suffix: str) -> Rewriter | None:
    has_lines = records.has_a_record_a_line(Text(file))
    if file.suffix != suffix and has_lines != (suffix == ".jsonl"):
        return None

    def rewrite(file: File, edits: Edits, path: Path) -> None:
        text = Text(file)
        text.save_like(_lines(text, edits) if has_lines else [_document(text, edits)], path)

    return rewrite


def _lines(text: Text, edits: Edits) -> Iterator[str]:
    for block in records.line_blocks(text, 4 * limits.MB):
        content = block.read().decode()
        yield _with_edits(content, list(_object_spans(content)), edits)


def _object_spans(content: str) -> Iterator[tuple[int, int]]:
    start = content.find("{")
    while start >= 0:
        _, stop = _decode(content, start)
        yield start, stop
        start = content.find("{", stop)


def _document(text: Text, edits: Edits) -> str:
    content = join_whole(text.chunks(), text.file)
    document, source = records.parse_document(content, text.file), content.decode()
    start, stop = len(source) - len(source.lstrip()), len(source.rstrip())
    if document.labels is not None:
        return source[:start] + _by_column(source[start:stop], document.labels, edits) + source[stop:]
    if document.wrapper is not None:
        start = {item.key: item.value_start for item in _items(source, start)}[document.wrapper]
    spans = [(item.start, item.stop) for item in _items(source, start)] if source[start] == "[" else [(start, stop)]
    return _with_edits(source, spans, edits)


def _with_edits(source: str, spans: list[tuple[int, int]], edits: Edits) -> str:
    """`source` with an edit in each of the objects at `spans`."""
    objects, edit = [source[start:stop] for start, stop in spans], edits.take(len(spans))
    for values in edit.replaced:
        found = [_member(each, values.name) for each in objects]
        olds = [item and each[item.value_start : item.stop] for each, item in zip(objects, found, strict=True)]
        for row, new in _new_values(olds, values, edit.mark):
            item, each = found[row], objects[row]
            objects[row] = (
                _spliced(each, [(item.value_start, item.stop, new)]) if item else _extended(each, {values.name: new})
            )
    for row, added in enumerate(_added_members(edit)):
        objects[row] = _extended(_renamed(objects[row], edits), added)
    return _spliced(source, [(*span, each) for span, each in zip(spans, objects, strict=True)])


def _by_column(source: str, labels: list[str], edits: Edits) -> str:
    """The same for pandas' {"column": {"0": ...}}."""
    edit = edits.take(len(labels))
    for values in edit.replaced:
        if column := _member(source, values.name):
            cells = {item.key: item for item in _items(source, column.value_start)}
            spans = [(cells[label].value_start, cells[label].stop) for label in labels]
            news = _new_values([source[start:stop] for start, stop in spans], values, edit.mark)
            source = _spliced(source, sorted((*spans[row], new) for row, new in news))
    rows = dict(zip(labels, json_rows(edit.added), strict=False))
    added = {name: _encode({label: row[name] for label, row in rows.items()}) for name in edits.added_names}
    return _extended(_renamed(source, edits), added)


def _items(source: str, start: int) -> Iterator[_Item]:
    """What the object or array at `start` holds. Reading has shown that it is valid."""

    def skip(position: int) -> int:
        return match.end() if (match := _PUNCTUATION.match(source, position)) else position

    position = skip(start + 1)
    while source[position] not in "]}":
        key, key_stop = _decode(source, position) if source[start] == "{" else ("", position)
        _, stop = _decode(source, skip(key_stop))
        yield _Item(key, position, key_stop, skip(key_stop), stop)
        position = skip(stop)


def _member(record: str, name: str) -> _Item | None:
    alike = {item.key: item for item in _items(record, 0) if folded(item.key) == folded(name)}
    return alike.get(name) or next(iter(alike.values()), None)


def _spliced(source: str, changes: Iterable[tuple[int, int, str]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, stop, new in changes:
        pieces += source[position:start], new
        position = stop
    return "".join([*pieces, source[position:]])


def _renamed(record: str, edits: Edits) -> str:
    if not any(f'"{name}"' in record for name in edits.added_names):
        return record
    items = list(_items(record, 0))
    names = edits.renamed([item.key for item in items])
    return _spliced(
        record, [(item.start, item.key_stop, _encode(names[item.key])) for item in items if item.key in names]
    )


def _extended(record: str, members: Mapping[str, str]) -> str:
    """An object with more members, spaced and indented like its first."""
    body = record[:-1].rstrip()
    first = re.match(r'\{(\s*)"(?:[^"\\]|\\.)*"(\s*:\s*)', body)
    indent, colon = first.groups() if first else ("", ":")
    comma = "," + (indent or " " * colon.endswith(" "))
    added = "".join(comma + _encode(key) + colon + value for key, value in members.items())
    return body + (added if first else added.removeprefix(comma)) + record[len(body) :]


def _added_members(edit: Edit) -> Iterator[dict[str, str]]:
    return ({name: _encode(value) for name, value in row.items()} for row in json_rows(edit.added))


def _new_values(olds: list[str | None], values: pl.Series, mark: str | None) -> Iterator[tuple[int, str]]:
    """By row, each new number as JSON: text where the old one was text, and in its place if that was nested."""
    texts = pl.Series([_decode(old)[0] if old and old[0] == '"' else None for old in olds], dtype=pl.String)
    style, is_text = NumberStyle.of(texts, mark), 2 * texts.count() > sum(old not in (None, "null") for old in olds)

    def respelled(old: str, value: float) -> str:
        if old[0] == '"' or (is_text and not re.match(r"[-0-9]", old)):
            text = style.respelled(_decode(old)[0] if old[0] == '"' else None, value)
            return json.dumps(text, ensure_ascii="\\u" in old)
        return plain(value, len(decimals[1]) if (decimals := re.fullmatch(r"-?[0-9]+\.([0-9]+)", old)) else 0)

    nested = Prices(pl.Series([old if old and old[0] in "[{" else None for old in olds], dtype=pl.String)).amounts()
    for row, value in enumerate(values):
        if value is None:
            continue
        old = olds[row] or "null"
        if old[0] not in "[{":
            yield row, respelled(old, value)
            continue
        figures = [token for token in _STRING_OR_NUMBER.finditer(old) if re.search("[0-9]", token[0])]
        if len(figures) != 1:
            raise AppraiserError(f"Cannot tell where a new {values.name!r} goes in {old[:60]}. Write a .csv file.")
        figure = figures[0]
        if nested[row] and re.fullmatch(r'"?[0-9]+"?', figure[0]):  # it may be in cents
            value *= int(figure[0].strip('"')) / nested[row]
        yield row, _spliced(old, [(*figure.span(), respelled(figure[0], value))])


def _encode(value: Any) -> str:
    return msgspec.json.encode(value).decode()
