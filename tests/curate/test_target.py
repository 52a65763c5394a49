import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser import AppraiserError
from appraiser.curate import Choices, prepare, replay

PRICE = pl.col("price")


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        (["list_price", "Price"], "Price"),
        (["price", "sale_price"], "sale_price"),
        (["actual_price", "discount_price"], "discount_price"),
        (["Variant Compare At Price", "Variant Price", "Cost per item"], "Variant Price"),
        (["shipping_price", "sellingPrice"], "sellingPrice"),
        (["MSRP"], "MSRP"),
        (["Preis"], "Preis"),
        (["value_price", "price", "last_sale_price"], "price"),
        (["member_price", "Price (USD)"], "Price (USD)"),
        (["price_discount", "sale_price_pct", "price_change", "price"], "price"),
        (["Discount price %", "Price incl. 19% VAT", "Price excl. VAT"], "Price incl. 19% VAT"),
        (["cost_price", "wholesale_price", "retail_price"], "retail_price"),
        (["Cost", "Retail"], "Retail"),
        (["Purchase rate", "Sale rate"], "Sale rate"),
        (["price_per_kg", "Price per item", "Line price"], "Price per item"),
        (["Einkaufspreis", "Verkaufspreis", "Grundpreis"], "Verkaufspreis"),
        (["Gesamtpreis", "Einzelpreis"], "Einzelpreis"),
        (["Nettopreis", "Bruttopreis", "Preisgruppe"], "Bruttopreis"),
        (["Mitgliederpreis"], "Mitgliederpreis"),
        (["ostohinta", "myyntihinta"], "myyntihinta"),
        (["inkoopprijs", "verkoopprijs"], "verkoopprijs"),
        (["Inköpspris", "Försäljningspris"], "Försäljningspris"),
        (["Prix d'achat", "Prix de vente TTC"], "Prix de vente TTC"),
        (["Precio total", "Precio unitario"], "Precio unitario"),
        (["Valor total", "Valor unitário"], "Valor unitário"),
        (["Цена за кг", "Цена за шт"], "Цена за шт"),
        (["ALIŞ FİYATI", "SATIŞ FİYATI"], "SATIŞ FİYATI"),
        (["Закупочная цена", "Розничная цена"], "Розничная цена"),
        (["仕入価格", "販売価格(税込)"], "販売価格(税込)"),
        (["评价", "进价", "零售价"], "零售价"),
        (["정가", "판매가"], "판매가"),
        (["ราคาขาย"], "ราคาขาย"),
        (["سعر الشراء", "سعر البيع"], "سعر البيع"),
    ],
)
def test_the_selling_price_is_chosen(shop, columns, target):
    plan = prepare(shop.select("title", **dict.fromkeys(columns, PRICE))).plan
    assert (plan.target, plan.task.name) == (target, "price")


@pytest.mark.parametrize(
    ("cost", "retail"),
    [
        ("Pricing Cost", "Pricing Retail"),
        ("Unit cost", "Our retail"),
        ("Cost price", "Selling (EUR)"),
        ("Purchase price", "Avg selling price"),
        ("Einkaufspreis", "VK brutto"),
    ],
)
def test_a_cost_never_wins_over_what_is_named_for_selling(shop, cost, retail):
    others = {"Retail store id": PRICE * 3, "Retail stock": PRICE / 9}
    assert prepare(shop.select("title", **{cost: PRICE * 0.6, retail: PRICE}, **others)).plan.target == retail
    assert prepare(shop.select("title", **{cost: PRICE * 0.6}, **others)).plan.target == cost


@pytest.mark.parametrize(
    ("regular", "sale"), [("price", "promo_price"), ("Normalpreis", "Aktionspreis"), ("list_price", "club_price")]
)
def test_a_sale_price_that_many_rows_lack_is_not_the_target(shop, regular, sale):
    table = shop.select("title", **{regular: PRICE, sale: pl.when(pl.col("year") > 2004).then(PRICE * 0.8)})
    assert prepare(table).plan.target == regular


def test_the_figures_tell_one_items_price_from_a_total_and_from_a_price_by_area(shop):
    count = pl.col("year") - 1999
    orders = shop.select("title", qty=count, unit_price=PRICE, price=PRICE * count)
    flats = shop.select("title", area=count, unit_price=PRICE, total_price=PRICE * count)
    assert (prepare(orders).plan.target, prepare(flats).plan.target) == ("unit_price", "total_price")


def test_a_rare_promotion_is_not_the_target(shop):
    table = shop.select("title", regular_price=PRICE, sale_price=pl.when(pl.col("year") == 2001).then(PRICE * 0.8))
    plan = prepare(table).plan
    assert (plan.target, plan.roles["sale_price"]) == ("regular_price", "leak")


