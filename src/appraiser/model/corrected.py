"""A model's estimates, ranges and explanations where it starts from the market's prices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from appraiser.engine.explanation import Comparable, Explanation, Reason, comparables
from appraiser.engine.explanation.reasons import reasons
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.intervals import Intervals
from appraiser.engine.stack.seen import noting_seen
from appraiser.engine.stack.trees import Trees
from appraiser.engine.stack.uncertainty import Uncertainty
from appraiser.model.blend import Parts, Quotes
from appraiser.model.correction import Correction
from appraiser.model.market import Market, usual_reaches

MINE = "mine"
_COMPARABLES, _REASONS = 5, 10
#: Of the comparables, this many are mine however alike the market's are.
_FEWEST_OF_MINE = 2
#: A smaller effect on the log price is noise to a reader.
_SLIGHTEST = 0.005


@dataclass(frozen=True)
class ShopComparable(Comparable):
    #: "mine", or the name of the market's file.
    shop: str


@dataclass(frozen=True, eq=False)
class CorrectedMarket:
    """A new variant of one of my products is left to `own`: its siblings' prices say more than any other shop's."""

    own: Engine
    market: Market
    correction: Correction

    @property
    def matched_by(self) -> list[str]:
        """My columns that the matcher reads."""
        return [name for names in self.market.roles.values() for name in names]

    def appraise(
        self,
        features: pl.DataFrame,
        quotes: Quotes,
        level: float,
        *,
        quantiles: Sequence[float] = (),
        expected: bool = False,
        cautions: pl.Series | None = None,
        times: np.ndarray | None = None,
    ) -> pl.DataFrame:
        """As `Engine.appraise`."""
        own = self.own
        values, _, is_variant, novelty, is_partial, is_seen = own.assess(features, times=times)
        causes = own.causes(novelty * ~quotes.is_known, cautions)
        parts = Parts(quotes, np.log(own.target.in_units(values[:, 0])), self.correction.pattern.estimates(features))
        prices, is_unfamiliar = self.correction.blend.prices(parts), causes.is_not_null().to_numpy()
        uncertainty = self._uncertainty(prices, quotes, is_partial, is_unfamiliar)
        outputs = np.exp(prices), *uncertainty.range(level), is_unfamiliar, noting_seen(causes, is_seen)
        columns: dict[str, Any] = dict(zip(own.task.outputs, outputs, strict=True))
        appraisal = pl.DataFrame(columns | uncertainty.columns(quantiles, expected), nan_to_null=True)
        if not (variants := pl.Series(is_variant & (novelty == 0))).any():
            return appraisal
        alone = own.appraise(features, level, quantiles=quantiles, expected=expected, cautions=cautions, times=times)
        return pl.DataFrame([column.zip_with(variants, appraisal[column.name]) for column in alone])

    def _uncertainty(
        self, prices: np.ndarray, quotes: Quotes, is_partial: np.ndarray, is_unfamiliar: np.ndarray
    ) -> Uncertainty:
        correction, neither = self.correction, np.zeros(len(prices), bool)
        widening = Intervals.unfamiliar_deviation * self.own.target.deviation
        intervals = Intervals(
            0.0, Trees.none(), correction.scores, None, correction.product_count, unfamiliar_deviation=widening
        )
        # The market knows prices beyond my own extremes, so these bound nothing.
        log_scale = replace(self.own.target, mean=0.0, deviation=1.0, lowest=-np.inf, highest=np.inf)
        # The held-out rows were complete. Lacking columns is taken to cost what it costs my own engine.
        reaches = usual_reaches(self.own) + 1e-9
        errors = correction.spread.expected_errors(quotes) * np.maximum(reaches.take(is_partial) / reaches[0], 1)
        return Uncertainty([intervals], log_scale, prices, errors, neither, neither, is_unfamiliar)

    def explain(self, features: pl.DataFrame, quotes: Quotes) -> list[Explanation]:
        mine, theirs = (comparables(engine, features, _COMPARABLES) for engine in (self.own, self.market.engine))
        return list(map(Explanation, map(self._comparables, mine, theirs), self._reasons(features, quotes)))

    @cached_property
    def _shops(self) -> dict[tuple[str, float], str]:
        offers = self.market.offers.select("name", "price", "source")
        return {(name or "", price): source for name, price, source in offers.reverse().iter_rows()}

    def _comparables(self, mine: list[Comparable], theirs: list[Comparable]) -> list[Comparable]:
        def nearest(found: list[Comparable], count: int) -> list[Comparable]:
            return sorted(found, key=lambda each: -each.similarity)[:count]

        mine = [ShopComparable(**vars(each), shop=MINE) for each in mine]
        theirs = [ShopComparable(**vars(each), shop=self._shops.get((each.title, each.value), "")) for each in theirs]
        kept, others = mine[:_FEWEST_OF_MINE], mine[_FEWEST_OF_MINE:] + theirs
        return nearest(kept + nearest(others, _COMPARABLES - len(kept)), _COMPARABLES)

    def _reasons(self, features: pl.DataFrame, quotes: Quotes) -> list[list[Reason]]:
        """A log price is a weighted sum of its parts, and so is the effect of a word on it."""
        blend, prediction = self.correction.blend, self.own.assess(features)
        is_blended = ~prediction.is_variant | (prediction.novelty != 0)
        own, pattern = blend.shares(quotes)
        market = (1 - own) * is_blended
        effects: list[dict[tuple[str, str], float]] = [defaultdict(float) for _ in range(len(features))]
        for engine, weights, to_log in (
            (self.own, 1 - market, np.log1p),
            (self.market.engine, market * blend.level.estimate_weights(quotes), np.log1p),
            (self.correction.pattern, pattern * is_blended, float),
        ):
            for row, found in enumerate(reasons(engine, features)):
                for reason in found:
                    effects[row][reason.column, reason.text] += weights[row] * to_log(reason.effect)
        by_offer = market * (blend.level.prices(quotes) - blend.level.prices(quotes.unmatched()))
        for row in np.flatnonzero(quotes.offer >= 0).tolist():
            offer = self.market.offers.row(int(quotes.offer[row]), named=True)
            name = offer["title"] or offer["barcode"] or offer["part_number"]
            effects[row][offer["source"], f"{quotes.probability[row]:.0%} likely match: {name}"] = by_offer[row]
        return list(map(_largest, effects))


def _largest(effects: dict[tuple[str, str], float]) -> list[Reason]:
    largest = sorted(effects.items(), key=lambda item: -abs(item[1]))[:_REASONS]
    return [Reason(*cause, float(np.expm1(effect))) for cause, effect in largest if abs(effect) > _SLIGHTEST]
