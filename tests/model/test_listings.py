"""How a model reads what it is given, on a synthetic table of cars."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from appraiser import AppraiserRegressor, load
from appraiser.curate import prepare
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError

CAR = {"title": "Comet SE", "brand": "Halden", "model_year": 2015, "mileage": 60_000, "serviced": "Yes"}


@pytest.fixture(scope="module")
def cars():
    random, rows = np.random.default_rng(0), 400
    year, miles, serviced = random.integers(2000, 2024, rows), random.integers(1, 200, rows) * 1000, random.random(rows)
    return pl.DataFrame(
        {
            "title": random.choice(["Comet SE", "Comet Sport", "Ranger Base", "Ranger 250 Long"], rows),
            "brand": random.choice(["Halden", "Vorwick", "Pine Crest"], rows),
            "model_year": year,
            "mileage": [f"{each:,} mi." for each in miles],
            "ext_col": random.choice(["Black", "Red"], rows),
            "int_col": random.choice(["Black", "Beige"], rows),
            "doors": random.integers(2, 6, rows),
            "serviced": np.where(serviced > 0.5, "Yes", "No"),
            "price": [f"${each:,.0f}" for each in 9000 * 1.07 ** (year - 2000) * 0.5 ** (miles / 1e5) * (1 + serviced)],
        }
    )


@pytest.fixture(scope="module")
def model(cars, tmp_path_factory):
    return load(Model.train(prepare(cars)).save(tmp_path_factory.mktemp("cars")))


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("2008 Halden Comet SE 180,000 miles", {"brand": "Halden", "model_year": 2008, "mileage": 180_000}),
        ("pine crest Comet, 180k mi, 4 doors", {"brand": "Pine Crest", "mileage": 180_000, "doors": 4}),
        ("Comet 120.000 km", {"mileage": 74_564.5}),
        ("Comet 120 500km", {"mileage": 74_875.2}),
        ("Ranger 250 900 miles", {"mileage": 900}),
        ("Comet 2008 mileage: 2010 doors: 3", {"model_year": 2008, "mileage": 2010, "doors": 3}),
        ("red Comet, black interior, serviced: true", {"ext_col": "Red", "int_col": "Black", "serviced": "Yes"}),
        ("black Comet 2008 or 2009, Halden or Vorwick", {}),
        ("Comet 180k, 3 year warranty, only $2010", {}),
    ],
)
def test_typed_text_fills_the_columns_that_it_names_beyond_doubt(model, text, understood):
    answer = model.predict(text).drop(model.plan.task.outputs)
    assert answer.to_dicts() == [{"title": text, **understood}]


def test_any_typed_text_gives_finite_numbers_whatever_its_neighbours(model):
    pieces = [
        "9" * 320,
        "1,2,3",
        "1.299,5",
        "120",
        "000",
        "2008",
        "k",
        "km",
        "mileage",
        "doors",
        "٣",
        "İ",
        "\0",
        ",",
        "red",
    ]
    random = np.random.default_rng(0)
    texts = ["".join(pieces[at] + " " * random.integers(2) for at in random.integers(15, size=5)) for _ in range(400)]
    understood = model.read(texts).understood
    assert all(isinstance(cell, str) or np.isfinite(cell) for row in understood.values() for cell in row.values())
    assert all(model.read(texts[row]).understood == {0: values} for row, values in understood.items())


def test_typed_text_is_priced_as_its_cells_are_and_a_given_value_wins(model):
    cells = {"title": "Comet SE", "brand": "Halden", "model_year": 2008, "mileage": 180_000}
    text = "2008 Halden Comet SE 180,000 miles"
    assert model.appraise(text).equals(model.appraise(cells))
    assert model.appraise({"title": text}).equals(model.appraise(cells))
    newer = model.appraise(text, values={"Model Year": "2022"})
    assert newer.equals(model.appraise(cells | {"model_year": 2022}))
    assert newer["estimate"][0] > 1.5 * model.appraise(text)["estimate"][0]


@pytest.mark.parametrize(("values", "cause"), [({"milage": 1}, "Did you mean"), ({"doors": "many"}, "takes a number")])
def test_a_value_that_cannot_be_set_is_refused(model, values, cause):
    with pytest.raises(AppraiserError, match=cause):
        model.predict("Comet", values=values)


def test_a_renamed_title_is_refused_until_it_is_mapped(model, cars):
    renamed = cars.head(5).rename({"title": "Vehicle"})
    with pytest.raises(AppraiserError, match='--map "Vehicle=title"'):
        model.predict(renamed)
    mapped = model.predict(renamed, rename={"Vehicle": "title"})
    assert mapped.equals(model.predict(cars.head(5)).rename({"title": "Vehicle"}))
    estimator = AppraiserRegressor().fit(cars.drop("price")[:40], cars["doors"][:40])
    with pytest.raises(AppraiserError, match="'Vehicle'"):
        estimator.predict(renamed.drop("price"))


def test_missing_columns_are_named_and_a_row_with_too_little_is_flagged(model, caplog):
    answer = model.predict({"sku": "A-100", "doors": 4})
    assert "'title'" in caplog.text
    assert answer["unfamiliar"][0] and "too little" in answer["caution"][0]


@pytest.mark.parametrize(
    ("cells", "is_flagged"),
    [
        ({"price": "9.000 €"}, True),
        ({"Currency": "gbp"}, True),
        ({"title": "Comet SE Rs. 90000"}, True),
        ({"title": "Comet SE, 9000 euros"}, True),
        ({"price": "USD 9,000"}, False),
        ({"price": "on request"}, False),
        ({"title": "Comet SE €8000", "price": "$9,000"}, False),
    ],
)
def test_another_currency_is_flagged(model, cells, is_flagged):
    assert ("another currency" in (model.appraise(CAR | cells)["caution"][0] or "")) == is_flagged


@pytest.mark.parametrize("trained", [("No", "Yes"), (0, 1), (False, True)])
def test_booleans_and_codes_are_one_column_however_they_are_spelled(cars, trained):
    cars = cars[:60].with_columns(
        serviced=pl.Series([trained[each == "Yes"] for each in cars["serviced"][:60]]),
        dealer_code=pl.Series(["205", "310"] * 30),
    )
    spellings = [(True, 205), (1, 205.0), ("yes", "205.0"), ("TRUE", "205"), (1.0, 205), ("no", 205), (1, 310.0)]
    rows = [cars.row(0, named=True) | {"serviced": one, "dealer_code": code} for one, code in spellings]
    plan, estimator = prepare(cars).plan, AppraiserRegressor().fit(cars.drop("price"), cars["model_year"])
    for read in lambda row: plan.features(pl.DataFrame([row])).row(0), lambda row: estimator.predict([row])[0]:
        *same, unserviced, elsewhere = map(read, rows)
        assert len(set(same)) == 1 and same[0] not in (unserviced, elsewhere)


def test_prices_have_the_training_prices_decimals(model, cars):
    exact = model.engine.appraise(model.plan.features(cars[:20]))
    answer = model.appraise(cars[:20], quantiles=(0.1, 0.9), expected=True)
    assert (answer["q10"] < answer["estimate"]).all() and answer["q90"].equals(answer["q90"].round())
    assert answer["expected"].equals(answer["expected"].round())
    rounded = exact.select(pl.col("estimate", "low", "high").round())
    assert answer.select(rounded.columns).equals(rounded)


def test_no_price_is_rounded_to_zero():
    table = pl.DataFrame({"title": [f"screw {size}" for size in range(60)], "price": [0.01, 0.01, 0.03] * 20})
    assert 0 < Model.train(prepare(table)).appraise("screw", 0.95)["low"][0] < 0.01


def test_a_named_index_is_a_column_but_no_feature_of_an_estimator(model, cars):
    frame = pd.DataFrame(cars[:40].to_dicts(), index=pd.Index([f"A{row}" for row in range(40)], name="sku"))
    assert model.predict(frame)["sku"].to_list() == model.predict(frame["title"])["sku"].to_list() == list(frame.index)
    assert model.appraise(frame.set_index("title")).equals(model.appraise(frame))
    estimator = AppraiserRegressor().fit(frame[["title", "brand"]], frame["doors"])
    assert estimator.n_features_in_ == 2
    assert (estimator.predict(frame.set_index("title")[["brand"]]) == estimator.predict(frame)).all()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("iPhone 13 450€", "iPhone 13"),
        ("Pixel 2 150 €", "Pixel 2"),
        ("Galaxy S21 450€ 128GB", "Galaxy S21 128GB"),
        ("MacBook 2019 899,00 EUR", "MacBook 2019"),
        ("Laptop 15.1 450€", "Laptop 15.1"),
        ("iPad 9 £ 250", "iPad 9"),
        ("Price: 450 128GB", "128GB"),
        ("MacBook 1 299 €", "MacBook"),
        ("iPhone 15 1 299,00€", "iPhone 15"),
        ("Server 25 000 €", "Server"),
        ("Server € 1 299", "Server"),
        ("Server $1 299", "Server"),
        ("Server 13 € 450", "Server"),
    ],
)
def test_a_number_beside_an_amount_stays_and_a_spaced_amount_goes(text, left):
    titles, prices = ["Pixel 2 120€", "MacBook Pro 2 400 €", "Charger"], [120, 2400, 9]
    plan = prepare(pl.DataFrame({"title": titles * 5, "price": prices * 5})).plan
    assert plan.features(pl.DataFrame({"title": [text]})).item().split() == left.split()
