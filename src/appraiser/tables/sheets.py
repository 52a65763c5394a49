"""Which rows under a sheet's header are listings: not the empty ones, the totals or the header repeated."""

import numpy as np
import polars as pl

from appraiser.runtime.progress import log
from appraiser.tables.headers import Header
from appraiser.tables.totals import total_rows


def listing_rows(body: pl.DataFrame, header: Header) -> np.ndarray:
    """The positions of the listings in `body`, which holds every row under the header, or consecutive ones."""
    if body.is_empty():
        return np.arange(0)
    text = pl.selectors.string()
    is_filled = body.select(pl.any_horizontal(text.str.contains(r"\S"), (~text).is_not_null()).fill_null(False))
    rows = np.setdiff1d(is_filled.to_series().arg_true(), _repeated_headers(body, header), assume_unique=True)
    return np.delete(rows, total_rows(body if len(rows) == body.height else body[rows]))


def listings(body: pl.DataFrame, header: Header, name: str, rows: np.ndarray | None = None) -> pl.DataFrame:
    """The rows at `listing_rows`, without the columns that have neither a name nor a value."""
    rows = listing_rows(body, header) if rows is None else rows
    if len(rows) < body.height:
        _note_left_out(body[np.delete(np.arange(body.height), rows)], name)
        body = body[rows]
    unnamed = (column for column, cell in zip(body, header.cells, strict=True) if not cell.strip())
    return body.drop(column.name for column in unnamed if column.null_count() == body.height)


def _repeated_headers(body: pl.DataFrame, header: Header) -> list[int]:
    """Joined exports and printed pages repeat the names. In one column, a listing could be spelled like the name."""
    repeats: list[int] = []
    for row in header.rows:
        named = [(column, cell) for column, cell in zip(body, row, strict=False) if cell.strip()]
        # A workbook's column of numbers may hold no text, so that the name reads as empty there.
        same = [
            column.str.strip_prefix("\ufeff") == cell if column.dtype == pl.String else column.is_null()
            for column, cell in named
        ]
        if len(same) > 1 and any(column.dtype == pl.String for column, _ in named):
            repeats += np.flatnonzero(np.all([each.fill_null(False).to_numpy() for each in same], axis=0)).tolist()
    return sorted(set(repeats))


def _note_left_out(rows: pl.DataFrame, name: str) -> None:
    cells = ([text for cell in row if cell is not None and (text := str(cell).strip())] for row in rows.iter_rows())
    if firsts := [row[0] for row in cells if row]:
        count = f"{len(firsts):,} rows are" if len(firsts) > 1 else "1 row is"
        log.warning(f"{name}: {count} left out as totals or repeated column names, such as {firsts[0][:60]!r}.")
