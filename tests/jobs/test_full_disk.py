"""A limit on the size of files stands in for a disk that fills while a job writes."""

import pytest

import appraiser
from appraiser.curate import Choices
from appraiser.datasets.recipe import Recipe
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.curate import curate
from appraiser.tables import write

resource = pytest.importorskip("resource")


@pytest.fixture
def limit_files():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_table_that_does_not_fit_leaves_the_earlier_one(tmp_path, limit_files, suffix):
    write(catalogue(3), path := tmp_path / f"priced.{suffix}")
    before, rows = contents(tmp_path), catalogue(20_000)
    limit_files(200_000)
    with pytest.raises(appraiser.AppraiserError, match=rf"Could not write .*priced\.{suffix}: File too large"):
        write(rows, path)
    assert contents(tmp_path) == before


def test_a_model_never_lies_beside_the_report_of_another(tmp_path, limit_files):
    (tmp_path / ".unfinished-killed").mkdir()
    appraiser.fit(catalogue(60), ladder="none", output=tmp_path)
    before, other = contents(tmp_path), appraiser.fit(catalogue(60, seed=1), ladder="none")
    assert set(before) == {"model.safetensors", "leaderboard.json", "report.html"}
    limit_files(len(before["report.html"]) - 500_000)
    with pytest.raises(appraiser.AppraiserError, match="File too large"):
        other.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_dataset_that_does_not_fit_leaves_the_earlier_one(tmp_path, limit_files):
    for name, seed in ("old.csv", 0), ("new.csv", 1):
        write(catalogue(300, seed), tmp_path / name)
    curate([tmp_path / "old.csv"], out := tmp_path / "out", Choices(), Recipe())
    before = contents(out)
    limit_files(len(before["card.html"]) - 500_000)
    with pytest.raises(appraiser.AppraiserError, match="File too large"):
        curate([tmp_path / "new.csv"], out, Choices(), Recipe())
    assert contents(out) == before
