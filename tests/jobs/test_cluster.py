"""A real scheduler without appraiser, and two worker processes on loopback. Each job loses a worker in the middle."""

import json
import os
import socket
from contextlib import ExitStack

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import appraiser
from appraiser.datasets.export import SPLIT_FILES
from appraiser.jobs.catalogue import catalogue

distributed = pytest.importorskip("distributed")


@pytest.fixture
def on_a_failing_cluster(start, wait_until, tmp_path):
    """Runs a command on the cluster, and kills a worker once both are busy."""
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def serve(*arguments):
            process = stack.enter_context(start(*arguments, *loopback))
            stack.callback(process.kill)
            return process

        (only_dask := tmp_path / "only_dask.py").write_text("import sys; sys.modules['appraiser'] = None")
        serve("distributed.cli.dask_scheduler", "--port", 0, "--scheduler-file", file, "--preload", only_dask)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [serve("distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        assert set(client.run(os.getpid).values()) == {worker.pid for worker in workers}

        def run(*arguments):
            with start("appraiser", *arguments, "--scheduler", address) as job:
                wait_until(lambda: job.poll() is not None or all(client.processing().values()))
                workers[0].kill()
                assert job.poll() is None
            assert job.returncode == 0

        yield run


def test_predict_gives_the_local_rows(on_a_failing_cluster, model, large, priced_locally, tmp_path):
    on_a_failing_cluster("predict", model, large, "-o", tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), priced_locally)


def test_curate_gives_the_local_files(on_a_failing_cluster, cli, tmp_path):
    (shelves := tmp_path / "shelves").mkdir()
    for number, part in enumerate(catalogue(1200).iter_slices(60)):
        part.write_ndjson(shelves / f"{number:02}.jsonl")
    cli("curate", shelves, "-o", tmp_path / "local")
    on_a_failing_cluster("curate", shelves, "-o", tmp_path / "remote")
    for name in SPLIT_FILES:
        assert (tmp_path / "remote" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


@pytest.mark.parametrize("target", ["price", "condition"])
def test_fit_gives_the_local_model_and_scores(on_a_failing_cluster, target, tmp_path):
    """The first work that keeps both workers busy is the engine's folds."""
    catalogue(600).write_csv(file := tmp_path / "shop.csv")
    local = appraiser.fit(file, target=target)
    on_a_failing_cluster("fit", file, "--target", target, "-o", tmp_path / "remote")
    assert_frame_equal(appraiser.load(tmp_path / "remote").predict(file), local.predict(file), check_exact=True)
    score = "rmsle" if target == "price" else "accuracy"
    remote = json.loads((tmp_path / "remote" / "leaderboard.json").read_text())["models"]
    expected = {entry.name: entry.scores[score] for entry in local.leaderboard.entries}
    assert {entry["name"]: entry[score] for entry in remote} == pytest.approx(expected, rel=1e-4)


def test_an_unreachable_scheduler_is_a_prompt_error(cli, model, large):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        done = cli("predict", model, large, "--scheduler", address, status=2, timeout=60)
    assert f"Cannot reach a Dask scheduler at {address}" in done.stderr
