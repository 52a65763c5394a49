"""From the market's files to a `Market` that reads my columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from appraiser.curate import Choices, Plan, names
from appraiser.curate.duplicates import find_groups
from appraiser.curate.tasks import PRICE
from appraiser.engine.stack.fitting import FEWEST_ROWS, fit_engine
from appraiser.engine.stack.listings import titles_of
from appraiser.market.alignment import Shop, read_shops
from appraiser.market.columns import Roles
from appraiser.market.descriptions import DETAIL_CHARACTERS
from appraiser.market.matching import SAME
from appraiser.model.market import MATCHED_ROLES, OFFER_SCHEMA, Market, QuotedMarket
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log, progress
from appraiser.runtime.threads import Executor
from appraiser.tables import layouts
from appraiser.tables.columns import match_columns

#: A shop that has this share of my listings, by title and at my very prices, is my own.
_OWN_SHARE = 0.95
#: The roles whose cells `Shop.listings` has just as a column of mine would.
_PLAIN_ROLES = "title", "brand", "description", "category", "part_number"


@dataclass(frozen=True)
class MarketFiles:
    """Files or frames, with `--map` and `--rates`."""

    files: Any
    renames: Mapping[str, str]
    rates: Mapping[str, float | str]

    @classmethod
    def given(
        cls, market: Any, rename: Mapping[str, str] | None, rates: Mapping[str, float | str] | None
    ) -> "MarketFiles | None":
        if market is not None and not (isinstance(market, list | tuple) and not market):
            return cls(market, rename or {}, rates or {})
        if rename or rates:
            raise AppraiserError("--map and --rates describe the market's files. Name those with --market FILE.")
        return None

    def learn(
        self, table: pl.DataFrame, plan: Plan, choices: Choices, seed: int, pool: Executor | None
    ) -> QuotedMarket:
        """The market, with its quotes for each row of my `table`. My prices have no part in either."""
        if plan.task != PRICE:
            raise AppraiserError(f"--market teaches prices, and {plan.target!r} is a {plan.task.name}. Leave it out.")
        mine, theirs = read_shops(table, self.files, replace(choices, target=plan.target), self.renames, self.rates)
        _refuse_my_own(mine, theirs)
        [roles] = mine.roles.values()
        is_listing = theirs.listings["is_listing"]
        features = plan.aligned_features(self._under_my_names(theirs, roles, plan).filter(is_listing))
        market = _fit(theirs.listings.filter(is_listing), features, plan, roles, seed, pool)
        aligned = plan.align(table)
        quotes = market.quote(aligned, plan.aligned_features(aligned))
        matched = (quotes.probability >= SAME).sum()
        log.info(f"The market has {len(market.offers):,} offers, which match {matched:,} of your {len(table):,} rows.")
        return QuotedMarket(market, quotes)

    def _under_my_names(self, theirs: Shop, roles: Roles, plan: Plan) -> pl.DataFrame:
        """The market's cells for each of my columns that it has: by role, by `--map` or by name."""
        table = layouts.inherit(theirs.table)
        columns = {column.name: column for column in match_columns(table, plan.inputs) if column.name in plan.inputs}
        for own, other in self.renames.items():
            if own in plan.inputs:
                columns[own] = table[names.find(other, table.columns, "--map")]
        for role in _PLAIN_ROLES:
            if role in roles and (role == "title" or theirs.listings[role].count()):
                columns[roles[role][0]] = theirs.listings[role]
        return pl.DataFrame(columns, height=len(table))


def _fit(
    offers: pl.DataFrame, features: pl.DataFrame, plan: Plan, roles: Roles, seed: int, pool: Executor | None
) -> Market:
    """Offers without a price are kept for matching, where they stop a listing from taking their neighbour."""
    prices = offers.select(pl.when(pl.col("price") > 0).then("price")).to_series()
    if prices.count() < FEWEST_ROWS:
        raise AppraiserError(f"The market needs {FEWEST_ROWS} prices to learn from, and has {prices.count()}.")
    is_priced = prices.is_not_null()
    # A feed of barcodes and prices fills none of my columns. Its engine then knows only the usual price.
    features = pl.DataFrame([column for column in features if column.filter(is_priced).count()] or features[:, :1])
    rows, targets = features.filter(is_priced), prices.drop_nulls()
    inputs = {name: role for name, role in plan.inputs.items() if name in features}
    groups = find_groups(inputs, rows, offers["product"].filter(is_priced).cast(pl.String), targets)
    with progress("Learning the market"):
        engine = fit_engine(rows, targets.to_numpy(), PRICE, inputs, groups, seed, pool=pool)
    offers = offers.with_columns(
        pl.col("description").str.head(DETAIL_CHARACTERS), price=prices, name=titles_of(features, engine.columns)
    )
    return Market(engine, offers.select(*OFFER_SCHEMA), {role: roles[role] for role in MATCHED_ROLES if role in roles})


def _refuse_my_own(mine: Shop, theirs: Shop) -> None:
    listing = ["title", "price"]
    own = mine.listings.select(listing).drop_nulls().unique()
    shared = theirs.listings.select(*listing, "source").unique().join(own, on=listing)
    for source, count in shared["source"].value_counts(sort=True).head(1).iter_rows():
        if count >= _OWN_SHARE * len(own):
            raise AppraiserError(
                f"The market {source!r} holds your own listings at your own prices, so a model would be scored on "
                "prices that it was given. Name only other shops' files with --market."
            )
