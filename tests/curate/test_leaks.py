import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserError
from appraiser.curate import Choices, prepare

PRICE = pl.col("price")
NOISE = pl.lit(pl.Series(np.random.default_rng(1).normal(size=600)))
COUNT = pl.lit(pl.Series(np.random.default_rng(2).integers(1, 40, size=600)))


def leaks(table, **choices):
    return {name for name, role in prepare(table, Choices(**choices)).plan.roles.items() if role == "leak"}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("old_price", pl.when(NOISE > 0.8).then(pl.format("SR {}", PRICE * 2)).otherwise(pl.lit("No old price"))),
        ("Cost per item", COUNT),
        ("was", pl.format("${}", COUNT)),
        ("price_tier", pl.when(PRICE > 100).then(pl.lit("dear")).otherwise(pl.lit("cheap"))),
        ("a", PRICE * (1.2 + 0.05 * NOISE)),
        ("b", PRICE.log()),
        ("c", PRICE.round()),
        ("d", pl.when(NOISE > 0).then(PRICE).otherwise(COUNT)),
        ("e", pl.format("about {}", PRICE)),
        ("f", (PRICE.rank() // 121).cast(pl.String).replace(list("01234"), list("vwxyz"))),
        ("g", 1000 / PRICE),
        ("note", pl.format("Checked by the warehouse team, and then sold to the customer for {} in the end", PRICE)),
    ],
)
def test_other_prices_and_copies_leak(shop, name, values):
    assert leaks(shop.with_columns(values.alias(name))) == {name}


@pytest.mark.parametrize(
    "derived",
    [COUNT * PRICE, (PRICE / COUNT).round(2), COUNT / PRICE, PRICE + COUNT, PRICE * COUNT * (1 + 0.002 * NOISE)],
)
def test_a_column_that_leaks_with_a_second_is_dropped_and_the_second_stays(shop, derived):
    assert leaks(shop.with_columns(x=derived, z=COUNT)) == {"x"}


def test_a_partner_may_have_a_unit(shop):
    assert leaks(shop.with_columns(size=pl.format("{} sq ft", COUNT * 100), x=PRICE / COUNT)) == {"x"}


def test_honest_strong_predictors_stay(shop):
    cars = shop.with_columns(price=1000 * 1.15 ** (pl.col("year") - 2000) * (1 + 0.02 * NOISE), shipping_cost=COUNT)
    gold = shop.with_columns(weight=PRICE / 60)
    apart = shop.with_columns(price=pl.col("category").replace_strict({"lamps": 9, "desks": 90, "sofas": 900}) + NOISE)
    graded = shop.with_columns(quality=PRICE.log() + 0.2 * NOISE)
    assert [leaks(table) for table in (cars, gold, apart, graded)] == [set()] * 4


def test_a_finer_label_leaks_and_a_good_hint_does_not(shop):
    table = shop.select(
        "title",
        label=COUNT % 3,
        finer=pl.format("kind {}", COUNT),
        hint=pl.when(NOISE < 1.3).then(COUNT % 3).otherwise(0),
    )
    assert leaks(table) == {"finer"}


def test_repeated_listings_do_not_make_their_columns_leak(shop):
    table = shop.select("description", "title", label=COUNT % 2, views=(NOISE * 1e4).round())
    assert leaks(pl.concat([table] * 3)) == set()


def test_keep_and_drop_override(shop):
    table = shop.with_columns(list_price=pl.format("${}", PRICE * 2))
    dataset = prepare(table, Choices(keep=["list_price"], drop=["YEAR"]))
    assert dataset.features.columns == ["title", "description", "category", "list_price"]
    assert dataset.features["list_price"].to_list() == (shop["price"] * 2).to_list()
    with pytest.raises(AppraiserError, match=r"No column is left.*--keep"):
        prepare(table.select("price", "list_price"))


def test_money_in_text_is_masked_whatever_the_price(shop):
    table = shop.with_columns(description=pl.format("{} Only ${}, was 99 EUR", "description", PRICE))
    dataset = prepare(table)
    assert not dataset.features["description"].str.contains(r"\d").any()
    assert dataset.plan.features(table.drop("price")).equals(dataset.features)


def test_a_blind_item_has_the_price_nowhere(shop):
    table = shop.with_columns(msrp=PRICE, title=pl.format("{} ${}", "title", PRICE))
    item = prepare(table).items()[0]
    assert (item.price, item.category, item["year"]) == shop.select("price", "category", "year").row(0)
    assert str(item.price) not in repr(vars(item.blind()))
    assert item.blind().prompt == item.test_prompt()


def test_a_short_text_with_a_quoted_price_is_masked_and_stays(shop):
    assert leaks(shop.with_columns(offer=pl.format("{} at ${}", "category", PRICE))) == set()


def test_numbers_handed_out_by_label_leak(shop):
    assert leaks(shop.select("title", label=COUNT % 2, ref=(COUNT % 2) * 5000 + pl.int_range(600))) == {"ref"}
