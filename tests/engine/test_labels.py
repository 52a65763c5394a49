"""What the engine promises about labels."""

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserClassifier, load
from appraiser.curate import Choices, prepare
from appraiser.model import Model


@pytest.mark.parametrize("pair", [("cheap", "dear"), (False, True), (0, 1), (-1, 1), ("01", "1")], ids=str)
def test_labels_come_back_as_given(pair, shop, unseen, tmp_path):
    train, test = (
        table.select("title", label=pl.Series(pair).gather((table["price"] > 80).cast(int)))
        for table in (shop[:200], unseen[:200])
    )
    estimator = AppraiserClassifier().fit(train["title"], train["label"].to_list())
    model = load(Model.train(prepare(train, Choices("label", "label"))).save(tmp_path))
    assert estimator.classes_.tolist() == list(pair)
    for guesses in (estimator.predict(test["title"]).tolist(), model.appraise(test)["estimate"].to_list()):
        assert {type(guess) for guess in guesses} == {type(pair[0])}
        assert (pl.Series(guesses) == test["label"]).mean() > 0.75
    assert type(model.explain("Desk Lamp")[0].comparables[0].value) is type(pair[0])


@pytest.mark.parametrize("cuts", [[80], [25, 80, 250]], ids=["two classes", "four classes"])
def test_probabilities_are_calibrated(cuts, shop, unseen):
    random = np.random.default_rng(0)
    labels, truth = (np.digitize(t["price"] * random.lognormal(0, 0.7, len(t)), cuts) for t in (shop, unseen))
    model = AppraiserClassifier().fit(shop.drop("price"), labels)
    probabilities = model.predict_proba(unseen)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.appraise(unseen)["probability"], probabilities.max(axis=1))
    confidence, is_right = probabilities.max(axis=1), model.predict(unseen) == truth
    bands = np.split(np.argsort(confidence), 4)
    assert [is_right[b].mean() for b in bands] == pytest.approx([confidence[b].mean() for b in bands], abs=0.07)
    assert is_right[bands[-1]].mean() > is_right[bands[0]].mean() + 0.2


def test_threads_change_no_probability(shop, unseen):
    one, other = (AppraiserClassifier(n_jobs=jobs).fit(shop["title"][:400], shop["condition"][:400]) for jobs in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(unseen["title"]), other.predict_proba(unseen["title"]))


def test_labels_that_nothing_predicts_get_their_base_rate(shop, unseen):
    labels = np.random.default_rng(0).random(1000) < 0.3
    model = AppraiserClassifier().fit(shop["title"][:1000], labels)
    assert np.abs(model.predict_proba(unseen["title"])[:, 1] - 0.3).mean() < 0.06


@pytest.mark.parametrize("others", [1, 6])
def test_a_class_of_one_row(others, shop, unseen):
    labels = [*(shop["category"][:299] if others > 1 else ["usual"] * 299), "rare"]
    model = AppraiserClassifier().fit(shop["title"][:300], labels)
    probabilities = model.predict_proba(unseen["title"][:300])
    assert probabilities.shape == (300, others + 1)
    assert 0 < probabilities[:, model.classes_ == "rare"].mean() < 0.05


def test_a_table_without_text():
    points = np.random.default_rng(0).normal(size=(1000, 4))
    labels = points[:, 0] * points[:, 1] > 0
    assert AppraiserClassifier().fit(points[:600], labels[:600]).score(points[600:], labels[600:]) > 0.9


def test_hundreds_of_classes(shop, unseen):
    labels, truth = (t["title"].str.extract(r"^\S+ \S+ ([^,]+)") + ", " + t["condition"] for t in (shop, unseen[:500]))
    model = AppraiserClassifier().fit(shop.select("title", "condition"), labels)
    assert len(model.classes_) > 300
    is_known = truth.is_in(model.classes_.tolist())
    assert model.score(unseen[:500].filter(is_known), truth.filter(is_known)) > 0.6
