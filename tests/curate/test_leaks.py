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
        ("in_yen", (PRICE * 151.3).round()),
        ("Einkaufspreis", COUNT),
        ("仕入価格", COUNT),
        (
            "tag",
            pl.when(PRICE < 100)
            .then(pl.format("{}", PRICE.round()))
            .otherwise(pl.format("{}k", (PRICE / 1e3).round(2))),
        ),
        ("sticker", pl.format("bargain, {} hundred or so", (PRICE / 100).round(1))),
        ("bin", pl.format("P{}", (PRICE * 100).round().cast(pl.Int64))),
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


CHARGE = pl.lit(pl.Series(np.random.default_rng(3).integers(0, 8, size=600) * 5))


@pytest.mark.parametrize(
    "total",
    [
        PRICE * COUNT + 9 * CHARGE,
        PRICE * COUNT - 9 * CHARGE,
        (PRICE + CHARGE) * COUNT,
        PRICE * COUNT * (1 + CHARGE / 100),
        PRICE + 9 * COUNT + 9 * CHARGE,
    ],
)
def test_a_total_of_three_is_dropped_and_its_parts_stay(shop, total):
    assert leaks(shop.with_columns(n=COUNT, c=CHARGE, x=total.round(2))) == {"x"}


def test_a_total_of_many_is_known_by_its_name(shop):
    assert leaks(shop.with_columns(Gesamtbetrag=PRICE * COUNT + 99 * NOISE, total_reviews=COUNT)) == {"Gesamtbetrag"}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hectares", PRICE / 4000 * (1 + 0.01 * NOISE)),
        ("Wohnfläche", PRICE / 3 * (1 + 0.05 * NOISE)),
        ("面積", PRICE * (1 + 0.05 * NOISE)),
        ("stone", pl.format("{} kg", (PRICE * (1 + 0.1 * NOISE)).round(1))),
        ("dunams", PRICE / 50 * (1 + 0.08 * NOISE)),
        ("handle", pl.format("{}", "category")),
        ("handle_length", NOISE + 9),
        ("fare_class", COUNT % 3 + 1),
        ("fare_zone", COUNT % 6 + 1),
        ("price_guarantee", pl.format("{} days", COUNT)),
        ("rent_period", pl.format("{} months", COUNT)),
        ("rent_agreement", pl.format("{} month lease", COUNT)),
        ("price_negotiable", COUNT % 2),
        ("price_basis", pl.format("{} kg", COUNT)),
        ("cost_center", COUNT),
        ("discount_code", pl.format("SAVE{}", COUNT)),
    ],
)
def test_sizes_and_namesakes_stay(shop, name, values):
    assert name in prepare(shop.with_columns(values.alias(name))).plan.inputs


@pytest.mark.parametrize("score", [NOISE, NOISE.round(1), (50 - 15 * NOISE).round(), pl.format("{}%", NOISE.round(2))])
def test_a_score_that_is_cut_into_the_labels_leaks(shop, score):
    label = pl.when(NOISE < -0.52).then(pl.lit("bad")).when(NOISE < 0.61).then(pl.lit("fair")).otherwise(pl.lit("good"))
    assert leaks(shop.select("title", label=label, score=score, hint=NOISE + COUNT / 40)) == {"score"}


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
