"""What is learned from some rows' vectors: kernel ridge regression and, for many classes, where each class lies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from appraiser.engine.features.covariance import MEAN_VARIANCE, Hyperparameters
from appraiser.engine.keys import Key
from appraiser.engine.learners.embedding.similarities import Classes, dot_products
from appraiser.engine.learners.kernel import Kernel
from appraiser.engine.learners.protocol import NamedColumns, concatenated, in_row_order
from appraiser.engine.native.sparse import chunks

#: Two rows' covariance is `exp(_SHARPNESS * (cosine - 1))`. Fitting this and the noise to each table gained nothing.
_SHARPNESS = 2
_HYPERPARAMETERS = Hyperparameters(curvature=0, interaction=0, smoothness=0, noise=0.15)
#: It brings a cosine to the scale of the other learners' scores.
_COSINE_SCALE = 10
#: Many, since a class may have few examples.
_CLASS_FOLDS = 30
_BATCH_ROWS = 128


@dataclass(frozen=True)
class Examples:
    vectors: Annotated[np.ndarray, Key("vectors", "float16", ".examples dimensions")]
    coefficients: Annotated[np.ndarray, Key("coefficients", "float32", "outputs .examples")]
    classes: Annotated[np.ndarray | None, Key("classes", "int64", ".examples", indexes="outputs")]

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        outputs: np.ndarray,
        classes: np.ndarray | None,
        groups: np.ndarray,
        weights: np.ndarray,
    ) -> tuple[Self, NamedColumns]:
        """Also each example's predictions without its group. The ridge has those in closed form."""
        kernel = Kernel(_HYPERPARAMETERS, positions=np.empty((0, len(vectors)), np.float32))
        solution = kernel.solve(_lower_covariances(vectors.astype(np.float32)), outputs, groups, weights)
        examples = cls(vectors, solution.coefficients.T.copy(), classes)
        return examples, {"embedding": solution.out_of_fold} | examples._out_of_fold_similarities(groups)

    def predict(self, vectors: np.ndarray) -> NamedColumns:
        return concatenated(
            [self._predict(vectors[rows].astype(np.float32)) for rows in chunks(len(vectors), _BATCH_ROWS)]
        )

    @cached_property
    def _widened(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    @cached_property
    def _classes(self) -> Classes | None:
        return None if self.classes is None else Classes.of(self._widened, self.classes, len(self.coefficients))

    def _predict(self, vectors: np.ndarray) -> NamedColumns:
        cosines = dot_products(vectors, self._widened)
        ridge = dot_products(_covariances(cosines) + MEAN_VARIANCE, self.coefficients)
        return {"embedding": ridge} | (_similarities(self._classes, vectors, cosines) if self._classes else {})

    def _out_of_fold_similarities(self, groups: np.ndarray) -> NamedColumns:
        if self.classes is None:
            return {}
        vectors, folds, parts = self.vectors.astype(np.float32), groups % _CLASS_FOLDS, []
        for fold in np.unique(folds):
            seen = Classes.of(vectors, np.where(folds == fold, -1, self.classes), len(self.coefficients))
            parts.append(_similarities(seen, vectors[folds == fold], vectors[folds == fold] @ vectors.T))
        return {name: in_row_order([part[name] for part in parts], folds) for name in parts[0]}


def _similarities(classes: Classes, vectors: np.ndarray, cosines: np.ndarray) -> NamedColumns:
    return {
        "embedding of the nearest example": _COSINE_SCALE * classes.nearest(cosines),
        "embedding of the class": _COSINE_SCALE * classes.alignment(vectors),
    }


def _covariances(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines - 1))


def _lower_covariances(vectors: np.ndarray) -> np.ndarray:
    lower = np.zeros((len(vectors),) * 2, np.float32)
    for rows in chunks(len(vectors), _BATCH_ROWS):
        lower[rows, : rows.stop] = np.tril(_covariances(vectors[rows] @ vectors[: rows.stop].T), rows.start)
    return lower
