"""A hedonic regression: a price is the sum of what the item is and of how the market stood when it was seen.

Both are fitted together, so a month in which dearer things were sold is no rise in prices.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.market.history.index import Movement, PriceIndex
from appraiser.market.history.terms import Term, date_clock, terms_of, word_matrix
from appraiser.market.history.walks import FittedWalk, Knots, Precision

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Each round chooses every walk's variances given the others' values, and then solves for all values.
_ROUNDS = 3
_ITERATIONS, _TOLERANCE = 40, 1e-4
#: A row counts ever less beyond this many root mean squares from its fit, so that a slipped point moves no index.
#: Among steady prices any real change lies that far out, so it must also be this many of the targets' deviations.
_OUTLYING, _LEAST_OUTLYING = 3, 1.5
#: In standard errors.
_CLEAR_SLOPE = 2.3


class Block(NamedTuple):
    """Some columns of a regression, their prior, and the coefficients found so far."""

    matrix: "csr_array"
    precision: Precision
    values: np.ndarray

    @classmethod
    def of(cls, walk: FittedWalk) -> Self:
        from scipy.sparse import csr_array

        height = len(walk.knots.of_row)
        indicators = np.ones(height), walk.knots.of_row, np.arange(height + 1)
        return cls(csr_array(indicators, shape=(height, len(walk.values))), walk.precision, walk.values)

    @classmethod
    def none(cls, height: int) -> Self:
        from scipy.sparse import csr_array

        return cls(csr_array((height, 0)), Precision.of_ridge(1, 0), np.zeros(0))

    @property
    def of_rows(self) -> np.ndarray:
        return self.matrix @ self.values


def solve(blocks: list[Block], targets: np.ndarray, weights: np.ndarray, from_zero: bool = False) -> list[Block]:
    """Penalised least squares, by conjugate gradients. Each block's own exact solution is the preconditioner.

    It starts from the blocks' values, or `from_zero` if those know rows that this fit must not.
    """
    from scipy.sparse import hstack
    from scipy.sparse.linalg import LinearOperator, cg

    is_used = weights > 0
    matrix, targets, weights = hstack([b.matrix for b in blocks], "csr")[is_used], targets[is_used], weights[is_used]
    prior = Precision(*map(np.concatenate, zip(*(block.precision for block in blocks), strict=True)))
    shape, transposed = (matrix.shape[1],) * 2, matrix.T
    values, _ = cg(
        LinearOperator(
            shape, lambda values: transposed @ (weights * (matrix @ values)) + prior.times(values), dtype=float
        ),
        transposed @ (weights * targets),
        x0=None if from_zero else np.concatenate([block.values for block in blocks]),
        M=LinearOperator(shape, prior.factored(transposed.power(2) @ weights).solve, dtype=float),
        rtol=_TOLERANCE,
        maxiter=_ITERATIONS,
    )
    parts = np.split(values, np.cumsum([len(block.values) for block in blocks])[:-1])
    return [block._replace(values=part) for block, part in zip(blocks, parts, strict=True)]


@dataclass(frozen=True, eq=False)
class Hedonic:
    features: pl.DataFrame
    times: np.ndarray
    #: Standardised.
    targets: np.ndarray
    groups: np.ndarray
    weights: np.ndarray
    terms: list[Term]
    #: For each term, how many prices are separate evidence on it.
    observations: list[int]
    walks: list[FittedWalk]
    words: Block
    #: The market's steady change, which few rows show sooner than any walk. Without one it has no column.
    slope: Block

    @classmethod
    def fit(
        cls, features: pl.DataFrame, roles: dict[str, str], times: np.ndarray, targets: np.ndarray, groups: np.ndarray
    ) -> Self:
        terms, matrix = terms_of(features, roles, times, targets), word_matrix(features, roles)
        # A product's variants on one day are one price's worth of evidence, except on what tells them apart.
        sales = Knots.of(groups, terms[0].factor.ticks).of_row
        observations = [len(Knots.of(sales, term.factor.levels).levels) for term in terms]
        words = Block(matrix, Precision.of_ridge(1, matrix.shape[1]), np.zeros(matrix.shape[1]))
        # At first nothing moves with time, so that a movement has to explain what the items themselves cannot.
        fit = cls(
            features,
            times,
            targets,
            groups,
            np.ones(len(times)),
            terms,
            observations,
            [],
            words,
            Block.none(len(times)),
        )._refitted(may_move=False)
        for _ in range(_ROUNDS):
            squares = fit.residuals**2
            weights = 1 / np.maximum(squares / max(_OUTLYING**2 * squares.mean(), _LEAST_OUTLYING**2), 1) ** 2
            fit = replace(fit, weights=weights)._refitted(may_move=True)
            if not fit.moves:
                break
        return fit

    @property
    def residuals(self) -> np.ndarray:
        return self.targets - self.words.of_rows - self.slope.of_rows - sum(walk.of_rows for walk in self.walks)

    @property
    def moving(self) -> list[int]:
        """The terms that move with time."""
        return [at for at, walk in enumerate(self.walks) if walk.step_variance and self.terms[at].clock]

    @property
    def moves(self) -> bool:
        return bool(self.moving or len(self.slope.values))

    @property
    def centred_times(self) -> np.ndarray:
        return self.times - self.times.mean()

    def _slope(self, residuals: np.ndarray) -> Block:
        """Shrunk by as much as noise could have made of it."""
        from scipy.sparse import csr_array

        times, weights = self.centred_times, self.weights
        moment, information = weights @ (times * residuals), weights @ times**2
        variance = np.average((residuals - moment / information * times) ** 2, weights=weights) + 1e-9
        if (evidence := moment**2 / information / variance * self.observations[0] / len(times)) < _CLEAR_SLOPE**2:
            return Block.none(len(times))
        penalty = information / (evidence - 1)
        return Block(
            csr_array(times[:, None]), Precision.of_ridge(penalty, 1), np.array([moment / (information + penalty)])
        )

    def _refitted(self, may_move: bool) -> Self:
        walks, residuals = [], self.residuals + self.slope.of_rows
        slope = self._slope(residuals) if may_move else self.slope
        residuals -= slope.of_rows
        for at, term in enumerate(self.terms):
            residuals = residuals + self.walks[at].of_rows if self.walks else residuals
            walks.append(
                term.factor.fit(residuals, self.weights, self.observations[at], may_step=may_move or term.clock is None)
            )
            residuals = residuals - walks[-1].of_rows
        # Where a product's own effect takes most of the noise, its words have the more to explain.
        penalty = 0.5 / (1 + walks[-1].start_variance)
        words = self.words._replace(precision=Precision.of_ridge(penalty, len(self.words.values)))
        words, slope, *blocks = solve([words, slope, *map(Block.of, walks)], self.targets, self.weights)
        walks = [walk._replace(values=block.values) for walk, block in zip(walks, blocks, strict=True)]
        return replace(self, walks=walks, words=words, slope=slope)

    def index(self, scale: float = 1.0) -> PriceIndex:
        """`scale` turns standardised values into those of the task's scale."""
        movements = []
        if len(self.slope.values):
            market, clock = self.terms[0].factor, date_clock(self.times)
            ends = Knots.of(np.zeros(2, int), np.array([market.ticks.min(), 0]))
            line = FittedWalk(ends, 0, 0, ends.ticks * clock.period * self.slope.values * scale)
            movements.append(Movement.of([], [], clock, line))
        for term, walk in ((self.terms[at], self.walks[at]) for at in self.moving):
            assert term.clock
            scaled = walk._replace(values=walk.values * scale)
            movements.append(Movement.of(list(term.columns), list(term.names), term.clock, scaled))
        return PriceIndex(float(self.times.min()), float(self.times.max()), movements)
