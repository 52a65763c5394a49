"""How my own rows correct the market's prices, learned and calibrated on those of them that were held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser import curate
from appraiser.curate import Dataset
from appraiser.curate.tasks import NUMBER, Task
from appraiser.engine.keys import Key
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.fitting import FEWEST_ROWS, fit_engine
from appraiser.engine.stack.folds import numbered, once_each
from appraiser.engine.stack.intervals import Scores
from appraiser.model.blend import Blend, Level, Parts, Quotes, Spread
from appraiser.runtime.threads import Executor

NO_HELP = "The market's prices did not help on your held-out rows, so they are not used."
_FOLDS = 4
#: No further fold is held out once this many products have been.
_ENOUGH_PRODUCTS = 800
#: The market must cut the held-out error by this share and, if it knows few of my listings, by these standard errors.
_LEAST_GAIN, _LEAST_STANDARD_ERRORS = 0.01, 1.5
_BLEND_FOLDS = 8


@dataclass(frozen=True)
class Correction:
    blend: Annotated[Blend, Key("blend")]
    spread: Annotated[Spread, Key("spread")]
    scores: Annotated[Scores, Key("scores")]
    product_count: Annotated[int, Key("products")]
    #: It predicts how far my log price lies from the market's at my level.
    pattern: Engine

    @classmethod
    def fit(
        cls, dataset: Dataset, quotes: Quotes, seed: int, pool: Executor | None, encoder: Encoder | None = None
    ) -> Self | None:
        """None if the market does not help."""
        if len(np.unique(dataset.groups)) < _FOLDS:
            return None

        def learn(rows: np.ndarray, targets: np.ndarray, task: Task) -> Engine:
            features, groups = dataset.features[rows], dataset.groups[rows]
            return fit_engine(features, targets, task, dataset.plan.inputs, groups, seed, pool=pool, encoder=encoder)

        prices, products = np.log(dataset.targets.to_numpy()), numbered(dataset.groups)
        rows, own, pattern = map(np.concatenate, zip(*_out_of_fold(dataset, quotes, learn, seed), strict=True))
        held_out = _HeldOut(Parts(quotes.take(rows), own, pattern), prices[rows], numbered(products[rows]))
        errors, weights = held_out.errors(), once_each(held_out.products)
        if not held_out.gains_by(errors):
            return None
        blend = Blend.fit(held_out.parts, held_out.prices, weights)
        spread, count = Spread.fit(held_out.parts.quotes, errors, weights), int(held_out.products.max()) + 1
        scores = Scores.of(errors / spread.expected_errors(held_out.parts.quotes), weights, count)
        residuals = prices - blend.level.prices(quotes)
        return cls(blend, spread, scores, count, learn(np.arange(len(dataset)), residuals, NUMBER))


def _out_of_fold(
    dataset: Dataset, quotes: Quotes, learn: Callable[[np.ndarray, np.ndarray, Task], Engine], seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each fold's rows, with their `own` and `pattern` parts from the other folds."""
    folds, targets = curate.folds(dataset, _FOLDS, seed), dataset.targets.to_numpy()
    prices, weights = np.log(targets), once_each(numbered(dataset.groups))
    for fold in range(_FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(seen) < FEWEST_ROWS:
            yield unseen, np.full(len(unseen), np.median(prices[seen])), np.zeros(len(unseen))
            continue
        residuals = prices - Level.fit(quotes.take(seen), prices[seen], weights[seen]).prices(quotes)
        own = learn(seen, targets[seen], dataset.plan.task).estimates(dataset.features[unseen])
        yield unseen, np.log(own), learn(seen, residuals[seen], NUMBER).estimates(dataset.features[unseen])
        if weights[folds <= fold].sum() >= _ENOUGH_PRODUCTS:
            return


class _HeldOut(NamedTuple):
    parts: Parts
    prices: np.ndarray
    products: np.ndarray

    def errors(self) -> np.ndarray:
        """Each row's, under a blend that was fitted without its product."""
        errors, folds, weights = np.empty(len(self.prices)), self.products % _BLEND_FOLDS, once_each(self.products)
        for fold in np.unique(folds):
            seen, unseen = folds != fold, folds == fold
            blend = Blend.fit(self.parts.take(seen), self.prices[seen], weights[seen])
            errors[unseen] = self.prices[unseen] - blend.prices(self.parts.take(unseen))
        return errors

    def gains_by(self, errors: np.ndarray) -> bool:
        """Whether these errors beat my rows' alone, and also a blend with a market that has one price for all.

        Merely shrinking a small model towards its mean may gain something, which is no merit of the market's.
        """
        flat = self.parts.quotes.unmatched()._replace(estimate=np.zeros(len(errors)))
        rivals = self.prices - self.parts.own, self._replace(parts=self.parts._replace(quotes=flat)).errors()
        weights = once_each(self.products)
        with_market, *without = (np.bincount(self.products, np.abs(each) * weights) for each in (errors, *rivals))
        alone = min(without, key=np.sum)
        gains = alone - with_market
        is_related = np.average(self.parts.quotes.is_known, weights=weights) > 0.5
        noise = 0 if is_related else _LEAST_STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > max(_LEAST_GAIN * alone.mean(), noise))
