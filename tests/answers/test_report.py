from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser.evaluation.leaderboard import ENGINE, Leaderboard, Predictions
from appraiser.jobs.catalogue import catalogue
from appraiser.views.report import render_report
from appraiser.views.verdict import verdict


def show(page, findings, tmp_path):
    (path := tmp_path / "report.html").write_text(render_report(findings), encoding="utf-8")
    page.goto(path.as_uri())


def with_guesses(findings, **guesses):
    """The same findings, as if these predictors had guessed so."""
    board = findings.leaderboard
    guesses = {entry.name: entry.guesses for entry in board.scored} | guesses
    attempts = [Predictions(name, answers) for name, answers in guesses.items()]
    attempts.append(Predictions("broken", problem="<i>it failed</i>"))
    board = Leaderboard(board.target, board.task, board.truth, attempts, constant="median", titles=board.titles)
    return replace(findings, leaderboard=board)


def test_a_price_report_has_the_verdict_and_every_section(page, fitted, folder, hostile):
    page.goto((folder / "report.html").as_uri())
    board = fitted.leaderboard
    misses = abs(board[ENGINE].guesses / board.truth - 1)
    typical = np.median([np.median(misses[board.groups == product]) for product in set(board.groups)])
    assert page.inner_text("h1") == f"A typical estimate is within {typical:.0%} of the real price."
    assert "more than noise" in page.inner_text(".lead")
    assert page.locator("#ladder td.name").evaluate_all("cells => cells.map(cell => cell.title)") == [
        entry.name for entry in board.entries
    ]
    assert "a formula on words" in page.locator("#ladder td.name").all_inner_texts()
    assert "tfidf_ridge" not in page.inner_text("body")
    assert page.locator("#scatter .scatterlayer .trace").first.locator(".point").count() == len(board.truth)
    assert sum(map(int, page.locator("#bands td:nth-child(2)").all_inner_texts())) == len(board.truth)
    assert "<i>Home</i>" in page.inner_text("#categories")
    assert hostile in page.inner_text("#worst")
    assert '"><i>brand' in page.inner_text("#columns")
    assert page.locator("#loss .scatterlayer .trace").count() == 2


def test_a_hover_shows_the_title_as_text_for_the_chosen_model(page, fitted, folder):
    page.goto((folder / "report.html").as_uri())
    page.click("#scatter .updatemenu-header")
    page.locator("#scatter .updatemenu-dropdown-button", has_text="median").click()
    page.locator("#scatter .updatemenu-dropdown-button").first.wait_for(state="detached")  # it fades over the dots
    page.locator("#scatter .point").first.hover(force=True)
    hover = page.locator("#scatter .hovertext").text_content()
    assert "</script><script>" in hover
    assert f"guess {fitted.leaderboard['median'].guesses[0]:,.2f}" in hover


def test_a_label_report_shows_confusion_calibration_and_balance(page, fitted_labels, tmp_path):
    show(page, replace(fitted_labels.findings, learning_curve=[(100, 0.1), (200, 0.1), (400, 0.1)]), tmp_path)
    assert f"right {fitted_labels.leaderboard[ENGINE].scores['accuracy']:.1%} of the time" in page.inner_text("h1")
    assert "<i>Home A" in page.locator("#confusion .ytick").all_text_contents()
    assert page.locator("#calibration .point").count() > 0
    assert page.locator("#balance tr").count() == 1 + 6
    assert "would help little" in page.inner_text("#learning")


def test_a_notebook_gets_a_small_summary_without_scripts(page, fitted):
    html = fitted._repr_html_()
    page.set_content(html)
    assert len(html) < 100_000
    assert page.locator("script").count() == 0
    assert page.locator("#ladder .ours .name").inner_text() == ENGINE


def test_bad_news_is_the_headline(fitted):
    findings, board = fitted.findings, fitted.leaderboard
    beaten = with_guesses(findings, oracle=board.truth)
    assert verdict(beaten).headline == "A baseline, oracle, beats the model."
    useless = with_guesses(findings, appraiser=board.constant.guesses)
    assert verdict(useless).headline == "The model does not beat always guessing the median."
    assert "&lt;i&gt;it failed" in render_report(useless)
    assert "7 test rows duplicate a training row" in render_report(replace(findings, overlap=7))


@pytest.mark.parametrize("rows", [30, 300])
def test_a_number_that_is_no_price_is_reported_in_its_own_units(rows):
    listings = catalogue(rows).with_columns(margin=pl.col("price").log() - 5).drop("price")
    report = render_report(appraiser.fit(listings, target="margin", ladder="none").findings)
    assert "A typical estimate of “margin” is off by" in report
    assert "test products, every figure here is rough" in report


def test_size_is_bounded_with_many_rows_many_models_and_long_titles(fitted):
    rows = np.arange(20_000) % len(fitted.findings.test)
    test, random = fitted.findings.test.take(rows), np.random.default_rng(0)
    truth, names = test.targets.to_numpy(), [ENGINE, "median", *map(str, range(20))]
    attempts = [Predictions(name, truth * random.lognormal(size=len(rows))) for name in names]
    board = Leaderboard("price", test.plan.task, truth, attempts, constant="median", titles=["🛒<" * 500] * len(rows))
    findings = replace(fitted.findings, leaderboard=board, test=test, appraisal=fitted.findings.appraisal[rows])
    findings = replace(findings, places=["row 2 · sku " + "<" * 80] * len(rows))
    assert len(render_report(findings).encode()) < 8_000_000
