"""Bagged sparse networks: features -> 64 -> 64 -> outputs, each trained without one fold of the rows."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.arrays import Array, Sparse
from appraiser.engine.compiling import compiled, step
from appraiser.engine.lanes import WIDTH, load, store, total, where_positive

#: The dense weights of one network are rows of one matrix: the second layer, the two layers' biases, then the heads.
_FIRST_BIAS, _SECOND_BIAS, HEADS = WIDTH, WIDTH + 1, WIDTH + 2
_f = np.float32


class Recipe(NamedTuple):
    #: 1 if the first output is a regression. The other outputs are a softmax over classes.
    regressions: int
    classes: int
    epochs: int
    sparse_rate: float = 0.3
    dense_rate: float = 0.015
    dropout: float = 0.1
    huber: float = 1.2
    class_weight: float = 1.0
    gain: float = 2.0
    floor: float = 0.02
    #: Each feature's value is raised to this power: at 0.5, rare words and heavy blocks stand out less.
    is_rooted: bool = False


class Targets(NamedTuple):
    values: np.ndarray
    #: A fraction shares the row between two neighbouring classes.
    classes: np.ndarray


class Networks(NamedTuple):
    """Only the commonest features have a row of weights. A row is 8-bit, with a scale."""

    weights: Annotated[np.ndarray, Array("int8", "network_features networks 64")]
    scales: Annotated[np.ndarray, Array("float32", "network_features networks")]
    dense: Annotated[np.ndarray, Array("float32", "networks dense_rows 64")]
    is_rooted: Annotated[np.ndarray, Array("bool", "networks")]

    @classmethod
    def untrained(cls, features: int, networks: int, outputs: int) -> "Networks":
        weights = np.zeros((features, networks, WIDTH), np.int8)
        dense = np.zeros((networks, HEADS + outputs, WIDTH), _f)
        return cls(weights, np.zeros((features, networks), _f), dense, np.zeros(networks, bool))

    def outputs(self, rows: Sparse, chosen: np.ndarray, networks: range) -> np.ndarray:
        """The chosen rows' outputs, averaged over some networks, as [row, output]."""
        outputs = np.zeros((len(chosen), self.dense.shape[1] - HEADS), _f)
        _predict(self, rows, chosen, networks.start, networks.stop, outputs)
        return outputs


def train_network(
    networks: Networks,
    network: int,
    rows: Sparse,
    targets: Targets,
    seen: np.ndarray,
    unseen: np.ndarray,
    recipe: Recipe,
    seed: int,
) -> np.ndarray:
    """Train one of the networks in place. Returns its loss on the seen and the unseen rows, as [epoch, 2]."""
    random = np.random.default_rng([seed, network])
    weights = _aligned_zeros(len(networks.weights))
    squares = np.full(len(weights), recipe.floor, _f)
    dense = _aligned_zeros(networks.dense.shape[1])
    dense[:] = random.normal(size=dense.shape) / np.sqrt(WIDTH)
    dense[:WIDTH] *= np.sqrt(2)
    dense[_FIRST_BIAS] = random.normal(0.05, 0.05, WIDTH)
    dense[_SECOND_BIAS] = 0.05
    losses = np.empty((recipe.epochs, 2))
    for epoch in range(recipe.epochs):
        pace = 1 - (epoch + np.arange(len(seen), dtype=_f) / len(seen)) / recipe.epochs
        state = int(random.integers(2**62))
        losses[epoch, 0] = _pass(weights, squares, dense, rows, targets, random.permutation(seen), pace, recipe, state)
        resting = recipe._replace(dropout=0.0)
        losses[epoch, 1] = _pass(weights, squares, dense, rows, targets, unseen, np.zeros(len(unseen), _f), resting, 0)
    _quantise(weights, networks, network, recipe.gain)
    networks.dense[network], networks.is_rooted[network] = dense, recipe.is_rooted
    return losses


