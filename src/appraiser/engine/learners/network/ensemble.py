"""Bagged sparse networks, features -> 64 -> 64 -> outputs, as they are stored and run."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, f32, step
from appraiser.engine.native.sparse import Sparse
from appraiser.engine.native.vectors import WIDTH, load, store, total, unpack, where_positive

#: The dense weights of one network are rows of one matrix: the second layer, the two layers' biases, then the outputs.
FIRST_BIAS, SECOND_BIAS, OUTPUTS = WIDTH, WIDTH + 1, WIDTH + 2


class Ensemble(NamedTuple):
    """Only the most important features have weights."""

    weights: Annotated[np.ndarray, Key("sparse_weights", "uint8", "network_features .networks 32")]
    scales: Annotated[np.ndarray, Key("sparse_scales", "float32", "network_features .networks")]
    dense: Annotated[np.ndarray, Key("dense_weights", "float32", f".networks network_outputs+{OUTPUTS} 64")]
    reads_roots: Annotated[np.ndarray, Key("reads_roots", "bool", ".networks", may_be_empty=False)]

    @classmethod
    def packed(cls, reads_roots: bool, weights: np.ndarray, dense: np.ndarray) -> "Ensemble":
        """One trained network."""
        levels, scales = np.empty((len(weights), 1, WIDTH // 2), np.uint8), np.empty((len(weights), 1), np.float32)
        _pack(weights, levels[:, 0], scales[:, 0])
        return cls(levels, scales, dense[None].copy(), np.array([reads_roots]))

    @classmethod
    def joined(cls, parts: list["Ensemble"]) -> "Ensemble":
        weights, scales, dense, reads_roots = zip(*parts, strict=True)
        return cls(np.hstack(weights), np.hstack(scales), np.concatenate(dense), np.concatenate(reads_roots))

    def outputs(self, rows: Sparse, chosen: np.ndarray) -> np.ndarray:
        """The mean of the networks' outputs for the chosen rows, as [row, output]."""
        outputs = np.zeros((len(chosen), self.dense.shape[1] - OUTPUTS), np.float32)
        _predict(self, rows, chosen, outputs)
        return outputs

    def influences(self, rows: Sparse, has_classes: bool) -> np.ndarray:
        """To first order, what each entry of `rows` adds to its row's value, or to its likeliest class."""
        influences = np.zeros(len(rows.values), np.float32)
        _attribute(self, rows, self.outputs(rows, np.arange(rows.height)).argmax(axis=1) * has_classes, influences)
        return influences


@step
def network_input(value: float, reads_roots: bool) -> float:
    """Half of the networks read square roots, in which heavy blocks stand out less, so that the networks differ."""
    return np.sqrt(value) / f32(2) if reads_roots else f32(2) * value


@step
def forward(dense: np.ndarray, layers: np.ndarray, active: np.ndarray, outputs: np.ndarray) -> int:
    """From the first layer's sums in `layers[0]`, fill `layers[1]` and `outputs`. Lists the first's active units."""
    count = 0
    for unit in range(WIDTH):
        active[count] = unit
        count += layers[0, unit] > 0
    second = load(dense, SECOND_BIAS)
    for position in range(count):
        second = second + layers[0, active[position]] * load(dense, active[position])
    second = where_positive(second, second)
    store(layers, 1, second)
    for output in range(len(outputs)):
        outputs[output] = total(second * load(dense, OUTPUTS + output))
    return count


@compiled
def _pack(weights: np.ndarray, levels: np.ndarray, scales: np.ndarray) -> None:
    """Round each feature's weights to 15 levels. The errors cancel over the units and the networks."""
    for feature in range(len(weights)):
        scale = f32(1e-20)
        for unit in range(WIDTH):
            scale = max(scale, abs(weights[feature, unit]) / f32(7))
        scales[feature] = scale
        for unit in range(WIDTH // 2):
            low = int(weights[feature, unit] / scale + f32(8.5))
            high = int(weights[feature, unit + WIDTH // 2] / scale + f32(8.5))
            levels[feature, unit] = high << 4 | low


@step
def _first_sums(networks: Ensemble, network: int, rows: Sparse, row: int, layers: np.ndarray) -> None:
    starts, features, values = rows
    weights, scales, dense, reads_roots = networks
    (feature_count, network_count), is_rooted = scales.shape, reads_roots[network]
    first = load(dense[network], FIRST_BIAS)
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        feature = np.uint32(features[entry])
        if feature < feature_count:
            value = network_input(values[entry], is_rooted) * scales[feature, network]
            first = first + value * unpack(weights, feature * network_count + network)
    store(layers, 0, first)


@compiled
def _predict(networks: Ensemble, rows: Sparse, chosen: np.ndarray, means: np.ndarray) -> None:
    layers, active = np.empty((2, WIDTH), np.float32), np.empty(WIDTH, np.uint32)
    outputs = np.empty(means.shape[1], np.float32)
    for position, row in enumerate(chosen):
        for network in range(len(networks.dense)):
            _first_sums(networks, network, rows, row, layers)
            forward(networks.dense[network], layers, active, outputs)
            for output in range(len(outputs)):
                means[position, output] += outputs[output] / len(networks.dense)


@compiled
def _attribute(networks: Ensemble, rows: Sparse, explained: np.ndarray, influences: np.ndarray) -> None:
    """Each input times the gradient of the explained output, averaged over the networks."""
    weights, scales, dense, reads_roots = networks
    layers, active = np.empty((2, WIDTH), np.float32), np.empty(WIDTH, np.uint32)
    no_outputs = np.empty(0, np.float32)
    for row in range(len(explained)):
        for network in range(len(dense)):
            _first_sums(networks, network, rows, row, layers)
            forward(dense[network], layers, active, no_outputs)
            gradient = where_positive(load(layers, 1), load(dense[network], OUTPUTS + explained[row]))
            for unit in range(WIDTH):
                layers[0, unit] = total(gradient * load(dense[network], unit)) if layers[0, unit] > 0 else 0
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                feature = rows.features[entry]
                if feature < len(scales):
                    value = network_input(rows.values[entry], reads_roots[network]) * scales[feature, network]
                    outgoing = unpack(weights, feature * len(dense) + network)
                    influences[entry] += value * total(load(layers, 0) * outgoing) / len(dense)
