import sys
import time

import pytest

from appraiser import baselines
from appraiser.evaluation.ladder import Exam, climb
from appraiser.jobs.catalogue import catalogue


@pytest.fixture(scope="module")
def exam():
    table = catalogue(2000)
    return Exam(table.drop("price"), table["price"].to_numpy(), table.drop("price")[:10])


def test_the_time_limit_stops_a_rung_that_would_run_for_an_hour(exam):
    start = time.monotonic()
    attempt = climb("forest", baselines.Word2VecRegressor("forest", trees=100_000), exam, time_limit=0.5)
    assert attempt.problem == "Stopped at the time limit of 0.5 s."
    assert time.monotonic() - start < 60


def test_a_rung_without_its_extra_says_how_to_install_it(exam, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert 'pip install ".[word2vec]"' in climb("word2vec", baselines.Word2VecRegressor(), exam).problem


def test_a_rung_that_raises_says_why(exam):
    attempt = climb("ridge", baselines.TfidfRegressor(alpha=-1), exam)
    assert attempt.answers is None
    assert "alpha" in attempt.problem
