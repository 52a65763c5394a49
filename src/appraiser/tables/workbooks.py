"""Excel and OpenDocument workbooks."""

import io
import logging
import re
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.files import ZIP_MAGIC, File, open_archive
from appraiser.tables.headers import find_header, note_header
from appraiser.tables.sheets import listings

# It warns of each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_workbook(file: File) -> pl.DataFrame:
    """The largest visible sheet."""
    import fastexcel

    content = file.whole()
    if content.startswith(ZIP_MAGIC):
        _check_size(content, str(file))
    try:
        return _read_largest_sheet(fastexcel.read_excel(content), str(file))
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise AppraiserError(f"{file} is not a readable workbook, or it has a password: {reason}") from error


def _check_size(content: bytes, name: str) -> None:
    """The reader holds every cell of a sheet's range, so one stray value in a far corner could exhaust the memory."""
    with open_archive(io.BytesIO(content), name) as archive:
        limits.check_whole(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', part.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                if columns * int(corner[2]) > limits.SHEET_CELLS:
                    raise AppraiserError(
                        f"{name} has a sheet that reaches {b''.join(corner.groups()).decode()}, and the limit is "
                        f"{limits.SHEET_CELLS:,} cells. Clear the cells outside the table."
                    )


def _read_largest_sheet(workbook: Any, name: str) -> pl.DataFrame:
    tops = [
        workbook.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=100, dtypes="string")
        for sheet in workbook.sheet_names
    ]
    tops = [top for top in tops if top.width]
    if not tops:
        raise AppraiserError(f"{name} is empty.")
    top = max(tops, key=lambda top: (top.visible == "visible", top.total_height * top.width))
    if len(tops) > 1:
        log.info(f"{name} has {len(tops)} sheets. Reading the largest, {top.name!r}.")
    limits.check_columns(top.width, name)

    rows = pl.DataFrame(top).fill_null("").rows()
    header = find_header(rows)
    note_header(header, rows, name)
    names = header.names
    if top.total_height == header.end:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    body = pl.DataFrame(workbook.load_sheet(top.name, header_row=None, skip_rows=header.end, schema_sample_rows=None))
    body.columns = names
    return pl.DataFrame(map(_narrowed, listings(body, header, name)))


def _narrowed(column: pl.Series) -> pl.Series:
    """A workbook stores 2014 as 2014.0, and a day as its midnight."""
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.cast(pl.Date)
    return column.replace("", None) if column.dtype == pl.String else column
