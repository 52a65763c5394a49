"""Refusing a fit that would run out of memory, before it starts."""

from pathlib import Path

import polars as pl
import psutil

from appraiser.engine.cells import LONGEST_CELL
from appraiser.engine.index import MOST_ROWS
from appraiser.errors import AppraiserError

#: Peak use, as measured by benchmarks/scale.py and rounded up.
_BASE_BYTES, _BYTES_PER_ROW, _BYTES_PER_CELL, _BYTES_PER_TEXT_BYTE, _BYTES_PER_CLASS = 2e8, 1500, 80, 20, 24
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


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
    most_rows = min(int(max(available - _BASE_BYTES, 0) / per_row), MOST_ROWS)
    if features.height > most_rows:
        needed = _BASE_BYTES + per_row * features.height
        raise AppraiserError(
            f"Learning from {features.height:,} such rows needs about {needed / 1e9:.1f} GB, and {available / 1e9:.1f} "
            f"GB is free. Up to {most_rows:,} rows would fit: choose some with --where, or leave out a long column."
        )


def _available_bytes() -> int:
    available: int = psutil.virtual_memory().available
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.is_file() else ""
    return min(available, int(limit) - psutil.Process().memory_info().rss) if limit.isdigit() else available
