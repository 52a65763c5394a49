"""A target's values, written with every digit that the user's own have."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from appraiser.curate.target import decimals_of
from appraiser.curate.tasks import Task
from appraiser.tables.formatting import format_money
from appraiser.views.text import isolated, shown

if TYPE_CHECKING:
    from appraiser.evaluation.leaderboard import Leaderboard

#: Enough for any amount that was typed, and too few to show a float's rounding.
_MOST_DIGITS = 12


@dataclass(frozen=True)
class Amounts:
    task: Task
    currency: str | None
    #: How many decimals the real values have. None for labels, and for values that were computed.
    decimals: int | None

    @classmethod
    def of(cls, board: Leaderboard) -> Self:
        return cls(board.task, board.currency, None if board.task.has_classes else decimals_of(pl.Series(board.truth)))

    def real(self, value: Any) -> str:
        """A listing's own value, as its file has it."""
        if self.task.has_classes or self.decimals is None:
            return self.estimated(value)
        return self._written(float(f"{value:.{_MOST_DIGITS}g}"), self.decimals)

    def estimated(self, value: Any) -> str:
        """An estimate or an error."""
        if self.task.has_classes:
            return shown(value, 60)
        places = self.places(value)
        return self._written(round(float(value), places), places)

    def places(self, size: float) -> int:
        """The decimals of an estimate of this size: those of the real values, and at least three digits in all."""
        three_digits = 2 - math.floor(math.log10(abs(size))) if size and np.isfinite(size) else 0
        # A difference that is a float's rounding would otherwise get seventeen decimals.
        three_digits = min(three_digits, _MOST_DIGITS if self.decimals is None else self.decimals + 3)
        if self.task.is_positive and three_digits == 1:
            three_digits = 2  # money has cents or none
        return max(three_digits, self.decimals if self.decimals is not None else 2 * (abs(size) < 1000))

    def _written(self, value: float, places: int) -> str:
        return isolated(format_money(value, self.currency if self.task.is_positive else None, places))
