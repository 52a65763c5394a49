"""Parquet files, read in slices and given back with their types."""

import base64
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import ColumnFilter, ShardReader, append_columns, distinct_names
from appraiser.tables.edits import Edits
from appraiser.tables.files import File
from appraiser.tables.styles import with_values

_ARROW_SCHEMA = "ARROW:schema"
_BATCH_ROWS = 50_000


def source_of(file: File) -> Path | bytes:
    """What polars can open. It would panic, with a page of output, on a time zone such as +05:30."""
    source = file.whole() if file.is_packed else file.path.resolve()
    schema = base64.b64decode(_metadata(source).get(_ARROW_SCHEMA, ""))
    if offset := re.search(rb"\x06\0\0\0([+-][0-9]{2}:(?!00)[0-9]{2})\0", schema):
        raise AppraiserError(
            f"{file} has times at the offset {offset[1].decode()}, which cannot be read. "
            "Save them in UTC or in a named zone, such as Asia/Kolkata."
        )
    return source


def _metadata(source: Path | bytes) -> dict[str, str]:
    if isinstance(source, bytes):
        return pl.read_parquet_metadata(source)
    with source.open("rb") as stream:  # a name would be taken for a pattern
        return pl.read_parquet_metadata(stream)


def slice_readers(path: Path, height: int, rows: int) -> Iterator[ShardReader]:
    return (partial(_rows, path, start, rows) for start in range(0, max(1, height), rows))


def _rows(path: Path, start: int, count: int, wanted: ColumnFilter) -> pl.DataFrame:
    scan = pl.scan_parquet(path, glob=False).slice(start, count)
    names = distinct_names(scan.collect_schema())
    positions = [position for position, name in enumerate(names) if wanted(name)]
    return stored((scan if len(positions) == len(names) else scan.select(pl.nth(positions or [0]))).collect())


def stored(table: pl.DataFrame) -> pl.DataFrame:
    """Columns of extension types, such as pandas' periods, as the plain values that store them."""
    extended = [column.ext.storage() for column in table if isinstance(column.dtype, pl.BaseExtension)]
    return table.with_columns(extended) if extended else table


def rewrite(file: File, edits: Edits, path: Path) -> None:
    from polars.io.plugins import register_io_source

    source = source_of(file)
    scan = pl.scan_parquet(source, glob=False)
    height = scan.select(pl.len()).collect().item()
    renamed = edits.renamed(scan.collect_schema().names())
    # A column's type must suit its new values in every row, so they are all needed first.
    edit = edits.take(height)
    replaced = [
        with_values(scan.select(values.name).collect().to_series(), values, edit.mark) for values in edit.replaced
    ]

    def batch(start: int) -> pl.DataFrame:
        table = scan.slice(start, _BATCH_ROWS).collect()
        for column in replaced:
            table.replace_column(table.get_column_index(column.name), column.slice(start, _BATCH_ROWS))
        return append_columns(table, edit[start : start + _BATCH_ROWS].added)

    metadata = {key: value for key, value in _metadata(source).items() if key != _ARROW_SCHEMA and not renamed}
    batches = register_io_source(
        lambda *_: map(batch, range(0, max(1, height), _BATCH_ROWS)), schema=batch(height).schema
    )
    batches.sink_parquet(path, row_group_size=_BATCH_ROWS, metadata=metadata)
