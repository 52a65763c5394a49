"""Other shops' prices as a model keeps them: an engine that learned them, and the offers that listings may match."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.intervals import at_level
from appraiser.engine.stack.regression import RegressionStacker
from appraiser.market import pairs
from appraiser.market.columns import Roles
from appraiser.market.distinct import IDENTITY
from appraiser.market.files import ShopFile
from appraiser.market.matching import match_each
from appraiser.model.blend import Quotes

#: The roles of the columns that the matcher reads.
MATCHED_ROLES = *IDENTITY, "description", "pack"
#: `name` is the offer's title as a comparable, and `source` its file.
OFFER_SCHEMA = dict.fromkeys((*IDENTITY, "description", "name", "source"), pl.String) | {"price": pl.Float64}
#: An offer counts towards a listing's price if it has this share of the best offer's probability.
_NEAR_BEST = 0.5
_LEAST_PROBABILITY = 0.02


@dataclass(frozen=True, eq=False)
class Market:
    #: It reads those of my features that the market has too.
    engine: Engine
    offers: pl.DataFrame
    #: My columns for each of `MATCHED_ROLES` that I have.
    roles: Roles

    @cached_property
    def _searchable(self) -> pairs.Market:
        return pairs.Market.of(self.offers)

    def quote(self, table: pl.DataFrame, features: pl.DataFrame) -> Quotes:
        """My prices are not read, so that a wrong one can neither hide its match nor cause one."""
        values, errors, _, novelty, is_partial, _ = self.engine.assess(features)
        scaler = self.engine.target
        estimate = scaler.mean + scaler.deviation * values[:, 0]
        scores = usual_reaches(self.engine).take(is_partial)
        probability, offered, offer = np.zeros(len(table)), estimate.copy(), np.full(len(table), -1)
        if len(table):
            rows, *found = self._matched(table)
            probability[rows], offered[rows], offer[rows] = found
        return Quotes(estimate, scaler.deviation * scores * errors, novelty == 0, probability, offered, offer)

    def _matched(self, table: pl.DataFrame) -> list[np.ndarray]:
        """The rows that may have an offer, with its probability, the median log price for their pack, and its row."""
        present = {role: tuple(name for name in names if name in table) for role, names in self.roles.items()}
        listings = ShopFile("mine", table, {role: names for role, names in present.items() if names}).listings()
        found = match_each(listings.with_columns(price=pl.lit(None, pl.Float64)), self._searchable)
        probability, is_same_pack = pl.col("probability"), pl.col("packs") == 1
        found = (
            found.with_columns(price=self.offers["price"].gather(found["market"]) / pl.col("packs"))
            .filter(pl.col("price") > 0, probability > _LEAST_PROBABILITY)
            .filter(probability >= _NEAR_BEST * probability.max().over("mine"))
            .filter(is_same_pack | ~is_same_pack.any().over("mine"))
            .group_by("mine")
            .agg(probability.first(), pl.col("price").log().median(), pl.col("market").first())
        )
        return [column.to_numpy() for column in found]


def usual_reaches(engine: Engine) -> np.ndarray:
    """The standardised half width of an ordinary 80% range: for complete rows and, if there are any, partial ones."""
    stackers = [each for each in engine.stackers if isinstance(each, RegressionStacker)]
    return np.array([at_level(each.intervals.new_products.absolute, 0.8) for each in stackers])


class QuotedMarket(NamedTuple):
    """A market with its quotes for every row of my table, which all folds share."""

    market: Market
    quotes: Quotes
