import json

import numpy as np
import polars as pl
import pytest

from appraiser import Item, Tester
from appraiser.curate.tasks import NUMBER, PRICE
from appraiser.evaluation.leaderboard import Leaderboard, Predictions
from appraiser.views.drift import remarks_on_test


def scored(truth, estimates, task=PRICE, reach=0.4, **options):
    """A model's entry, and the warnings about it."""
    ranges = task.from_scale(task.to_scale(estimates)[:, None] + [-reach, reach])
    predictions = [Predictions("model", estimates, ranges=ranges), Predictions("median", np.ones(len(truth)))]
    board = Leaderboard("score", task, truth, predictions, constant="median", **options)
    return board["model"], " ".join(remarks_on_test(board).warnings)


def market(rows, seed=0):
    """Synthetic prices, and the best estimates that there can be of them."""
    random = np.random.default_rng(seed)
    estimates = random.lognormal(4, 0.5, rows)
    return estimates * random.lognormal(0, 0.3, rows), estimates


def test_a_rise_is_told_on_the_terminal_in_json_and_on_the_page(shop_model, unseen, tmp_path, capsys):
    rows = unseen.head(600)
    before = Tester.test(shop_model, rows)
    assert "Bias (estimate against truth)" in (said := capsys.readouterr().out)
    assert "moved" not in said
    assert "hold only" not in said

    Tester.test(shop_model, rows.with_columns(pl.col("price") * 1.32)).save(tmp_path)
    model = json.loads((tmp_path / "leaderboard.json").read_text())["models"][0]
    assert 1 + model["bias"] == pytest.approx((1 + before.scores["bias"]) / 1.32)
    assert model["drift"]["shift"] == pytest.approx(0.32, abs=0.04)
    assert model["drift"]["typical_error_without_shift"] == pytest.approx(before.scores["typical_error"], abs=0.01)
    for score in ("typical_error", "bias", "coverage"):
        assert model["intervals"][score][0] < model[score] < model["intervals"][score][1]
    for text in (capsys.readouterr().out, (tmp_path / "chart.html").read_text(encoding="utf-8")):
        assert f"Prices in this file are {model['drift']['shift']:.0%} above" in text
        assert "the market has moved since" in text
        assert f"ranges hold only {model['coverage']:.0%}" in text


def test_a_fall_is_told_as_a_fall():
    truth, estimates = market(3000)
    entry, said = scored(0.85 * truth, estimates)
    assert entry.drift.shift.low < -0.15 < entry.drift.shift.high
    assert "below the model's estimates" in said
    assert "Fit again" in said


def test_a_rise_in_one_category_names_it():
    truth, estimates = market(1500)
    categories = pl.DataFrame({"colour": ["red", None] * 750, "kind": ["lamp", "mug", "rug"] * 500})
    entry, said = scored(truth * np.tile([1, 1.32, 1], 500), estimates, categories=categories)
    assert said.startswith("Prices where kind is “mug” are")
    assert entry.drift.shift.low < 0.32 < entry.drift.shift.high
    assert scored(truth * 1.32, estimates, categories=categories)[0].drift.segment is None


@pytest.mark.parametrize("side", [1, -1])
def test_rows_picked_by_price_are_not_blamed_on_the_market(side):
    truth, estimates = market(2000)
    picked = np.argsort(side * truth)[:500]
    entry, said = scored(truth[picked], estimates[picked])
    assert entry.drift.may_be_selection
    assert "If these were not picked so" in said
    assert "Fit again" not in said


@pytest.mark.parametrize("rows", [1, 5, 12, 40, 300])
def test_noise_is_no_move(rows):
    assert not any(scored(*market(rows, seed))[0].drift for seed in range(20))


def test_a_clear_shift_that_is_too_small_to_matter_is_not_told():
    truth, estimates = market(20_000)
    entry, said = scored(1.03 * truth, estimates)
    assert entry.intervals["bias"][1] < 0
    assert not said


def test_copies_of_a_product_are_no_further_evidence():
    truth, estimates = market(30)
    once, _ = scored(truth, estimates)
    copies = np.repeat(np.arange(30), [500] + [20] * 29)
    copied, _ = scored(truth[copies], estimates[copies], groups=copies)
    for score in ("typical_error", "bias", "coverage"):
        assert (copied.scores[score], *copied.intervals[score]) == (once.scores[score], *once.intervals[score])


def test_another_number_shifts_by_an_amount_and_has_no_market():
    truth, estimates = np.log(market(2000))
    entry, said = scored(truth - 5, estimates, NUMBER)
    assert entry.scores["bias"] == pytest.approx(5, abs=0.03)
    assert said.startswith("Values of “score” in this file are")
    assert "market" not in said


def test_a_function_has_a_bias_but_says_nothing_of_the_market(capsys):
    items = [Item(str(price), price) for price in range(10, 60)]
    results = Tester.test(lambda item: int(item.title) / 2, items)
    assert results.scores["bias"] == -0.5
    assert "coverage" not in results.scores
    assert "market" not in capsys.readouterr().out
