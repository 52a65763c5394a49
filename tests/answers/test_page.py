import polars as pl
import pytest

from appraiser.tables.formatting import format_money

expect = pytest.importorskip("playwright.sync_api").expect


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_a_typed_listing_gets_its_estimate_range_reasons_and_comparables(page, address, fitted, hostile):
    listing = {"title": f"{hostile} Premium Digital Piano", '"><i>brand': "Vorwick"}
    page.goto(address)
    for column, text in listing.items():
        page.get_by_label(column).fill(text)
    page.get_by_role("button", name="Appraise").click()

    expected, (explanation,) = fitted.predict(listing), fitted.explain(listing)
    for output in ("estimate", "low", "high"):
        expect(page.locator(".estimate")).to_contain_text(format_money(expected[output][0], "$"))
    expect(page.locator(".reasons tr").first).to_contain_text(explanation.reasons[0].text)
    expect(page.locator(".comparables td:first-child")).to_contain_text([hostile] * 5)


def test_a_bad_field_is_named_and_the_old_answer_goes(page, address):
    page.goto(address)
    submit(page, "title", "zzxq qqzv")
    expect(page.locator(".warning")).to_contain_text("unlike anything")
    page.get_by_label("weight_kg").fill("heavy")
    page.get_by_role("button", name="Appraise").click()
    expect(page.locator("#listing output")).to_contain_text("weight_kg")
    expect(page.locator(".estimate")).to_have_count(0)


def test_an_upload_comes_back_priced(page, address, fitted, tmp_path):
    stock = pl.DataFrame({"sku": ["007", "008"], "title": ["Basic Desk Lamp", "=1+1"]})
    stock.write_csv(tmp_path / "stock.csv")
    page.goto(address)
    page.set_input_files("[type=file]", tmp_path / "stock.csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    priced = pl.read_csv(download.value.path(), schema_overrides={"sku": pl.String})
    assert download.value.suggested_filename == "stock-appraised.csv"
    assert priced.select("sku", "title").rows() == [("007", "Basic Desk Lamp"), ("008", "'=1+1")]
    assert priced["estimate"].to_list() == pytest.approx(fitted.predict(stock)["estimate"].to_list())
    expect(page.locator("#upload output")).to_contain_text("The file lacks: description")


def test_a_locked_server_asks_for_its_token(page, locked_address):
    page.goto(locked_address)
    submit(page, "token", "wrong")
    expect(page.locator("output")).to_have_text("That is not the token.")
    submit(page, "token", "open-sesame")
    page.get_by_label("title").fill("Vorwick Premium Dining Table, 160 cm")
    page.get_by_role("button", name="Appraise").click()
    expect(page.locator(".estimate .figure")).to_have_text("<i>Home")
    expect(page.locator(".estimate")).to_contain_text("probability")
