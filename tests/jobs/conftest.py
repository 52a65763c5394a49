import subprocess
import sys
import time

import polars as pl
import pytest

from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model
from appraiser.tables import write


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    Model.train(prepare(catalogue(400))).save(folder)
    return folder


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """A file of a dozen shards that is quick to price, because most of it is a column that the model ignores."""
    path = tmp_path_factory.mktemp("large") / "listings.csv"
    write(catalogue(6000, seed=1).with_row_index().with_columns(notes=pl.lit("n" * 8000)), path)
    return path


@pytest.fixture(scope="session")
def priced_locally(cli, model, large):
    cli("predict", model, large, "-o", large.with_name("local.parquet"))
    return pl.read_parquet(large.with_name("local.parquet"))


@pytest.fixture(scope="session")
def start():
    """Start a module in a process of its own."""
    return lambda *arguments: subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