def test_without_a_clear_candidate_the_candidates_are_listed(shop):
    with pytest.raises(AppraiserError, match=r"'price_us', 'price_uk'.*--target"):
        prepare(shop.select("title", price_us=PRICE, price_uk=PRICE))
    with pytest.raises(AppraiserError, match="--target from 'title', 'year'"):
        prepare(shop.select("title", "year"))
    with pytest.raises(AppraiserError, match="Did you mean 'price'"):
        prepare(shop, Choices(target="prise"))


def test_eight_distinct_prices_are_still_prices(shop):
    tier = pl.col("year") % 8
    plan = prepare(shop.with_columns(price=(tier + 1) * 5, plan=pl.format("plan {}", tier))).plan
    assert plan.task.name == "price"
    assert plan.roles["plan"] == "category"


def test_unusable_prices_are_counted_by_reason(shop):
    cells = ["$1,299.00", "$0.25", "$0.00", "-$5", "None", "—", None, "call us"]
    dataset = prepare(shop.head(8).with_columns(price=pl.Series(cells)))
    assert dataset.targets.to_list() == [1299, 0.25]
    assert dataset.rows.tolist() == [0, 1]
    assert dataset.dropped_rows == {"no price": 3, "zero or negative price": 2, "unreadable price": 1}
    assert dataset.plan.currency == "$"


@given(
    st.lists(st.integers(1, 10**9), min_size=2, max_size=5),
    st.sampled_from([("${}", ",."), ("{} €", ".,"), ("{} gbp", " ."), ("{}", " ,")]),
)
def test_prices_are_read_in_any_notation(cents, notation):
    shape, marks = notation
    typed = [shape.format(f"{each / 100:,.2f}".translate(str.maketrans(",.", marks))) for each in cents]
    table = pl.DataFrame({"title": [f"item {row}" for row in range(len(cents))], "price": typed})
    assert prepare(table).targets.to_list() == [each / 100 for each in cents]


@pytest.mark.parametrize(
    "mixture",
    [
        {"price": pl.format("{}{}", pl.when(pl.int_range(600) < 100).then(pl.lit("€")).otherwise(pl.lit("$")), PRICE)},
        {"Currency": pl.when(pl.int_range(600) < 100).then(pl.lit("EUR")).otherwise(pl.lit("USD"))},
    ],
)
def test_mixed_currencies_are_refused_with_a_remedy_that_works(shop, mixture):
    table = shop.with_columns(**mixture)
    with pytest.raises(AppraiserError, match=r"in 500 rows, .* in 100 rows") as refusal:
        prepare(table)
    dataset = prepare(table, Choices(where=str(refusal.value).split("--where ")[1].strip('"')))
    assert dataset.dropped_rows == {"excluded by --where": 100}


def test_a_test_file_in_another_currency_is_refused(shop):
    plan = prepare(shop.with_columns(price=pl.format("${}", PRICE))).plan
    with pytest.raises(AppraiserError, match="in €"):
        replay(shop.with_columns(price=pl.format("{} €", PRICE)), plan)


@pytest.mark.parametrize("pair", [("no", "yes"), (0, 1), (-1, 1), (False, True), (0.0, 1.0), ("-1", "+1")])
def test_labels_come_back_as_given_from_any_format(shop, noise, pair):
    labels = [pair[int(value > 0)] for value in noise]
    table = shop.select("title", label=pl.Series(labels))
    dataset = prepare(table)
    assert dataset.plan.task.name == "label"
    assert dataset.targets.to_list() == labels
    assert replay(table.with_columns(label=pl.Series(list(map(str, labels)))), dataset.plan).targets.to_list() == labels


def test_other_numbers_may_be_negative(shop, noise):
    dataset = prepare(shop.with_columns(change=noise), Choices(target="change"))
    assert dataset.plan.task.name == "number"
    assert np.array_equal(dataset.targets, noise)
    assert dataset.plan.roles["price"] == "number"


def test_free_text_is_no_label(shop):
    with pytest.raises(AppraiserError, match="too many for labels"):
        prepare(shop, Choices(target="title"))


def test_where_compares_text_cells_as_numbers(shop):
    dataset = prepare(shop.cast(pl.String), Choices(where="Year >= 2020 AND category = 'lamps'"))
    assert len(dataset) == len(shop.filter(pl.col("year") >= 2020, category="lamps"))
    for condition, message in [("year >", "cannot apply"), ("yaer > 1", "no column"), ("year > 3000", "No row")]:
        with pytest.raises(AppraiserError, match=message):
            prepare(shop, Choices(where=condition))
