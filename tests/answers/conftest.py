import html
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

import appraiser
from appraiser.jobs.catalogue import catalogue

HOSTILE = "</script><script>hacked=1</script><img src=x onerror=hacked=1>"


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def listings():
    """Markup in every title, in a category and in a column's name.

    Reading a cell strips its tags and decodes its entities, so the markup that reaches a page is the escaped kind.
    """
    return (
        catalogue(900)
        .with_columns(
            title=pl.format("{} {} [red]\x1b[2J", pl.lit(html.escape(HOSTILE)), "title"),
            category=pl.col("category").replace("Home", html.escape("<i>Home</i>")),
            price=pl.format("${}", "price"),
        )
        .rename({"brand": '"><i>brand'})
    )


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("model")


@pytest.fixture(scope="session")
def fitted(listings, folder):
    return appraiser.fit(listings, output=folder)


@pytest.fixture(scope="session")
def fitted_labels():
    listings = catalogue(500).with_columns(pl.col("category").replace("Home", "<i>Home"))
    return appraiser.fit(listings.drop("description"), target="category", ladder="none")


@pytest.fixture(scope="session")
def serve():
    """Run `appraiser serve` on a free loopback port for the length of a block, and yield its address."""
    pytest.importorskip("fastapi")

    @contextmanager
    def running(folder, **environment):
        command = [sys.executable, "-m", "appraiser", "serve", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as server:
            try:
                yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            finally:
                server.terminate()
            assert "Traceback" not in server.stderr.read()

    return running


@pytest.fixture(scope="session")
def address(serve, fitted, folder):
    with serve(folder) as url:
        yield url


@pytest.fixture(scope="session")
def locked_address(serve, fitted_labels, tmp_path_factory):
    """A server of labels whose token is "open-sesame"."""
    fitted_labels.model.save(folder := tmp_path_factory.mktemp("labels"))
    with serve(folder, APPRAISER_TOKEN="open-sesame") as url:
        yield url
