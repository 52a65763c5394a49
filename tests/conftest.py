import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=5000, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data that lies beside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the command as a user does, check its exit status, and return the finished process."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "appraiser", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shop():
    """Synthetic listings."""
    return catalogue(2000)


@pytest.fixture(scope="session")
def unseen():
    """Other products from the same market."""
    return catalogue(3000, seed=1)


@pytest.fixture(scope="session")
def shop_model(shop):
    return Model.train(prepare(shop))


@pytest.fixture(scope="session")
def shop_with_variants():
    """Synthetic products in up to eight sizes, whose prices differ by a few percent."""

    def make(count, seed):
        random, products = (
            np.random.default_rng(seed),
            catalogue(3 * count, seed).unique("description", maintain_order=True),
        )
        product = np.repeat(np.arange(count), random.choice([1, 3, 4, 6, 8], count))
        size = pl.Series(np.arange(len(product)) - np.searchsorted(product, product))
        prices = (pl.col("price") * random.lognormal(0, 0.04, len(product))).round(2)
        return products[product].with_columns(
            product_id=product + 1000 * seed, size="size " + size.cast(pl.String), price=prices
        )

    return make


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=60_000)  # a busy machine is no fault
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(browser, request):
    """A tab that must end with no script error, no injected script or tag, no outside request and no overflow."""
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    page.set_default_timeout(60_000)
    problems, urls = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda note: "Content Security Policy" in note.text and problems.append(note.text))
    page.on("request", lambda sent: urls.append(sent.url))
    yield page
    assert problems == []
    assert [url for url in urls if not url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:"))] == []
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param
    page.close()


@pytest.fixture
def hold(page):
    """Keeps the next request to a URL on its way. What it returns waits for that request, and gives its route."""

    def holding(url):
        routes = []
        # Not times=1: the last handler to expire would release every request that is held.
        page.route(url, lambda route: route.fallback() if routes else routes.append(route))

        def held():
            deadline = time.monotonic() + 60
            while not routes:
                assert time.monotonic() < deadline
                page.wait_for_timeout(10)  # handlers run only while Playwright waits
            return routes[0]

        return held

    return holding
