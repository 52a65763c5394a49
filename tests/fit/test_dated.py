"""How a fit on synthetic sales is tested."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser.curate import Choices
from appraiser.datasets.recipe import Recipe
from appraiser.jobs.curate import curate


@pytest.fixture(scope="module")
def sales():
    """600 sales in 60 weeks of rising prices. A further product comes to market every other week."""
    random = np.random.default_rng(0)
    titles = [" ".join("".join(random.choice(list("abcdefghij"), 6)) for _ in range(4)) for _ in range(50)]
    weeks = np.arange(600) // 10
    products = random.integers(20 + weeks // 2)
    prices = random.lognormal(4, 1, 50)[products] * 1.005**weeks * random.lognormal(0, 0.03, 600)
    days = [date(2023, 1, 2) + timedelta(7 * int(week)) for week in weeks]
    return pl.DataFrame({"title": np.array(titles)[products], "sold": days, "price": prices.round(2)})


def test_the_newest_rows_give_the_headline_with_known_and_new_products_beneath(sales, tmp_path):
    result = appraiser.fit(sales, output=tmp_path)
    train, test = result.findings.train, result.findings.test
    assert train.times.max() < test.times.min() and len(test) == 120
    stored = json.loads((tmp_path / "leaderboard.json").read_text())
    known = test.table["title"].is_in(train.table["title"].implode()).sum()
    assert (stored["split"], stored["known_products"]["rows"], stored["new_products"]["rows"]) == (
        "time",
        known,
        120 - known,
    )
    assert stored["known_products"]["typical_error"] < stored["new_products"]["typical_error"]
    for text in repr(result), (tmp_path / "report.html").read_text():
        assert f"For a known product ({known} tested" in text and "For a new product (" in text
    assert result.leaderboard["last_sales"].loss < 0.6 * result.leaderboard["median"].loss


def test_a_later_test_file_is_no_overlap(sales):
    findings = appraiser.fit(sales.head(200), test=sales[200:300], ladder="none").findings
    assert findings.overlap == 0 and findings.known_products.rows > findings.new_products.rows > 0


def test_a_small_table_is_tested_a_period_at_a_time(sales):
    findings = appraiser.fit(sales.gather_every(5), ladder="none").findings
    assert findings.split == "rolling" and len(findings.test) == pytest.approx(60, abs=5)
    assert findings.train.times.max() < findings.test.times.min()
    assert appraiser.fit(sales.gather_every(5), split="random", ladder="none").findings.known_products is None


def test_curate_holds_out_the_newest_rows(sales, tmp_path):
    sales.with_columns(price=pl.int_range(600) + 1).write_csv(tmp_path / "sales.csv")
    curate([tmp_path / "sales.csv"], tmp_path / "out", Choices(), Recipe())
    parts = [pl.read_parquet(tmp_path / f"out/{name}.parquet")["price"] for name in ("train", "validation", "test")]
    assert [(part.min(), part.max()) for part in parts] == [(1, 480), (481, 540), (541, 600)]
    assert json.loads((tmp_path / "out/dataset.json").read_text())["recipe"]["split"] == "time"


def test_cars_of_one_model_are_different_products(sales):
    cars = sales.with_columns(
        title=pl.Series(["Ford Focus", "Audi A4"] * 300), mileage=pl.int_range(600) * 97 % 601 * 250
    )
    findings = appraiser.fit(cars, ladder="none").findings
    assert findings.scores.products == findings.scores.rows == 120


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Five weekly files of 40 products in three sizes, whose prices rise by 2% a week."""
    folder = tmp_path_factory.mktemp("exports")
    for week in range(5):
        rows = [
            {"title": f"Oak lamp {item}", "size": size, "price": round((20 + 3 * item) * factor * 1.02**week, 2)}
            for item in range(40)
            for size, factor in {"small": 1, "medium": 1.5, "large": 2}.items()
        ]
        pl.DataFrame(rows).write_csv(folder / f"prices-{date(2024, 3, 4) + timedelta(7 * week)}.csv")
    return sorted(folder.iterdir())


def test_the_last_sales_of_an_export_are_those_of_the_variant(exports):
    assert appraiser.fit(exports).leaderboard["last_sales"].scores["mape"] < 0.07


def test_a_file_that_is_newer_than_the_model_is_repriced_as_of_its_own_date(exports, caplog):
    model = appraiser.fit(exports[:4], ladder="none").model
    with caplog.at_level("INFO", "appraiser"):
        appraiser.reprice(exports[4], model=model)
        appraiser.reprice(exports[0], model=model)
    judged = [message[-11:-1] for message in caplog.messages if "judges the prices as of" in message]
    assert judged == ["2024-04-01", "2024-03-25"]


def test_an_audit_judges_a_row_with_a_mistyped_year_as_undated(sales):
    rows = sales.tail(200).with_columns(pl.col("sold").cast(pl.String))
    audited = appraiser.audit(rows.with_columns(rows["sold"].clone().scatter(100, "2204-01-01")))
    assert audited["as_of"][100] == rows["sold"].max()


def test_a_chosen_date_is_announced_once_and_in_the_task_s_words(sales, caplog):
    with caplog.at_level("INFO", "appraiser"):
        appraiser.fit(sales.tail(200), task="number", date="sold", ladder="none", split="time")
    assert "'sold' says when the value was seen: chosen with --date." in caplog.messages
