"""Training one network, a row at a time: Adagrad for each feature's weights, plain descent for the dense ones."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.words import mix
from appraiser.engine.learners.network.ensemble import (
    FIRST_BIAS,
    OUTPUTS,
    SECOND_BIAS,
    Ensemble,
    forward,
    network_input,
)
from appraiser.engine.native.compiling import compiled, f32, step
from appraiser.engine.native.sparse import Sparse
from appraiser.engine.native.vectors import WIDTH, load, store, total, where_positive

_SPARSE_RATE, _DENSE_RATE = f32(0.3), f32(0.012)
#: Adagrad starts from this sum of squares, so that a feature's first small gradient does not make a full step.
_FIRST_SQUARES = 0.02
_VALIDATION_ROWS = 300


class Targets(NamedTuple):
    #: Values, whose loss is Huber's, or class numbers.
    values: np.ndarray
    #: For values, as [row, output]: the estimate is the sum of the outputs times these. Classes have no columns.
    factors: np.ndarray
    #: Errors beyond this many standard deviations, such as mistyped prices, pull no harder.
    strongest_pull: float


class Network(NamedTuple):
    """A network in training."""

    reads_roots: bool
    weights: np.ndarray
    squares: np.ndarray
    dense: np.ndarray

    @classmethod
    def new(cls, reads_roots: bool, feature_count: int, outputs: int, random: np.random.Generator) -> "Network":
        """The sparse weights start at 0, so that a feature that was never seen says nothing."""
        dense = _aligned_zeros(OUTPUTS + outputs)
        dense[:WIDTH] = random.normal(0, np.sqrt(2 / WIDTH), (WIDTH, WIDTH))
        dense[FIRST_BIAS], dense[SECOND_BIAS] = random.normal(0.15, 0.05, WIDTH), 0.05
        dense[OUTPUTS:] = random.normal(0, np.sqrt(1 / WIDTH), dense[OUTPUTS:].shape)
        return cls(
            reads_roots, _aligned_zeros(feature_count), np.full(feature_count, _FIRST_SQUARES, np.float32), dense
        )

    def packed(self) -> Ensemble:
        return Ensemble.packed(self.reads_roots, self.weights, self.dense)

    def train(
        self,
        rows: Sparse,
        targets: Targets,
        seen: np.ndarray,
        unseen: np.ndarray,
        epochs: int,
        dropout: float,
        random: np.random.Generator,
    ) -> np.ndarray:
        """Train on the seen rows, ever more slowly. Returns the loss on those and on the unseen, as [epoch, 2]."""
        unseen, losses = random.permutation(unseen)[:_VALIDATION_ROWS], np.empty((epochs, 2))
        for epoch in range(epochs):
            rates = 1 - (epoch + np.linspace(0, 1, len(seen), endpoint=False, dtype=np.float32)) / epochs
            noise = int(random.integers(2**62))
            losses[epoch, 0] = _run_epoch(self, rows, targets, random.permutation(seen), rates, dropout, noise)
            losses[epoch, 1] = _run_epoch(self, rows, targets, unseen, np.zeros(len(unseen), np.float32), 0.0, 0)
        return losses


def _aligned_zeros(height: int) -> np.ndarray:
    """A matrix whose rows begin on cache lines; a vector that straddles two takes twice as long to move."""
    buffer = np.zeros((height + 1) * WIDTH, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][: height * WIDTH].reshape(height, WIDTH)


@step
def _to_gradients(outputs: np.ndarray, targets: Targets, row: int) -> float:
    """Replace the outputs with the gradient of the loss, and return the loss."""
    target, factors, strongest = targets.values[row], targets.factors[row], f32(targets.strongest_pull)
    if len(factors):
        error = -f32(target)
        for output in range(len(outputs)):
            error += outputs[output] * factors[output]
        pull = min(max(error, -strongest), strongest)
        for output in range(len(outputs)):
            outputs[output] = pull * factors[output]
        return pull * (error - pull / f32(2))
    largest, summed = outputs[0], f32(0)
    for output in outputs:
        largest = max(largest, output)
    for label in range(len(outputs)):
        outputs[label] = np.exp(outputs[label] - largest)
        summed += outputs[label]
    for label in range(len(outputs)):
        outputs[label] /= summed
    loss = -np.log(outputs[int(target)] + f32(1e-9))
    outputs[int(target)] -= 1
    return loss


@step
def _caution(gradients: np.ndarray, targets: Targets, row: int) -> float:
    """The share of a dense step that a row takes. Whole steps on far targets or far out on a trend would diverge."""
    squares = f32(0)
    for factor in targets.factors[row]:
        squares += factor**2
    return f32(1) / (max(squares, f32(1)) * max(abs(gradients[0]), f32(1)))


@step
def _backward(dense: np.ndarray, layers: np.ndarray, active: np.ndarray, gradients: np.ndarray, rate: float) -> None:
    """Update the dense weights, and leave the gradient of the first layer's sums in `layers[0]`."""
    second = load(layers, 1)
    gradient = second * 0
    for output in range(len(gradients)):
        incoming = load(dense, OUTPUTS + output)
        gradient = gradient + gradients[output] * incoming
        store(dense, OUTPUTS + output, incoming - rate * gradients[output] * second)
    gradient = where_positive(second, gradient)
    store(dense, SECOND_BIAS, load(dense, SECOND_BIAS) - rate * gradient)
    store(layers, 0, where_positive(load(layers, 0), load(layers, 0)))
    for unit in active:
        outgoing = load(dense, unit)
        store(dense, unit, outgoing - rate * layers[0, unit] * gradient)
        layers[0, unit] = total(outgoing * gradient)
    store(dense, FIRST_BIAS, load(dense, FIRST_BIAS) - rate * load(layers, 0))


