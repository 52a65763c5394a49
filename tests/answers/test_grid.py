import datetime
import socket
import threading
from typing import Annotated

import numpy as np
import polars as pl
import pytest
import uvicorn
from fastapi import FastAPI, HTTPException, Query
from fastapi.responses import HTMLResponse, Response
from playwright.sync_api import expect

from appraiser.runtime.errors import AppraiserError
from appraiser.server.grid import GridQuery, grid_page
from appraiser.views.pages import render

STOCK = pl.DataFrame(
    {
        "title": ["lamp (brass)", "Desk", None, "Écran", "desk lamp"],
        "price": ["1.299,00 €", "80 €", "9,50 €", "", "450 €"],
        "gap": [0.25, -0.1, float("nan"), None, 0.05],
        "tags": [["oak", "new"], [], None, ["oak"], ["tin"]],
        "seen": [datetime.date(2024, month, 1) for month in (5, 4, 3, 2, 1)],
    }
)


def numbers(query, **options):
    return [row["number"] for row in grid_page(STOCK, query, **options)["rows"]]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (GridQuery(sort="price"), [4, 3, 6, 2, 5]),
        (GridQuery(sort="price", direction="descending", offset=1, limit=2), [6, 3]),
        (GridQuery(sort="gap", direction="descending"), [2, 6, 3, 4, 5]),
        (GridQuery(sort="seen"), [6, 5, 4, 3, 2]),
        (GridQuery(sort="gone", offset=9), []),
        (GridQuery(search="LAMP oak"), [2]),
        (GridQuery(search="éCRAN"), [5]),
        (GridQuery(search=".*"), []),
        (GridQuery.where({"title": "(brass"}), [2]),
        (GridQuery.where({"title": "=desk"}), [3]),
        (GridQuery.where({"price": ">= 450", "title": "lamp"}), [2, 6]),
        (GridQuery.where({"price": "<9,6"}), [4]),
        (GridQuery.where({"gap": ">10%"}), [2]),
    ],
)
def test_rows_are_sorted_and_filtered_by_what_they_mean(query, rows):
    assert numbers(query) == rows


def test_the_caller_gives_formats_row_numbers_and_a_first_view():
    initial, formats = GridQuery.where({"gap": "+"}, sort="price"), {"gap": "{:+.0%}".format}
    first = grid_page(STOCK, GridQuery(), initial=initial, formats=formats, row_numbers=[10, 20, 30, 40, 50])
    assert first["rows"][0] == {"number": 50, "cells": ["desk lamp", "450 €", "+5%", "tin", "2024-01-01"]}
    assert (first["total"], first["matching"]) == (5, 2)
    assert [column["kind"] for column in first["columns"]] == ["text", "number", "number", "text", "text"]
    assert numbers(GridQuery(sort=""), initial=initial) == [2, 3, 4, 5, 6]
    assert grid_page(STOCK.clear(), GridQuery(sort="price", search="a"))["rows"] == []


def test_figures_with_a_unit_are_numbers():
    weights = pl.DataFrame({"weight": ["10 kg", "900 g", "2 kg", "50 g"]})
    rows = grid_page(weights, GridQuery.where({"weight": ">100 g"}, sort="weight"))["rows"]
    assert [row["cells"] for row in rows] == [["900 g"], ["2 kg"], ["10 kg"]]


def test_a_comparison_needs_a_number():
    with pytest.raises(AppraiserError, match="put a number after the sign"):
        numbers(GridQuery.where({"price": ">cheap"}))


