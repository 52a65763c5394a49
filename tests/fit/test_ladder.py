import sys
import time

import pytest

from appraiser import baselines
from appraiser.evaluation.ladder import Holdout, Run, fit_predict
from appraiser.jobs.catalogue import catalogue


@pytest.fixture(scope="module")
def holdout():
    table = catalogue(2000)
    return Holdout(table.drop("price"), table["price"].to_numpy(), table.drop("price")[:10])


def test_the_time_limit_stops_a_baseline_that_would_run_for_an_hour(holdout):
    start = time.monotonic()
    predictions = fit_predict(
        holdout, Run("forest", baselines.Word2VecRegressor("forest", trees=100_000), time_limit=0.5)
    )
    assert predictions.problem == "Stopped at the time limit of 0.5 s."
    assert time.monotonic() - start < 60


def test_a_baseline_without_its_extra_says_how_to_install_it(holdout, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert 'pip install ".[word2vec]"' in fit_predict(holdout, Run("word2vec", baselines.Word2VecRegressor())).problem


def test_a_baseline_that_raises_says_why(holdout):
    predictions = fit_predict(holdout, Run("ridge", baselines.TfidfRegressor(alpha=-1)))
    assert predictions.answers == ()
    assert "alpha" in predictions.problem
