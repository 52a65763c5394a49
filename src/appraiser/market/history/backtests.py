"""Beyond the newest date: how much of a trend goes on, and how fast ranges widen, as rolling backtests show."""

from dataclasses import replace
from datetime import date
from statistics import NormalDist
from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.market.history.hedonic import Block, Hedonic, solve
from appraiser.tables import dates

#: Each backtest knows this share of the rows, and is asked about the next `_ASKED_SHARE` of them.
_KNOWN_SHARES, _ASKED_SHARE = (0.5, 0.6, 0.7, 0.78, 0.85, 0.92), 0.15
_LEVEL = 0.8
_DEVIATIONS = NormalDist().inv_cdf((1 + _LEVEL) / 2)
#: A trend is measured over this many backtests' lengths, and fades over as many.
_TREND_LENGTHS = 2
_BASKET_ROWS = 500
#: A listing is sold a while after it is priced, so even the newest date's range allows for this share of a backtest.
_LEAST_HORIZON = 1 / 3


class Backtest(NamedTuple):
    """The index was cut at `origin`, and asked about the rows up to `end`. Errors are on the task's scale."""

    origin: date
    end: date
    rows: int
    bias: float
    error: float
    coverage: float


class Forecast(NamedTuple):
    """Times are in years, and the rest on the task's scale."""

    #: The usual length of a backtest.
    length: Annotated[float, Key("length")]
    #: The market's recent change in a year, and the share of it that backtests saw go on.
    slope: Annotated[float, Key("slope")]
    persistence: Annotated[float, Key("persistence")]
    #: The variance that a year adds to an estimate's error.
    variance: Annotated[float, Key("variance")]

    def trend(self, horizons: np.ndarray) -> np.ndarray:
        fading = _TREND_LENGTHS * self.length
        return self.persistence * self.slope * fading * -np.expm1(-horizons.clip(0) / fading)

    def variances(self, horizons: np.ndarray) -> np.ndarray:
        return self.variance * np.hypot(horizons, _LEAST_HORIZON * self.length)


class _Window(NamedTuple):
    origin: float
    slope: float
    #: Row for row. The errors are the truth less a forecast without a trend.
    horizons: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    #: How far a range must reach for these rows if the index is known.
    noise: float

    @classmethod
    def of(cls, fit: Hedonic, origin: float, end: float, length: float) -> Self:
        is_asked, residuals = (fit.times > origin) & (fit.times <= end), fit.residuals
        # What a level was worth when it first appeared counts as known: that is the engine's to estimate.
        walks = [fit.walks[at] for at in fit.moving]
        firsts = [walk.values[walk.knots.is_first][walk.knots.levels] for walk in walks]
        courses = residuals + fit.slope.of_rows
        courses += sum((walk.values - first)[walk.knots.of_row] for walk, first in zip(walks, firsts, strict=True))
        steady, *blocks = solve(
            [fit.slope, *map(Block.of, walks)], courses, fit.weights * (fit.times <= origin), from_zero=True
        )
        known = list(fit.walks)
        for at, block in zip(fit.moving, blocks, strict=True):
            known[at] = known[at]._replace(values=block.values)
        errors = courses - sum(block.of_rows for block in blocks) - steady.values.sum() * (origin - fit.times.mean())
        slope = recent_slope(replace(fit, walks=known, slope=steady), origin, length)
        noise = float(np.quantile(np.abs(residuals[is_asked]), _LEVEL))
        return cls(origin, slope, fit.times[is_asked] - origin, errors[is_asked], fit.weights[is_asked], noise)

    def trend(self, forecast: Forecast) -> np.ndarray:
        return forecast._replace(slope=self.slope).trend(self.horizons)

    def scored(self, forecast: Forecast, scale: float) -> Backtest:
        errors = self.trend(forecast) - self.errors
        is_covered = errors**2 <= self.noise**2 + _DEVIATIONS**2 * forecast.variances(self.horizons) + 1e-12
        days = dates.as_date(self.origin), dates.as_date(self.origin + self.horizons.max())
        scores = scale * np.median(errors), scale * np.sqrt(np.mean(errors**2)), is_covered.mean()
        return Backtest(*days, len(errors), *map(float, scores))


def recent_slope(fit: Hedonic, origin: float, length: float) -> float:
    """How fast the prices of the last rows before `origin` had been moving."""
    known = np.flatnonzero(fit.times <= origin)
    basket = fit.features[known[np.argsort(fit.times[known], kind="stable")[-_BASKET_ROWS:]]]
    times = np.linspace(max(origin - _TREND_LENGTHS * length, fit.times.min()), origin, 20)
    return float(np.polyfit(times - origin, fit.index().of_basket(basket, times), 1)[0]) if np.ptp(times) else 0.0


def backtest(fit: Hedonic, scale: float) -> tuple[Forecast, list[Backtest]]:
    """`scale` turns standardised values into those of the task's scale."""
    spans = _spans(fit.times)
    length = float(np.median([end - origin for origin, end in spans.items()]))
    if not fit.moves:
        return Forecast(length, 0.0, 0.0, 0.0), []
    windows = [_Window.of(fit, origin, end, length) for origin, end in spans.items()]
    unit = Forecast(length, recent_slope(fit, fit.times.max(), length), persistence=1.0, variance=1.0)
    forecast = unit._replace(persistence=_persistence(windows, unit))
    # The variance at which each row would just be covered.
    needed = [
        ((each.errors - each.trend(forecast)) ** 2 - each.noise**2) / _DEVIATIONS**2 / unit.variances(each.horizons)
        for each in windows
    ]
    forecast = forecast._replace(variance=max(float(np.quantile(np.concatenate(needed), _LEVEL)), 0.0))
    in_units = forecast._replace(slope=forecast.slope * scale, variance=forecast.variance * scale**2)
    return in_units, [window.scored(forecast, scale) for window in windows]


def _spans(times: np.ndarray) -> dict[float, float]:
    """Each backtest's origin and end. Between them is at least one date."""
    distinct, spans = np.unique(times), {}
    for share in _KNOWN_SHARES:
        origin, end = np.quantile(times, [share, min(share + _ASKED_SHARE, 1)], method="lower")
        origin = min(origin, distinct[-2])
        spans[float(origin)] = float(max(end, distinct[distinct.searchsorted(origin) + 1]))
    return spans


def _persistence(windows: list[_Window], unit: Forecast) -> float:
    """By least squares over the backtests' means. They are few, so one more is added in which half went on."""
    trends = np.array([np.average(each.trend(unit), weights=each.weights) for each in windows])
    moves = np.array([np.average(each.errors, weights=each.weights) for each in windows])
    prior = np.mean(trends**2) + np.mean(moves**2) + 1e-12
    return float(np.clip((trends @ moves + prior / 2) / (trends @ trends + prior), 0, 1))
