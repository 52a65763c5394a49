"""A process that is forked after a fit either works or says at once what to do."""

import multiprocessing

import numpy as np
import pytest

import appraiser
from appraiser.jobs.catalogue import catalogue

pytestmark = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def in_a_fork(work):
    """What `work` returns or raises."""
    context = multiprocessing.get_context("fork")
    outcomes = context.Queue()

    def run():
        try:
            outcomes.put(work())
        except Exception as error:
            outcomes.put(error)

    (child := context.Process(target=run)).start()
    try:
        return outcomes.get(timeout=60)
    finally:
        child.kill()
        child.join()


def test_work_that_needs_polars_names_the_remedy(model, tmp_path):
    (table := catalogue(60)).write_csv(file := tmp_path / "shop.csv")
    loaded, titles, prices = appraiser.load(model), table["title"].to_list(), table["price"].to_numpy()
    estimator = appraiser.AppraiserRegressor().fit(titles, prices)
    for work in (
        lambda: loaded.predict("Brass lamp"),
        lambda: loaded.explain(table),
        lambda: estimator.predict(titles),
        lambda: estimator.appraise(titles),
        lambda: appraiser.AppraiserRegressor().fit(prices[:, None], prices),
        lambda: appraiser.baselines.TfidfRegressor().fit(titles, prices),
        lambda: appraiser.fit(table),
        lambda: appraiser.audit(table),
        lambda: appraiser.load(model),
        lambda: appraiser.read(file),
        lambda: appraiser.Tester.test(prices, table),
    ):
        outcome = in_a_fork(work)
        assert isinstance(outcome, appraiser.AppraiserError)
        assert "spawn" in str(outcome)


def test_the_remedy_works(model):
    loaded = appraiser.load(model)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(loaded.predict, ["Brass lamp"]).get(120).equals(loaded.predict("Brass lamp"))


def test_work_that_needs_no_polars_gives_the_parents_result():
    async def guess(item):
        return 3

    def score():
        return appraiser.Tester.test(guess, [appraiser.Item("Mug", 8)], quiet=True).scores["mae"]

    X = np.random.default_rng(0).random((60, 3))
    estimator = appraiser.AppraiserRegressor().fit(X, X.sum(axis=1))
    assert in_a_fork(lambda: estimator.predict(X).tolist()) == estimator.predict(X).tolist()
    assert score() == in_a_fork(score) == 5
