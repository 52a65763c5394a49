"""Numbers and dates as people type them give the clean table's features, or a warning that names the cell."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pyarrow.parquet
import pytest
from polars.testing import assert_series_equal

from appraiser.curate import prepare, replay
from appraiser.curate.choices import matching
from appraiser.tables import as_table

GRAMS = np.random.default_rng(2).integers(1, 200, 600) * 100
DAYS = [date(2023, 1, 1) + timedelta(row) for row in range(600)]


def serial(day):
    return (day - date(1899, 12, 30)).days


@pytest.fixture(scope="module")
def clean(shop):
    return shop.with_columns(weight_kg=GRAMS / 1000, mileage=GRAMS[::-1] * 17, published=pl.Series(DAYS))


@pytest.fixture(scope="module")
def dataset(clean):
    return prepare(clean)


@pytest.mark.parametrize(
    "spell",
    [
        lambda grams: f"{grams / 1000} kg",
        lambda grams: f"{grams / 1000}Kg.".replace(".", ",", 1),
        lambda grams: f"{grams} grams" if grams < 3000 else f"{grams / 1000} KG",
        lambda grams: f"{grams / 1000}" + " kgs" * (grams % 300 == 0),
    ],
)
def test_figures_with_a_unit_are_numbers_at_fit_and_at_predict(clean, dataset, spell, caplog):
    typed = pl.Series(list(map(spell, GRAMS.tolist())))
    assert_series_equal(prepare(clean.with_columns(heft=typed)).features["heft"], clean["weight_kg"].alias("heft"))
    assert dataset.plan.features(clean.with_columns(weight_kg=typed))["weight_kg"].equals(clean["weight_kg"])
    assert not caplog.messages


def test_an_item_keeps_its_unit_and_unlike_units_stay_text(shop):
    dataset = prepare(
        shop.with_columns(
            driven=pl.Series([f"{grams:,} mi." for grams in GRAMS]),
            pack=pl.Series(["2 kg", "3 pcs", "5 m"] * 200),
            disk=pl.Series(["256", "512", "1 TB"] * 200),
        )
    )
    assert dataset.items()[0].details["driven"] == f"{GRAMS[0]} mi"
    assert dataset.plan.roles["pack"] == dataset.plan.roles["disk"] == "category"


@pytest.mark.parametrize("kind", [int, float, str])
def test_day_serials_are_dates(clean, dataset, kind):
    table = clean.with_columns(published=pl.Series([kind(serial(day)) for day in DAYS]))
    assert prepare(table).features["published"].equals(dataset.features["published"])
    assert dataset.plan.features(table)["published"].equals(dataset.features["published"])
    assert prepare(table.rename({"published": "odometer"})).plan.roles["odometer"] == "number"


@pytest.mark.parametrize(
    ("column", "cells", "words"),
    [
        ("weight_kg", ["6.8", "6 stone"], "'6 stone' count as empty"),
        ("mileage", ["51000 km"], "'51000 km' count as empty: the model reads a plain number"),
        ("mileage", ["51.000"], "'51.000' is read as 51 and may mean 51000"),
        ("year", ["9.999"], "'9.999' is read as 9.999 and may mean 9999"),
        ("weight_kg", ["1,250"], "'1,250' is read as 1250 and may mean 1.25"),
        ("weight_kg", ["1.250", "6,8"], "'1.250' is read as 1.25 and may mean 1250"),
        ("published", ["03/04/2024"], "'03/04/2024' count as empty: the model reads dates as YYYY-MM-DD"),
    ],
)
def test_a_cell_that_cannot_be_trusted_is_named(dataset, column, cells, words, caplog):
    dataset.plan.features(pl.DataFrame({column: cells}))
    (warning,) = caplog.messages
    assert column in warning
    assert words in warning


def test_cells_that_can_be_trusted_pass_in_silence(dataset, caplog):
    asked = {"weight_kg": ["6.8", "1.250", "-", None], "mileage": ["51,000", "n/a", "", "7"], "published": "5 May 2024"}
    features = dataset.plan.features(pl.DataFrame(asked))
    assert features["mileage"].to_list() == [51000, None, None, 7]
    assert features["published"].count() == 4
    assert not caplog.messages


def test_swapped_days_and_months_are_named(clean, caplog):
    plan = prepare(clean.with_columns(pl.col("published").dt.strftime("%d/%m/%Y"))).plan
    plan.features(clean.with_columns(pl.col("published").dt.strftime("%m/%d/%Y")))
    assert "day and month swapped: the model reads dates as DD/MM/YYYY" in caplog.text


def test_a_test_file_is_read_with_its_own_decimal_mark(clean, dataset):
    asked = clean.head(2).with_columns(price=pl.Series(["1.299", "15,50"]))
    assert replay(asked, dataset.plan).targets.to_list() == [1299, 15.5]


@pytest.mark.parametrize("form", ["frame", "dicts", "parquet"])
def test_names_that_polars_takes_for_patterns(shop, form, tmp_path):
    table = shop.clone()
    table.columns = ["title", "^a$", "*", "year", "price"]
    pyarrow.parquet.write_table(shop.to_arrow().rename_columns(table.columns), tmp_path / "shop.parquet")
    records = [dict(zip(table.columns, row, strict=True)) for row in shop.rows()]
    read = as_table({"frame": table, "dicts": records, "parquet": tmp_path / "shop.parquet"}[form])
    assert prepare(read).features.rows() == prepare(shop).features.rows()


def test_a_condition_reads_units_and_dates_as_the_model_does(clean):
    typed = clean.with_columns(pl.col("published").dt.strftime("%d.%m.%Y"), weight_kg=pl.format("{} kg", "weight_kg"))
    expected = (clean["weight_kg"] > 5) & (clean["published"] >= date(2024, 1, 1))
    for table in (clean, typed):
        assert matching(table, "weight_kg > 5 AND published >= '2024-01-01'").to_list() == expected.to_list()
