"""What my file says about each price: which cell the buyer pays, what limits it, and whether it may change at all."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from appraiser.curate import Plan, names
from appraiser.curate.choices import matching
from appraiser.market.pricing import sales
from appraiser.market.pricing.price_cells import Amounts, Hold, is_other_currency, marked_cells
from appraiser.market.pricing.price_columns import price_columns
from appraiser.tables import booleans, cells, layouts, shops
from appraiser.tables.files import File, files_in
from appraiser.tables.reading import format_of
from appraiser.tables.totals import total_rows
from appraiser.tables.workbooks import error_cells
from appraiser.tables.xlsx.editing import fixed_cells

_GIFT_CARD = (
    r"(?i)\b(?:e-?)?gift[ -]?(?:card|certificate|voucher)s?\b|gutschein\b|geschenkkarte\b|\bcadeaubon\b"
    r"|\b(?:carte|bon|chèque)[ -]cadeau\b|\btarjeta (?:de )?regalo\b|\bbuono regalo\b"
)
_FOR_A_GIFT_CARD = r"(?i)\b(?:holders?|box(?:es)?|envelopes?|sleeves?|tins?)\b"
_OTHER_CURRENCY = "another currency than the rest"


def price_list(
    table: pl.DataFrame,
    plan: Plan,
    files: Sequence[Path],
    floor: str | None = None,
    ceiling: str | None = None,
    cost: str | None = None,
) -> pl.DataFrame:
    """Row for row with `table`, which `as_table` read from `files` (none for a frame):

    - `is_listing`: whether the row can carry a price, and meets the plan's `where`.
    - `column` and `price`: the cell that the buyer pays today.
    - `compare_at`: the nearest regular or compare-at price above it.
    - `sale_floor`: a sale price that is not in force, or a compare-at price that is not above the price. Going under
      it would break the sale or invent a discount.
    - `cost`, `floor`, `ceiling` and `stock`. The arguments name their columns.
    - `held`: why the cell must stay as it is, or null.
    """
    spec, inherited = plan.target_spec, layouts.inherit(table)
    target = names.find(plan.target, table.columns, "--target")
    columns = price_columns(table, target)
    is_listing = _is_listing(inherited, plan)
    regular, sale = (Amounts.of(table, name, spec) for name in (columns.regular, columns.sale))
    is_on_sale, doubts = sales.on_sale(table, columns, regular, sale, target)
    price = sale.values.zip_with(is_on_sale, regular.values)

    given = {"cost": cost or columns.cost, "floor": floor, "ceiling": ceiling}
    named = {role: name and names.find(name, table.columns, f"--{role}") for role, name in given.items()}
    with_costs = layouts.with_parents_values(inherited, named["cost"])
    limits = {role: Amounts.of(with_costs, name, spec) for role, name in named.items()}
    compared = [Amounts.of(table, name, spec).without_words() for name in columns.compare_at]

    paid = {columns.regular: (regular, ~is_on_sale)} | ({columns.sale: (sale, is_on_sale)} if columns.sale else {})
    currency, is_foreign = _usual_currency(table, plan, regular, is_listing)
    members = [file for path in files for file in files_in(path)]
    holds = [
        *_cell_holds(table, members, paid, spec.basis, currency),
        (_OTHER_CURRENCY, is_foreign),
        ("a gift card", _is_gift_card(inherited, plan)),
        *doubts,
        *_limit_holds([*limits.items(), *(("compare-at price", each) for each in compared)], regular, currency),
        *_error_holds(table, members, {"price": columns.regular} | named),
    ]

    shown = [pl.when(is_on_sale).then(regular.positive), *(pl.lit(each.positive) for each in compared)]
    dormant = pl.when(~is_on_sale).then(sale.positive)
    return pl.select(
        is_listing=is_listing,
        column=pl.when(is_on_sale).then(pl.lit(columns.sale, pl.String)).otherwise(pl.lit(columns.regular)),
        price=price,
        compare_at=pl.min_horizontal(pl.when((each > price).fill_null(True)).then(each) for each in shown),
        sale_floor=pl.max_horizontal(dormant, *(pl.when(each <= price).then(each) for each in shown)),
        cost=limits["cost"].positive,
        floor=limits["floor"].positive,
        ceiling=limits["ceiling"].positive,
        stock=_stock(table, columns.stock, spec.decimal_mark),
        held=pl.when(is_listing).then(_first_reason(holds)),
    )


def _is_listing(table: pl.DataFrame, plan: Plan) -> pl.Series:
    is_listing = layouts.is_listing(table) & ~layouts.is_parent(table) & matching(table, plan.where)
    return is_listing if shops.recognise(table.columns) else is_listing.scatter(total_rows(table), False)


def _cell_holds(
    table: pl.DataFrame,
    files: Sequence[File],
    paid: dict[str, tuple[Amounts, pl.Series]],
    basis: str | None,
    currency: str | None,
) -> Iterator[Hold]:
    """`paid` has each price column's amounts, and the rows in which the buyer pays them."""
    formulas = marked_cells(table, files, list(paid), fixed_cells)
    is_json = list(map(format_of, files)) == ["records"]
    for name, (amounts, is_paid) in paid.items():
        yield "a formula or a merged cell", formulas[name] & is_paid
        yield from ((fault, rows & is_paid) for fault, rows in amounts.faults(basis, is_json).items())
        yield _OTHER_CURRENCY, amounts.differs_from(currency) & is_paid


