import errno
import io
import json
import shutil
from unittest.mock import Mock

import pytest

from appraiser.runtime import checkpoints
from appraiser.runtime.errors import AppraiserError
from appraiser.server.workbench.outcomes import Outcome, Results
from appraiser.server.workbench.steps import AUDIT
from appraiser.server.workbench.workspace import Workspace

ROWS = b"title,price\nLamp,5\n"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work")


@pytest.fixture
def work(workspace):
    with workspace.creating("shop") as work:
        work.store("listings", [("shop.csv", io.BytesIO(ROWS))])
    return work


def finish_audit(work, output="audited.csv"):
    results = Results(work, AUDIT)
    results.begin()
    (results.stage / "files" / output).write_bytes(ROWS)
    results.end(Outcome(signature=AUDIT.signature(work), outputs=results.publish()))
    return results


def test_results_hold_in_a_copy_and_after_an_upgrade_but_not_after_an_edit(workspace, work, tmp_path, monkeypatch):
    finish_audit(work)
    monkeypatch.setattr(checkpoints, "version", lambda _: "99")
    moved = Workspace(shutil.copytree(workspace.folder, tmp_path / "moved", copy_function=shutil.copy)).open(work.id)
    assert Results(moved, AUDIT).state() == "done"
    (moved.folder / "listings/shop.csv").write_bytes(ROWS + b"Desk,9\n")
    assert Results(moved, AUDIT).state() == "stale"


def test_a_run_leaves_no_output_of_the_run_before(work):
    finish_audit(work)
    finish_audit(work, "audited.tsv")
    assert [file.name for file in work.folder.glob("audited*")] == ["audited.tsv"]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("shop.csv", "shop (2).csv"),
        ("...csv", "file.csv"),
        ("NUL.csv", "NUL_.csv"),
        ("../work.json", "work.json"),
        ("amazon:Toys[1]?.csv", "amazon_Toys_1__.csv"),
        ("--a --keep b.csv", "a _-keep b.csv"),
        ("𠀀" * 300 + ".csv", f"{'𠀀' * 25}_{'𠀀' * 25}.csv"),
    ],
    ids=range(7),
)
def test_any_name_gives_a_new_plain_file(work, label, name):
    assert work.store("listings", [(label, io.BytesIO(b"other"))]) == [f"listings/{name}"]
    assert work.files("listings") == ["listings/shop.csv", f"listings/{name}"]


def test_the_same_file_is_not_added_twice(work):
    work.store("listings", [("shop.csv", io.BytesIO(ROWS))])
    assert [file.name for file in (work.folder / "listings").iterdir()] == ["shop.csv"]


def test_an_upload_that_fills_the_disk_leaves_nothing(workspace, work):
    too_much = Mock(read=Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    before = set(workspace.folder.rglob("*"))
    with pytest.raises(OSError, match="No space"):
        work.store("competitors", [("a.csv", io.BytesIO(ROWS)), ("b.csv", too_much)])
    with pytest.raises(AppraiserError, match="Make room"), workspace.creating("other") as other:
        other.store("listings", [("a.csv", too_much)])
    assert set(workspace.folder.rglob("*")) == before


@pytest.mark.parametrize(
    "record", [b"{", b'{"name": "\xff"}', b'{"name": "a", "created": "b"}', b'{"appraiser_work": 2, "name": "a"}']
)
def test_a_damaged_foreign_or_newer_record_is_left_alone(workspace, work, record):
    (workspace.folder / "other").mkdir()
    (workspace.folder / "other/work.json").write_bytes(record)
    assert [each.id for each in workspace.newest_first()] == [work.id]
    with pytest.raises(AppraiserError, match="left as it is"):
        workspace.open("other")


def test_an_edited_record_deletes_nothing_outside_its_folder(workspace, work):
    (mine := workspace.folder / "mine.csv").write_bytes(ROWS)
    record = json.loads(work.path("work.json").read_text())
    work.path("work.json").write_text(json.dumps(record | {"made": ["../mine.csv", str(mine)]}))
    workspace.open(work.id).delete()
    assert mine.exists()
