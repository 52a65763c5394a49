import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor, marketplace


@dataclass
class Piece:
    """A piece of work, used through its forms."""

    client: httpx.Client
    url: str
    folder: Path

    def post(self, path, files=None, **fields):
        uploads = files and [("files", each) for each in files.items()]
        return self.client.post(f"{self.url}/{path}", data=fields, files=uploads)

    def screen(self, step):
        return LexborHTMLParser(self.client.get(f"{self.url}/{step}").raise_for_status().text)

    def state(self, step):
        return self.screen(step).css_first(f"#to-{step}").attributes["class"].removeprefix("is-")

    def ending(self, step):
        while (state := self.state(step)) == "running":
            time.sleep(0.1)
        return state

    def run(self, step):
        self.post(f"{step}/start").raise_for_status()
        return self.ending(step)


@dataclass
class Bench:
    process: subprocess.Popen
    link: str
    folder: Path
    client: httpx.Client
    home: str

    def add(self, files):
        response = self.client.post(f"{self.home}work", files=[("files", each) for each in files.items()])
        return self.piece(response.raise_for_status().url.path.split("/")[-2])

    def piece(self, id):
        return Piece(self.client, f"{self.home}work/{id}", self.folder / id)


@pytest.fixture(scope="session")
def start():
    @contextmanager
    def running(folder, *options, **environment):
        command = [sys.executable, "-m", "appraiser", "serve", "--workspace", folder, "--port", "0", *options]
        with ExitStack() as stack:
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment)
            stack.enter_context(process)
            client = stack.enter_context(httpx.Client(follow_redirects=True, timeout=60, trust_env=False))
            try:
                link = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
                yield Bench(process, link, folder, client, str(client.get(link).url))
            finally:
                process.terminate()
            # The workers share the pipe, so this returns only once they have ended too.
            assert "Traceback" not in process.stderr.read()

    return running


@pytest.fixture(scope="package")
def bench(start, tmp_path_factory):
    with start(tmp_path_factory.mktemp("bench") / "owner's work", "--no-browser") as running:
        yield running


@pytest.fixture(scope="session")
def files():
    """Synthetic CSV files: a shop, a competitor who names prices in euros, and one whose matches are doubtful."""
    shop = catalogue(150, seed=1)
    in_euros = competitor(shop, seed=2).with_columns(pl.col("Our price").str.replace(r"\$", "€"))
    tables = {
        "shop": shop.with_columns(price=pl.format("${}", "price")),
        "euros": in_euros,
        "unclear": pl.concat(marketplace(shop[first:], seed=first) for first in range(0, 30, 4)),
    }
    return {name: table.write_csv().encode() for name, table in tables.items()}
