"""What makes a page fit for a colleague, on synthetic files."""

import json
import re
from datetime import date
from importlib.metadata import version

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser import Item, Tester
from appraiser.curate import Choices
from appraiser.curate.planning import decide
from appraiser.datasets.recipe import Recipe
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor
from appraiser.jobs.curate import curate
from appraiser.tables.places import locate
from appraiser.views.rows import print_audit

ARABIC, HEBREW = "كرسي خشبي", "כיסא עץ"
#: Under a title, an empty row and the header.
FIRST_ROW = 4
#: The texts under a selector that hold right-to-left words, and whether the figures after those stand to their right.
FIGURES_FOLLOW = """(elements) => elements.flatMap((element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), boxes = [];
  while (walker.nextNode()) for (const found of walker.currentNode.data.matchAll(/[\\u0590-\\u06ff]|[0-9]/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, found.index);
    range.setEnd(walker.currentNode, found.index + 1);
    boxes.push({ isLetter: found[0] > "9", box: range.getBoundingClientRect() });
  }
  const last = boxes.findLastIndex((each) => each.isLetter), [letter, digit] = boxes.slice(last, last + 2);
  return last < 0 || !digit ? [] : [digit.box.left > letter.box.left || digit.box.top >= letter.box.bottom - 2];
})"""


