"""A command that is killed at any moment leaves each output as it was, or whole."""

import json
import random
import shutil
import time

import pytest

from appraiser.jobs.catalogue import catalogue

KILLS = 4


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def is_whole(name, found, finished):
    if name == "leaderboard.json":  # it holds timings
        return json.loads(found).keys() == json.loads(finished).keys()
    if name == "model.safetensors":  # its header's keys come in any order
        return len(found) == len(finished) and found[-9999:] == finished[-9999:]
    if name.endswith(".html"):  # charts get random ids
        return found.rstrip().endswith(b"</html>")
    return found == finished


@pytest.mark.parametrize("command", ["fit", "predict", "curate"])
def test_earlier_outputs_survive(command, cli, start, wait_until, model, tmp_path):
    file, out, earlier = tmp_path / "shop.csv", tmp_path / "out", tmp_path / "earlier"
    own = [model, file, "-o", out / "priced.csv"] if command == "predict" else [file, "-o", out]
    catalogue(100).write_csv(file)
    cli(command, *own)
    shutil.copytree(out, earlier)
    catalogue(300, seed=1).write_csv(file)
    cli(command, *own)
    before, finished, moments = contents(earlier), contents(out), random.Random(0)
    for _ in range(KILLS):
        shutil.rmtree(out)
        shutil.copytree(earlier, out)
        with start("appraiser", command, *own) as job:
            wait_until(lambda: job.poll() is not None or any(out.glob(".*")))  # it has begun to write
            time.sleep(moments.expovariate(20))
            job.kill()
        after = contents(out)
        assert before.keys() - after.keys() <= {"dataset.json"}  # its absence marks a dataset as incomplete
        assert all(found == before[name] or is_whole(name, found, finished[name]) for name, found in after.items())
    cli(command, *own)
    assert {path.name for path in out.iterdir()} == finished.keys()
