"""Exact kernel ridge regression within each region, with closed-form out-of-fold predictions.

It cannot allow for absent columns, so it has no part in partial rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.features.covariance import Hyperparameters, closeness, covariance_of, gram_to_covariance
from appraiser.engine.features.index import Terms
from appraiser.engine.features.regions import Regions, sketch
from appraiser.engine.features.similarities import HybridIndex, lower_gram, similarities
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import Batch, OutOfFold, Output, TrainingSet
from appraiser.engine.native import lapack
from appraiser.engine.native.compiling import compiled, f32


class Solution(NamedTuple):
    """For one region, as [row, output]: the coefficients, and each row's value as if its group had been left out."""

    coefficients: np.ndarray
    out_of_fold: np.ndarray


class Kernel(NamedTuple):
    hyperparameters: Annotated[Hyperparameters, Key("covariance")]
    #: The training rows' weighted quantities.
    positions: Annotated[np.ndarray, Key("positions", "float32", "positions rows")]

    @classmethod
    def of(cls, data: TrainingSet, rows: slice) -> Self:
        return cls(data.hyperparameters, data.corpus.vectorizer.positions(data.encoded, rows))

    def solve(self, gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> Solution:
        """From the lower triangle of these rows' dot products, which is overwritten."""
        gram_to_covariance(gram, self.positions, self.hyperparameters, weights)
        lapack.invert_factor(factor := gram)
        coefficients = factor.T @ (factor @ targets)
        # With P the inverse covariance, a left-out group's errors are solve(P[group, group], coefficients[group]).
        errors = coefficients / np.einsum("ij,ij->j", factor, factor)[:, None]
        for members in _shared_groups(groups):
            columns = factor[members[0] :, members].astype(np.float64)
            errors[members] = np.linalg.solve(columns.T @ columns, coefficients[members])
        return Solution(coefficients, targets - errors)


@dataclass(frozen=True)
class KernelRidge:
    key: ClassVar[str] = "kernel"

    kernel: Kernel
    regions: Annotated[Regions, Key("regions")]
    coefficients: Annotated[np.ndarray, Key("coefficients", "float32", "outputs rows")]

    @staticmethod
    def folds(data: TrainingSet) -> list[slice]:
        return [slice(*ends) for ends in pairwise(data.regions.starts)]

    @staticmethod
    def fit_fold(data: TrainingSet, fold: slice) -> Solution:
        gram = np.zeros((fold.stop - fold.start,) * 2, np.float32)
        lower_gram(data.corpus.hybrid_index, data.corpus.terms, fold.start, gram)
        return Kernel.of(data, fold).solve(gram, data.outputs[fold], data.groups[fold], data.weights[fold])

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[Solution], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        coefficients, predictions = map(np.vstack, zip(*fits, strict=True))
        learner = cls(Kernel.of(data, slice(data.height)), data.regions, coefficients.T.copy())
        return learner, OutOfFold(lambda rows: Output({"kernel": predictions[rows]} if rows[0] < data.height else {}))

    def predict(self, batch: Batch) -> Output:
        if batch.is_partial:
            return Output({})
        terms, positions = batch.encoded.terms, batch.corpus.vectorizer.positions(batch.encoded)
        regions = self.regions.locate(sketch(terms, positions))
        return Output({"kernel": self.values(batch.corpus.hybrid_index, terms, positions, regions)})

    def values(self, index: HybridIndex, terms: Terms, positions: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Each row's prediction from the training rows of its region, as [row, output]."""
        values = np.zeros((len(regions), len(self.coefficients)), np.float32)
        order = np.argsort(regions, kind="stable")  # rows of one region read the same postings
        _predict(self.kernel, self.coefficients, index, terms, positions, order, regions, self.regions.starts, values)
        return values


def _shared_groups(groups: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(groups, kind="stable")
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[first : first + size] for first, size in zip(firsts[sizes > 1], sizes[sizes > 1], strict=True)]


@compiled
def _predict(
    kernel: Kernel,
    all_coefficients: np.ndarray,
    index: HybridIndex,
    terms: Terms,
    positions: np.ndarray,
    order: np.ndarray,
    regions: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in order:
        first, size = starts[regions[row]], starts[regions[row] + 1] - starts[regions[row]]
        covariances, near, along = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
        similarities(index, terms, row, first, covariances)
        closeness(positions, row, kernel.positions, first, near, along)
        for other in range(size):
            covariances[other] = covariance_of(covariances[other], near[other], along[other], kernel.hyperparameters)
        for output in range(values.shape[1]):
            coefficients, value = all_coefficients[output, first:], f32(0)
            for other in range(size):
                value += covariances[other] * coefficients[other]
            values[row, output] = value
