"""Which columns of one file play each role, from their headings and their cells."""

from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.roles import product_key
from appraiser.curate.target_choice import choose_column
from appraiser.market.codes import holds_barcodes, is_running
from appraiser.market.headings import headed_as, is_meaningless
from appraiser.market.pricing.price_columns import is_sale_price
from appraiser.market.text_columns import is_description, is_worded, opens_titles, titles_among
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, shops

#: Each role's columns. Options are joined, and a price or a barcode is the first that is filled.
Roles = dict[str, tuple[str, ...]]
#: In order of precedence.
ROLES = (
    *("title", "price", "barcode", "part_number", "brand", "options", "pack", "description", "category"),
    *("id", "product", "source"),
)


class Elsewhere(NamedTuple):
    """A sample of another shop's cells, which shows what to look for under headings that say nothing."""

    titles: pl.Series
    prices: pl.Series


_NOWHERE = Elsewhere(pl.Series(dtype=pl.String), pl.Series(dtype=pl.Float64))


def find_roles(sample: pl.DataFrame, given: Roles, label: str, elsewhere: Elsewhere = _NOWHERE) -> Roles:
    """The `given` roles, then those of a known shop's export, those that headings name, and those that cells show."""
    profiles = {column.name: ColumnProfile(column) for column in sample}
    filled = {name: profile for name, profile in profiles.items() if len(profile.present)}
    export, roles = shops.recognise(sample.columns), dict(given)

    def spare() -> dict[str, ColumnProfile]:
        taken = {name for columns in roles.values() for name in columns}
        return {name: profile for name, profile in filled.items() if name not in taken}

    def assign(role: str, columns: list[str]) -> None:
        columns = [name for name in columns if name in spare()]
        if columns and role not in roles:
            roles[role] = tuple(columns if role in ("options", "price", "barcode") else columns[:1])

    if export:
        if product := export.column(export.shop.product_key):
            roles.setdefault("product", (product,))
        roles.setdefault("title", tuple(export.columns(export.shop.title)[:1]))
        for role, columns in _of_export(export).items():
            assign(role, columns)
    for role in ROLES:
        if role != "price" and not (export and role in ("options", "pack", "source")):
            assign(role, [name for name in headed_as(role, list(spare())) if _suits(role, filled[name])])
    # A column of SKUs that holds barcodes or part numbers plays both roles.
    roles.setdefault("id", tuple(headed_as("id", list(roles.get("part_number", ())))))
    roles = {role: columns for role, columns in roles.items() if columns or role in given}
    codes = [*spare(), *roles.get("id", ())]
    if barcodes := [name for name in codes if name in filled and holds_barcodes(filled[name].present)]:
        roles.setdefault("barcode", (barcodes[0],))
    if "price" not in roles and not export:
        assign("price", _named_prices(sample, spare(), label) or _unnamed_prices(spare(), roles, elsewhere.prices))
    assign("title", titles_among([each for each in spare().values() if is_worded(each)], elsewhere.titles))
    if "title" not in roles and "description" in roles:
        roles["title"] = roles.pop("description")
    assign("description", [name for name, profile in spare().items() if is_description(profile)])
    if "title" in roles:
        titles = cells.text(sample[roles["title"][0]]).str.to_lowercase()
        assign("brand", [name for name, profile in spare().items() if opens_titles(profile, titles)])
    assign("id", [name for name, profile in spare().items() if _identifies(profile)])
    if "product" not in roles and (product := product_key(sample)):
        roles["product"] = (product,)
    return {role: columns for role, columns in roles.items() if columns}


def _of_export(export: shops.Export) -> dict[str, list[str]]:
    shop = export.shop
    return {
        "price": [*export.columns(shop.sale_price), *export.columns(shop.price)[:1]],
        "barcode": export.columns(shop.barcode),
        "options": export.columns(shop.option_values),
        "id": [*export.columns(shop.row_id), *export.columns(shop.sku)],
    }


def _suits(role: str, column: ColumnProfile) -> bool:
    """Whether the cells bear out the heading: an `item` may be a number, and a `model` may be a name."""
    if role in ("title", "description", "brand"):
        return is_worded(column)
    if role == "part_number":
        return column.match_rate(r"^\S*\d\S*(?: \S+){0,2}$|^\S+ \S*\d\S*$") > 0.5
    return role != "id" or column.match_rate(r"\s") < 0.5


def _identifies(column: ColumnProfile) -> bool:
    is_unique = column.distinct == len(column.raw) and column.match_rate(r"^[\w-]*\d[\w-]*$") == 1
    return is_unique and (
        names.is_identifier(column.name) or (is_meaningless(column.name) and is_running(column.present))
    )


def _named_prices(sample: pl.DataFrame, spare: dict[str, ColumnProfile], label: str) -> list[str]:
    """A promotion's price, which the buyer pays where there is one, and then the usual price."""
    named = [name for name in spare if names.price_rank(name) and spare[name].has_digits]
    named = named or [name for name in spare if _is_charged(spare[name])]
    promotions = list(filter(is_sale_price, named))[:1]
    usual = [name for name in named if name not in promotions]
    if promotions:
        usual = [name for name in usual if names.price_rank(name) > names.PriceRank.OTHER]
    if len(usual) < 2:
        return promotions + usual
    try:
        others = {name for name in sample.columns if name not in usual and not names.is_measure(name)}
        return [*promotions, choose_column(sample, others)[0]]
    except AppraiserError as error:
        raise AppraiserError(
            f"The price in {label} could be any of {names.listed(usual)}. "
            "Choose yours with --target COL, and the market's with --map price=COL."
        ) from error


def _is_charged(column: ColumnProfile) -> bool:
    """Whether a column has money in most rows, as a former price does not, and is no fee."""
    is_full = column.match_rate("[0-9]") * len(column.present) > len(column.raw) / 3
    return column.is_money and is_full and not names.words(column.name) & names.CHARGE


def _unnamed_prices(spare: dict[str, ColumnProfile], roles: Roles, elsewhere: pl.Series) -> list[str]:
    """The column of figures that looks most like prices. A heading such as `thickness` needs shop endings to pass."""
    claims = {}
    for name, column in spare.items():
        words = names.words(name)
        if words & (names.MEASURE | names.STATISTIC | names.CHARGE | names.FROM_PRICE) and not is_meaningless(name):
            continue
        if column.values is None or column.unit or names.is_identifier(name):
            continue
        values = column.values.filter(column.values > 0)
        if values.is_empty() or (values >= 1e9).any() or is_running(column.present):
            continue
        cents = (values * 100).round() % 100
        shop_endings, with_cents = (each.sum() / len(values) for each in (cents.is_in([99.0, 95.0]), cents % 10 > 0))
        may_be_price = is_meaningless(name) or words in ({"amount"}, {"value"}, {"rate"})
        if may_be_price or shop_endings > 0.3 or ("title" not in roles and with_cents > 0.5):
            distance = _log_distance(values, elsewhere.filter(elsewhere > 0))
            claims[name] = shop_endings > 0.3, -round(distance, 1), with_cents > 0.3, values.n_unique()
    return [max(claims, key=claims.__getitem__)] if claims else []


def _log_distance(values: pl.Series, prices: pl.Series) -> float:
    """How far apart their low, middle and high values are."""
    if prices.is_empty():
        return 0
    one, other = (np.quantile(each.log(), [0.1, 0.5, 0.9]) for each in (values, prices))
    return np.abs(one - other).mean()