def _limit_holds(limits: list[tuple[str, Amounts]], prices: Amounts, currency: str | None) -> Iterator[Hold]:
    """A limit that cannot be compared with the price is still a limit."""
    for role, amounts in limits:
        has_other_basis = (amounts.bases != "") & (amounts.bases != prices.bases)
        yield f"an unreadable {role}", amounts.is_unreadable | has_other_basis
        yield f"a {role} in another currency", amounts.differs_from(currency)


def _error_holds(table: pl.DataFrame, files: Sequence[File], columns: dict[str, str | None]) -> list[Hold]:
    """A failed lookup in a workbook is read as an empty cell, where a value was meant to be."""
    with_gaps = {role: name for role, name in columns.items() if name and table[name].has_nulls()}
    errors = marked_cells(table, files, list(dict.fromkeys(with_gaps.values())), error_cells)
    return [(f"an unreadable {role}", errors[name]) for role, name in with_gaps.items()]


def _usual_currency(
    table: pl.DataFrame, plan: Plan, prices: Amounts, is_listing: pl.Series
) -> tuple[str | None, pl.Series]:
    """The currency of most listings, and the rows that a currency column gives another."""
    spec = plan.target_spec
    if spec.currency_column in table.columns:
        stated = spec.currencies(table)
        if usual := cells.counts(stated.filter(is_listing)).most_common(1):
            return usual[0][0], is_other_currency(stated, usual[0][0])
    usual = cells.counts(prices.currencies.filter(is_listing)).most_common(1)
    return plan.currency or (usual[0][0] if usual else None), pl.repeat(False, len(table), eager=True)


def _is_gift_card(table: pl.DataFrame, plan: Plan) -> pl.Series:
    found = pl.repeat(False, len(table), eager=True)
    export = shops.recognise(table.columns)
    if export and (flag := export.column(export.shop.gift_card)):
        found |= booleans.respelled(cells.text(table[flag])).eq_missing("1")
    for name in [plan.title, export and export.column(export.shop.row_type)]:
        if name and name in table:
            text = cells.text(table[name])
            found |= (text.str.contains(_GIFT_CARD) & ~text.str.contains(_FOR_A_GIFT_CARD)).fill_null(False)
    return found


def _stock(table: pl.DataFrame, columns: list[str], mark: str) -> pl.Expr:
    """The sum over the locations. What is oversold has none on hand."""
    counts = [pl.lit(cells.numbers(table[name], mark).clip(0)) for name in columns if table[name].dtype != pl.Boolean]
    if not counts:
        return pl.lit(None, pl.Float64)
    counts = list(map(cells.finite, counts))
    return pl.when(pl.coalesce(counts).is_not_null()).then(pl.sum_horizontal(counts))


def _first_reason(holds: Iterable[Hold]) -> pl.Expr:
    return pl.coalesce(pl.when(rows).then(pl.lit(reason)) for reason, rows in holds)
