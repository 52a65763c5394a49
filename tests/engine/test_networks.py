"""The vector lanes and the networks, against NumPy."""

import numba
import numpy as np
import pytest
from scipy.special import huber, log_softmax

from appraiser.engine.learners.network import training
from appraiser.engine.learners.network.ensemble import FIRST_BIAS, OUTPUTS, SECOND_BIAS, Ensemble, network_input
from appraiser.engine.native.vectors import WIDTH, load, store, total, unpack, where_positive

FEATURES = 30


@numba.njit
def _use_lanes(matrix, packed, found):
    one, other = load(matrix, 1), load(matrix, 2)
    store(found, 0, one + other)
    store(found, 1, 2 - one * other)
    store(found, 2, where_positive(one, other * 0.5))
    store(found, 3, unpack(packed, 1))
    return total(one)


@numba.njit
def inputs_of(matrix, reads_roots):
    found = np.zeros(matrix.shape)
    for row, feature in np.ndindex(matrix.shape):
        found[row, feature] = network_input(matrix[row, feature], reads_roots)
    return found


def unpacked(packed):
    return np.concatenate([packed & 15, packed >> 4], axis=-1) - 8.0


def plain_forward(inputs, weights, dense):
    first = np.maximum(inputs @ weights + dense[FIRST_BIAS], 0)
    return np.maximum(first @ dense[:WIDTH] + dense[SECOND_BIAS], 0) @ dense[OUTPUTS:].T


def random_weights(outputs, seed):
    random = np.random.default_rng(seed)
    return (random.normal(0, 0.2, (height, WIDTH)).astype(np.float32) for height in (FEATURES, OUTPUTS + outputs))


def test_lanes_do_what_numpy_does():
    random = np.random.default_rng(0)
    matrix, packed = random.normal(size=(3, WIDTH)).astype(np.float32), random.integers(0, 256, (2, 32), np.uint8)
    found, (_, one, other) = np.full((5, WIDTH), 9, np.float32), matrix
    assert _use_lanes(matrix, packed, found) == pytest.approx(one.sum(), abs=1e-5)
    expected = [one + other, 2 - one * other, (one > 0) * other / 2, unpacked(packed[1]), np.full(WIDTH, 9)]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_packing_rounds_to_the_nearest_of_fifteen_levels():
    weights, dense = random_weights(1, 0)
    weights[0], weights[1] = 0, 1e6 * weights[1]
    network = Ensemble.packed(True, weights, dense)
    restored = unpacked(network.weights[:, 0]) * network.scales
    assert (np.abs(restored - weights) <= 1.001 * np.abs(weights).max(axis=1, keepdims=True) / 14).all()


@pytest.mark.parametrize("outputs", [1, 5])
def test_the_forward_pass_is_that_of_a_plain_network(outputs, unit_rows, sparse):
    matrix = unit_rows(20, FEATURES + 10)
    matrix[3], chosen, expected = 0, np.array([7, 3, 19, 0]), []
    networks = [Ensemble.packed(number == 1, *random_weights(outputs, number)) for number in range(3)]
    for number, network in enumerate(networks):
        weights = unpacked(network.weights[:, 0]) * network.scales
        # The last ten features have no weights.
        expected.append(plain_forward(inputs_of(matrix[chosen], number == 1)[:, :FEATURES], weights, network.dense[0]))
        np.testing.assert_allclose(network.outputs(sparse(matrix), chosen), expected[-1], atol=1e-4)
    together = Ensemble.joined(networks).outputs(sparse(matrix), chosen)
    np.testing.assert_allclose(together, np.mean(expected, axis=0), atol=1e-4)


def numeric_slope(loss, array):
    gradient = np.zeros(array.shape)
    for place in np.ndindex(array.shape):
        array[place] += 1e-6
        above = loss()
        array[place] -= 2e-6
        gradient[place] = (above - loss()) / 2e-6
        array[place] += 1e-6
    return gradient


@pytest.mark.parametrize(("outputs", "target"), [(1, 0.1), (1, 30), (3, 2)], ids=["near", "mistyped", "classes"])
def test_one_training_step_follows_the_gradient(outputs, target, unit_rows, sparse):
    matrix, (weights, dense) = unit_rows(1, FEATURES, 0.3), random_weights(outputs, 0)
    network = training.Network(False, weights.copy(), np.full(FEATURES, 0.5, np.float32), dense.copy())
    weights, dense, inputs = weights.astype(float), dense.astype(float), inputs_of(matrix, False)[0]

    def loss():
        found = plain_forward(inputs, weights, dense)
        return huber(1, found[0] - target) if outputs == 1 else -log_softmax(found)[target]

    targets = training.Targets(np.array([target], np.float32), np.ones((1, int(outputs == 1)), np.float32), 1.0)
    paces = np.ones(1, np.float32)
    reported = training._run_epoch(network, sparse(matrix), targets, np.arange(1), paces, 0.0, 0)
    assert reported == pytest.approx(loss(), rel=1e-3)
    gradient = numeric_slope(loss, weights)
    squares = 0.5 + (gradient**2).sum(axis=1)
    np.testing.assert_allclose(network.squares, squares, rtol=1e-4)
    np.testing.assert_allclose(
        (weights - network.weights) / training._SPARSE_RATE, gradient / np.sqrt(squares)[:, None], atol=1e-4
    )
    np.testing.assert_allclose((dense - network.dense) / training._DENSE_RATE, numeric_slope(loss, dense), atol=1e-4)


def test_a_network_learns_from_the_rows_that_it_sees_and_no_others(unit_rows, sparse):
    matrix, is_seen = unit_rows(600, FEATURES), np.arange(600) < 500
    targets = (matrix @ np.random.default_rng(1).normal(size=FEATURES)).astype(np.float32)
    found = []
    for told in (targets, np.where(is_seen, targets, 99)):
        random = np.random.default_rng(0)
        network = training.Network.new(False, FEATURES, 1, random)
        told = training.Targets(told, np.ones((600, 1), np.float32), 1.0)
        network.train(sparse(matrix), told, np.flatnonzero(is_seen), np.flatnonzero(~is_seen), 10, 0.1, random)
        found.append(network.packed().outputs(sparse(matrix), np.arange(500, 600))[:, 0])
    np.testing.assert_array_equal(*found)
    assert np.std(found[0] - targets[500:]) < 0.3 * targets.std()
