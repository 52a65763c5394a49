import polars as pl
import pytest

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
        expect(page.locator(".estimate")).to_contain_text(f"${expected[output][0]:,.2f}")
    expect(page.locator(".reasons tr").first).to_contain_text(explanation.reasons[0].text)
    expect(page.locator(".comparables td:first-child")).to_contain_text([hostile] * 5)


def test_a_bad_field_comes_into_view_and_the_old_answer_goes(page, address):
    page.set_viewport_size(page.viewport_size | {"height": 200})
    page.goto(address)
    submit(page, "title", "zzxq qqzv")
    expect(page.locator("#answer .warning")).to_contain_text("unlike anything")
    weight = page.get_by_label("weight_kg")
    weight.fill("heavy")
    submit(page, "title", "Desk Lamp")
    expect(weight).to_be_focused()
    expect(page.get_by_text("This should be a number of kg")).to_be_in_viewport()
    expect(page.locator(".estimate")).to_have_count(0)

    submit(page, "weight_kg", "2 Kilogrammes")
    expect(page.locator(".estimate")).to_be_in_viewport()
    expect(page.locator("[aria-invalid]")).to_have_count(0)


def test_an_answer_is_marked_while_the_form_differs_from_it(page, hold, address):
    page.goto(address)
    outdated = page.get_by_text("changed the listing")
    submit(page, "title", "Desk Lamp")
    expect(page.locator(".estimate")).to_be_visible()
    page.get_by_label("condition").fill("used")
    expect(outdated).to_be_visible()
    page.get_by_label("condition").clear()
    expect(outdated).to_be_hidden()

    held = hold("**/page/answer")
    submit(page, "title", "Digital Piano")
    page.get_by_label("title").fill("Desk Lamp")
    held().continue_()
    expect(outdated).to_be_visible()


def test_categories_have_lists_and_numbers_their_units(page, address, listings):
    page.goto(address)
    choices = page.get_by_label("condition").evaluate("field => [...field.list.options].map(each => each.value)")
    assert choices == sorted(listings["condition"].drop_nulls().unique())
    expect(page.get_by_label("weight_kg")).to_have_accessible_description("kg")


def test_each_failure_names_its_own_cause(page, address, tmp_path):
    def upload(name, message, size=0, is_removed=False):
        with (tmp_path / name).open("wb") as file:
            file.write(b'[{"title": ')
            file.truncate(size or None)
        page.set_input_files("[type=file]", tmp_path / name)
        if is_removed:
            (tmp_path / name).unlink()
        page.get_by_role("button", name="Download").click()
        expect(page.locator("#upload output")).to_contain_text(message)
        expect(page.locator("#upload output")).to_be_in_viewport()

    page.route("**/page/forms", lambda route: route.abort(), times=1)
    page.goto(address)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_label("token")).to_be_hidden()
    page.get_by_role("button", name="Try again").click()

    upload("large.csv", "over the limit of 50 MB", size=60_000_000)
    upload("notes.pdf", "must end in one of")
    upload("broken.json", "Correct the file")
    upload("gone.csv", "Choose it again", is_removed=True)
    page.route("**/predict/file", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    upload("fine.csv", "The server failed")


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
    for wrong in ("wrong", "сезам"):
        submit(page, "token", wrong)
        expect(page.locator("output")).to_contain_text("That is not the token.")
    submit(page, "token", "open-sesame")
    page.get_by_label("title").fill("Vorwick Premium Dining Table, 160 cm")
    page.get_by_role("button", name="Appraise").click()
    expect(page.locator(".estimate .figure")).to_have_text("<i>Home")
    expect(page.locator(".estimate")).to_contain_text("probability")

    page.route("**/page/answer", lambda route: route.fulfill(status=401), times=1)  # restarted with another token
    page.get_by_role("button", name="Appraise").click()
    expect(page.get_by_label("token")).to_be_focused()
    submit(page, "token", "open-sesame")
    expect(page.get_by_label("title")).to_be_focused()
    expect(page.get_by_label("title")).to_have_value("Vorwick Premium Dining Table, 160 cm")
