import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser.curate.tasks import LABEL, PRICE
from appraiser.evaluation.leaderboard import ENGINE, Leaderboard, Predictions
from appraiser.jobs.catalogue import catalogue
from appraiser.views.report import render_report
from appraiser.views.scores import gain_with_reach
from appraiser.views.verdict import verdict


def phone_cases(counts, seed=0):
    """Products whose prices are random, so that only a leak can predict them."""
    random = np.random.default_rng(seed)
    rows = []
    for count in counts:
        name = " ".join("".join(random.choice(list("abdefiklmnoprstu"), 6)) for _ in range(3))
        price = round(random.uniform(5, 100), 2)
        rows += [{"title": f"{name} phone case for model {n}", "price": price} for n in range(count)]
    return pl.DataFrame(rows)


@pytest.fixture(scope="module")
def small():
    return appraiser.fit(catalogue(100))


def test_the_headline_is_for_new_products_with_new_variants_beside_it(tmp_path):
    result = appraiser.fit(phone_cases([20] * 20), output=tmp_path)
    assert "does not beat" in verdict(result.findings).headline
    board = json.loads((tmp_path / "leaderboard.json").read_text())
    assert (board["split"], board["rows"], board["test"]["products"]) == ("folds", 400, 20)
    assert board["new_variants"]["products"] == 20
    assert board["new_variants"]["typical_error"] < 0.1 < board["test"]["typical_error"]
    for shown in (repr(result), result._repr_html_(), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "For a new variant of a known product" in shown


def test_one_product_with_many_variants_counts_once():
    findings = appraiser.fit(phone_cases([150] + [1] * 29), ladder="none").findings
    board = findings.leaderboard
    products = [board.groups == product for product in set(board.groups)]
    errors = abs(board[ENGINE].guesses - board.truth)
    assert board.to_json()["unit"] == "product"
    assert board[ENGINE].loss == pytest.approx(np.mean([errors[rows].mean() for rows in products]))
    assert board.constant.guesses[0] == np.median([board.truth[rows][0] for rows in products])
    misses = errors / board.truth
    assert findings.scores.typical_error == pytest.approx(np.median([np.median(misses[rows]) for rows in products]))


def test_a_small_table_tests_every_row_once(small):
    findings = small.findings
    assert sorted(findings.test.rows) == list(range(100))
    assert np.array_equal(findings.leaderboard.truth, catalogue(100)["price"][findings.test.rows])
    assert findings.leaderboard[ENGINE].versus_constant == "better"
    assert set(findings.leaderboard["median"].guesses) == {catalogue(100)["price"].median()}
    assert "cross-validation" in verdict(findings).explanation


def test_size_samples_the_cross_validated_rows():
    findings = appraiser.fit(catalogue(60), size=7).findings
    assert len(findings.test) == len(findings.appraisal) == len(findings.leaderboard["tfidf_ridge"].guesses) == 7


def test_folds_too_small_for_a_range_do_not_speak_for_the_saved_model(caplog):
    result = appraiser.fit(phone_cases([1] * 16), ladder="none")
    assert "There is no" not in caplog.text
    assert "ranges are untested" in render_report(result.findings)
    assert result.predict("phone case")["low"][0] is not None


def test_a_range_that_misses_its_level_is_the_headline(small):
    narrow = small.findings.appraisal.with_columns(low=pl.col("estimate") * 0.95, high=pl.col("estimate") * 1.05)
    assert "ranges are too narrow" in verdict(replace(small.findings, appraisal=narrow)).headline
    assert "ranges" not in verdict(small.findings).headline


def board_of(task, truth, constant, guesses):
    predictions = [Predictions(ENGINE, guesses), *(Predictions(name, [constant] * len(truth)) for name in "ab")]
    return Leaderboard("target", task, truth, predictions, constant="a")


@pytest.mark.parametrize("rows", [4, 6, 12, 40])
def test_the_interval_that_is_shown_gives_the_verdict(rows):
    random = np.random.default_rng(rows)
    for _ in range(100):
        truth = random.lognormal(3, 1, rows)
        guesses = truth * random.lognormal(0, random.uniform(0.1, 1), rows)
        engine = board_of(PRICE, truth, np.median(truth), guesses)[ENGINE]
        low, high = engine.intervals.get("gain", (-1, 1))
        assert engine.versus_constant == ("better" if low > 0 else "worse" if high < 0 else "tied")
        if shown := re.fullmatch(r"-?(.+)% ±(.+)", gain_with_reach(engine).replace(",", "")):
            assert (float(shown[1]) > float(shown[2])) == (engine.versus_constant != "tied")


def test_one_lucky_row_is_no_lead():
    truth = ["rare"] + ["common"] * 99
    assert board_of(LABEL, truth, "common", truth)[ENGINE].versus_constant == "tied"


def test_rounding_does_not_put_a_price_outside_its_range():
    assert appraiser.fit(catalogue(40).with_columns(price=5.0), ladder="none").findings.scores.coverage == 1
