"""Flattened trees against LightGBM, and the linear SVM against a general optimiser."""

import lightgbm
import numpy as np
import pytest
from scipy.optimize import minimize

from appraiser.engine.learners import linear
from appraiser.engine.stack.boosting import Boosting
from appraiser.engine.stack.folds import HeldOutRows

SETTINGS = {"objective": "regression", "num_leaves": 12, "min_data_in_leaf": 5}


def cross_fit(inputs, targets, groups, rounds, settings=SETTINGS):
    rows = HeldOutRows(groups, np.ones(len(groups)), np.arange(len(groups)), groups, groups < 0)
    start = np.zeros((len(inputs), settings.get("num_class", 1)))
    return Boosting.of(inputs, rows, 1).cross_fit(targets, start, rounds, settings)


def test_neighbouring_floats_fall_on_their_own_sides_of_a_split():
    low = np.nextafter(np.float32(1), np.float32(2))
    inputs = np.tile([low, low, np.nextafter(low, np.float32(2)), np.nextafter(low, np.float32(2))], 100)[:, None]
    targets = (inputs[:, 0] > low) * 1.0
    trees, _ = cross_fit(inputs, targets, np.arange(400), 60)
    np.testing.assert_allclose(trees.predict(inputs)[:, 0], targets, atol=0.01)


@pytest.mark.parametrize("outputs", [1, 3])
def test_trees_predict_what_lightgbm_does(outputs, monkeypatch):
    random, boosters, train = np.random.default_rng(0), [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda *given, **named: boosters.append(train(*given, **named)) or boosters[-1]
    )
    inputs = np.column_stack([random.normal(size=(701, 3)), random.integers(-1, 2, 701)]).astype(np.float32)
    targets, settings = inputs[:, 0] * inputs[:, 3] + inputs[:, 1], SETTINGS
    if outputs > 1:
        targets, settings = np.digitize(targets, [-1, 1]), SETTINGS | {"objective": "multiclass", "num_class": 3}
    groups = np.arange(500) // 2
    trees, held_out = cross_fit(inputs[:500], targets[:500], groups, 15, settings)
    expected = np.array([booster.predict(inputs, raw_score=True).reshape(701, outputs) for booster in boosters])
    assert expected.std() > 0.3
    np.testing.assert_allclose(
        trees.predict(inputs, outputs), np.average(expected, axis=0, weights=[2, 1, 1]), atol=1e-5
    )
    np.testing.assert_allclose(held_out, expected[1 + groups % 2, range(500)], atol=1e-5)


def test_held_out_corrections_know_nothing_of_their_own_group():
    random = np.random.default_rng(0)
    inputs, targets = random.normal(size=(200, 4)).astype(np.float32).repeat(4, 0), random.normal(size=200).repeat(4)
    trees, held_out = cross_fit(inputs, targets, np.arange(800) // 4, 60)
    assert (
        np.corrcoef(held_out[:, 0], targets)[0, 1] < 0.2 < 0.7 < np.corrcoef(trees.predict(inputs)[:, 0], targets)[0, 1]
    )


def test_too_few_rows_give_no_correction():
    inputs = np.arange(6, dtype=np.float32)[:, None]
    trees, held_out = cross_fit(inputs, np.arange(6.0), np.arange(6), 5)
    assert not trees.predict(inputs).any() and not held_out.any()


def test_inputs_that_never_vary_give_a_constant_correction():
    inputs = np.ones((100, 2), np.float32)
    trees, _ = cross_fit(inputs, np.arange(100.0), np.arange(100), 5)
    assert np.ptp(trees.predict(inputs)) == 0


def test_margins_are_dot_products_with_square_roots(unit_rows, sparse):
    matrix, weights = unit_rows(20, 30), np.random.default_rng(0).normal(size=(3, 30)).astype(np.float32)
    chosen = np.array([19, 2, 2, 0])
    np.testing.assert_allclose(
        linear.margins(sparse(matrix), chosen, weights), matrix[chosen] ** 0.5 @ weights.T, atol=1e-5
    )


def test_the_svm_converges_to_the_least_squared_hinge_loss(unit_rows, sparse, monkeypatch):
    monkeypatch.setattr(linear, "_EPOCHS", 100)
    matrix = unit_rows(400, 25)
    is_positive = matrix @ np.random.default_rng(1).normal(size=25) > 0
    found = linear.train_linear(sparse(matrix), 25, np.arange(300), is_positive, 0)
    seen, signs = matrix[:300], np.where(is_positive[:300], 1, -1)
    positive, negative = (linear._SMOOTHING + np.count_nonzero(seen[signs == sign], axis=0) for sign in (1, -1))
    ratios = np.log(positive / positive.sum() / (negative / negative.sum()))

    def weights(change):
        return linear._PRIOR * ratios + change * ratios

    def loss(change):
        return change @ change / 2 + linear._COST * ((1 - signs * (seen**0.5 @ weights(change))).clip(0) ** 2).sum()

    np.testing.assert_allclose(found, weights(minimize(loss, np.zeros(25)).x), atol=1e-3)
    assert np.mean((matrix[300:] ** 0.5 @ found > 0) == is_positive[300:]) > 0.8
