"""What no honest table of listings exceeds. A file that does is refused before it costs much time or memory."""

import polars as pl

from appraiser.runtime.errors import AppraiserError

MB = 1_000_000
CELL_BYTES = 2 * MB
ROW_BYTES = 32 * MB
COLUMNS = 10_000
NESTING = 64
#: Real listings compress 3 to 20 times. The ratio is ignored for small files, which can do no harm.
EXPANSION, EXPANSION_FREE_BYTES = 200, 16 * MB
#: For the formats that cannot be read a piece at a time.
WHOLE_BYTES = 2_000 * MB
SHEET_CELLS = 200_000_000


def check_columns(count: int, name: str) -> None:
    if count > COLUMNS:
        raise AppraiserError(f"{name} has {count:,} columns, and the limit is {COLUMNS:,}.")


def check_cells(table: pl.DataFrame, name: str) -> None:
    check_columns(table.width, name)
    for longest in table.select(pl.selectors.string().str.len_bytes().max()):
        if (longest.item() or 0) > CELL_BYTES:
            raise AppraiserError(
                f"{name} has a cell of {longest.item() / MB:.1f} MB in the column {longest.name!r}, "
                f"and the limit is {CELL_BYTES // MB} MB. Shorten it, or look for a quote that is never closed."
            )


def check_expansion(packed: int, unpacked: int, name: str) -> None:
    if unpacked > max(EXPANSION_FREE_BYTES, EXPANSION * packed):
        raise AppraiserError(
            f"{name} decompresses to more than {EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it or save it as CSV."
        )


def check_whole(size: int, name: str) -> None:
    if size > WHOLE_BYTES:
        raise AppraiserError(
            f"{name} has to be read whole, and the limit for that is {WHOLE_BYTES // MB:,} MB. "
            "Save it as CSV, JSON Lines or an unzipped Parquet file, which are read a piece at a time."
        )
