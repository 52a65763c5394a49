"""Exact kernel ridge regression within each region, with closed-form held-out values."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine import lapack
from appraiser.engine.arrays import Array
from appraiser.engine.compiling import compiled, f32, step
from appraiser.engine.index import Index, Terms, lower_gram, similarities

#: The prior variance of a region's mean, on a scale where the targets' is 1.
_MEAN_VARIANCE = f32(0.3)


class Strengths(NamedTuple):
    curvature: float
    interaction: float
    smoothness: float
    noise: float
    #: What a dot product of 1 is worth.
    similarity: float = 1.0


class Solution(NamedTuple):
    """For one region, as [row, output]: the coefficients, and each row's value as if its group had been left out."""

    coefficients: np.ndarray
    held_out: np.ndarray


class Kernel(NamedTuple):
    strengths: Strengths
    #: The training rows' weighted quantities.
    positions: Annotated[np.ndarray, Array("float32", "positions rows")]

    def solve(self, index: Index, terms: Terms, rows: slice, targets: np.ndarray, groups: np.ndarray) -> Solution:
        targets, size = targets[rows], rows.stop - rows.start
        factor = np.zeros((size, size), np.float32)
        lower_gram(index, terms, rows.start, factor)
        _gram_to_covariance(self, rows.start, factor)
        lapack.invert_factor(factor)
        coefficients = factor.T @ (factor @ targets)
        # With P the inverse covariance, a left-out group's errors are solve(P[group, group], coefficients[group]).
        errors = coefficients / np.einsum("ij,ij->j", factor, factor)[:, None]
        for members in _shared_groups(groups[rows]):
            columns = factor[members[0] :, members].astype(np.float64)
            errors[members] = np.linalg.solve(columns.T @ columns, coefficients[members])
        return Solution(coefficients, targets - errors)


class Ridge(NamedTuple):
    kernel: Kernel
    coefficients: Annotated[np.ndarray, Array("float32", "outputs rows")]

    def predict(
        self, index: Index, terms: Terms, positions: np.ndarray, regions: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        values = np.zeros((len(regions), len(self.coefficients)), np.float32)
        # Rows of one region read the same postings, so they go together.
        _predict(self, index, terms, positions, np.argsort(regions, kind="stable"), regions, starts, values)
        return values


def _shared_groups(groups: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(groups, kind="stable")
    _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[first : first + size] for first, size in zip(firsts[sizes > 1], sizes[sizes > 1], strict=True)]


@step
def closeness(positions: np.ndarray, row: int, others: np.ndarray, first: int, found: np.ndarray) -> None:
    """Fill `found` with `(1 + distance**2 / 4) ** -2` from a row to each of the others from `first` on."""
    found[:] = 0
    for quantity in range(len(positions)):
        own, theirs = positions[quantity, row], others[quantity, first:]
        for other in range(len(found)):
            found[other] += (own - theirs[other]) ** 2
    for other in range(len(found)):
        found[other] = f32(1) / (f32(1) + found[other] / f32(4)) ** 2


@step
def covary(similarity: float, near: float, strengths: Strengths) -> float:
    similarity *= f32(strengths.similarity)
    text = similarity + f32(strengths.curvature) * similarity**2
    return text * (f32(1) + f32(strengths.interaction) * near) + f32(strengths.smoothness) * near + _MEAN_VARIANCE


@compiled
def _gram_to_covariance(kernel: Kernel, first: int, gram: np.ndarray) -> None:
    near = np.empty(len(gram), np.float32)
    for row in range(len(gram)):
        closeness(kernel.positions, first + row, kernel.positions, first, near[: row + 1])
        for other in range(row + 1):
            gram[row, other] = covary(gram[row, other], near[other], kernel.strengths)
        gram[row, row] += kernel.strengths.noise


@compiled
def _predict(
    ridge: Ridge,
    index: Index,
    terms: Terms,
    positions: np.ndarray,
    order: np.ndarray,
    regions: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
) -> None:
    kernel, all_coefficients = ridge
    for row in order:
        first, size = starts[regions[row]], starts[regions[row] + 1] - starts[regions[row]]
        covariances, near = np.empty(size, np.float32), np.empty(size, np.float32)
        similarities(index, terms, row, first, covariances)
        closeness(positions, row, kernel.positions, first, near)
        for other in range(size):
            covariances[other] = covary(covariances[other], near[other], kernel.strengths)
        for output in range(values.shape[1]):
            coefficients, value = all_coefficients[output, first:], f32(0)
            for other in range(size):
                value += covariances[other] * coefficients[other]
            values[row, output] = value
