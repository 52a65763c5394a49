"""Directions that an estimate keeps to, sample weights, and the choice of scale."""

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser import AppraiserClassifier, AppraiserError, AppraiserRegressor
from appraiser.curate import prepare
from appraiser.model import Model


def estimates_along(model, listings, column, values):
    return np.array([model.predict(listings.with_columns(pl.lit(value).alias(column))) for value in values])


def test_an_estimate_never_rises_with_wear_and_still_follows_a_hump(shop, unseen):
    hours, width = np.random.default_rng(0).uniform(0, 1, (2, len(shop)))
    prices = shop["price"] * np.exp(-hours - 4 * (width - 0.4) ** 2)
    model = AppraiserRegressor().fit(shop.drop("price").with_columns(hours=hours, width=width), prices)
    asked = unseen[:100].drop("price").with_columns(hours=0.5, width=0.4)
    by_hours = estimates_along(model, asked, "hours", np.linspace(0, 1.1, 23))
    assert (np.diff(by_hours, axis=0) <= 1e-9).all()
    assert np.median(by_hours[-1] / by_hours[0]) == pytest.approx(np.exp(-1), abs=0.07)
    narrow, best, wide = np.median(estimates_along(model, asked, "width", [0.02, 0.4, 0.98]), axis=1)
    assert best > 1.2 * narrow > 1.5 * wide
    assert "hours" in [reason.column for reason in model.explain(asked[:1].with_columns(hours=0.95))[0].reasons]


def test_no_real_car_gains_by_being_driven(real_data):
    train, test = (appraiser.read(real_data / "suite" / "used-cars" / f"{part}.parquet") for part in ("train", "test"))
    model = Model.train(prepare(train))
    steps = [model.appraise(test[:200].with_columns(milage=miles))["estimate"] for miles in range(0, 200_000, 10_000)]
    assert (np.diff(steps, axis=0) <= 0).all() and np.median(steps[-1] / steps[0]) < 0.6


def test_light_rows_barely_count(shop, unseen):
    is_stale = np.arange(800) % 2 == 0
    listings, prices = shop[:800].drop("price"), shop["price"][:800].to_numpy() * np.where(is_stale, 0.5, 1)

    def level(weights):
        model = AppraiserRegressor().fit(listings, prices, sample_weight=weights)
        return np.median(model.predict(unseen[:500]) / unseen["price"][:500].to_numpy())

    assert level(None) < 0.8 and level(np.where(is_stale, 0.02, 1)) == pytest.approx(1, abs=0.08)
    assert level(np.where(is_stale, 0, 3)) == pytest.approx(1, abs=0.04)


def test_heavy_rows_decide_a_label():
    texts, labels = [f"plain box {number}" for number in range(90)], ["a", "b", "b"] * 30
    model = AppraiserClassifier().fit(texts, labels, sample_weight=[20, 1, 1] * 30)
    assert model.predict_proba(["plain box"])[0, 0] > 0.7


def test_weights_in_the_place_of_groups_are_refused(shop):
    with pytest.raises(AppraiserError, match="sample_weight"):
        AppraiserRegressor().fit(shop["title"][:40], shop["price"][:40], np.linspace(0.5, 1, 40))


def test_one_zero_does_not_turn_prices_into_plain_numbers(shop, unseen, log_error):
    prices = shop["price"].clone().scatter(5, 0.0)
    assert log_error(AppraiserRegressor().fit(shop.drop("price"), prices).predict(unseen), unseen["price"]) < 0.25


def test_numbers_around_zero_stay_numbers():
    sizes = np.random.default_rng(0).uniform(-20, 50, (400, 1))
    assert AppraiserRegressor().fit(sizes, sizes[:, 0]).predict([[-10]])[0] == pytest.approx(-10, abs=3)
