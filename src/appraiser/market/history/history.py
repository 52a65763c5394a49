"""What a dated table says about time, as a model keeps it."""

from dataclasses import dataclass, field, replace
from datetime import date
from statistics import NormalDist
from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.curate import Dataset
from appraiser.curate.tasks import Task
from appraiser.engine.keys import Key
from appraiser.engine.native.lapack import one_blas_thread
from appraiser.engine.stack.target import TargetScaler
from appraiser.market.history.backtests import Backtest, Forecast, backtest
from appraiser.market.history.hedonic import Hedonic
from appraiser.market.history.index import PriceIndex
from appraiser.market.history.recency import choose_half_life, recency_weights
from appraiser.tables import dates

#: However calm the data, prices years away are uncertain by ordinary inflation: this much of their logarithm a year.
_INFLATION = 0.03
#: Of a trend that is damped away, this share counts as uncertainty instead.
_UNCERTAIN_TREND = 0.5
#: Distance makes an estimate no more uncertain than this many of the targets' own deviations.
_WIDEST = 2
_BASKET_ROWS, _CURVE_POINTS = 2000, 200
#: A segment is drawn if it has this share of the rows.
_DRAWN_SHARE = 0.03


class Curve(NamedTuple):
    """The index of the whole market or of a segment: a ratio to the newest date's, or a difference if not of prices."""

    name: str
    dates: list[date]
    levels: list[float]
    rows: int


class Outlook(NamedTuple):
    """The whole market's index beyond the data, with its 80% band."""

    dates: list[date]
    levels: list[float]
    lows: list[float]
    highs: list[float]


class Adjustment(NamedTuple):
    """Row for row, on the task's scale: what a date adds to the estimate at the newest one, and how unsure that is."""

    change: np.ndarray
    deviation: np.ndarray


@dataclass(frozen=True, eq=False)
class PriceHistory:
    task: Task
    index: Annotated[PriceIndex, Key("index")]
    forecast: Annotated[Forecast, Key("forecast")]
    #: The most that distance adds to an estimate's deviation.
    widest: Annotated[float, Key("widest")]
    #: In years: how fast older rows lost weight in training, if they did.
    half_life: Annotated[float | None, Key("half_life")] = None
    #: These are for the report of a fit, and are not stored.
    backtests: list[Backtest] = field(default_factory=list)
    basket: pl.DataFrame = field(default_factory=pl.DataFrame)
    rows: int = 0

    @classmethod
    @one_blas_thread()
    def fit(cls, dataset: Dataset) -> Self | None:
        """None for a table without dates."""
        if dataset.times is None or np.isnan(dataset.times).all():
            return None
        dated, task = dataset.take(~np.isnan(dataset.times)), dataset.plan.task
        times, basket = (
            dataset.times[~np.isnan(dataset.times)],
            dated.features.gather_every(len(dated) // _BASKET_ROWS + 1),
        )
        scaler = TargetScaler.of_numbers(dated.targets.to_numpy(), task)
        targets = scaler.standardised(dated.targets.to_numpy()).astype(np.float64)
        index, widest = PriceIndex(float(times.min()), float(times.max()), []), _WIDEST * scaler.deviation
        if not np.ptp(times):
            return cls(task, index, Forecast(1.0, 0.0, 0.0, 0.0), widest, basket=basket, rows=len(dated))
        fit = Hedonic.fit(dated.features, dataset.plan.inputs, times, targets, dated.groups)
        forecast, backtests = backtest(fit, scaler.deviation)
        return cls(
            task, fit.index(scaler.deviation), forecast, widest, choose_half_life(fit), backtests, basket, len(dated)
        )

    @property
    def oldest(self) -> date:
        return dates.as_date(self.index.oldest)

    @property
    def newest(self) -> date:
        return dates.as_date(self.index.newest)

    @property
    def moves(self) -> bool:
        return bool(self.index.movements)

    def brought_to_newest(self, dataset: Dataset) -> Dataset:
        """The same rows, each with the price that it would have had at the newest date."""
        if not self.moves:
            return dataset
        change = self.index.change(dataset.features, _filled(dataset.times))
        prices = self.task.from_scale(self.task.to_scale(dataset.targets.to_numpy()) - change)
        return replace(dataset, targets=pl.Series(dataset.targets.name, prices))

    def weights(self, dataset: Dataset) -> np.ndarray | None:
        return recency_weights(self.index.newest - _filled(dataset.times), self.half_life) if self.half_life else None

    def asked(self, times: np.ndarray) -> np.ndarray:
        """The times at which rows are priced: the newest date for those that have none."""
        return np.where(np.isnan(times), self.index.newest, times)

    def distances(self, times: np.ndarray) -> np.ndarray:
        """How many years each time lies outside the data."""
        return np.abs(times - times.clip(self.index.oldest, self.index.newest))

    def adjustment(self, features: pl.DataFrame, times: np.ndarray) -> Adjustment:
        """A row without a time stays as the engine priced it."""
        asked = self.asked(times)
        change = self.index.change(features, asked) + self.forecast.trend(asked - self.index.newest)
        return Adjustment(change * ~np.isnan(times), self._deviations(self.distances(asked)))

    def _deviations(self, distances: np.ndarray) -> np.ndarray:
        undamped = np.abs(self.forecast.slope * distances - self.forecast.trend(distances))
        unforeseen = np.maximum(_UNCERTAIN_TREND * undamped, _INFLATION * distances * self.task.is_positive)
        return np.sqrt(self.forecast.variances(distances) + unforeseen**2).clip(max=self.widest)

    def curves(self, count: int = 4) -> list[Curve]:
        """The whole market's, and then those of the largest segments that move on their own."""
        times = np.unique(dates.whole_days(np.linspace(self.index.oldest, self.index.newest, _CURVE_POINTS)))
        curves = [self._curve("all", self.basket, times)]
        for movement in [movement for movement in self.index.movements if movement.columns][:1]:
            levels, ticks = movement.levels(self.basket), movement.clock.ticks(self.basket, times, self.index.newest)
            sizes = np.bincount(levels)
            for level in np.argsort(-sizes, kind="stable")[:count]:
                if sizes[level] >= _DRAWN_SHARE * len(levels):
                    since_first_sale = times[ticks >= movement.ticks[movement.starts[level]] - 0.5]
                    curves.append(
                        self._curve(movement.describe(level), self.basket.filter(levels == level), since_first_sale)
                    )
        return curves

    def count_segments(self) -> int:
        """Of which `curves` gives the largest."""
        movement = next((movement for movement in self.index.movements if movement.columns), None)
        return len(np.unique(movement.levels(self.basket))) if movement else 0

    def _curve(self, name: str, basket: pl.DataFrame, times: np.ndarray) -> Curve:
        levels = self.task.from_scale(self.index.of_basket(basket, times)).tolist()
        return Curve(name, list(map(dates.as_date, times)), levels, round(self.rows * len(basket) / len(self.basket)))

    def outlook(self) -> Outlook:
        times = np.unique(dates.whole_days(self.index.newest + np.linspace(0, 1.5 * self.forecast.length, 20)))
        horizons = (times - self.index.newest).clip(0)
        trend, reach = self.forecast.trend(horizons), NormalDist().inv_cdf(0.9) * self._deviations(horizons)
        lines = (self.task.from_scale(line).tolist() for line in (trend, trend - reach, trend + reach))
        return Outlook(list(map(dates.as_date, times)), *lines)


def _filled(times: np.ndarray | None) -> np.ndarray:
    """A training row without a date is taken to lie in the middle of the others."""
    assert times is not None
    return np.where(np.isnan(times), np.nanmedian(times), times)