@pytest.fixture(scope="module")
def grid_address(hostile):
    """A page with 50,000 synthetic rows, under a policy that forbids inline scripts and styles."""
    prices = np.random.default_rng(0).permutation(50_000)
    titles = [hostile, "מנורת שולחן 40 (חדש)", *(f"Desk lamp {row}" for row in range(2, 50_000))]
    tables = {
        "stock": pl.DataFrame({"title": titles, "price": [f"${price:,}" for price in prices], "left": prices % 7}),
        "long": pl.DataFrame({"count": range(1_000_000)}),
    }
    app = FastAPI()

    @app.get("/")
    def index():
        head = '<!doctype html><link rel="stylesheet" href="grid.css"><script type="module" src="grid.js"></script>'
        body = '<body class="appraiser"><main><data-grid src="rows/stock" label="Stock"></data-grid></main>'
        return HTMLResponse(head + body, headers={"Content-Security-Policy": "default-src 'self'"})

    app.get("/grid.js")(lambda: Response(render("grid/grid.js"), media_type="text/javascript"))
    app.get("/grid.css")(lambda: Response(render("style.css") + render("grid/grid.css"), media_type="text/css"))

    @app.get("/rows/{name}")
    def rows(name: str, query: Annotated[GridQuery, Query()]):
        if name not in tables:
            raise HTTPException(404, "That table is gone.")
        return grid_page(tables[name], query)

    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def test_a_long_table_scrolls_sorts_and_filters_in_a_browser(page, grid_address, hostile):
    page.goto(grid_address)
    rows, status = page.locator(".grid-body [role=row]"), page.get_by_role("status")
    expect(status).to_have_text("50,000 rows")
    expect(rows.first).to_contain_text(hostile)

    page.get_by_role("table").press("End")
    expect(page.get_by_text("Desk lamp 49999")).to_be_in_viewport()
    expect(page.get_by_role("button", name="title")).to_be_in_viewport()
    assert rows.count() < 60

    page.get_by_role("button", name="price").press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("columnheader", name="price")).to_have_attribute("aria-sort", "descending")
    expect(rows.first).to_contain_text("$49,999")
    page.get_by_label("Filter price").fill("<1,000")
    expect(status).to_have_text("1,000 of 50,000 rows")
    expect(rows.first).to_contain_text("$999")
    page.get_by_label("Search").fill("no such lamp")
    expect(status).to_have_text("None of 50,000 rows")

    page.evaluate("document.querySelector('data-grid').src = 'rows/long'")
    expect(status).to_have_text("1,000,000 rows")
    page.get_by_role("table").press("End")
    expect(page.get_by_role("cell", name="999999")).to_be_in_viewport()


def test_a_late_answer_is_dropped_and_a_failure_is_told(page, hold, grid_address):
    page.goto(grid_address)
    status, held = page.get_by_role("status"), hold("**/*search=slow*")
    page.get_by_label("Search").fill("slow")
    late = held()
    page.get_by_label("Search").fill("lamp 49999")
    expect(status).to_have_text("1 of 50,000 rows")
    late.continue_()

    page.route("**/rows/**", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="title").click()
    expect(status).to_contain_text("does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(status).to_have_text("1 of 50,000 rows")
    page.evaluate("document.querySelector('data-grid').src = 'rows/other'")
    expect(status).to_have_text("That table is gone.")


def test_a_search_typed_before_the_first_rows_come_is_kept(page, hold, grid_address):
    page.clock.install()
    held = hold("**/rows/**")
    page.goto(grid_address)
    status, search = page.get_by_role("status"), page.get_by_label("Search")
    page.clock.pause_at(datetime.datetime.now() + datetime.timedelta(hours=1))  # the rows come within the typing pause
    search.fill("lamp 49999")
    held().continue_()
    expect(status).to_have_text("50,000 rows")
    expect(search).to_have_value("lamp 49999", timeout=1000)
    page.clock.resume()
    expect(status).to_have_text("1 of 50,000 rows")


@pytest.mark.parametrize("page", [1280], indirect=True)
def test_nothing_of_one_table_is_applied_to_the_next(page, hold, grid_address):
    page.clock.install()
    page.goto(grid_address)
    page.clock.pause_at(datetime.datetime.now() + datetime.timedelta(hours=1))
    page.get_by_label("Filter price").fill("<1,000")
    held = hold("**/rows/long*")
    page.evaluate("document.querySelector('data-grid').src = 'rows/long'")
    first = held()
    assert page.get_by_role("columnheader").count() == 0

    page.route("**/rows/**", lambda route: route.abort())  # the filter's request, were it still sent
    page.clock.run_for(1000)
    first.continue_()
    expect(page.get_by_role("status")).to_have_text("1,000,000 rows")
