"""Finding the text columns that state the target."""

from collections.abc import Callable

import numpy as np
import polars as pl

from appraiser.curate.arithmetic import FEWEST_ROWS, PROBE_ROWS
from appraiser.curate.profile import ColumnProfile
from appraiser.tables import cells


def quotes(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Text that states the target as a bare number, which no pattern can tell from other numbers."""
    if column.values is not None:
        return None
    own, others = _shares_stating(column, values, lambda figures, targets: cells.numbers(figures).to_numpy() == targets)
    return f"states the target in {own:.0%} of the rows" if own - others > 0.5 else None


def respells(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Text that states the target rounded or in another scale, as `9.7k` and `12 lakh` do."""
    if column.is_numeric or column.is_measure:
        return None
    own, others = _shares_stating(column, values, _has_leading_digits)
    return f"states the target in short in {own:.0%} of the rows" if own > 0.8 and own - others > 0.5 else None


def _has_leading_digits(figures: pl.Series, targets: np.ndarray) -> np.ndarray:
    """Whether each figure is its target, rounded or cut off, wherever the decimal point stands."""
    digits = figures.str.replace_all("[.,]", "").str.strip_chars("0").str.head(15)
    with np.errstate(all="ignore"):
        shift = digits.str.len_bytes().cast(pl.Float64).to_numpy() - 1 - np.floor(np.log10(np.abs(targets)))
        excess = np.abs(targets) * 10**shift - digits.cast(pl.Float64, strict=False).to_numpy()
    return (excess > -0.501) & (excess < 1)


def _shares_stating(
    column: ColumnProfile, values: np.ndarray, states: Callable[[pl.Series, np.ndarray], np.ndarray]
) -> tuple[float, float]:
    """The share of rows with a figure that `states` their own target, and with one that states another row's."""
    if not column.has_digits or len(np.unique(values)) < FEWEST_ROWS:
        return 0, 0
    rows = np.random.default_rng(0).permutation(len(values))[:PROBE_ROWS]
    figures = ColumnProfile(column.text.gather(rows), column.is_masked).figures
    found = pl.DataFrame({"row": range(len(rows)), "figure": figures}).explode("figure")
    at = found["row"].to_numpy()
    own, others = (len(set(at[states(found["figure"], values[order][at])])) for order in (rows, np.roll(rows, 1)))
    return own / len(rows), others / len(rows)
