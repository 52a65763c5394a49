import io
import json
import os
import pty
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import appraiser
from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.model import Model
from appraiser.tables import write

ADDED = ["estimate", "low", "high", "unfamiliar"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    Model.train(prepare(catalogue(400))).save(folder)
    return folder


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of a dozen shards that is quick to price, because most of it is a column that the model ignores."""
    path = tmp_path_factory.mktemp("large") / "listings.csv"
    write(catalogue(6000, seed=1).with_row_index().with_columns(notes=pl.lit("n" * 8000)), path)
    return path


@pytest.fixture(scope="module")
def priced_locally(cli, model, large):
    cli("predict", model, large, "-o", large.with_name("local.parquet"))
    return pl.read_parquet(large.with_name("local.parquet"))


def start(*arguments):
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.DEVNULL)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_shards_give_what_the_whole_table_gives(model, large, priced_locally):
    assert_frame_equal(priced_locally, appraiser.load(model).predict(appraiser.read(large)))


def test_a_pipe_gets_csv_with_every_cell_and_stderr_the_missing_columns(cli, model, tmp_path):
    (tmp_path / "new.csv").write_text("SKU;Title;low;price\n007;Oak Bookcase;x;265,0\n1234567890123456789;=1+1;y;\n")
    done = cli("predict", model, tmp_path / "new.csv", "--round", ".99", "--level", "90")
    table = pl.read_csv(io.StringIO(done.stdout), infer_schema=False)
    assert table.columns == ["SKU", "Title", "input_low", "price", *ADDED]
    assert table.drop(ADDED).rows() == [
        ("007", "Oak Bookcase", "x", "265,0"),
        ("1234567890123456789", "'=1+1", "y", None),
    ]
    assert table["estimate"].str.ends_with(".99").all()
    assert "'brand'" in done.stderr
    assert "'title'" not in done.stderr


def test_a_text_is_explained_into_a_workbook(cli, model, tmp_path):
    cli("predict", model, "--text", "Oak Bookcase", "--text", "Turntable", "--explain", "-o", tmp_path / "out.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header == ("title", *ADDED, "reasons", "comparables")
    assert [row[1] for row in rows] == pytest.approx(
        appraiser.load(model).predict(["Oak Bookcase", "Turntable"])["estimate"].to_list()
    )


def test_a_terminal_gets_a_table_that_obeys_no_listing(model, tmp_path):
    write(pl.DataFrame({"title": ["[red]Bookcase\x1b[2J"] * 50}), tmp_path / "new.jsonl")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "appraiser", "predict", model, tmp_path / "new.jsonl"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert shown.count(b"[red]Bookcase") == 40
    assert b"\x1b[2J" not in shown
    assert b"first 40 rows" in shown


def test_a_file_with_no_rows_gives_a_header(cli, model, tmp_path):
    (tmp_path / "new.csv").write_text("title\n")
    assert cli("predict", model, tmp_path / "new.csv").stdout == ",".join(["title", *ADDED]) + "\n"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("title\nlamp\n", ["-o", "new.csv"], "is an input"),
        ("title\nlamp\n", ["--text", "lamp"], "either"),
        ("colour,age\nred,3\n", ["-o", "out.csv"], "none of the columns"),
        ("title,brand\nlamp,Ash\nlamp,red,Ash\n", ["-o", "out.csv"], "line 3"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, model, tmp_path, content, options, cause):
    (tmp_path / "new.csv").write_text(content)
    assert cause in cli("predict", model, "new.csv", *options, status=2, cwd=tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


def test_a_killed_job_leaves_no_output_and_a_rerun_resumes(cli, model, large, priced_locally, tmp_path):
    arguments = "predict", model, large, "-o", tmp_path / "out.parquet"
    with start("appraiser", *arguments, "--jobs", 1) as job:
        wait_until(lambda: any(tmp_path.glob(".*/*/*.arrow")))
        job.kill()
    assert not (tmp_path / "out.parquet").exists()
    assert "Resuming" in cli(*arguments).stderr
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), priced_locally)
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two worker processes on loopback. Yields a client, and the workers by process id."""
    distributed = pytest.importorskip("distributed")
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def serve(*arguments):
            process = stack.enter_context(start(*arguments, *loopback))
            stack.callback(process.kill)
            return process

        serve("distributed.cli.dask_scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [serve("distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, {worker.pid: worker for worker in workers}


def test_a_cluster_gives_the_local_rows_though_a_worker_is_killed(model, large, priced_locally, cluster, tmp_path):
    client, workers = cluster
    pids = client.run(os.getpid)
    output = tmp_path / "out.parquet"
    with start("appraiser", "predict", model, large, "-o", output, "--scheduler", client.scheduler.address) as job:
        wait_until(lambda: all(client.processing().values()))  # both are in the middle of their first shards
        workers[next(iter(pids.values()))].kill()
        assert not output.exists()
    assert job.returncode == 0
    assert_frame_equal(pl.read_parquet(output), priced_locally)


def test_an_unreachable_scheduler_is_a_prompt_error(cli, model, large):
    pytest.importorskip("distributed")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        done = cli("predict", model, large, "--scheduler", address, status=2, timeout=60)
    assert f"Cannot reach a Dask scheduler at {address}" in done.stderr
