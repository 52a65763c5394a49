"""The estimators as scikit-learn users meet them."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from appraiser import AppraiserClassifier, AppraiserError, AppraiserRegressor
from appraiser.jobs.catalogue import catalogue

TABLE = catalogue(300)
X, y = TABLE.drop("price"), TABLE["price"].to_numpy()


@pytest.fixture(scope="module")
def fitted():
    return AppraiserRegressor().fit(X, y)


@parametrize_with_checks(
    [AppraiserRegressor(), AppraiserClassifier()],
    # As for scikit-learn's own forests: folds are drawn at random, so a weight of 2 is not a row given twice.
    expected_failed_checks=lambda _: {"check_sample_weight_equivalence_on_dense_data": "fitting is randomised"},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_cross_validation_of_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["title"].to_list()), AppraiserRegressor())
    assert cross_val_score(pipeline, X, np.log(y), cv=2).min() > 0.4


def test_a_grid_search_tries_each_setting():
    search = GridSearchCV(AppraiserClassifier(), {"random_state": [0, 1]}, cv=2, scoring="neg_log_loss")
    scores = search.fit(X, y > np.median(y)).cv_results_["mean_test_score"]
    assert scores[0] != scores[1] and scores.min() > -0.55


def test_pandas_polars_dicts_and_arrays_give_one_model(fitted):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X.to_dict(as_series=False), index=range(600, 0, -2)).astype({"brand": "category"})
    for given in (frame, X.to_dicts(), np.array(X.rows(), object)):
        found = AppraiserRegressor().fit(given, pandas.Series(y, frame.index)).predict(given)
        np.testing.assert_array_equal(found, fitted.predict(X))


def test_strings_may_come_in_any_sequence():
    titles = [*X["title"][:-1], None]
    model = AppraiserRegressor().fit(titles, list(y))
    for given in (tuple(titles), np.array(titles, object), pl.Series(titles), [[title] for title in titles]):
        np.testing.assert_array_equal(model.predict(given), model.predict(titles))


def test_bare_strings_are_titles(fitted):
    np.testing.assert_array_equal(fitted.predict(X["title"].to_list()), fitted.predict(X.select("title")))


def test_extra_and_reordered_columns_change_nothing(fitted):
    np.testing.assert_array_equal(fitted.predict(TABLE.select(TABLE.columns[::-1])), fitted.predict(X))


def test_a_missing_column_is_named_and_counts_as_empty(fitted, monkeypatch):
    warnings = []
    monkeypatch.setattr("appraiser.runtime.progress.log.warning", warnings.append)
    blanked = X.with_columns(brand=None, weight_kg=None)
    np.testing.assert_array_equal(fitted.predict(X.drop("brand", "weight_kg")), fitted.predict(blanked))
    assert len(warnings) == 1 and "'brand', 'weight_kg'" in warnings[0]


def test_a_pickled_estimator_predicts_the_same(fitted):
    assert pickle.loads(pickle.dumps(fitted)).appraise(X).equals(fitted.appraise(X))


def test_no_rows_give_no_answers(fitted):
    assert fitted.appraise(X[:0]).shape == (0, 5) and fitted.explain(X[:0]) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("Desk Lamp", "list of strings"),
        (pl.DataFrame({"colour": ["red"]}), "none of the columns"),
        (X.with_columns(weight_kg=pl.lit("heavy")), "'weight_kg' held numbers"),
    ],
    ids=["one string", "other columns", "words for numbers"],
)
def test_unusable_listings_are_refused(fitted, given, message):
    with pytest.raises(AppraiserError, match=message):
        fitted.predict(given)


@pytest.mark.parametrize(
    ("estimator", "targets", "message"),
    [
        (AppraiserRegressor(task="label"), y, "auto, price or number"),
        (AppraiserRegressor(task="price"), y - y.min(), "above zero"),
        (AppraiserRegressor(), y[:3], r"at least \d+ rows"),
        (AppraiserClassifier(), ["same"] * 300, "same label"),
    ],
    ids=["task", "free", "few rows", "one class"],
)
def test_an_impossible_fit_says_why(estimator, targets, message):
    with pytest.raises(AppraiserError, match=message):
        estimator.fit(X[: len(targets)], targets)
