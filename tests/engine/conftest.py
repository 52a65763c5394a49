"""Every table here is synthetic, unless a test asks for `real_data`."""

import numpy as np
import pytest

from appraiser.engine.native.sparse import Sparse, run_starts


@pytest.fixture(scope="session")
def log_error():
    """The root mean square of the errors' logarithms."""
    return lambda guesses, prices: float(np.sqrt(np.mean(np.log(np.asarray(guesses) / np.asarray(prices)) ** 2)))


@pytest.fixture(scope="session")
def sparse():
    """A dense matrix as the engine's sparse rows."""

    def convert(matrix):
        rows, features = np.nonzero(matrix)
        starts = run_starts(np.count_nonzero(matrix, axis=1))
        return Sparse(starts, features.astype(np.int32), matrix[rows, features].astype(np.float32))

    return convert


@pytest.fixture(scope="session")
def unit_rows():
    """Random sparse rows, of length about 1, whose values the index keeps exactly."""

    def draw(height, width, density=0.15, seed=0):
        random = np.random.default_rng(seed)
        matrix = random.random((height, width)) * (random.random((height, width)) < density)
        return np.round(255 * matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)) / 255

    return draw
