"""Every baseline is a well-behaved scikit-learn estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from appraiser import Item, baselines
from appraiser.jobs.catalogue import catalogue

CONSTANTS = [baselines.RandomRegressor(), baselines.MeanRegressor(), baselines.MedianRegressor()]
REGRESSORS = [
    baselines.HandMadeRegressor(log_target=True),
    baselines.BagOfWordsRegressor(words=100),
    baselines.TfidfRegressor(),
    baselines.NeighboursRegressor(),
    *(baselines.Word2VecRegressor(head, dimensions=16, trees=5) for head in ("linear", "svr", "forest")),
]
CLASSIFIERS = [
    baselines.OneRuleClassifier(),
    baselines.LinearRuleClassifier(),
    baselines.WordTreeClassifier(),
    baselines.TfidfClassifier(),
    baselines.NbSvmClassifier(),
]
BASELINES = [*CONSTANTS, *REGRESSORS, baselines.BaselineClassifier(), *CLASSIFIERS]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def shop():
    table = catalogue(1200)
    return table.drop("price"), table["price"].to_numpy()


@pytest.mark.parametrize("baseline", BASELINES, ids=repr)
def test_scikit_learn_checks(baseline):
    check_estimator(baseline, on_skip=None)


@pytest.mark.parametrize("baseline", REGRESSORS, ids=repr)
def test_a_regressor_beats_the_median_on_new_rows(baseline, shop):
    X, y = shop
    guesses = clone(baseline).fit(X[:900], y[:900]).predict(X[900:])
    assert np.abs(np.log(guesses / y[900:])).mean() < 0.95 * np.abs(np.log(np.median(y) / y[900:])).mean()
    assert (guesses > 0).all()


@pytest.mark.parametrize("baseline", CLASSIFIERS, ids=repr)
def test_a_classifier_beats_the_majority_on_new_rows(baseline, shop):
    X, y = shop
    dear = y > np.median(y)
    assert clone(baseline).fit(X[:900], dear[:900]).score(X[900:], dear[900:]) > 0.62


@pytest.mark.parametrize("baseline", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("labels", [[-1, 1], [False, True], ["no", "yes"]])
@pytest.mark.parametrize("texts", [["x a", "x b"], ["很难吃", "很好吃"]])
def test_labels_come_back_as_given_from_tiny_words(baseline, labels, texts):
    guesses = clone(baseline).fit(texts * 10, labels * 10).predict(texts).tolist()
    assert guesses == labels
    assert type(guesses[0]) is type(labels[0])


def test_frames_strings_and_items_give_the_same_guesses(shop):
    titles, y = shop[0]["title"].to_list(), shop[1]
    frame = pl.DataFrame({"title": titles})
    items = [Item(title, columns={"title": title}) for title in titles]
    first, *others = (
        baselines.TfidfRegressor().fit(X, y).predict(X) for X in (titles, frame, pd.DataFrame(frame.to_dicts()), items)
    )
    assert all(np.array_equal(first, other) for other in others)


def test_baselines_work_in_model_selection(shop):
    X, y = pd.DataFrame(shop[0].to_dicts()), shop[1]
    search = GridSearchCV(make_pipeline(baselines.TfidfRegressor()), {"tfidfregressor__alpha": [0.3, 1e4]}, cv=2)
    assert search.fit(X, y).best_params_ == {"tfidfregressor__alpha": 0.3}
    assert cross_val_score(baselines.NbSvmClassifier(), X["title"].tolist(), X["category"], cv=2).min() > 0.9


def test_random_guesses_are_seeded_and_cover_the_training_range():
    baseline = baselines.RandomRegressor().fit(["a", "b"], [10, 20])
    guesses = baseline.predict(["a"] * 500)
    assert 10 <= guesses.min() < 11 < 19 < guesses.max() <= 20
    assert np.array_equal(guesses, baseline.predict(["a"] * 500))
    assert baseline.predict(["a"]) != baseline.predict(["b"])


def test_the_majority_on_imdb(real_data):
    train, test = (pl.read_parquet(real_data / "suite" / "imdb" / f"{part}.parquet") for part in ("train", "test"))
    majority = baselines.BaselineClassifier().fit(train["review"], train["label"])
    assert majority.score(train["review"], train["label"]) == 0.500803083841953
    assert majority.score(test["review"], test["label"]) == 0.5011190233977619
