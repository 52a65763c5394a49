"""Redraw the README's pictures from the synthetic demo. Needs playwright, Pillow and chromium."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from appraiser.jobs.demo import LISTING, demo

WIDTH = 1080


def save(page: Page, name: str, last: str, margin: int = 28) -> None:
    """The page down to the element `last`, in few colours to keep the file small."""
    bottom = page.locator(last).evaluate("element => element.getBoundingClientRect().bottom + scrollY")
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + margin})
    image = Image.open(BytesIO(shot)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    image.save(Path(__file__).with_name(name), optimize=True)


@contextmanager
def serving(*arguments: str) -> Iterator[str]:
    """The link that `appraiser serve` prints."""
    command = [sys.executable, "-m", "appraiser", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


with TemporaryDirectory() as folder, sync_playwright() as driver:
    demo(Path(folder))
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 1600})
    page.goto(Path(folder, "report.html").as_uri())
    save(page, "report.png", "#scatter")

    with serving(folder) as link:
        page.goto(link)
        for column, value in LISTING.items():
            page.get_by_label(column, exact=True).fill(str(value))
        page.get_by_role("button", name="Appraise").click()
        page.wait_for_selector(".estimate")
        save(page, "page.png", "price-predictor", margin=12)

    with serving("--workspace", str(Path(folder, "work")), "--no-browser") as link:
        page.goto(link)
        page.get_by_role("button", name="Try the demo").click()
        page.click("#go-on")
        page.get_by_role("link", name="Compare with competitors").click()
        page.click("#start")
        page.wait_for_selector("#review")
        page.mouse.move(0, 0)
        save(page, "workbench.png", ".tiles", margin=12)
