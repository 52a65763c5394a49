import threading
from itertools import count

import polars as pl
import pytest

from appraiser.runtime.checkpoints import checkpoints
from appraiser.runtime.executor import executor
from appraiser.runtime.threads import map_threads, thread_count


def test_results_come_in_order_with_the_shared_value():
    with executor() as pool:
        assert list(pool.map(abs, [-1, -2])) == [1, 2]
        assert list(pool.map(pow, range(50), shared=2)) == [2**power for power in range(50)]


def test_pieces_are_taken_only_as_results_are(monkeypatch):
    monkeypatch.setenv("APPRAISER_JOBS", "2")
    endless = count()
    with executor() as pool:
        assert next(pool.map(abs, endless)) == 0
    assert next(endless) <= 4


def test_a_single_piece_runs_on_the_calling_thread():
    with executor() as pool:
        assert list(pool.map(lambda _: threading.get_ident(), iter([1]))) == [threading.get_ident()]


def test_a_slow_piece_does_not_hold_back_the_others_of_a_list():
    last_ran = threading.Event()

    def work(piece):
        return last_ran.wait(30) if piece == 0 else last_ran.set() if piece == 19 else None

    with executor(local_jobs=2) as pool:
        assert next(pool.map(work, list(range(20))))


def test_pieces_of_pieces_share_the_job_s_threads():
    running, counts, pair = [], [], threading.Barrier(2)

    def inner(piece):
        running.append(piece)
        pair.wait(30)
        counts.append(len(running))
        pair.wait(30)
        running.remove(piece)
        return piece

    found = map_threads(lambda first: map_threads(inner, [first, first + 1], 2), [0, 2], 2)
    assert found == [[0, 1], [2, 3]]
    assert counts == [2] * 4


def test_negative_jobs_count_back_from_all_cores(monkeypatch):
    monkeypatch.setenv("APPRAISER_JOBS", "4")
    assert [thread_count(jobs) for jobs in (None, -1, -2, -9, 7)] == [4, 4, 3, 1, 7]


def test_one_job_is_one_thread(monkeypatch):
    monkeypatch.setenv("APPRAISER_JOBS", "1")
    with executor() as pool:
        assert len(set(pool.map(lambda _: threading.get_ident(), range(20)))) == 1


@pytest.mark.parametrize(
    ("change", "run_again"), [(None, [3, 4]), ("settings", [0, 1, 2, 3, 4]), ("input", [0, 1, 2, 3, 4])]
)
def test_a_rerun_skips_finished_pieces_of_the_same_job(tmp_path, change, run_again):
    source = tmp_path / "in.csv"
    source.write_text("a")
    ran = []

    def work(fails_at, piece):
        if piece == fails_at:
            raise KeyboardInterrupt
        ran.append(piece)
        return pl.DataFrame({"piece": [piece]})

    def job(fails_at, settings):
        with executor() as pool, checkpoints(tmp_path / "out.csv", [source], settings) as kept:
            return [pl.read_ipc(file).item() for file in kept.map(pool, work, range(5), shared=fails_at)]

    with pytest.raises(KeyboardInterrupt):
        job(3, "same")
    ran.clear()
    if change == "input":
        source.write_text("ab")
    assert job(-1, "other" if change == "settings" else "same") == [0, 1, 2, 3, 4]
    assert sorted(ran) == run_again
    assert list(tmp_path.iterdir()) == [source]