@step
def _drop_out(
    network: Network, rows: Sparse, row: int, dropout: float, noise: int, kept: np.ndarray, inputs: np.ndarray
) -> int:
    """List the features of a row that survive dropout and have weights, with their inputs."""
    starts, features, values = rows
    count, state, threshold = 0, mix(np.uint64(noise), np.uint64(0)), np.uint64(dropout * 2**32)
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's generator
        kept[count], inputs[count] = features[entry], values[entry]
        count += (state >> np.uint64(32) >= threshold) & (features[entry] < len(network.weights))
    for position in range(count):
        inputs[position] = network_input(inputs[position], network.reads_roots) / f32(1 - dropout)
    return count


@step
def _adagrad(network: Network, kept: np.ndarray, inputs: np.ndarray, layers: np.ndarray, rate: float) -> None:
    _, weights, squares, _ = network
    gradient = load(layers, 0)
    squared_norm = total(gradient * gradient)
    for position, feature in enumerate(kept):
        squares[feature] += inputs[position] ** 2 * squared_norm
        inputs[position] *= rate / np.sqrt(squares[feature])
    for position, feature in enumerate(kept):
        store(weights, feature, load(weights, feature) - inputs[position] * gradient)


@compiled
def _run_epoch(
    network: Network,
    rows: Sparse,
    targets: Targets,
    order: np.ndarray,
    rates: np.ndarray,
    dropout: float,
    noise: int,
) -> float:
    """The mean loss of the rows in `order`, each followed by a step at its rate, which may be 0."""
    longest = 0
    for row in order:
        longest = max(longest, rows.starts[row + 1] - rows.starts[row])
    kept, inputs = np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.float32)
    layers, active = np.empty((2, WIDTH), np.float32), np.empty(WIDTH, np.uint32)
    outputs, loss = np.empty(len(network.dense) - OUTPUTS, np.float32), 0.0
    for turn, row in enumerate(order):
        count = _drop_out(network, rows, row, dropout, noise + turn, kept, inputs)
        first = load(network.dense, FIRST_BIAS)
        for position in range(count):
            first = first + inputs[position] * load(network.weights, kept[position])
        store(layers, 0, first)
        active_count = forward(network.dense, layers, active, outputs)
        loss += _to_gradients(outputs, targets, row)
        if rates[turn]:
            _backward(
                network.dense,
                layers,
                active[:active_count],
                outputs,
                _DENSE_RATE * rates[turn] * _caution(outputs, targets, row),
            )
            _adagrad(network, kept[:count], inputs, layers, _SPARSE_RATE * rates[turn])
    return loss / max(len(order), 1)
