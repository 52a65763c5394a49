"""What every baseline shares: read the listings, then hand them to a scikit-learn model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from appraiser.curate import Item
from appraiser.model.inputs import ListingsMixin
from appraiser.tables import as_table


def are_items(X: Any) -> bool:
    return isinstance(X, Sequence) and len(X) > 0 and all(isinstance(row, Item) for row in X)


def items_table(items: Sequence[Item]) -> pl.DataFrame:
    """The items' own columns or, for those made by hand, their fields."""
    fields = ("title", "category", "details", "text")
    return as_table([item.columns or {name: getattr(item, name) or None for name in fields} for item in items])


class Baseline(ListingsMixin, BaseEstimator):
    """A subclass says which model to wrap, and what that model sees of the listings."""

    model_: Any

    def _model(self, rows: int) -> Any:
        raise NotImplementedError

    def _view(self, X: Any, *, reset: bool) -> Any:
        frame = self._read(items_table(X) if are_items(X) else X, reset=reset)
        return frame.with_columns(pl.when(cs.float().is_finite()).then(cs.float()))

    def _fit(self, X: Any, y: np.ndarray) -> None:
        view = self._view(X, reset=True)
        check_consistent_length(view, y)
        self.model_ = self._model(len(y)).fit(view, y)

    def _predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._view(X, reset=False))


class NumberBaseline(RegressorMixin, Baseline):
    """With `log_target`, a target that is always positive is learned as its logarithm, which suits prices."""

    log_target = False

    def fit(self, X: Any, y: Any) -> Self:
        y = self._targets(y, float)
        self.learned_log_ = bool(self.log_target and y.min() > 0)
        y = np.log(y) if self.learned_log_ else y
        self.range_ = float(y.min()), float(y.max())
        self._fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        # A straight line runs on to negative prices, and its exponential to absurd ones.
        guesses = self._predict(X).astype(float).clip(*self.range_)
        return np.exp(guesses) if self.learned_log_ else guesses

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


class LabelBaseline(ClassifierMixin, Baseline):
    def fit(self, X: Any, y: Any) -> Self:
        y = self._targets(y, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._fit(X, codes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        codes = self._predict(X)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
