"""Prices as people write them. No price becomes zero."""

import numpy as np
import polars as pl

from appraiser.runtime.errors import AppraiserError

#: Where the training prices' decimals are not known: more than any estimate deserves, and few enough to read.
_DIGITS = 7


def rounded(appraisal: pl.DataFrame, decimals: int | None, ending: float | None = None) -> pl.DataFrame:
    """Prices with so many decimals or, given an `ending`, shop prices: .99 gives 19.99 and 99 gives 1,299."""
    if ending is not None and not 0 <= ending < 1e9:
        raise AppraiserError(f"Round to an ending such as .99, .95, 0 or 99, not {ending}.")

    def written(column: pl.Series) -> pl.Series:
        exact, how = column.to_numpy(), _direction(column.name)
        prices = to_decimals(exact, decimals)
        if ending is not None and column.name != "expected":  # a mean is for adding up, and not for a price tag
            step = 10.0 ** len(str(int(ending))) if ending >= 1 else 1.0
            ended = (how(((exact - ending) / step).round(9)) * step + ending).round(6)
            # A price below the first such ending keeps its value: 0.10 must not become 0.99.
            prices = np.where(exact < (ending or step), prices, ended)
        return pl.Series(column.name, prices, nan_to_null=True)

    return pl.DataFrame([written(column) if column.dtype == pl.Float64 else column for column in appraisal])


def _direction(name: str) -> np.ufunc:
    """To an ending: away from the median, for the ends of the range and for quantiles such as q10."""
    percent = float(name[1:]) if name.startswith("q") else {"low": 0, "high": 100}.get(name, 50)
    return np.floor if percent < 50 else np.ceil if percent > 50 else np.rint


def to_decimals(prices: np.ndarray, decimals: int | None) -> np.ndarray:
    """A price under the smallest step keeps two significant digits. Rounding a range outwards would raise its level."""
    magnitudes = np.floor(np.log10(np.maximum(prices, 1e-200)))
    if decimals is None:
        places = np.maximum(_DIGITS - 1 - magnitudes, 0)
    else:
        places = np.where(magnitudes < -decimals, 1 - magnitudes, decimals)
    scale = 10.0**places
    return np.rint((prices * scale).round(6)) / scale
