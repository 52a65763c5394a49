"""Answers for the newest training date, moved to the dates that were asked about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import polars as pl

from appraiser.curate import Plan
from appraiser.engine.explanation import Explanation, Reason
from appraiser.engine.stack.seen import with_caution
from appraiser.engine.stack.uncertainty import quantile_name
from appraiser.market.history import PriceHistory
from appraiser.model.rounding import to_decimals
from appraiser.runtime.progress import log
from appraiser.tables import dates

#: A date is beyond what the backtests tried if it lies this many of their lengths outside the data, and a month.
_STALE_LENGTHS, _STALE_YEARS = 2, 1 / 12
#: A smaller effect is noise to a reader. It is a share of the most that a date can add to the uncertainty.
_SLIGHTEST = 0.003


@dataclass(frozen=True)
class Dating:
    history: PriceHistory
    features: pl.DataFrame
    #: NaN for a row without a date.
    times: np.ndarray

    def appraisal(self, at_newest: pl.DataFrame, level: float, quantiles: Sequence[float]) -> pl.DataFrame:
        """The date's error is independent of the estimate's own, so the two reaches add as squares."""
        task, times = self.history.task, self.history.asked(self.times)
        change, deviation = self.history.adjustment(self.features, self.times)
        scaled = {each.name: task.to_scale(each.to_numpy()) for each in at_newest if each.dtype == pl.Float64}
        shares = {"low": (1 - level) / 2, "high": (1 + level) / 2} | {
            quantile_name(share): share for share in quantiles
        }
        for name, share in shares.items():
            own, added = scaled[name] - scaled["estimate"], NormalDist().inv_cdf(share) * deviation
            scaled[name] = scaled[name] + np.sign(added) * (np.hypot(own, added) - np.abs(own))
        if "expected" in scaled and task.is_positive:
            scaled["expected"] = scaled["expected"] + deviation**2 / 2
        moved = [pl.Series(name, task.from_scale(each + change), nan_to_null=True) for name, each in scaled.items()]
        return at_newest.with_columns(*moved, caution=self._cautions(at_newest["caution"], times))

    def _cautions(self, cautions: pl.Series, times: np.ndarray) -> pl.Series:
        history = self.history
        is_stale = history.distances(times) > max(_STALE_LENGTHS * history.forecast.length, _STALE_YEARS)
        return with_caution(
            cautions, is_stale, f"far from the training prices' dates, {history.oldest} to {history.newest}"
        )

    def as_of(self) -> pl.Series:
        """The date that each row is priced for, as text, which every kind of file holds."""
        return pl.select(as_of=dates.as_iso(pl.lit(pl.Series(self.history.asked(self.times))))).to_series()

    def note_undated(self) -> None:
        if np.isnan(self.times).any():
            note = f"Listings without a date are priced as of {self.history.newest}, the newest training date."
            log.info(f"{note} Ask for another with --as-of DATE.", extra={"topic": "undated"})

    def explanations(self, at_newest: list[Explanation], plan: Plan) -> list[Explanation]:
        """A comparable's price now moves as the listing's own does, and the date is one more reason."""
        history, task = self.history, self.history.task
        changes, moved = history.adjustment(self.features, self.times).change, []
        for explanation, change, day in zip(at_newest, changes, self.as_of(), strict=True):
            comparables = [
                each if each.value_now is None else replace(each, value_now=_moved(each.value_now, change, plan))
                for each in explanation.comparables
            ]
            reasons = list(explanation.reasons)
            if abs(change) > _SLIGHTEST * history.widest:
                effect = float(task.effect(task.from_scale(change), task.from_scale(np.zeros(()))))
                reasons.append(Reason(plan.date or "", f"{day}, against {history.newest}", effect))
                reasons.sort(key=lambda reason: -abs(reason.effect))
            moved.append(Explanation(comparables, reasons))
        return moved


def _moved(value: float, change: float, plan: Plan) -> float:
    moved = plan.task.from_scale(plan.task.to_scale(np.array(value)) + change)
    return float(to_decimals(moved, plan.target_spec.decimals) if plan.task.is_positive else moved)
