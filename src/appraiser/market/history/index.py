"""The price index: how far a listing's price at one date lies from its price at the newest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl

from appraiser.engine.keys import Key
from appraiser.engine.native.sparse import run_starts
from appraiser.market.history.walks import FittedWalk

#: No tidied cell holds these.
_BETWEEN_CELLS, _BETWEEN_NAMES = "\x1f", "\x1e"
_NAME_LENGTH = 200
#: The ticks in which an age grows by a factor of e.
_TICKS_AN_AGE = 12


def level_names(features: pl.DataFrame, columns: list[str]) -> pl.Series:
    """What each row has in these columns, as one text."""
    cells = [pl.col(name).str.head(_NAME_LENGTH).str.to_lowercase().fill_null("") for name in columns]
    joined = pl.concat_str(cells, separator=_BETWEEN_CELLS).str.replace_all(_BETWEEN_NAMES, " ")
    return features.select(joined).to_series()


class Clock(NamedTuple):
    """It ticks with the date or, if it has an `origin`, with a product's age: fast at first, and ever more slowly."""

    #: In years: the length of a tick, or the age up to which ticks are of about one length.
    period: Annotated[float, Key("period")]
    #: The column with the product's own date or year.
    origin: Annotated[str | None, Key("origin")] = None

    def ticks(self, features: pl.DataFrame, times: np.ndarray, newest: float) -> np.ndarray:
        """NaN for a product of unknown age."""
        if self.origin is None:
            return (times - newest) / self.period
        return _TICKS_AN_AGE * np.arcsinh((times - features[self.origin].to_numpy()) / self.period)


@dataclass(frozen=True)
class Movement:
    """A fitted walk. Between its knots it is linear, and beyond them flat."""

    #: The columns whose cells name a level. Without any, all rows share one.
    columns: Annotated[list[str], Key("columns")]
    names: Annotated[np.ndarray, Key("names", "uint8", ".name_bytes")]
    clock: Annotated[Clock, Key("clock")]
    ticks: Annotated[np.ndarray, Key("ticks", "int32", "knots", may_be_empty=False)]
    values: Annotated[np.ndarray, Key("values", "float32", "knots")]
    starts: Annotated[np.ndarray, Key("starts", "int64", "levels+1", bounds="knots")]

    @classmethod
    def of(cls, columns: list[str], names: list[str], clock: Clock, walk: FittedWalk) -> "Movement":
        """`names` are those of the walk's levels. Rows of unknown age are a second level, which is left out."""
        knots, joined = walk.knots, np.frombuffer(_BETWEEN_NAMES.join(names).encode(), np.uint8)
        sizes = np.bincount(knots.levels)[: max(len(names), 1)]
        ticks, values = knots.ticks[: sizes.sum()].astype(np.int32), walk.values[: sizes.sum()].astype(np.float32)
        return cls(columns, joined, clock, ticks, values, run_starts(sizes))

    @cached_property
    def level_numbers(self) -> dict[str, int]:
        return {name: level for level, name in enumerate(self.names.tobytes().decode().split(_BETWEEN_NAMES))}

    def levels(self, features: pl.DataFrame) -> np.ndarray:
        """-1 for one that training did not have."""
        if not self.columns:
            return np.zeros(len(features), int)
        return np.array([self.level_numbers.get(name, -1) for name in level_names(features, self.columns)], int)

    def describe(self, level: int) -> str:
        cells = list(self.level_numbers)[level].split(_BETWEEN_CELLS)
        return ", ".join(f"{column}: {cell or '(empty)'}" for column, cell in zip(self.columns, cells, strict=True))

    def at(self, levels: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        """0 for an unknown level or tick."""
        is_known, levels = (levels >= 0) & ~np.isnan(ticks), levels.clip(0)
        within = np.nan_to_num(ticks).clip(self.ticks[self.starts[levels]], self.ticks[self.starts[levels + 1] - 1])
        stride, places = self._end_to_end
        return np.interp(levels * stride + within, places, self.values) * is_known

    @cached_property
    def _end_to_end(self) -> tuple[float, np.ndarray]:
        """All levels' knots on one axis, so that one interpolation serves every row."""
        stride = np.ptp(self.ticks.astype(float)) + 1
        return stride, np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts)) * stride + self.ticks


class PriceIndex(NamedTuple):
    #: In years, as `tables.dates` counts them.
    oldest: Annotated[float, Key("oldest")]
    newest: Annotated[float, Key("newest")]
    movements: Annotated[list[Movement], Key("movements")]

    def levels(self, features: pl.DataFrame) -> list[np.ndarray]:
        return [movement.levels(features) for movement in self.movements]

    def change(self, features: pl.DataFrame, times: np.ndarray, levels: list[np.ndarray] | None = None) -> np.ndarray:
        """Each row's price at its time less its price at the newest, on the task's scale.

        A product that was not out yet is compared with its first day instead, which is more like any other's price.
        """
        change, newest = np.zeros(len(times)), np.full(len(times), self.newest)
        for movement, own in zip(self.movements, levels or self.levels(features), strict=True):
            then, now = (movement.clock.ticks(features, at, self.newest) for at in (times, newest))
            change += movement.at(own, then) - movement.at(own, np.maximum(now, 0))
        return change

    def of_basket(self, basket: pl.DataFrame, times: np.ndarray) -> np.ndarray:
        """The mean change of the same listings at each of these times, leaving out that products age."""
        means = np.zeros(len(times))
        for movement in self.movements:
            if movement.clock.origin is None:
                levels, counts = np.unique(movement.levels(basket), return_counts=True)
                ticks = np.append(movement.clock.ticks(basket, times, self.newest), 0)
                mean = counts @ movement.at(*np.broadcast_arrays(levels[:, None], ticks)) / len(basket)
                means += mean[:-1] - mean[-1]
        return means
