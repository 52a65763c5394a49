"""From my table and the market's files to listings with the same columns and one currency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from appraiser.curate import Choices, names
from appraiser.curate.choices import matching
from appraiser.curate.profile import ColumnProfile
from appraiser.market.columns import ROLES, Roles, find_roles
from appraiser.market.files import ShopFile, read_files
from appraiser.market.prices import exchange, read_prices
from appraiser.market.shared_columns import settle_codes, settle_labels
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
    | `is_listing` | False for a further image, a parent of variants, or a row that `--where` excludes |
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
) -> tuple[Shop, Shop]:
    """Align my table with `market`, which is files or frames, and say how.

    `renames` pairs my columns, or roles, with the market's. Of `choices`, `target` names my price, `group` my products,
    and `drop`, `where` and `decimal` hold for each file that has their columns. `label` names my table in messages.
    """
    if mine.is_empty():
        raise AppraiserError(f"There are no rows in {label}.")
    own, others = ShopFile(label, mine, {}), read_files(market, "market")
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

    listings = [
        _priced(file, is_wanted, choices.decimal)
        for file, is_wanted in zip(files, _wanted(files, choices.where), strict=True)
    ]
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
    given: list[Roles] = [{} for _ in files]
    for role, name, option in (("price", choices.target, "--target"), ("product", choices.group, "--group")):
        if name:
            given[0][role] = (names.find(name, own.table.columns, option),)

    mapped: list[str] = []
    market_columns = list(dict.fromkeys(name for file in others for name in file.table.columns))
    for own_name, market_name in renames.items():
        market_name = names.find(market_name, market_columns, "--map")
        is_role = own_name in ROLES and not _named(own, own_name)
        column = None if is_role else names.find(own_name, own.table.columns, "--map")
        having = next(file for file in others if market_name in file.table)
        role = _shared_role(own, column, having, market_name, given[0]) if column else own_name
        for file, roles in zip(files, given, strict=True):
            if found := column if file is own else _named(file, market_name):
                roles[role] = (*roles.get(role, ()), found) if role == "options" else (found,)
                mapped.append(found)

    for file, roles in zip(files, given, strict=True):
        file.roles = find_roles(file.sample.drop(unused, strict=False), roles, file.label)
        if choices.target and (price := _named(file, choices.target)):
            file.roles.setdefault("price", (price,))
    for other in others:
        settle_codes(own, other, unused, mapped)
        settle_labels(own, other, unused)
        settle_labels(other, own, unused)


def _shared_role(own: ShopFile, column: str, other: ShopFile, other_column: str, given: Roles) -> str:
    """The role of two columns that the user pairs: the foremost that either has, else what their cells suggest."""
    sides = (own, column), (other, other_column)
    if (column,) == given.get("price") or any(names.price_rank(name) for _, name in sides):
        return "price"
    held: set[str] = set()
    for file, name in sides:
        # A tie between prices is no fault here, since another pair may settle it.
        unpriced = file.sample.select(each for each in file.sample.columns if not names.price_rank(each))
        roles = find_roles(unpriced, {"price": ()} if unpriced.width < file.sample.width else {}, file.label)
        held |= {role for role, columns in roles.items() if name in columns}
    if held == {"id"} and not any("id" in names.words(name) for _, name in sides):
        return "part_number"  # SKUs that the user vouches for
    if held:
        return min(held, key=ROLES.index)
    profile = ColumnProfile(own.sample[column])
    if profile.is_money or profile.match_rate(r"^\d+[.,]\d\d?$") > 0.3:
        return "price"
    if profile.match_rate(r"^\S*\d\S*$") > 0.7:
        return "part_number" if profile.match_rate(r"^\S{4}") > 0.7 else "options"
    return "title" if profile.distinct > len(profile.present) / 2 and profile.length > 12 else "options"


def _named(file: ShopFile, name: str) -> str | None:
    alike = [column for column in file.table.columns if folded(column) == folded(name)]
    return name if name in alike else next(iter(alike), None)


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
