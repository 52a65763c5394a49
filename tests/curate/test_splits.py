from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser import AppraiserError
from appraiser.curate import Choices, folds, overlap, prepare, replay, split
from appraiser.curate.splits import assign

TITLE, DESCRIPTION = pl.col("title"), pl.col("description")
BOILERPLATE = "We ship within two days and take back anything for a month, no questions asked. " * 10


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"title": TITLE.str.to_uppercase() + "!", "price": pl.col("price") + 1},
        {"title": TITLE + " - Navy Blue, XL", "description": DESCRIPTION + " in navy"},
        {"title": TITLE + " 500 ml (size 12)"},
        {"title": TITLE + " Midnight Edition", "description": "Back again. " + DESCRIPTION},
        {"title": TITLE.str.slice(8)},
        {"description": DESCRIPTION.reverse()},
    ],
)
def test_variants_and_relistings_join_their_original(shop, change):
    groups = prepare(pl.concat([shop, shop.with_columns(**change)])).groups
    assert len(set(groups[:600])) == 600
    assert (groups[:600] == groups[600:]).mean() > 0.97


@pytest.mark.parametrize(
    "title", [TITLE, pl.format("Item {}", pl.int_range(600)), "Acme steel garden " + TITLE.str.head(7)]
)
def test_boilerplate_glues_nothing(shop, title):
    table = shop.with_columns(title=title, description=pl.format(BOILERPLATE + "{}", "category"), year=None)
    assert len(set(prepare(table).groups)) > 520


def test_two_cars_of_one_model_are_not_duplicates(shop):
    cars = shop.select("price", title=pl.lit("Ford Focus Zetec ") + pl.col("category"), mileage=pl.int_range(600) * 97)
    assert len(set(prepare(cars).groups)) == 600


def test_no_group_crosses_a_split_or_a_fold(shop):
    dataset = prepare(pl.concat([shop, shop.head(200).with_columns(title=TITLE + " red")]))
    train, test = split(dataset)
    assert len(test) == pytest.approx(160, abs=1)
    assert sorted([*train.rows, *test.rows]) == list(range(800))
    assert overlap(train, test) == 0 < overlap(*split(dataset, "random"))
    assert np.array_equal(test.rows, split(dataset)[1].rows)
    assert not np.array_equal(test.rows, split(dataset, seed=1)[1].rows)
    numbers = folds(dataset, 5)
    assert np.array_equal(numbers[:200], numbers[600:])
    assert np.ptp(np.bincount(numbers)) <= 2


def test_a_named_column_or_a_product_key_groups_rows(shop):
    owner = pl.int_range(600) % 50
    assert len(set(prepare(shop.with_columns(seller=owner), Choices(group="Seller")).groups)) == 50
    assert len(set(prepare(shop.with_columns(parent_asin=owner)).groups)) == 50


def test_overlap_counts_test_rows_seen_in_training(shop):
    train = prepare(shop.head(400))
    assert overlap(train, replay(shop.tail(230), train.plan)) == 30


def test_a_time_split_holds_out_the_newest(shop):
    dated = shop.with_columns(listed=pl.lit(date(2020, 1, 1)) + pl.duration(days=pl.int_range(600).shuffle(0)))
    train, test = split(prepare(dated), "time")
    assert len(test) == 120
    assert train.table["listed"].max() < test.table["listed"].min()
    with pytest.raises(AppraiserError, match="dates or years"):
        split(prepare(shop.drop("year")), "time")


def test_copies_of_one_listing_cannot_be_split(shop):
    with pytest.raises(AppraiserError, match="too few distinct"):
        split(prepare(shop.with_columns(seller=1), Choices(group="seller")))


@given(st.lists(st.integers(0, 30), min_size=3).filter(lambda groups: len(set(groups)) > 2), st.integers(0, 99))
def test_every_part_gets_whole_groups(groups, seed):
    parts = assign(np.array(groups), [0.1, 0.1], "group", seed)
    assert set(parts) == {0, 1, 2}
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
