"""Kernel ridge and the learning of its weights, against scikit-learn, real refits and finite differences."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge

from appraiser.engine.features.covariance import MEAN_VARIANCE, Hyperparameters
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.regions import Regions
from appraiser.engine.features.similarities import HybridIndex
from appraiser.engine.features.weighting import Sample, Weights, fit_weights, likelihood_gradient
from appraiser.engine.learners import kernel
from appraiser.engine.native import lapack

HYPERPARAMETERS = Hyperparameters(
    curvature=0.4, interaction=0.3, smoothness=0.25, noise=0.2, linearity=0.15, similarity=0.8
)
STARTS = np.array([0, 40, 90])
REGIONS = slice(0, 40), slice(40, 90)


def plain_kernel(products, positions, hyperparameters):
    text, near = hyperparameters.similarity * products, (1 + cdist(positions.T, positions.T, "sqeuclidean") / 4) ** -2
    text = text + hyperparameters.curvature * text**2
    smooth = hyperparameters.smoothness * near + hyperparameters.linearity * positions.T @ positions
    return text * (1 + hyperparameters.interaction * near) + smooth + float(MEAN_VARIANCE)


class Problem:
    """Ninety training rows in two regions, and then ten new ones."""

    def __init__(self, matrix, sparse):
        random = np.random.default_rng(0)
        self.positions, self.targets = (random.normal(size=shape).astype(np.float32) for shape in ((3, 100), (90, 2)))
        self.terms, self.new_terms = Terms.of(sparse(matrix[:90])), Terms.of(sparse(matrix[90:]))
        self.index = HybridIndex.of(Index.of(self.terms, matrix.shape[1]), 90)
        self.gram = np.tril(matrix @ matrix.T).astype(np.float32)
        self.kernel = plain_kernel(matrix @ matrix.T, self.positions, HYPERPARAMETERS)

    def fit(self, groups):
        """The ridge, and its held-out values."""

        def kernel_of(rows):
            return kernel.Kernel(HYPERPARAMETERS, self.positions[:, rows].copy())

        solutions = [
            kernel_of(rows).solve(self.gram[rows, rows].copy(), self.targets[rows], groups[rows], np.ones(90))
            for rows in REGIONS
        ]
        coefficients, held_out = map(np.vstack, zip(*solutions, strict=True))
        return kernel.KernelRidge(kernel_of(slice(90)), Regions(STARTS, None, None), coefficients.T.copy()), held_out

    def refit(self, seen, row):
        model = KernelRidge(alpha=HYPERPARAMETERS.noise, kernel="precomputed")
        return model.fit(self.kernel[np.ix_(seen, seen)], self.targets[seen]).predict(self.kernel[[row]][:, seen])[0]


@pytest.fixture
def problem(unit_rows, sparse):
    return Problem(unit_rows(100, 40), sparse)


def test_predictions_are_those_of_each_regions_kernel_ridge(problem):
    ridge, _ = problem.fit(np.arange(90))
    regions = np.array([1, 0, 0, 1, 1, 0, 1, 0, 0, 1])
    found = ridge.values(problem.index, problem.new_terms, problem.positions[:, 90:].copy(), regions)
    expected = [problem.refit(np.arange(90)[REGIONS[region]], 90 + row) for row, region in enumerate(regions)]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    "groups", [np.arange(90), np.random.default_rng(0).integers(25, size=90)], ids=["one", "group"]
)
def test_closed_form_held_out_values_are_those_of_real_refits(groups, problem):
    regions = np.arange(90) >= 40
    expected = [problem.refit(np.flatnonzero((regions == regions[r]) & (groups != groups[r])), r) for r in range(90)]
    np.testing.assert_allclose(problem.fit(groups)[1], expected, atol=1e-3)


def test_cholesky_routines_invert_and_refuse():
    root = np.random.default_rng(0).normal(size=(20, 60))
    matrix = root @ root.T
    inverse, factor = np.tril(matrix).astype(np.float32), np.tril(matrix).astype(np.float32)
    lapack.invert(inverse)
    lapack.invert_factor(factor)
    np.testing.assert_allclose(inverse, np.tril(np.linalg.inv(matrix)), atol=1e-6)
    np.testing.assert_allclose(factor, np.linalg.inv(np.linalg.cholesky(matrix)), atol=1e-6)
    with pytest.raises(np.linalg.LinAlgError):
        lapack.invert(-np.eye(3, dtype=np.float32))


def sample_of(blocks, positions, targets):
    grams = np.array([np.tril(block @ block.T) for block in blocks], np.float32)
    return Sample.of(grams, positions.astype(np.float32), targets.astype(np.float32))


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_likelihoods_slope_matches_finite_differences(outputs, unit_rows):
    random, blocks = np.random.default_rng(0), [unit_rows(50, 30, seed=seed) for seed in range(2)]
    sample = sample_of(blocks, random.normal(size=(3, 50)), random.normal(size=(50, outputs)))
    values = np.array([0.5, 0.2, 0.3, 0.1, 0.6, *HYPERPARAMETERS[:5]])

    def likelihood(values):
        products = sum(weight * block @ block.T for weight, block in zip(values[:2], blocks, strict=True))
        kernel = plain_kernel(products, sample.positions * np.sqrt(values[2:5, None]), Hyperparameters(*values[5:]))
        return np.mean(multivariate_normal(cov=kernel + values[-2] * np.eye(50)).logpdf(sample.targets.T))

    expected = [(likelihood(values * nudge) - likelihood(values / nudge)) / 2e-5 for nudge in np.exp(1e-5 * np.eye(10))]
    weights = Weights(
        values[:2].astype(np.float32), values[2:5].astype(np.float32), Hyperparameters(*HYPERPARAMETERS[:5])
    )
    np.testing.assert_allclose(likelihood_gradient(sample, weights), expected, rtol=2e-3, atol=2e-3)


def test_weight_goes_to_the_block_and_the_quantity_that_matter(unit_rows):
    random, blocks = np.random.default_rng(0), [unit_rows(300, 30, seed=seed) for seed in range(2)]
    positions = random.normal(size=(2, 300))
    targets = blocks[1] @ random.normal(size=30) + np.sin(positions[0]) + random.normal(0, 0.2, 300)
    weights = fit_weights([sample_of(blocks, positions, targets[:, None] / targets.std())], 300, 1)
    assert weights.blocks[1] > 5 * weights.blocks[0] and weights.quantities[0] > 5 * weights.quantities[1]
