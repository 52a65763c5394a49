import gzip
import sqlite3
from contextlib import closing

import pytest

from appraiser import AppraiserError, read

PRODUCTS = "CREATE TABLE products (title, price); INSERT INTO products VALUES ('lamp', 9.5), ('desk', 80);"
ROWS = [("lamp", 9.5), ("desk", 80.0)]


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def test_the_table_of_listings_is_read_and_no_view(tmp_path):
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n{}) SELECT i AS price FROM n"
    script = f"""{PRODUCTS} CREATE TABLE "order ""lines" AS {many.format(" LIMIT 50")};
        CREATE VIEW listings AS {many.format("")};"""
    assert read(database(tmp_path / "a shop?.db", script)).rows() == ROWS


def test_cells_of_any_type(tmp_path):
    script = """CREATE TABLE t (sku, stock, photo, note, unused);
        INSERT INTO t VALUES ('007', 9007199254740993, x'ffd800', CAST('é' AS BLOB), NULL),
        (8, NULL, NULL, 'b', NULL)"""
    assert read(database(tmp_path / "t.sqlite", script)).rows() == [
        ("007", 9007199254740993, None, "é", None),
        ("8", None, None, "b", None),
    ]


def test_reading_leaves_a_database_in_wal_mode_as_it_was(tmp_path):
    path = database(tmp_path / "shop.sqlite", f"PRAGMA journal_mode = WAL; {PRODUCTS}")
    content = path.read_bytes()
    assert read(tmp_path).rows() == ROWS
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]
    (tmp_path / "shop.gz").write_bytes(gzip.compress(content))
    assert read(tmp_path / "shop.gz").rows() == ROWS


def test_rows_that_are_only_in_the_log_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript(f"PRAGMA journal_mode = WAL; {PRODUCTS}")
        assert read(tmp_path / "shop.db").rows() == ROWS


def test_a_damaged_or_empty_database_is_refused(tmp_path):
    path = database(tmp_path / "shop.db", PRODUCTS)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(AppraiserError, match="not a readable SQLite database"):
        read(path)
    with pytest.raises(AppraiserError, match="without a table"):
        read(database(tmp_path / "empty.db", f"{PRODUCTS} DROP TABLE products"))
