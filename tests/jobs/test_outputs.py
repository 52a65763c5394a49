"""Replacing an output: its permissions, its links, and other writers."""

import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from appraiser import AppraiserError
from appraiser.curate import Choices
from appraiser.datasets.recipe import Recipe
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.curate import curate
from appraiser.jobs.predict import Request, predict_to_file
from appraiser.jobs.test import score_file
from appraiser.runtime import locks
from appraiser.runtime.checkpoints import checkpoints
from appraiser.runtime.outputs import atomic, replacing, write_text


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def listings(tmp_path):
    catalogue(60).write_csv(tmp_path / "shop.csv")
    return tmp_path / "shop.csv"


@pytest.mark.parametrize("permissions", [0o600, 0o664, 0o444])
def test_a_file_keeps_its_permissions_and_its_link(tmp_path, permissions):
    (real := tmp_path / "real.csv").touch()
    real.chmod(permissions)
    (link := tmp_path / "link.csv").symlink_to(real.name)
    with atomic(link) as scratch:
        scratch.write_text("new")
        assert mode(scratch) == 0o600
    assert (link.is_symlink(), real.read_text(), mode(real)) == (True, "new", permissions)
    assert set(tmp_path.iterdir()) == {real, link}


def test_the_files_of_a_folder_keep_theirs(listings, tmp_path):
    curate([listings], out := tmp_path / "out", Choices(), Recipe())
    (out / "dataset.json").symlink_to((out / "dataset.json").rename(tmp_path / "kept.json"))
    for file in out.iterdir():
        file.chmod(0o640)
    curate([listings], out, Choices(), Recipe(seed=1))
    assert {mode(file) for file in out.iterdir()} == {0o640}
    assert (out / "dataset.json").is_symlink()


def test_a_dangling_link_is_followed_only_into_a_folder_that_exists(tmp_path):
    for name, target in {"new": "made", "unmounted": "disk/made", "loop": "loop"}.items():
        (tmp_path / name).symlink_to(target)
    write_text(tmp_path / "new", "new")
    assert (tmp_path / "made").read_text() == "new"
    for name, cause in {"unmounted": "does not exist", "loop": "not a regular file"}.items():
        with pytest.raises(AppraiserError, match=cause):
            write_text(tmp_path / name, "new")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_no_link_leads_a_job_onto_its_input(model, listings, tmp_path, link):
    for number, source in enumerate([listings, model / "model.safetensors"]):
        before = source.read_bytes()
        (out := tmp_path / str(number)).mkdir()
        link(out / "items.csv", source)
        with pytest.raises(AppraiserError, match="is an input"):
            predict_to_file(Request(model, [listings]), out / "items.csv")
        with pytest.raises(AppraiserError, match="is an input"):
            score_file([str(listings)], Choices(), models=[model], output=out)
        assert source.read_bytes() == before


def test_two_outputs_never_share_a_file(tmp_path):
    (tmp_path / "b").symlink_to("a")
    with pytest.raises(AppraiserError, match="links to one file"), replacing(tmp_path, "ab"):
        pass


def test_writers_of_one_folder_leave_the_files_of_one(tmp_path):
    def save(writer):
        with replacing(tmp_path, "abcd") as stage:
            assert len({file.read_text() for file in tmp_path.glob("[abcd]")}) <= 1
            for name in "abcd":
                (stage / name).write_text(str(writer))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(24)))
    assert sorted(file.name for file in tmp_path.iterdir()) == list("abcd")
    assert len({file.read_text() for file in tmp_path.iterdir()}) == 1


def test_a_second_job_waits_for_a_limited_time_and_deletes_nothing(model, listings, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.1)
    with checkpoints(output := tmp_path / "priced.csv", [listings], "first") as kept, atomic(output) as scratch:
        scratch.write_text("first")
        with pytest.raises(AppraiserError, match="Another job is still writing"):
            predict_to_file(Request(model, [listings]), output)
        with pytest.raises(AppraiserError, match="Another job is still writing"):
            write_text(output, "second")
        assert kept.folder.is_dir()
    assert output.read_text() == "first"
