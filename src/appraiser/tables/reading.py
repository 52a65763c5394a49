"""Reading files whole, as a stream, or in shards for others to read. All three go the same way."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.tables import delimited, limits, parquet, records
from appraiser.tables.columns import ColumnFilter, ShardReader, concat, folded, without_patterns
from appraiser.tables.databases import SQLITE_MAGIC, read_database
from appraiser.tables.decoding import Text
from appraiser.tables.feeds import is_markup, read_feed
from appraiser.tables.files import ZIP_MAGIC, File, files_in
from appraiser.tables.layouts import has_linked_rows, inherit
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import Source, paths
from appraiser.tables.workbooks import read_workbook

#: The column that says which of several files a row is from.
FILE_COLUMN = "source_file"
SHARD_BYTES = 4 * limits.MB
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Shard:
    """Consecutive rows of one file, not yet read. It can be pickled and read in another process."""

    file: File
    reader: ShardReader
    #: The value for the file column, when there are several files.
    label: str | None = None

    def read(self, columns: Collection[str] | None = None) -> pl.DataFrame:
        """The rows. Naming the `columns` that are needed can save time, though others may come too."""
        keys = set(map(folded, columns or ()))
        try:
            table = without_patterns(self.reader(lambda name: not keys or folded(name) in keys))
        except pl.exceptions.PolarsError as error:
            raise _unreadable(self.file, error) from error
        limits.check_cells(table, str(self.file))
        if self.label is None or FILE_COLUMN in table or not table.width:
            return table
        return table.with_columns(pl.lit(self.label).alias(FILE_COLUMN))


def read(*sources: Source, sep: str | None = None) -> pl.DataFrame:
    """Every row and column of files, folders, globs or `amazon:CATEGORY`, in order.

    Cells keep their spelling, so CSV columns are text. Shopify variants get their product's fields, and rows from
    several files get the column `source_file`. `sep` names the separator of CSV files, where it cannot be told.
    """
    with separated_by(sep):
        return inherit(read_as_saved(*sources))


def read_as_saved(*sources: Source, name_file: bool = False) -> pl.DataFrame:
    """As `read`, with no cell filled in: for jobs that write the rows back."""
    return concat(shard.read() for shard in shards(*sources, size=16 * SHARD_BYTES, name_file=name_file))


def batches(*sources: Source) -> Iterator[pl.DataFrame]:
    """The rows a shard at a time. Batches can differ in their columns: `concat` and `write` reconcile them."""
    return (shard.read() for shard in shards(*sources))


def shards(*sources: Source, size: int = SHARD_BYTES, name_file: bool = False) -> Iterator[Shard]:
    """The sources in pieces of about `size` bytes, in order, found as they are asked for.

    With `name_file`, even the rows of a single file get the column `source_file`.
    """
    require_polars_threads()
    files = [file for path in paths(*sources) for file in files_in(path)]
    names = [Path(str(file)).name for file in files]
    labels = names if len(set(names)) == len(names) else list(map(str, files))
    for file, label in zip(files, labels, strict=True):
        for reader in _shard_readers(file, size):
            yield Shard(file, reader, label if name_file or len(files) > 1 else None)


def format_of(file: File) -> str:
    """The content decides the format where it can, since exports are often misnamed."""
    return _binary_format(file) or _text_format(Text(file))


def _binary_format(file: File) -> str | None:
    start = file.start()
    if start.startswith(b"PAR1") or (file.suffix == ".parquet" and start):
        return "parquet"
    if start.startswith(SQLITE_MAGIC):
        return "database"
    return "workbook" if start.startswith((ZIP_MAGIC, _OLD_EXCEL_MAGIC)) else None


def _text_format(text: Text) -> str:
    if text.file.suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\s*(\[\s*)?\{\s*"', text.head):
        return "records"
    return "feed" if is_markup(text) else "delimited"


def _shard_readers(file: File, size: int) -> Iterator[ShardReader]:
    match _binary_format(file):
        case "parquet":
            return _parquet_readers(file, size)
        case "workbook":
            return _slices(read_workbook(file), size)
        case "database":
            return _slices(read_database(file), size)
    text = Text(file)
    text.note_encoding()
    match _text_format(text):
        case "records":
            return records.shard_readers(text, size)
        case "feed":
            return _slices(read_feed(text), size)
    return delimited.shard_readers(text, size)


def _rows_per_shard(sample: pl.DataFrame, height: int, size: int) -> int:
    if sample.is_empty() or has_linked_rows(sample.columns):
        return max(1, height)
    return max(1, int(size * sample.height / max(sample.estimated_size(), 16 * sample.height)))


def _slices(table: pl.DataFrame, size: int) -> Iterator[ShardReader]:
    rows = _rows_per_shard(table, table.height, size)
    return (partial(_already_read, table.slice(start, rows)) for start in range(0, max(1, table.height), rows))


def _already_read(table: pl.DataFrame, _: ColumnFilter) -> pl.DataFrame:
    return table


def _parquet_readers(file: File, size: int) -> Iterator[ShardReader]:
    try:
        source = parquet.source_of(file)
        if isinstance(source, bytes):
            return _slices(parquet.stored(pl.read_parquet(source)), size)
        scan = pl.scan_parquet(source, glob=False)
        limits.check_columns(len(scan.collect_schema()), str(file))
        height = scan.select(pl.len()).collect().item()
        rows = _rows_per_shard(scan.head(1000).collect(), height, size)
    except pl.exceptions.PolarsError as error:
        raise _unreadable(file, error) from error
    return parquet.slice_readers(source, height, rows)


def _unreadable(file: File, error: Exception) -> AppraiserError:
    return AppraiserError(f"{file} is damaged or cut short: {str(error).splitlines()[0]}")
