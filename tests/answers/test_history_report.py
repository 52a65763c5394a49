import json
import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser import Tester

START, DAYS = date(2022, 1, 1), 730


def sales(yearly_rise, rows=1500):
    """Synthetic sales of two kinds of thing, of which one rises twice as fast."""
    random = np.random.default_rng(0)
    days, kind, size = np.linspace(0, DAYS, rows).round(), random.integers(0, 2, rows), random.uniform(1, 3, rows)
    prices = 100 * size * (1 + yearly_rise) ** ((1 + kind) * days / 365) * random.lognormal(0, 0.05, rows)
    dates = [START + timedelta(day) for day in days]
    return pl.DataFrame({"kind": np.array(["lamp", "<i>rug"])[kind], "size": size, "sold": dates, "price": prices})


@pytest.fixture(scope="module")
def rising():
    return appraiser.fit(sales(0.2), ladder="none")


def test_the_report_draws_the_index_and_the_backtests(page, rising, tmp_path):
    rising.save(tmp_path)
    history = json.loads((tmp_path / "leaderboard.json").read_text())["history"]
    assert (history["oldest"], history["newest"]) == ("2022-01-01", "2024-01-01")
    assert history["index"][0]["levels"][-1] == pytest.approx(1)

    page.set_viewport_size({"width": 375, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    said = page.inner_text("#movement")
    in_all, last_year = (int(share) / 100 for share in re.findall(r"rose (\d+)%", said))
    assert (in_all, last_year) == pytest.approx((1.2**3 - 1, 1.2**1.5 - 1), abs=0.06)
    assert said.endswith("priced as of 2024-01-01.")
    assert said in repr(rising)
    assert set(page.locator("#index .legendtext").all_text_contents()) == {"All", "kind: lamp", "kind: <i>rug"}
    assert "2023" in " ".join(page.locator("#index .xtick").all_text_contents())
    origins = [test["origin"] for test in history["backtests"]]
    assert page.locator("#backtests td:first-child").all_inner_texts() == origins
    assert page.locator("#backtest .scatterlayer .trace").count() == len(origins) > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_prices_that_stand_still_get_no_index(page, tmp_path):
    appraiser.fit(sales(0, rows=600), ladder="none", output=tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("#movement").startswith("Prices show no drift")
    assert not page.locator("#index").count()


def test_many_sales_of_a_few_products_are_little_evidence():
    random = np.random.default_rng(0)
    table = sales(0, rows=900).with_columns(title=random.choice(["Oak desk", "Brass lamp", "Wool rug"], 900))
    fitted = appraiser.fit(table.head(600), ladder="none", keep=["title"])
    results = Tester.test(fitted, table.tail(300).with_columns(pl.col("price") * 1.1), quiet=True)
    assert fitted.findings.scores.products == 3
    assert results.scores["bias"] == pytest.approx(1 / 1.1 - 1, abs=0.02)
    assert "bias" not in results.leaderboard[results.name].intervals


def test_a_move_is_dated_from_the_newest_training_row(rising, capsys):
    Tester.test(rising, sales(0.2).tail(100).drop("sold").with_columns(pl.col("price") * 1.32))
    assert "the market has moved since 2024-01-01." in capsys.readouterr().out
