"""Baselines that ignore the listing. Whatever cannot beat these has learned nothing."""

import zlib
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from appraiser.baselines.base import LabelBaseline, NumberBaseline


class MeanRegressor(NumberBaseline):
    """Always the training mean: the constant with the least squared error."""

    def _model(self, rows: int) -> DummyRegressor:
        return DummyRegressor(strategy="mean")


class MedianRegressor(NumberBaseline):
    """Always the training median: the constant with the least absolute error.

    >>> MedianRegressor().fit(["mug", "lamp", "piano"], [5, 30, 900]).predict(["sofa"])
    array([30.])
    """

    def _model(self, rows: int) -> DummyRegressor:
        return DummyRegressor(strategy="median")


class RandomRegressor(MeanRegressor):
    """A uniform draw between the least and the greatest training target."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self._view(X, reset=False)
        # The first row joins the seed, or a caller who asks one row at a time would always get the same draw.
        first_row = zlib.crc32(repr(frame.head(1).rows()).encode())
        random = np.random.default_rng(None if self.random_state is None else [self.random_state, first_row])
        return random.uniform(*self.range_, len(frame))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = True  # a row's guess depends on its place in the batch
        return tags


class BaselineClassifier(LabelBaseline):
    """Always the commonest training label.

    >>> BaselineClassifier().fit(["a", "b", "c"], ["yes", "no", "yes"]).score(["d", "e"], ["yes", "no"])
    0.5
    """

    def _model(self, rows: int) -> DummyClassifier:
        return DummyClassifier(strategy="prior")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's share of the training rows."""
        check_is_fitted(self)
        return self.model_.predict_proba(self._view(X, reset=False))
