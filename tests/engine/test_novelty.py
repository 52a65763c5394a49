"""Saying that a listing is unfamiliar, or is one that the model learned from."""

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser import AppraiserClassifier, AppraiserRegressor

PHONES = "iphone galaxy pixel xperia redmi nokia", "unlocked dual sim mini pro max ultra plus charger"
FURNITURE = "oak pine walnut leather velvet rattan", "sofa table wardrobe desk bench shelf chair bed mini"
BOILERPLATE = "good condition, free shipping, no returns, cash or transfer, message me for more photos"


def ads(words, count, seed):
    random, (kinds, details) = np.random.default_rng(seed), map(str.split, words)
    sellers = ["".join(random.choice(list("abcdefgh"), 6)) for _ in range(count)]
    return pl.DataFrame(
        {
            "title": [" ".join([random.choice(kinds), *random.choice(details, 2), "black"]) for _ in range(count)],
            "description": [f"{BOILERPLATE}, ask for {seller}" for seller in sellers],
            "city": random.choice(["Leeds", "York", "Bath"], count),
        }
    )


@pytest.mark.parametrize("kind", [AppraiserRegressor, AppraiserClassifier])
def test_shared_boilerplate_does_not_hide_another_trade(kind):
    phones = ads(PHONES, 300, 0)
    model = kind().fit(phones, np.where(phones["title"].str.contains("iphone"), 500, 100))
    for columns in (pl.all(), "title"):
        flagged = model.appraise(ads(FURNITURE, 200, 1).select(columns))
        assert flagged["unfamiliar"].mean() > 0.95 and "'title'" in flagged["caution"].mode()[0]
        assert model.appraise(ads(PHONES, 200, 2).select(columns))["unfamiliar"].mean() < 0.05


def test_training_rows_without_a_text_do_not_make_a_bare_text_unfamiliar():
    def reviews(count, seed):
        random = np.random.default_rng(seed)
        words = ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefgh"), (600, 5))]
        is_liked = random.random(count) < 0.5
        texts = [" ".join([*random.choice(words, 30), "love it" if liked else "sent back"]) for liked in is_liked]
        shelves = {name: random.choice([f"{name} a", f"{name} b"], count) for name in ("floor", "aisle", "shelf")}
        return pl.DataFrame({"review": texts, **shelves}), is_liked

    table, is_liked = reviews(600, 1)
    model = AppraiserClassifier().fit(table.with_columns(table["review"].scatter(range(0, 600, 100), None)), is_liked)
    assert model.appraise(reviews(200, 2)[0].select("review"))["unfamiliar"].mean() < 0.08
    assert model.appraise(ads(FURNITURE, 50, 1).select(review="title"))["unfamiliar"].all()


def cars(count, seed):
    random = np.random.default_rng(seed)
    year, miles = random.integers(2000, 2025, count), random.lognormal(10.7, 0.6, count).round()
    return pl.DataFrame(
        {
            "model": random.choice(["Camry", "Civic", "Focus"], count),
            "year": year,
            "mileage": [f"{each:,.0f} mi." for each in miles],
            "photos": random.integers(1, 20, count),
            "price": 30_000 * 0.93 ** (2025 - year) * np.exp(-miles / 2e5 + random.normal(0, 0.05, count)),
        }
    )


@pytest.fixture(scope="module")
def car_model():
    wild = pl.DataFrame({"year": [20_019], "mileage": ["9,999,999 mi."]})
    table = cars(600, 0).update(wild)
    return AppraiserRegressor().fit(table.drop("price"), table["price"])


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        ({"year": 2035}, "'year' is far outside the training range, 2000 to 2024"),
        ({"year": 1950}, "'year' is far outside the training range, 2000 to 2024"),
        ({"mileage": pl.lit("900,000 mi.")}, "a number in 'mileage' is far outside the training range"),
    ],
)
def test_a_number_far_outside_training_is_named_despite_one_wild_value(change, caution, car_model):
    appraisal = car_model.appraise(cars(100, 1).drop("price").with_columns(**change))
    assert appraisal["unfamiliar"].all() and appraisal["caution"].str.starts_with(caution).all()


@pytest.mark.parametrize("change", [{}, {"year": 2025}, {"photos": 900}], ids=str)
def test_next_year_and_a_column_that_hardly_matters_are_familiar(change, car_model):
    assert car_model.appraise(cars(300, 1).drop("price").with_columns(**change))["unfamiliar"].mean() < 0.05


def test_training_rows_are_recognised_by_a_saved_model(shop_model, shop, unseen, tmp_path, caplog):
    model = appraiser.load(shop_model.save(tmp_path))
    assert not model.predict(unseen[:50])["caution"].str.contains("training row").any() and not caplog.records
    priced = model.predict(shop[:50])
    assert priced["caution"].fill_null("").str.contains("training row").all() and priced["unfamiliar"].mean() < 0.1
    assert ["appraiser audit" in message for message in caplog.messages] == [True]


def test_an_estimators_plain_predict_is_silent(car_model, caplog):
    rows = cars(600, 0)[1:20].drop("price")
    car_model.predict(rows)
    assert not caplog.records
    assert car_model.appraise(rows)["caution"].fill_null("").str.contains("training row").all()


def test_rows_that_are_equal_by_chance_are_not_called_training_rows():
    table = cars(300, 0)
    model = AppraiserRegressor().fit(table.select("model", "year"), table["price"])
    assert model.appraise(table.select("model", "year"))["caution"].null_count() == 300
