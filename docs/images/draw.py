"""Redraw report.png and page.png from the synthetic demo. Needs playwright, Pillow and chromium."""

import re
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from appraiser.jobs.demo import LISTING, demo

WIDTH = 1080


def save(page: Page, name: str, last: str) -> None:
    """The page down to the element `last`, in few colours to keep the file small."""
    bottom = page.locator(last).evaluate("element => element.getBoundingClientRect().bottom + scrollY")
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 28})
    image = Image.open(BytesIO(shot)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    image.save(Path(__file__).with_name(name), optimize=True)


with TemporaryDirectory() as folder, sync_playwright() as driver:
    demo(Path(folder))
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 1600})
    page.goto(Path(folder, "report.html").as_uri())
    save(page, "report.png", "#scatter")

    command = [sys.executable, "-m", "appraiser", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            page.goto(next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))))
            for column, value in LISTING.items():
                page.fill(f"[name={column}]", str(value))
            page.click("#listing button")
            page.wait_for_selector(".estimate")
            save(page, "page.png", "main > .note")
        finally:
            server.terminate()