def save(table, path):
    path.write_text("Price list\n\n" + table.write_csv(), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def rows():
    number = pl.int_range(pl.len())
    return catalogue(500).with_columns(
        sku=pl.format("A-{}", number + 1000),
        title=pl.col("title") + " " + ARABIC,
        category=pl.col("category").replace({"Home": HEBREW, "Audio": ARABIC}),
        price=(pl.col("price") * 100 + 1000.25).round(2),
    )


@pytest.fixture(scope="module")
def made(rows, tmp_path_factory):
    """A folder with each kind of page."""
    folder = tmp_path_factory.mktemp("private")
    shop = save(rows.head(400), folder / "shop.csv")
    new = save(rows.tail(100).with_columns(pl.when(pl.int_range(100) % 20 > 0).then("price")), folder / "new.csv")
    fitted = appraiser.fit(shop, test=new, ladder="none", output=folder / "fit")
    Tester.test(fitted, new, size=60, quiet=True).save(folder / "test")
    rival = save(competitor(catalogue(500).with_columns(rows["price"]).head(400), seed=1), folder / "rival.csv")
    appraiser.compare(shop, rival, report=folder / "compared.html")
    appraiser.reprice(shop, market=rival, model=fitted.model, output=folder / "new-prices.csv")
    curate([shop], folder / "items", Choices("brand"), Recipe())
    return folder


PAGES = ["fit/report.html", "test/chart.html", "compared.html", "new-prices.report.html", "items/card.html"]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_says_what_it_is_about_and_names_no_folder(made, name):
    page = (made / name).read_text(encoding="utf-8")
    assert ("new.csv" if name.startswith("test") else "shop.csv") in page
    assert f"{date.today()} by appraiser {version('appraiser')}" in page
    assert made.name not in page


def test_listed_rows_are_found_by_number_and_id_with_their_whole_price(browser, made, rows):
    page = browser.new_page()
    for name, listed, table in [
        ("fit/report.html", "#worst tr:has(.place)", rows.tail(100)),
        ("compared.html", "#same tr:has(.place)", rows),
        ("new-prices.report.html", "#moves tr:has(.place)", rows),
    ]:
        page.goto((made / name).as_uri())
        texts = page.locator(listed).all_inner_texts()
        assert len(texts) >= 10
        for text in texts:
            row = table.row(int(re.search(r"row (\d+)", text)[1]) - FIRST_ROW, named=True)
            assert row["sku"] in text
            assert f"{row['price']:,.2f}" in text
    page.close()


def test_the_change_log_and_an_audit_number_rows_as_the_report_does(made, rows, capsys, monkeypatch):
    log = pl.read_csv(made / "new-prices.changes.csv")
    assert rows["sku"].gather(log["row"] - FIRST_ROW).to_list() == log["id"].to_list()
    model, places = appraiser.load(made / "fit"), locate(made / "shop.csv", 400)
    monkeypatch.setenv("COLUMNS", "160")
    print_audit(model.predict(rows.head(9)).with_columns(verdict=pl.lit("ok")), model.plan, np.array([7]), places)
    assert re.search(rf"{7 + FIRST_ROW} +sku A-1007 +\u2068.*\u2069 +{rows['price'][7]:,.2f}", capsys.readouterr().out)


def test_test_rows_that_were_left_out_are_counted_with_the_reason(made):
    fit, test = (json.loads((made / job / "leaderboard.json").read_text()) for job in ("fit", "test"))
    assert (fit["left_out"], fit["test_files"], fit["encoder"]) == ({"no price": 5}, ["new.csv"], None)
    assert test["left_out"] == {"no price": 5, "beyond the sample size": 35}
    assert "5 of the 100 test rows: 5 (no price)" in (made / "fit/report.html").read_text(encoding="utf-8")
    assert "40 of the 100 test rows" in (made / "test/chart.html").read_text(encoding="utf-8")


def test_cut_lists_say_by_how_much(made, rows):
    card = (made / "items/card.html").read_text(encoding="utf-8")
    assert f"The commonest 12 of {rows.head(400)['brand'].n_unique()} labels" in card
    assert re.search(r"The 10 dearest of \d+ products", (made / "compared.html").read_text(encoding="utf-8"))
    many = Tester.test(list(range(1, 1201)), [Item("Lamp", price) for price in range(1, 1201)], quiet=True)
    assert "1,000 of 1,200 rows" in many.chart.layout.title.subtitle.text


def test_figures_stay_to_the_right_of_right_to_left_names_in_a_chart(page, made):
    page.goto((made / "compared.html").as_uri())
    assert page.locator("#same .by-category .ytick").evaluate_all(FIGURES_FOLLOW) == [True, True]


def test_of_many_labels_the_weakest_are_listed_with_what_they_are_taken_for(page, tmp_path):
    labels = [ARABIC, HEBREW, *(f"a_long_name_for_the_label_{letter}" for letter in "abcdefghijklmnopqr")]
    truth = np.repeat(labels, 10).tolist()
    guesses = [HEBREW] * 9 + truth[9:-2] + [ARABIC] * 2
    Tester.test(guesses, [Item("Text", label=label) for label in truth], quiet=True).save(tmp_path)
    page.goto((tmp_path / "chart.html").as_uri())
    listed = [re.sub("[\u2068\u2069]", "", text).split() for text in page.locator(".weakest tr").all_inner_texts()]
    assert listed[1:] == [
        f"{ARABIC} 10% 1 of 10 {HEBREW} (9)".split(),
        f"{labels[-1]} 80% 8 of 10 {ARABIC} (2)".split(),
    ]
    assert page.locator(".weakest td div").evaluate_all(FIGURES_FOLLOW) == [True, True]
    assert "The 10 of 20 labels with the most mistakes" in page.inner_text("main")


def test_charts_follow_a_dark_scheme_and_are_printed_light_and_whole(browser, made):
    page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark")
    page.goto((made / "fit/report.html").as_uri())
    look = """() => {
      const chart = document.querySelector("#scatter .main-svg"), tick = chart.querySelector(".xtick text");
      return [chart.width.baseVal.value, Number(getComputedStyle(tick).fill.match(/\\d+/)[0])];
    }"""
    screen_width, lightness = page.evaluate(look)
    assert lightness > 128
    page.evaluate(f"addEventListener('beforeprint', () => window.printedWidth = ({look})()[0])")
    page.pdf(format="A4")
    assert page.evaluate("window.printedWidth") < 675 < screen_width
    assert page.evaluate(look)[0] == screen_width
    page.emulate_media(media="print")
    assert page.evaluate(look)[1] < 128
    page.close()


def test_a_plain_number_is_written_in_full():
    table = pl.DataFrame({"title": [f"Oak table {n}" for n in range(20)], "weight": [n * 7.5 - 20 for n in range(20)]})
    plan = decide(table, Choices(target="weight", task="number"))
    written = [plan.format_exact(value) for value in (1234.56, -123.45, 1234567, 98765.4321012, 1 / 3)]
    assert written == ["1,234.56", "-123.45", "1,234,567", "98,765", "0.333"]
