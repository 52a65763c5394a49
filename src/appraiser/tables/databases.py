"""SQLite files, opened so that nothing in them or beside them changes."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.columns import concat, distinct_names
from appraiser.tables.files import File

SQLITE_MAGIC = b"SQLite format 3\0"
_BATCH_ROWS = 1_000
_is_named_as_listings = re.compile(r"(?i)(\w+_)?(product|listing|offer|article)s?|items?|catalog(ue)?").fullmatch
# Views and virtual tables are left out, since reading one runs the file's own queries.
_TABLES = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name"


def read_database(file: File) -> pl.DataFrame:
    """The table that is most like one of listings."""
    try:
        with closing(_connect(file)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.ROW_BYTES)
            database.execute("PRAGMA trusted_schema = OFF")
            return _read_table(database, _choose_table(database, file), file)
    except sqlite3.Error as error:
        raise AppraiserError(f"{file} is not a readable SQLite database: {str(error)[:200]}.") from error


def _connect(file: File) -> sqlite3.Connection:
    if file.is_packed:
        content = bytearray(file.whole())
        content[18:20] = b"\1\1"  # a database in memory cannot be in WAL mode
        database = sqlite3.connect(":memory:")
        database.deserialize(content)
        return database
    path = file.path.resolve()
    # Even read-only, SQLite leaves two files beside a database in WAL mode. They are needed only if it has a log.
    is_idle_wal = file.start()[18:20] == b"\2\2" and not path.with_name(f"{path.name}-wal").exists()
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={int(is_idle_wal)}", uri=True)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _choose_table(database: sqlite3.Connection, file: File) -> str:
    def rank(table: str) -> tuple[bool, bool, bool, int]:
        columns = [column for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
        (height,) = database.execute(f"SELECT count(*) FROM {_quoted(table)}").fetchone()
        has_price = any("price" in column.lower() for column in columns)
        return height > 0, has_price, bool(_is_named_as_listings(table)), height * len(columns)

    tables = [table for (table,) in database.execute(_TABLES)]
    if not tables:
        raise AppraiserError(f"{file} is a database without a table.")
    chosen = max(tables, key=rank)
    if len(tables) > 1:
        log.info(f"{file} has {len(tables)} tables. Reading {chosen!r}; to use another, export it as CSV.")
    return chosen


def _read_table(database: sqlite3.Connection, table: str, file: File) -> pl.DataFrame:
    cursor = database.execute(f"SELECT * FROM {_quoted(table)}")
    names = distinct_names(name for name, *_ in cursor.description)
    batches, size = [pl.DataFrame(schema=dict.fromkeys(names, pl.Null))], 0
    while rows := cursor.fetchmany(_BATCH_ROWS):
        batches.append(pl.DataFrame(map(_column, names, zip(*rows, strict=True))))
        size += int(batches[-1].estimated_size())
        limits.check_whole(size, str(file))
    return concat(batches).cast({pl.Null: pl.String})


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    """Any cell can have any type, whatever its column declares."""
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float}:
        return pl.Series(name, values, pl.Float64 if float in types else None)
    return pl.Series(name, list(map(_as_text, values)), pl.String)


def _as_text(value: Any) -> str | None:
    """A blob that is not text, such as a photo, says nothing that a model can read."""
    if not isinstance(value, bytes):
        return None if value is None else str(value)
    try:
        return None if b"\0" in value else value.decode()
    except UnicodeDecodeError:
        return None
