import polars as pl
import pytest

from appraiser.views.pages import render

expect = pytest.importorskip("playwright.sync_api").expect

#: A first job may have to compile the engine.
JOB = 240_000
HOSTILE = "<img src=x onerror=window.hacked=1>"


@pytest.fixture
def tab(page, bench, tmp_path):
    """Opened as `serve` opens it."""
    (tmp_path / "open.html").write_text(render("workbench/forward.html", url=bench.link))
    page.goto((tmp_path / "open.html").as_uri())
    page.wait_for_url(bench.home)
    return page


def drop(tab, name, content):
    tab.set_input_files(".drop input", {"name": name, "mimeType": "text/csv", "buffer": content})


def press(tab, name):
    tab.get_by_role("button", name=name).click()


def go(tab, step):
    tab.click(f"#to-{step}")
    tab.wait_for_selector(f"#step-{step}")


def await_done(tab, step):
    expect(tab.locator(f"#to-{step}")).to_have_class("is-done", timeout=JOB)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_a_dropped_file_to_a_verdict_and_an_estimate(tab, files):
    drop(tab, "shop.csv", files["shop"].replace(b"brand", HOSTILE.encode(), 1).replace(b"price", b"ask", 1))
    await_done(tab, "read")
    press(tab, f"Leave out: {HOSTILE}")
    expect(tab.get_by_role("button", name=f"Use again: {HOSTILE}")).to_be_focused()
    expect(tab.locator("#reading")).to_contain_text("from 6 other columns", timeout=JOB)
    expect(tab.locator("data-grid")).to_contain_text("150 rows")

    press(tab, "That is right")
    await_done(tab, "fit")
    expect(tab.locator(".tiles")).to_contain_text("typical error")
    with tab.expect_popup() as report:
        tab.get_by_role("link", name="Open the full report").click()
    expect(report.value.locator(".js-plotly-plot").first).to_be_visible(timeout=JOB)
    report.value.close()

    go(tab, "price")
    tab.get_by_label("title", exact=True).fill("Premium Espresso Machine")
    press(tab, "Appraise")
    expect(tab.locator(".estimate .figure")).to_contain_text("$", timeout=JOB)
    drop(tab, "new.csv", f"title\n{HOSTILE} lamp\n".encode())
    await_done(tab, "price")
    expect(tab.locator("data-grid")).to_contain_text(HOSTILE)
    expect(tab.locator(".estimate .figure")).to_be_visible()


def test_from_doubtful_matches_to_the_file_for_the_shop(tab, bench, files):
    work = bench.add({"shop.csv": files["shop"]})
    tab.goto(f"{work.url}/compare")
    drop(tab, "unclear.csv", files["unclear"])
    await_done(tab, "compare")
    for key, shown in [("y", "match 2 of"), ("n", "match 3 of"), ("b", "You said: different")]:
        tab.keyboard.press(key)
        expect(tab.locator("#review")).to_contain_text(shown)
    assert pl.read_csv(work.folder / "marks.csv")["mark"].to_list() == ["right", "wrong"]

    go(tab, "reprice")
    tab.get_by_label("Largest change").fill("much")
    expect(tab.locator(".refusal")).to_contain_text("“Largest change” is 'much'", timeout=JOB)
    tab.get_by_label("Largest change").fill("4%")
    await_done(tab, "reprice")
    expect(tab.get_by_label("Largest change")).to_be_focused()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download the list of changes").click()
    assert 0 < pl.read_csv(download.value.path())["percent"].abs().max() <= 4


@pytest.mark.parametrize("page", [1280], indirect=True)
def test_a_late_answer_does_not_undo_what_was_typed_since(tab, hold, bench, files):
    tab.goto(f"{bench.add({'shop.csv': files['shop']}).url}/reprice")
    field, first = tab.get_by_label("Largest change"), hold("**/options/*")
    field.fill("1")
    late, second = first(), hold("**/options/*")
    field.fill("12")
    field.blur()
    late.continue_()
    last = second()
    assert field.input_value() == "12"
    last.continue_()


@pytest.mark.parametrize("page", [1280], indirect=True)
def test_no_control_shows_before_the_script_that_works_it(tab, hold):
    script = hold("**/workbench.js")
    tab.reload(wait_until="commit")
    late = script()
    assert tab.locator("form").count() == 0
    late.continue_()
    expect(tab.get_by_role("button", name="Try the demo")).to_be_visible()


@pytest.mark.parametrize("page", [1280], indirect=True)
def test_the_demo_opens_in_one_click_and_can_be_deleted(tab, bench):
    press(tab, "Try the demo")
    await_done(tab, "read")
    expect(tab.get_by_role("heading", level=1)).to_be_focused()
    folder = bench.folder / tab.url.split("/")[-2]
    tab.get_by_role("link", name="all your work").click()
    tab.on("dialog", lambda question: question.accept())
    press(tab, "Delete Demo")
    expect(tab.locator("#announcer")).to_have_text("Deleted.")
    assert not folder.exists()


@pytest.mark.parametrize("page", [375], indirect=True)
def test_each_failure_says_what_happened(tab):
    drop(tab, "photo.png", b"x")
    expect(tab.get_by_role("alert")).to_contain_text("Save it as CSV or Excel")
    tab.context.set_offline(True)
    press(tab, "Try the demo")
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    tab.context.set_offline(False)
    tab.context.clear_cookies()
    tab.reload()
    expect(tab.locator("main")).to_contain_text("This page needs its link")
