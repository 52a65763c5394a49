"""From my table and the market's files to listings with the same columns and one currency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from appraiser.curate import Choices, names
from appraiser.curate.choices import matching
from appraiser.market.columns import ROLES, Elsewhere, Roles, find_roles
from appraiser.market.files import ShopFile, read_files
from appraiser.market.headings import headed_as
from appraiser.market.overrides import given_roles
from appraiser.market.prices import exchange, read_prices
from appraiser.market.repeats import are_outdated
from appraiser.market.shared_columns import settle_codes, settle_labels, settle_series_names
from appraiser.market.traits import settle_traits
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import cells, concat
from appraiser.tables.columns import folded


@dataclass(frozen=True)
class Shop:
    """One side of a comparison. The market is one `Shop`, however many files it has.

    `listings` has a row for each row of `table`:

    | Column | Meaning |
    |---|---|
    | `title`, `brand`, `options`, `part_number`, `barcode`, `description`, `category` | Text, or null |
    | `price` | What the buyer pays, in `currency` |
    | `product` | A number that variants share |
    | `id`, `has_id` | The shop's id for the listing, else its file and row; whether it is the former |
    | `source` | The seller that the row names, else its file |
    | `is_listing` | False for a further image, a parent of variants, an older price, or what `--where` excludes |
    """

    table: pl.DataFrame
    listings: pl.DataFrame
    #: For each file, the columns that play each role.
    roles: dict[str, Roles]
    currency: str | None


def read_shops(
    mine: pl.DataFrame,
    market: Any,
    choices: Choices = Choices(),  # noqa: B008
    renames: Mapping[str, str] | None = None,
    rates: Mapping[str, float | str] | None = None,
    label: str = "mine",
    places: pl.Series | None = None,
) -> tuple[Shop, Shop]:
    """Align my table with `market`, which is files or frames, and say how.

    `renames` pairs my columns, or roles, with the market's. Of `choices`, `target` names my price, `group` my products,
    and `drop`, `where` and `decimal` hold for each file that has their columns. `label` names my table in messages,
    and `places` its rows that have no id.
    """
    if mine.is_empty():
        raise AppraiserError(f"There are no rows in {label}.")
    own, others = ShopFile(label, mine, {}, places=places), read_files(market, "market")
    if any(other.label == label for other in others):
        own.label = f"my {label}"
    files = [own, *others]
    _align(own, others, choices, renames or {})
    for file in files:
        if not file.roles.keys() & {"title", "barcode", "part_number"}:
            raise AppraiserError(
                f"No column of {file.label} says what a listing is. It has {names.listed(file.table.columns)}. "
                "Pair the titles with --map MINE_COL=MARKET_COL."
            )
        log.info(f"Columns of {file.label}: {_in_words(file.roles)}.")

    wanted = _wanted(files, choices.where)
    for at, is_outdated in enumerate(are_outdated(others), 1):
        if count := is_outdated.sum():
            log.info(f"{files[at].label}: {count:,} of the rows are left out, since their offers have a newer price.")
            wanted[at] = ~is_outdated & wanted[at]
    listings = [_priced(file, is_wanted, choices.decimal) for file, is_wanted in zip(files, wanted, strict=True)]
    named = {file.label: each["currency"] for file, each in zip(files, listings, strict=True)}
    currency, worth = exchange(named, rates or {})
    factor = pl.col("currency").replace_strict(worth, default=1.0, return_dtype=pl.Float64) if worth else 1.0
    own_listings, *offers = (each.with_columns(pl.col("price") * factor).drop("currency") for each in listings)
    starts = pl.Series([0, *map(len, offers)]).cum_sum()
    offers = [each.with_columns(pl.col("product") + start) for each, start in zip(offers, starts, strict=False)]
    roles = {file.label: file.roles for file in others}
    return (
        Shop(mine, own_listings, {own.label: own.roles}, currency),
        Shop(concat(file.table for file in others), pl.concat(offers), roles, currency),
    )


def _align(own: ShopFile, others: Sequence[ShopFile], choices: Choices, renames: Mapping[str, str]) -> None:
    files = [own, *others]
    every_column = list(dict.fromkeys(name for file in files for name in file.table.columns))
    dropped = {folded(names.find(name, every_column, "--drop")) for name in choices.drop}
    unused = [name for name in every_column if folded(name) in dropped]
    given, mapped = given_roles(own, others, choices, renames)
    # A file that names its title goes first, and shows the others what to look for.
    in_turn = sorted(zip(files, given, strict=True), key=lambda each: not headed_as("title", each[0].table.columns))
    first = in_turn[0][0]
    for file, roles in in_turn:
        elsewhere = Elsewhere(first.text("title", first.sample), cells.numbers(first.text("price", first.sample)))
        file.roles = find_roles(file.sample.drop(unused, strict=False), roles, file.label, elsewhere)
        if choices.target and (price := file.column(choices.target)):
            file.roles.setdefault("price", (price,))
    for other in others:
        settle_codes(own, other, unused, mapped)
        settle_labels(own, other, unused)
        settle_labels(other, own, unused)
    settle_series_names(files)
    settle_traits(files, unused)


def _wanted(files: Sequence[ShopFile], where: str | None) -> list[pl.Series | bool]:
    """Each file's rows that meet a condition. It must apply to one file at least."""
    wanted: list[pl.Series | bool] = []
    faults = []
    for file in files:
        try:
            wanted.append(matching(file.filled, where))
        except AppraiserError as fault:
            wanted.append(True)
            faults.append(fault)
    if len(faults) == len(files):
        raise faults[-1]
    return wanted


def _priced(file: ShopFile, is_wanted: pl.Series | bool, decimal: str | None) -> pl.DataFrame:
    listings = file.listings().with_columns(pl.col("is_listing") & is_wanted)
    try:
        prices = read_prices(file.filled, file.roles.get("price", ()), decimal)
    except AppraiserError as error:
        raise AppraiserError(f"{file.label}: {error}") from error
    if "price" in file.roles:
        given = file.filled[file.roles["price"][-1]].filter(listings["is_listing"] & prices["price"].is_null())
        if len(unusable := given.filter(cells.filled(given))):
            example = cells.text(unusable.head(1)).item()[:40]
            log.warning(f"{file.label}: {len(unusable):,} of the prices, such as {example!r}, count as missing.")
    return listings.hstack(prices.select(pl.when(listings["is_listing"]).then(pl.all())))


def _in_words(roles: Roles) -> str:
    found = [f"{role.replace('_', ' ')} = {' + '.join(map(repr, roles[role]))}" for role in ROLES if role in roles]
    return ", ".join(found + ["no price"] * ("price" not in roles))
