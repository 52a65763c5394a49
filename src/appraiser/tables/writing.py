"""Writing tables so that they open rightly in a spreadsheet, and appear only once they are complete."""

import codecs
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic, needing_room
from appraiser.tables.columns import common_schema, conform
from appraiser.tables.excel import write_workbook
from appraiser.tables.nested import lossless_text
from appraiser.tables.xlsx.macros import declare_macros

Rows = pl.DataFrame | Iterable[pl.DataFrame]
Batches = Iterable[pl.DataFrame]

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
# A sign before a figure or an amount of money, or a dash for "none", computes nothing.
_HARMLESS = r"^\s*(?:[+\-]+|[+\-]\s?\p{Sc}?[0-9.][0-9.,]*(?:[eE][+\-]?[0-9]+)?\s?[%\p{Sc}]?)\s*$"


@dataclass(frozen=True)
class Parts:
    """Batches that wait in Arrow files. Only when all are known is it clear which columns the output needs."""

    files: Sequence[Path]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        schema = common_schema(map(pl.read_ipc_schema, self.files))
        return (conform(pl.read_ipc(file.read_bytes()), schema) for file in self.files)


def write(rows: Rows, path: str | PathLike[str]) -> None:
    """Write a table, or batches of one, in the format that the extension names."""
    path = Path(path)
    with replacing_file(path) as scratch, _reconciled(rows, path.parent) as batches:
        _WRITERS[path.suffix.lower()](batches, scratch)


def write_verbatim(table: pl.DataFrame, path: Path) -> None:
    """As `write`, for a program to import: no cell gets an apostrophe, which it would take for part of the text."""
    if separator := {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower()):
        with replacing_file(path) as scratch:
            as_plain_text(table).select(pl.all().replace("", None)).write_csv(scratch, separator=separator)
    else:
        write(table, path)


def as_plain_text(table: pl.DataFrame) -> pl.DataFrame:
    """Every cell as text. A workbook's 101 is not 101.0."""
    whole = pl.selectors.float().cast(pl.String).str.strip_suffix(".0")
    return _flat(table).with_columns(whole).cast(pl.String).fill_null("")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A scratch path that becomes the table at `path` once the block finishes."""
    check_output(path)
    with needing_room(path), atomic(path) as scratch:
        yield scratch


def print_csv(rows: Rows, separator: str = ",") -> None:
    """Write CSV to standard output."""
    with _reconciled(rows, None) as batches:
        for text in _csv_text(batches, separator):
            sys.stdout.buffer.write(text)
    sys.stdout.flush()


def check_output(path: Path) -> None:
    """Refuse a name that cannot be written, before any long work."""
    if path.is_dir():
        raise AppraiserError(f"{path} is a folder. Name a file, such as {path / 'priced.csv'}.")
    if in_the_way := next((parent for parent in path.parents if parent.is_file()), None):
        raise AppraiserError(f"Cannot write {path}: {in_the_way} is a file, not a folder.")
    if path.suffix.lower() not in _WRITERS:
        raise AppraiserError(f"Cannot tell which format to write to {path}. End its name in {', '.join(_WRITERS)}.")


@contextmanager
def _reconciled(rows: Rows, folder: Path | None) -> Iterator[Batches]:
    if isinstance(rows, pl.DataFrame | Parts):
        yield [rows] if isinstance(rows, pl.DataFrame) else rows
        return
    with TemporaryDirectory(prefix=".appraiser-", dir=folder) as scratch:
        files = []
        for index, batch in enumerate(rows):
            files.append(Path(scratch) / f"{index}.arrow")
            batch.write_ipc(files[-1], compression="lz4")
        yield Parts(files) if files else [pl.DataFrame()]


def _flat(batch: pl.DataFrame) -> pl.DataFrame:
    """Only what a cell can hold: numbers, booleans, dates and text."""

    def fits_a_cell(dtype: pl.DataType) -> bool:
        return dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time)

    return pl.DataFrame(column if fits_a_cell(column.dtype) else lossless_text(column) for column in batch)


def _escape_formulas(text: pl.Expr) -> pl.Expr:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(is_formula).then("'" + text).otherwise(text).name.keep()


def as_cells(batch: pl.DataFrame, mark: str = ".") -> pl.DataFrame:
    """Text for the cells of a delimited file whose decimal mark is `mark`."""
    safe = _flat(batch).with_columns(_escape_formulas(pl.selectors.string().as_expr()))
    figures = pl.selectors.float().cast(pl.String).str.replace(".", mark, literal=True)
    return safe.with_columns(figures).cast(pl.String).fill_null("")


def _csv_text(batches: Batches, separator: str) -> Iterator[bytes]:
    for index, batch in enumerate(batches):
        header = [pl.DataFrame([batch.columns], dict.fromkeys(batch.columns, pl.String), orient="row")]
        for rows in [*(header if index == 0 else []), _flat(batch)]:
            safe = rows.with_columns(_escape_formulas(pl.selectors.string().as_expr()))
            yield safe.write_csv(separator=separator, include_header=False).encode()


def write_delimited(batches: Batches, path: Path, separator: str) -> None:
    with path.open("wb") as stream:
        # Without the mark, Excel garbles all but ASCII; with it, some programs misname the first column.
        if not all(text.isascii() for text in _csv_text(batches, separator)):
            stream.write(codecs.BOM_UTF8)
        stream.writelines(_csv_text(batches, separator))


def _write_parquet(batches: Batches, path: Path) -> None:
    from polars.io.plugins import register_io_source

    schema = next(iter(batches)).schema
    register_io_source(lambda *_: iter(batches), schema=schema).sink_parquet(path, row_group_size=50_000)


def json_rows(batch: pl.DataFrame) -> Iterator[dict[str, Any]]:
    columns = {column.name: _json_values(column) for column in _flat(batch)}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _json_lines(batches: Batches) -> Iterator[bytes]:
    return (msgspec.json.encode(row) for batch in batches for row in json_rows(batch))


def _json_values(column: pl.Series) -> list[Any]:
    """Lists and maps, which tables hold as JSON text, are written as lists and maps again."""
    values = column.to_list()
    if column.dtype == pl.String:
        for row in column.str.contains(r'^(?:\{\s*["}]|\[\s*["{\[\]0-9])').arg_true():
            with suppress(ValueError, RecursionError):
                values[row] = msgspec.json.decode(values[row])
    return values


def _write_json_lines(batches: Batches, path: Path) -> None:
    with path.open("wb") as stream:
        stream.writelines(line + b"\n" for line in _json_lines(batches))


def _write_json(batches: Batches, path: Path) -> None:
    with path.open("wb") as stream:
        stream.write(b"[")
        stream.writelines((b",\n" if index else b"\n") + line for index, line in enumerate(_json_lines(batches)))
        stream.write(b"\n]\n")


def _write_workbook(batches: Batches, path: Path, allows_macros: bool = False) -> None:
    write_workbook(map(_flat, batches), path)
    if allows_macros:
        declare_macros(path)


_WRITERS: dict[str, Callable[[Batches, Path], None]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".xlsm": partial(_write_workbook, allows_macros=True),
    ".parquet": _write_parquet,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
}
SUFFIXES = tuple(_WRITERS)
