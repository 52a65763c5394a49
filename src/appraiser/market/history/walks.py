"""Random walks: for each level of a factor, a value that moves a little with every tick of a clock.

One shape serves a market's index (one level, ticking with the date), a segment's or a product's own course, a
category's fixed effect (a walk that never steps) and a smooth curve in a number (ticking with its rank). A walk's prior
precision is tridiagonal, so fitting it, and the likelihood of its variances, take linear time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

#: The variances that are tried, as multiples of the noise's: of a level's first value, and of its whole course.
_START_VARIANCES = 10.0 ** np.arange(-3, 6)
_COURSE_VARIANCES = 10.0 ** np.arange(-3, 4.1, 0.5)
#: A walk steps only if that gains this much log likelihood: less for a single curve, where a mistake costs little.
_LEAST_EVIDENCE, _LEAST_EVIDENCE_ALONE = 7, 3
#: The variance of a step that is taken to stay, as a multiple of the noise's.
_STAYING = 100


class Knots(NamedTuple):
    """The distinct pairs of level and tick, in order."""

    of_row: np.ndarray
    levels: np.ndarray
    ticks: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray, ticks: np.ndarray) -> Self:
        first, width = ticks.min(), np.ptp(ticks) + 1
        pairs, of_row = np.unique(levels * width + (ticks - first), return_inverse=True)
        return cls(of_row, pairs // width, pairs % width + first)

    @property
    def is_first(self) -> np.ndarray:
        return np.diff(self.levels, prepend=-1) != 0

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, len(self.levels))


class Precision(NamedTuple):
    """A symmetric tridiagonal matrix. The last of `beside` is 0, so that such matrices can be laid end to end."""

    diagonal: np.ndarray
    beside: np.ndarray

    @classmethod
    def of_ridge(cls, penalty: float, size: int) -> Self:
        return cls(np.full(size, float(penalty)), np.zeros(size))

    def times(self, values: np.ndarray) -> np.ndarray:
        return self.diagonal * values + self.beside * np.roll(values, -1) + np.roll(self.beside * values, 1)

    def factored(self, counts: np.ndarray) -> "Precision":
        """With `counts` added to the diagonal, as the L D L' that `solve` takes."""
        from scipy.linalg.lapack import dpttrf

        return Precision(*dpttrf(np.append(self.diagonal + counts, 1), self.beside)[:2])

    def solve(self, sums: np.ndarray) -> np.ndarray:
        from scipy.linalg.lapack import dpttrs

        return dpttrs(*self, np.append(sums, 0))[0][:-1]


class FittedWalk(NamedTuple):
    knots: Knots
    #: As multiples of the noise's variance. The second is that of one tick, and 0 for a walk that never steps.
    start_variance: float
    step_variance: float
    values: np.ndarray

    @property
    def of_rows(self) -> np.ndarray:
        return self.values[self.knots.of_row]

    @property
    def variances(self) -> np.ndarray:
        """Of each knot's value, given the one before it."""
        gaps = np.diff(self.knots.ticks, prepend=0)
        return np.where(self.knots.is_first, self.start_variance, self.step_variance * gaps)

    @property
    def precision(self) -> Precision:
        own = 1 / self.variances
        following = np.roll(own * ~self.knots.is_first, -1)
        return Precision(own + following, -following)


@dataclass(frozen=True, eq=False)
class Factor:
    """Each row's level, counted from 0, and its whole number of ticks."""

    levels: np.ndarray
    ticks: np.ndarray

    @cached_property
    def _fixed(self) -> Knots:
        return Knots.of(self.levels, np.zeros_like(self.ticks))

    @cached_property
    def _moving(self) -> Knots:
        return Knots.of(self.levels, self.ticks)

    def unfitted(self, start_variance: float) -> FittedWalk:
        """A walk that never steps, with every value 0."""
        return FittedWalk(self._fixed, start_variance, 0.0, np.zeros(len(self._fixed.levels)))

    def fit(self, residuals: np.ndarray, weights: np.ndarray, observations: int, may_step: bool) -> FittedWalk:
        """The walk whose variances make these residuals likeliest. They are worth so many `observations`."""
        squares = weights @ residuals**2

        def likeliest(knots: Knots, variances: list[tuple[float, float]]) -> tuple[float, FittedWalk]:
            counts, sums, fits = knots.sums(weights), knots.sums(weights * residuals), []
            for start, step in variances:
                walk = FittedWalk(knots, start, step, sums)
                factored = walk.precision.factored(counts)
                values = factored.solve(sums)
                unexplained = max(squares - sums @ values, 0) + 1e-9 * weights.sum()
                complexity = np.log(factored.diagonal).sum() + np.log(walk.variances).sum()
                fits.append((-(observations * np.log(unexplained) + complexity) / 2, walk._replace(values=values)))
            return max(fits, key=lambda fit: fit[0])

        without_steps, fixed = likeliest(self._fixed, [(start, 0.0) for start in _START_VARIANCES])
        if not may_step or len(self._moving.levels) == len(self._fixed.levels):
            return fixed
        if len(np.unique(self._moving.ticks)) == 2 and len(self._moving.levels) > 0.9 * len(residuals):
            # Two prices a level cannot tell a step from noise. A price that is set once a date is taken to stay.
            return likeliest(self._moving, [(_STAYING * (1 + fixed.start_variance), _STAYING / np.ptp(self.ticks))])[1]
        # A walk strays from its own mean by a sixth of its variance. That much less is noise, the unit of them all.
        starts, steps = fixed.start_variance * (1 + _COURSE_VARIANCES / 6), _COURSE_VARIANCES / np.ptp(self.ticks)
        _, moving = likeliest(self._moving, list(zip(starts, steps, strict=True)))
        starts = moving.start_variance * 10.0 ** np.arange(-4, 2)
        with_steps, moving = likeliest(self._moving, [(start, moving.step_variance) for start in starts])
        least = _LEAST_EVIDENCE if len(self._fixed.levels) > 1 else _LEAST_EVIDENCE_ALONE
        return moving if with_steps > without_steps + least else fixed
