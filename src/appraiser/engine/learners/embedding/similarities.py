"""How alike vectors are, to each other and to classes. A row's figures never depend on the other rows."""

from typing import NamedTuple, Self

import numpy as np

from appraiser.engine.native.compiling import compiled, f32


@compiled
def dot_products(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`rows @ others.T`, which BLAS would round by the number of rows. It is quickest on about a hundred of them."""
    products = np.empty((len(rows), len(others)), np.float32)
    for other in range(len(others)):
        for row in range(len(rows)):
            product = f32(0)
            for place in range(rows.shape[1]):
                product += rows[row, place] * others[other, place]
            products[row, other] = product
    return products


class Classes(NamedTuple):
    """Where each class lies among some examples."""

    members: list[np.ndarray]
    #: The mean of all examples, and the way from there to each class's mean, of length 1.
    centre: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, classes: np.ndarray, class_count: int) -> Self:
        """An example of class -1 is left out."""
        members = [np.flatnonzero(classes == each) for each in range(class_count)]
        centre = vectors.mean(axis=0)
        sums = np.array([(vectors[own] - centre).sum(axis=0) for own in members])
        return cls(members, centre, sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-6))

    def nearest(self, cosines: np.ndarray) -> np.ndarray:
        """From each row's cosine with each example to that with each class's nearest."""
        return np.column_stack([cosines[:, own].max(axis=1, initial=0) for own in self.members])

    def alignment(self, vectors: np.ndarray) -> np.ndarray:
        return dot_products(vectors - self.centre, self.directions)
