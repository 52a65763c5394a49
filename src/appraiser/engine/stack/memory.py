"""Refusing a fit that would run out of memory, before it starts."""

from bisect import bisect
from pathlib import Path

import polars as pl
import psutil

from appraiser.engine.features.cells import LONGEST_CELL
from appraiser.engine.features.index import MOST_ROWS
from appraiser.runtime.errors import AppraiserError

#: Peak use, as measured on tall, wide, wordy and many-class tables, and rounded up.
_BYTES_PER_ROW, _BYTES_PER_CELL, _BYTES_PER_TEXT_BYTE, _BYTES_PER_CLASS = 1500, 80, 20, 32
#: The kernel and the weights take room that grows only over the first rows.
_BASE_BYTES, _BYTES_PER_FIRST_ROW, _FIRST_ROWS = 10**8, 80_000, 5000
#: In versions 2 and 1 of Linux's control groups.
_CONTAINER_LIMITS = Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(features: pl.DataFrame, class_count: int) -> None:
    lengths = features.select(pl.col(pl.String).str.len_bytes().clip(0, LONGEST_CELL).mean().fill_null(0))
    text_bytes = sum(column.item() for column in lengths.get_columns())
    per_row = (
        _BYTES_PER_ROW
        + _BYTES_PER_CELL * features.width
        + _BYTES_PER_TEXT_BYTE * text_bytes
        + _BYTES_PER_CLASS * class_count
    )
    available = _available_bytes()

    def needed(rows: int) -> int:
        return _BASE_BYTES + int(per_row * rows) + _BYTES_PER_FIRST_ROW * min(rows, _FIRST_ROWS)

    most_rows = bisect(range(1, MOST_ROWS + 1), available, key=needed)
    if features.height > most_rows:
        raise AppraiserError(
            f"Learning from {features.height:,} such rows needs about {needed(features.height) / 1e9:.1f} GB, and "
            f"{available / 1e9:.1f} GB is free. Up to {most_rows:,} rows would fit: choose some with --where, or leave "
            "out a long column."
        )


def _available_bytes() -> int:
    limits = [file.read_text().strip() for file in _CONTAINER_LIMITS if file.is_file()]
    left = [int(limit) - psutil.Process().memory_info().rss for limit in limits if limit.isdigit()]
    return min([psutil.virtual_memory().available, *left])
