import time
from contextlib import suppress

import psutil

from appraiser.jobs.catalogue import catalogue

SLOW = {"large.csv": catalogue(8000).write_csv().encode()}


def fitting(bench):
    """A piece of work whose fit is under way, and the process that does it."""
    work = bench.add(SLOW)
    assert work.ending("read") == "done"
    work.post("fit/start")
    while "Training" not in work.screen("fit").css_first("#status").text():
        assert work.state("fit") == "running"
        time.sleep(0.05)
    (worker,) = [each for each, folder in workers(bench).items() if folder == str(work.folder)]
    return work, worker


def workers(bench):
    """The living ones, with their folders."""
    folders = {}
    for each in psutil.Process(bench.process.pid).children():
        with suppress(psutil.NoSuchProcess):  # it may end between these calls
            if each.status() != psutil.STATUS_ZOMBIE:
                folders[each] = each.cwd()
    return folders


def test_cancel_ends_the_process_and_leaves_no_files(bench):
    work, worker = fitting(bench)
    worker.suspend()  # so that it cannot finish first
    work.post("fit/cancel")
    deadline = time.monotonic() + 60
    while worker in workers(bench):  # its files close a moment before it is listed as ended
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert work.state("fit") == "cancelled"
    assert {path.name for path in work.folder.iterdir()} == {".workbench", "listings", "work.json"}


def test_a_killed_job_leaves_the_rest_usable(bench):
    work, worker = fitting(bench)
    worker.kill()
    assert work.ending("fit") == "failed"
    work.post("read/options/drop", add="brand")
    assert work.ending("read") == "done"


def test_work_survives_a_killed_server_whose_job_shows_as_interrupted(start, cli, tmp_path):
    with start(tmp_path, "--no-browser") as first:
        rival = cli("serve", "--workspace", tmp_path, "--port", 0, "--no-browser", status=2)
        assert "Another workbench" in rival.stderr
        work, _ = fitting(first)
        first.process.kill()
    with start(tmp_path, "--no-browser") as second:
        assert "large.csv" in second.client.get(second.home).text
        work = second.piece(work.folder.name)
        assert (work.state("read"), work.state("fit")) == ("done", "interrupted")
