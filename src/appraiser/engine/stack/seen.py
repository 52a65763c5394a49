"""Recognising the training rows, whose estimates partly repeat their own targets."""

import numpy as np
import polars as pl

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.words import hash_bytes, mix
from appraiser.engine.native.compiling import compiled
from appraiser.runtime.progress import log

_SEEN = "a training row, so the estimate partly repeats its known value"
#: Where more rows than this equal another by chance, a new row may well do so too.
_MOST_CHANCE_SHARE, _MOST_CHANCE_SHARE_WITH_TEXT = 0.05, 0.2


def remembered_rows(cells: Cells, columns: Columns, targets: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """The rows' distinct hashes in order, or none for a table in which equal rows are chance.

    With `times`, the same listing on another day is another row.
    """
    hashes = hash_rows(cells, times)
    rows = pl.DataFrame({"hash": hashes, "target": targets})
    if all(columns.is_category):
        is_chance, most = pl.col("hash").is_duplicated(), _MOST_CHANCE_SHARE
    else:  # the same text with the same target is one listing, given twice
        is_chance, most = pl.col("target").n_unique().over("hash") > 1, _MOST_CHANCE_SHARE_WITH_TEXT
    if rows.select(is_chance.mean()).item() > most:
        return hashes[:0]
    return np.unique(hashes[cells.is_filled.any(axis=1)])


def is_among(remembered: np.ndarray, cells: Cells, times: np.ndarray | None = None) -> np.ndarray:
    if not len(remembered):
        return np.zeros(cells.height, bool)
    hashes = hash_rows(cells, times)
    return remembered.take(remembered.searchsorted(hashes), mode="clip") == hashes


def noting_seen(cautions: pl.Series, is_seen: np.ndarray) -> pl.Series:
    return with_caution(cautions, is_seen, _SEEN)


def with_caution(cautions: pl.Series, is_meant: np.ndarray, caution: str) -> pl.Series:
    rows = np.flatnonzero(is_meant)
    return cautions.clone().scatter(rows, (cautions[rows] + "; ").fill_null("") + caution) if len(rows) else cautions


def warn_of_seen_rows(appraisal: pl.DataFrame) -> None:
    cautions = appraisal["caution"]
    if cautions.count() and cautions.str.contains(_SEEN, literal=True).any():
        log.warning(
            "The model was trained on rows given here (see the column caution), so their estimates partly repeat "
            "their known values. To check those values, use: appraiser audit FILE",
            extra={"topic": "training rows"},
        )


def hash_rows(cells: Cells, times: np.ndarray | None = None) -> np.ndarray:
    numbers = cells.numbers if times is None else np.column_stack([cells.numbers, times])
    # One bit pattern for every NaN, and one for both zeros.
    return _hash_cells(cells, np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64))


@compiled
def _hash_cells(cells: Cells, number_bits: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(number_bits), np.uint64)
    for row in range(len(hashes)):
        for column in range(cells.starts.shape[1]):
            hashes[row] = mix(hashes[row], hash_bytes(cells.text, cells.starts[row, column], cells.ends[row, column]))
        for bits in number_bits[row]:
            hashes[row] = mix(hashes[row], bits)
    return hashes
