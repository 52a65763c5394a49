"""Cells whose formula was saved without its result. They count as empty, but a target may have none."""

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log

#: What such a cell reads as, in the manner of a spreadsheet's own #N/A.
UNCALCULATED = "#UNCALCULATED"


def note_uncalculated(table: pl.DataFrame, name: str) -> None:
    if counts := {column.name: count for column in table if (count := _count(column))}:
        tally = ", ".join(f"{count:,} in {column!r}" for column, count in counts.items())
        log.warning(f"{name} has formulas without a stored result, which count as empty: {tally}.")


def refuse_uncalculated(target: pl.Series) -> None:
    if count := _count(target):
        raise AppraiserError(
            f"{target.name!r} has formulas that were saved without their results, in {count:,} rows. "
            "Open the workbook in a spreadsheet, let it recalculate, and save it."
        )


def as_if_calculated(table: pl.DataFrame) -> pl.DataFrame:
    """With a figure in each such cell, so that no other column is taken for the target in its place."""
    return table.with_columns(column.replace(UNCALCULATED, "9.99") for column in table if _count(column))


def _count(column: pl.Series) -> int:
    return int((column == UNCALCULATED).sum()) if column.dtype == pl.String else 0
