"""Weighing what the market says of a listing against what my own rows say. All prices here are logarithms."""

from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.market.matching import SAME

_ROUNDS = 12
#: Misses under this share of the mean miss count by their square, and larger ones by their size.
_SMALL_MISS = 0.3
_LEAST_ERROR = 1e-4


class Quotes(NamedTuple):
    """What the market says of each listing. None of it depends on my prices."""

    #: The market engine's estimate, the half width of its range, and whether it has seen the like.
    estimate: np.ndarray
    reach: np.ndarray
    is_familiar: np.ndarray
    #: That an offer is the same product, and the offers' price for my pack count. Without one, it is the estimate.
    probability: np.ndarray
    offered: np.ndarray
    #: The likeliest offer's row, or -1.
    offer: np.ndarray

    @property
    def is_known(self) -> np.ndarray:
        return self.is_familiar | (self.probability >= SAME)

    def take(self, rows: np.ndarray) -> "Quotes":
        return Quotes(*(column[rows] for column in self))

    def unmatched(self) -> "Quotes":
        return self._replace(probability=0 * self.probability)


class Prior(NamedTuple):
    """What a weight is taken to be before any row is seen, and its bounds."""

    mean: float
    deviation: float
    least: float = -np.inf
    most: float = np.inf


class Level(NamedTuple):
    """The market's price, moved to my level."""

    centre: Annotated[float, Key("centre")]
    shift: Annotated[float, Key("shift")]
    matched_shift: Annotated[float, Key("matched_shift")]
    #: How much steeper my prices are than the market's estimates, and than its offers.
    slope: Annotated[float, Key("slope")]
    matched_slope: Annotated[float, Key("matched_slope")]
    #: The share of an offer's distance from the estimate that is not believed.
    doubt: Annotated[float, Key("doubt")]

    @classmethod
    def fit(cls, quotes: Quotes, prices: np.ndarray, weights: np.ndarray) -> Self:
        centre = float(quotes.estimate.mean())
        start, terms = _level_terms(quotes, centre)
        priors = [Prior(0, 100), Prior(0, 0.2), Prior(0, 0.2, -1, 1), Prior(0, 0.05, -1, 1), Prior(0.1, 0.15, 0, 1)]
        return cls(centre, *least_absolute(terms, prices - start, weights, priors))

    def prices(self, quotes: Quotes) -> np.ndarray:
        start, terms = _level_terms(quotes, self.centre)
        return start + (terms * self[1:]).sum(axis=1)

    def estimate_weights(self, quotes: Quotes) -> np.ndarray:
        """How far each price moves with the market engine's estimate."""
        return (1 - quotes.probability) * (1 + self.slope) + quotes.probability * self.doubt


def _level_terms(quotes: Quotes, centre: float) -> tuple[np.ndarray, np.ndarray]:
    matched, estimate, offered = quotes.probability, quotes.estimate, quotes.offered
    slopes = (1 - matched) * (estimate - centre), matched * (offered - centre)
    terms = np.column_stack([np.ones(len(matched)), matched, *slopes, matched * (estimate - offered)])
    return (1 - matched) * estimate + matched * offered, terms


class Parts(NamedTuple):
    quotes: Quotes
    #: The estimate from my rows alone, and that of how far my price lies from the market's at my level.
    own: np.ndarray
    pattern: np.ndarray

    def take(self, rows: np.ndarray) -> "Parts":
        return Parts(self.quotes.take(rows), self.own[rows], self.pattern[rows])


class Blend(NamedTuple):
    level: Annotated[Level, Key("level")]
    #: Each for a listing without a matched offer, and with one.
    own: Annotated[tuple[float, float], Key("own")]
    pattern: Annotated[tuple[float, float], Key("pattern")]

    @classmethod
    def fit(cls, parts: Parts, prices: np.ndarray, weights: np.ndarray) -> Self:
        """From parts that were predicted without their rows."""
        level, matched = Level.fit(parts.quotes, prices, weights), parts.quotes.probability
        start = level.prices(parts.quotes)
        terms = [share * part for part in (parts.own - start, parts.pattern) for share in (1 - matched, matched)]
        priors = [Prior(0.1, 0.3, 0, 1), Prior(0, 0.1, 0, 1), Prior(0.3, 0.4, 0, 1), Prior(0.2, 0.4, 0, 1)]
        found = least_absolute(np.column_stack(terms), prices - start, weights, priors)
        return cls(level, (found[0], found[1]), (found[2], found[3]))

    def shares(self, quotes: Quotes) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weights for `own` and for `pattern`."""
        return np.interp(quotes.probability, (0, 1), self.own), np.interp(quotes.probability, (0, 1), self.pattern)

    def prices(self, parts: Parts) -> np.ndarray:
        own, pattern = self.shares(parts.quotes)
        return (1 - own) * self.level.prices(parts.quotes) + own * parts.own + pattern * parts.pattern


class Spread(NamedTuple):
    """The expected size of an error, as a sum of its sources."""

    least: Annotated[float, Key("least")]
    unmatched: Annotated[float, Key("unmatched")]
    reach: Annotated[float, Key("reach")]
    disagreement: Annotated[float, Key("disagreement")]

    @classmethod
    def fit(cls, quotes: Quotes, errors: np.ndarray, weights: np.ndarray) -> Self:
        priors = [Prior(0.1, 0.2, 0.1 * np.abs(errors).mean() + _LEAST_ERROR), *[Prior(0.1, 0.2, 0)] * 3]
        return cls(*least_absolute(_spread_terms(quotes), np.abs(errors), weights, priors))

    def expected_errors(self, quotes: Quotes) -> np.ndarray:
        return (_spread_terms(quotes) * self).sum(axis=1)


def _spread_terms(quotes: Quotes) -> np.ndarray:
    unmatched, disagreement = 1 - quotes.probability, quotes.probability * np.abs(quotes.offered - quotes.estimate)
    return np.column_stack([np.ones(len(unmatched)), unmatched, unmatched * quotes.reach, disagreement])


def least_absolute(terms: np.ndarray, targets: np.ndarray, weights: np.ndarray, priors: list[Prior]) -> list[float]:
    """The terms' most probable weights under Laplace errors, so that a wrong price or match moves them little."""
    from scipy.optimize import lsq_linear

    means, deviations, least, most = np.array(priors).T
    found = means.clip(least, most)
    for _ in range(_ROUNDS):
        misses = np.abs(targets - terms @ found)
        scale = np.average(misses, weights=weights) + _LEAST_ERROR
        roots = np.sqrt(weights / scale / np.maximum(misses, _SMALL_MISS * scale))
        matrix = np.vstack([terms * roots[:, None], np.diag(1 / deviations)])
        found = lsq_linear(matrix, np.append(targets * roots, means / deviations), (least, most), method="bvls").x
    return found.tolist()
