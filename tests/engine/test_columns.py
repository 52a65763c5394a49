"""Synthetic tables in which numbers and categories decide."""

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserRegressor
from appraiser.curate import prepare
from appraiser.model import Model


def homewares(count, seed):
    random = np.random.default_rng(seed)
    brands = random.choice([start + end for start in ("Ka", "Lo", "Mi", "Nu") for end in ("rex", "dal", "vin")], count)
    things = random.choice(["mug", "lamp", "towel", "bowl", "vase"], count)
    titles = [f"{brand} {thing} {random.integers(1000)}" for brand, thing in zip(brands, things, strict=True)]
    return pl.DataFrame({"title": titles, "brand": brands, "price": 20 * random.lognormal(0, 0.25, count)})


def rare(prices):
    titles = [f"Zorblax {thing}" for thing in ("mug 12", "lamp 340", "vase 7")[: len(prices)]]
    return pl.DataFrame({"title": titles, "brand": "Zorblax", "price": prices})


@pytest.mark.parametrize(
    ("prices", "least", "most"),
    [
        ([299.0, 305.0, 290.0], 240, 330),
        ([1.0, 1.1, 0.95], 0.9, 1.4),
        ([2000.0], 10, 60),
        ([2000.0, 21.0, 19.0], 10, 60),
    ],
    ids=["dear", "cheap", "one slip", "a slip among others"],
)
def test_a_rare_brand_keeps_its_price_if_its_listings_agree(prices, least, most):
    table = pl.concat([homewares(2000, 0), rare(prices)])
    model = AppraiserRegressor().fit(table.drop("price"), table["price"])
    assert least < model.predict(pl.DataFrame({"title": ["Zorblax bowl 55"], "brand": ["Zorblax"]}))[0] < most


def test_a_size_goes_on_counting_past_the_crowd():
    random = np.random.default_rng(0)
    sizes = random.lognormal(4, 0.3, 600)
    model = AppraiserRegressor().fit(sizes[:, None], 10 * sizes * random.lognormal(0, 0.05, 600))
    asked = [*np.quantile(sizes, [0.98, 1]), 1.5 * sizes.max()]
    large, largest, beyond = model.predict(np.array(asked)[:, None])
    assert [large, largest] == pytest.approx([10 * size for size in asked[:2]], rel=0.15)
    assert beyond > 1.04 * largest


def test_a_trend_is_steeper_for_some_products_and_never_turns():
    random = np.random.default_rng(0)
    rates = dict(zip("abcdef", (0.06, 0.08, 0.1, 0.12, 0.14, 0.16), strict=True))
    cars = pl.DataFrame({"make": random.choice([*rates], 1500), "age": random.uniform(0, 12, 1500)})
    prices = 30_000 * np.exp(-cars["make"].replace_strict(rates) * cars["age"]) * random.lognormal(0, 0.08, 1500)
    model = AppraiserRegressor().fit(cars, prices)
    assert model.engine_.stackers[0].trends is not None
    for make, rate in rates.items():
        curve = np.log(model.predict(pl.DataFrame({"make": make, "age": np.linspace(1, 11, 50)})))
        assert (np.diff(curve) <= 1e-6).all()
        assert (curve[0] - curve[-1]) / 10 == pytest.approx(rate, abs=0.015)


def test_a_weight_that_only_echoes_the_title_s_size_costs_nothing(shop, unseen, log_error):
    with_weight, without = (
        log_error(AppraiserRegressor().fit(shop.drop("price", *gone), shop["price"]).predict(unseen), unseen["price"])
        for gone in ([], ["weight_kg"])
    )
    assert with_weight < 1.02 * without


def test_comparables_are_alike_in_a_number_that_has_a_trend():
    random = np.random.default_rng(0)
    cars = pl.DataFrame({"make": random.choice(list("abcdefghijklmnopqrst"), 600), "age": random.uniform(0, 12, 600)})
    prices = (30_000 * np.exp(-0.2 * cars["age"])).to_numpy()
    model = AppraiserRegressor().fit(cars, prices * random.lognormal(0, 0.05, 600))
    assert model.engine_.stackers[0].trends is not None
    young, old, ageless = model.explain(pl.DataFrame({"make": "a", "age": [1, 11, None]}))
    assert min(each.value for each in young.comparables) > 3 * max(each.value for each in old.comparables)
    assert young.comparables[-1].similarity < young.comparables[0].similarity
    assert ageless.comparables[0].similarity == pytest.approx(1, abs=0.02)


def test_skewed_numbers_are_learned_on_a_scale_that_suits_them_and_stay_above_zero():
    random = np.random.default_rng(0)
    factors = random.normal(size=(1600, 3))
    amounts = np.exp(factors @ [0.8, 0.5, 0.3] + random.normal(0, 0.1, 1600)) * (factors[:, 0] > -1.5)
    model = AppraiserRegressor(task="number").fit(factors[:800], amounts[:800])
    appraisal = model.appraise(factors[800:])
    assert model.score(factors[800:], amounts[800:]) > 0.88 and appraisal["low"].min() >= 0
    assert 0.74 < pl.Series(amounts[800:]).is_between(appraisal["low"], appraisal["high"]).mean() < 0.9
    assert AppraiserRegressor(task="number").fit(factors[:300], factors[:300, 0] + 9).engine_.target.power is None


@pytest.mark.parametrize("seed", [1, 3])
def test_real_cars_keep_to_the_directions_of_year_and_mileage(seed, real_data):
    cars = prepare(pl.read_parquet(real_data / "suite" / "used-cars" / "train.parquet"))
    model, car = Model.train(cars, seed), cars.table[:40]
    for column, values in ("model_year", range(2005, 2024, 2)), ("milage", range(200_000, 0, -20_000)):
        estimates = [model.appraise(car, values={column: str(value)})["estimate"] for value in values]
        assert (np.diff(estimates, axis=0) >= 0).all()
