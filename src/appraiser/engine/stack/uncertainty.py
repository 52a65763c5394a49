"""Each row's distribution of errors, and the ranges, quantiles and means that follow from it."""

from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from appraiser.engine.stack.intervals import Intervals, Scores, at_level, check_level
from appraiser.engine.stack.target import TargetScaler
from appraiser.runtime.progress import log

#: The mean is taken over this many evenly spaced quantiles.
_MEAN_QUANTILES = 200
#: In a log of sales, each product's held-out sales are at least this many.
_RESALES_COUNTED = 4


class Uncertainty(NamedTuple):
    """Where the training products are too few for an answer, it is NaN, and a note says so."""

    #: For complete rows and for partial ones.
    intervals: list[Intervals]
    scaler: TargetScaler
    #: Row for row. The first two are standardised.
    estimates: np.ndarray
    expected_errors: np.ndarray
    is_partial: np.ndarray
    is_variant: np.ndarray
    is_unfamiliar: np.ndarray
    #: Whether training had enough sales of its products for a range of their next one, however few they are.
    has_many_sales: bool = False

    def range(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        check_level(level)
        half_widths = self._errors([at_level(scores.absolute, level) for scores in self._scores]) + self._widening(
            (1 + level) / 2
        )
        half_widths += self._nan_unless_supported(level, f"{100 * level:g}% range")
        return self.scaler.in_units(self.estimates - half_widths), self.scaler.in_units(self.estimates + half_widths)

    def quantile(self, share: float) -> np.ndarray:
        check_level(share, "quantile")
        errors = self._errors([at_level(scores.signed, share) for scores in self._scores]) + self._widening(share)
        errors += self._nan_unless_supported(max(share, 1 - share), f"quantile {share:g}")
        return self.scaler.in_units(self.estimates + errors)

    def columns(self, quantiles: Sequence[float], expected: bool) -> dict[str, np.ndarray]:
        """The further columns that were asked for."""
        columns = {quantile_name(share): self.quantile(share) for share in quantiles}
        return columns | {"expected": self.mean()} if expected else columns

    def mean(self) -> np.ndarray:
        """No quantile may pass the training extremes, or the few largest errors would decide a price's mean."""
        total = np.zeros(len(self.estimates))
        for share in (np.arange(_MEAN_QUANTILES) + 0.5) / _MEAN_QUANTILES:
            errors = self._errors([at_level(scores.signed, share) for scores in self._scores])
            total += self.scaler.in_units(self.scaler.clip(self.estimates + errors))
        return total / _MEAN_QUANTILES + self._nan_unless_supported(0.5, "expected value")

    @property
    def _scores(self) -> list[Scores]:
        return [own for each in self.intervals for own in (each.new_products, each.new_variants or each.new_products)]

    def _errors(self, scores: list[float]) -> np.ndarray:
        """From one score for each of `_scores`."""
        return np.take(scores, 2 * self.is_partial + (self.is_variant & ~self.is_unfamiliar)) * self.expected_errors

    def _widening(self, share: float) -> np.ndarray:
        return self.is_unfamiliar * (self.intervals[0].unfamiliar_deviation * NormalDist().inv_cdf(share))

    def _nan_unless_supported(self, level: float, answer: str) -> np.ndarray:
        needed, had = self.intervals[0].products_needed(level), self.intervals[0].product_count
        is_resale = self.is_variant & ~self.is_unfamiliar & (self.has_many_sales and needed <= _RESALES_COUNTED * had)
        if (is_unsupported := (had < needed) & ~is_resale).any():
            _explain_missing(answer, needed, had)
        return np.where(is_unsupported, np.nan, 0.0)


def quantile_name(share: float) -> str:
    return f"q{100 * share:g}"


@cache
def _explain_missing(answer: str, needed: int, had: int) -> None:
    log.warning(
        f"There is no {answer}: it needs {needed:,} distinct products to learn from, and this model had {had:,}."
    )
