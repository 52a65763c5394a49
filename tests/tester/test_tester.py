import asyncio
import math
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline

from appraiser import AppraiserError, Item, Tester
from appraiser.jobs.catalogue import catalogue

ITEMS = [Item(f"Lamp {number}", 10.0 * number, columns={"size": number}) for number in range(1, 301)]
score = partial(Tester.test, quiet=True)


def exact(item, factor=10):
    return factor * item["size"]


async def exact_later(item):
    await asyncio.sleep(0)
    return exact(item)


def test_each_item_gets_a_line_and_the_constant_is_beside_the_summary(capsys):
    items = [Item("Brass lamp", 100), Item("[red]Piano\x1b[2J " + "grand " * 30, 1000), Item("Sofa", 300)]
    results = Tester.test([110, 100, 230], items)
    _, first, second, *rest = capsys.readouterr().out.splitlines()
    assert " ".join(first.split()) == "1: guess 110.00 truth 100.00 error 10.00 SLE 0.01 Brass lamp"
    assert "[red]Piano\ufffd[2J" in second
    assert second.endswith("…")
    summary = next(line for line in rest if line.strip().startswith("Mean error"))
    assert (summary.split()[2], summary.split()[-1]) == ("326.67", "300.00")
    assert results.table["colour"].to_list() == ["green", "red", "yellow"]
    assert results.table["sle"][1] == pytest.approx((math.log(1001) - math.log(101)) ** 2)


def test_margins_are_adjustable():
    results = score([11, 13, 20], [Item("Pen", 10)] * 3, green=(2, 0), yellow=(0, 0.5))
    assert results.table["colour"].to_list() == ["green", "yellow", "red"]
    assert results.scores["hit_rate"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("fn", [exact, partial(exact, factor=10), exact_later, lambda item: np.array([exact(item)])])
@pytest.mark.parametrize("workers", [1, 4])
def test_any_kind_of_function_is_scored_on_250_items_in_order(fn, workers):
    results = score(fn, ITEMS, workers=workers)
    assert results.table["guess"].to_list() == [item.price for item in ITEMS[:250]]
    assert (results.scores["mae"], results.scores["gain"], results.failures) == (0, 1, 0)


def test_workers_run_at_the_same_time():
    everyone = threading.Barrier(4, timeout=10)
    assert score(lambda item: everyone.wait(), ITEMS, size=8, workers=4).failures == 0


def test_an_async_function_works_inside_a_running_loop():
    async def notebook():
        return score(exact_later, ITEMS, size=5)

    assert asyncio.run(notebook()).scores["mae"] == 0


def test_estimators_get_what_they_were_fitted_on():
    prices, sizes = [item.price for item in ITEMS], pl.DataFrame([item.columns for item in ITEMS])
    estimators = {
        "texts": make_pipeline(TfidfVectorizer(token_pattern=r"\w+"), Ridge(1e-6)).fit([i.text for i in ITEMS], prices),
        "frame": make_pipeline(make_column_transformer(("passthrough", ["size"])), LinearRegression()).fit(
            pd.DataFrame(sizes.to_dicts()), prices
        ),
        "array": LinearRegression().fit(sizes.to_numpy(), prices),
    }
    board = score(estimators, ITEMS).leaderboard
    assert len(board.truth) == 300
    assert all(board[name].scores["mae"] < 1 for name in estimators)


def test_an_estimator_that_fails_on_one_item_fails_only_there():
    items = [*ITEMS[:5], Item("Unsized", 60, columns={"size": None})]
    results = score(LinearRegression().fit(pl.DataFrame({"size": [1, 2]}), [10, 20]), items)
    assert results.table["failure"].is_not_null().to_list() == [False] * 5 + [True]


def test_the_item_carries_no_price():
    table = catalogue(60).with_columns(list_price=pl.col("price") * 1.2, description=pl.format("Only ${}!", "price"))
    seen = []
    results = score(lambda item: seen.append(item) or 1, table)
    for item, price in zip(seen, results.leaderboard.truth, strict=True):
        assert item.price is None
        assert item.prompt.endswith("Price is $")
        assert not {"price", "list_price"} & item.columns.keys()
        assert str(price) not in str(vars(item))


@pytest.mark.parametrize("workers", [1, 3])
def test_failures_are_counted_shown_and_never_a_gain(workers, capsys):
    def unreliable(item):
        ways = {1: lambda: 1 / 0, 2: lambda: None, 3: lambda: math.nan, 4: lambda: -5, 5: sys.exit, 6: lambda: "dear"}
        return ways.get(item["size"], lambda: 50)()

    results = Tester.test([unreliable, lambda item: 50], ITEMS, size=10, workers=workers)
    assert results.failures == 6
    assert results.scores["mae"] > results.leaderboard["lambda"].scores["mae"]
    assert results.table["failure"][0] == "ZeroDivisionError: division by zero"
    assert results.table["guess"][:6].null_count() == 6
    assert "unreliable failed on 6 of 10 rows" in capsys.readouterr().out


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_the_rows_done(workers):
    def impatient(item):
        if item["size"] > 7:
            raise KeyboardInterrupt
        return exact(item)

    results = score({"impatient": impatient, "person": [1] * 300}, ITEMS, workers=workers)
    assert results.interrupted
    assert results.leaderboard.truth.tolist() == [10, 20, 30, 40, 50, 60, 70]
    assert {entry.name for entry in results.leaderboard.entries} == {"impatient", "person", "median"}
    assert results.table["model"].to_list() == ["impatient"] * 7 + ["person"] * 250


def test_labels_get_losses_and_a_confusion_matrix(capsys):
    items = [Item(f"Review {number}", label=label) for number, label in enumerate([True, True, True, False])]
    results = Tester.test(["true", 1, False, None], items)
    assert results.table["loss"].to_list() == [0, 0, 1, 1]
    assert (results.scores["total_loss"], results.leaderboard["majority"].scores["accuracy"]) == (2, 0.75)
    assert ["True", "1", "2", "0"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert results.chart.data[0].type == "heatmap"


def test_a_sorted_table_is_sampled_not_cut():
    truth = score(lambda item: 1, catalogue(1000).sort("price")).leaderboard.truth
    assert len(truth) == 250
    assert np.median(truth) == pytest.approx(catalogue(1000)["price"].median(), rel=0.25)


def test_the_chart_has_a_diagonal_and_harmless_hover_titles():
    dots, diagonal, *_ = score([5, 7], [Item("<script>x</script>", 4), Item("Mug", 9)]).chart.data
    assert (list(dots.x), list(dots.y), list(diagonal.x), list(diagonal.y)) == ([4, 9], [5, 7], [4, 9], [4, 9])
    assert list(dots.text) == ["&lt;script&gt;x&lt;/script&gt;", "Mug"]


@pytest.mark.parametrize(
    ("fn", "items", "options", "message"),
    [
        (exact, [], {}, "no items"),
        (exact, [Item("Lamp")], {}, "None of the items has a price"),
        (exact, ITEMS, {"size": 0}, "size must be"),
        (exact, ITEMS, {"workers": -1}, "workers must be"),
        ([1, 2], ITEMS, {}, "2 guesses for 300 rows"),
        (12, ITEMS, {}, "A predictor is a function"),
    ],
)
def test_mistakes_are_named(fn, items, options, message):
    with pytest.raises(AppraiserError, match=message):
        score(fn, items, **options)
