"""The engine on public listings."""

import polars as pl
import pytest

from appraiser import AppraiserClassifier
from appraiser.curate import prepare
from appraiser.model import Model


def read(real_data, name, part):
    return pl.read_parquet(real_data / "suite" / name / f"{part}.parquet")


@pytest.fixture(scope="module")
def cars(real_data):
    return Model.train(prepare(read(real_data, "used-cars", "train")))


def test_used_cars_are_priced_well_within_honest_ranges(cars, real_data, log_error):
    priced = cars.predict(read(real_data, "used-cars", "test"))
    assert log_error(priced["estimate"], priced["price"]) < 0.25
    assert priced["price"].is_between(priced["low"], priced["high"]).mean() == pytest.approx(0.8, abs=0.04)
    assert priced["unfamiliar"].mean() < 0.05


def test_books_are_unfamiliar_to_a_model_of_cars(cars, real_data):
    assert cars.appraise(read(real_data, "books", "test")["Title"])["unfamiliar"].mean() > 0.9
    assert cars.appraise(["Pride and Prejudice by Jane Austen, paperback", "qzxv wkjh", ""])["unfamiliar"].all()


def test_a_car_asked_for_in_a_few_words_is_familiar(cars, real_data):
    titles = read(real_data, "used-cars", "test").select(pl.format("{} {} {}", "model_year", "brand", "model"))
    assert cars.appraise(titles.to_series())["unfamiliar"].mean() < 0.1


def test_reviews_written_without_spaces(real_data):
    train, test = read(real_data, "waimai", "train").sample(3000, seed=0), read(real_data, "waimai", "test")
    assert AppraiserClassifier().fit(train["review"], train["label"]).score(test["review"], test["label"]) > 0.88