def _aligned_zeros(height: int) -> np.ndarray:
    """A matrix whose rows begin on cache lines; a vector that straddles two takes twice as long to move."""
    buffer = np.zeros((height + 1) * WIDTH, _f)
    return buffer[-buffer.ctypes.data % 64 // 4 :][: height * WIDTH].reshape(height, WIDTH)


@compiled
def _quantise(weights: np.ndarray, networks: Networks, network: int, gain: float) -> None:
    for feature in range(len(weights)):
        largest = _f(1e-20)
        for unit in range(WIDTH):
            largest = max(largest, abs(weights[feature, unit]))
        networks.scales[feature, network] = gain * largest / 127
        for unit in range(WIDTH):
            networks.weights[feature, network, unit] = np.rint(weights[feature, unit] * (_f(127) / largest))


@step
def _input(value: float, is_rooted: bool) -> float:
    return _f(0.25) * np.sqrt(value) if is_rooted else value


@step
def _forward(dense: np.ndarray, layers: np.ndarray, active: np.ndarray, outputs: np.ndarray) -> int:
    """From the first layer's sums in `layers[0]`, fill `layers[1]` and `outputs`. Lists the first's active units."""
    count = 0
    for unit in range(WIDTH):
        active[count] = unit
        count += layers[0, unit] > 0
    second = load(dense, _SECOND_BIAS)
    for position in range(count):
        second = second + layers[0, active[position]] * load(dense, active[position])
    second = where_positive(second, second)
    store(layers, 1, second)
    for output in range(len(outputs)):
        outputs[output] = total(second * load(dense, HEADS + output))
    return count


@step
def _to_gradients(outputs: np.ndarray, value: float, place: float, recipe: Recipe) -> float:
    """Replace the outputs with the gradients of Huber loss and cross-entropy. Returns the first output's loss."""
    first, loss = recipe.regressions, 0.0
    if recipe.classes:
        largest, summed = outputs[first], _f(0)
        for output in range(first, len(outputs)):
            largest = max(largest, outputs[output])
        for output in range(first, len(outputs)):
            outputs[output] = np.exp(outputs[output] - largest)
            summed += outputs[output]
        loss = -np.log(outputs[first + int(place)] / summed + 1e-9)
        for output in range(first, len(outputs)):
            truth = max(0, 1 - abs(output - first - place))
            outputs[output] = recipe.class_weight * (outputs[output] / summed - truth)
    if first:
        error = outputs[0] - value
        outputs[0] = min(max(error, -recipe.huber), recipe.huber)
        loss = outputs[0] * (error - outputs[0] / 2)
    return loss


@step
def _backward(
    dense: np.ndarray, layers: np.ndarray, active: np.ndarray, count: int, gradients: np.ndarray, rate: float
) -> None:
    """Update the dense weights, and leave the gradient of the first layer's sums in `layers[0]`."""
    second = load(layers, 1)
    slope = second * 0
    for output in range(len(gradients)):
        head = load(dense, HEADS + output)
        slope = slope + gradients[output] * head
        store(dense, HEADS + output, head - rate * gradients[output] * second)
    slope = where_positive(second, slope)
    store(dense, _SECOND_BIAS, load(dense, _SECOND_BIAS) - rate * slope)
    store(layers, 0, where_positive(load(layers, 0), load(layers, 0)))
    for position in range(count):
        unit = active[position]
        outgoing = load(dense, unit)
        store(dense, unit, outgoing - rate * layers[0, unit] * slope)
        layers[0, unit] = total(outgoing * slope)
    store(dense, _FIRST_BIAS, load(dense, _FIRST_BIAS) - rate * load(layers, 0))


@compiled
def _pass(
    weights: np.ndarray,
    squares: np.ndarray,
    dense: np.ndarray,
    rows: Sparse,
    targets: Targets,
    order: np.ndarray,
    pace: np.ndarray,
    recipe: Recipe,
    state: int,
) -> float:
    """One step for each row in `order`: Adagrad for each feature's weights, plain descent for the dense ones."""
    starts, features, values = rows
    longest = 0
    for row in order:
        longest = max(longest, starts[row + 1] - starts[row])
    kept, inputs, rates = np.empty(longest + 1, np.uint32), np.empty(longest + 1, _f), np.empty(longest + 1, _f)
    layers, active, outputs = np.empty((2, WIDTH), _f), np.empty(WIDTH, np.uint32), np.empty(len(dense) - HEADS, _f)
    threshold, gain = np.uint64(recipe.dropout * 2**32), _f(recipe.gain / (1 - recipe.dropout))
    noise, loss = np.uint64(state), 0.0
    for turn in range(len(order)):
        row, count = order[turn], 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            noise = noise * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            kept[count], inputs[count] = features[entry], values[entry]
            count += (noise >> np.uint64(32) >= threshold) & (features[entry] < len(weights))
        for position in range(count):
            inputs[position] = gain * _input(inputs[position], recipe.is_rooted)
        first = load(dense, _FIRST_BIAS)
        for position in range(count):
            first = first + inputs[position] * load(weights, kept[position])
        store(layers, 0, first)
        active_count = _forward(dense, layers, active, outputs)
        loss += _to_gradients(outputs, targets.values[row], targets.classes[row], recipe)
        if pace[turn] == 0:
            continue
        _backward(dense, layers, active, active_count, outputs, _f(recipe.dense_rate * pace[turn]))
        slope = load(layers, 0)
        energy, rate = total(slope * slope), _f(recipe.sparse_rate * pace[turn])
        for position in range(count):
            rates[position] = squares[kept[position]] + inputs[position] ** 2 * energy
            squares[kept[position]] = rates[position]
        for position in range(count):
            rates[position] = rate * inputs[position] / np.sqrt(rates[position])
        for position in range(count):
            store(weights, kept[position], load(weights, kept[position]) - rates[position] * slope)
    return loss / max(len(order), 1)


@compiled
def _predict(networks: Networks, rows: Sparse, chosen: np.ndarray, start: int, stop: int, means: np.ndarray) -> None:
    starts, features, values = rows
    weights, scales = networks.weights, networks.scales
    feature_count, network_count = scales.shape
    sums, layers = np.empty((network_count, WIDTH), _f), np.empty((2, WIDTH), _f)
    active, outputs = np.empty(WIDTH, np.uint32), np.empty(means.shape[1], _f)
    for position, row in enumerate(chosen):
        for network in range(start, stop):
            store(sums, network, load(networks.dense[network], _FIRST_BIAS))
        for entry in range(starts[row], starts[row + 1]):
            feature = features[entry]
            if feature < feature_count:
                for network in range(start, stop):
                    value = _input(values[entry], networks.is_rooted[network]) * scales[feature, network]
                    store(sums, network, load(sums, network) + value * load(weights, feature * network_count + network))
        for network in range(start, stop):
            store(layers, 0, load(sums, network))
            _forward(networks.dense[network], layers, active, outputs)
            for output in range(len(outputs)):
                means[position, output] += outputs[output] / (stop - start)
