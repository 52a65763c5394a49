"""The engine as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from appraiser.curate.duplicates import find_groups
from appraiser.curate.roles import roles_of
from appraiser.curate.tasks import LABEL, NUMBER, PRICE, task_named
from appraiser.engine.explanation import Explanation, explain
from appraiser.engine.pretrained.encoder import Encoder, EncoderChoice
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.seen import warn_of_seen_rows
from appraiser.model.examples import Examples, fit_on_the_better_scale
from appraiser.model.inputs import ListingsMixin
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads


class _Appraiser(ListingsMixin, BaseEstimator):
    engine_: Engine

    def __init__(self, random_state: Any = 0, n_jobs: int | None = None, encoder: EncoderChoice = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.encoder = encoder

    def _examples(self, X: Any, y: np.ndarray, groups: Any, sample_weight: Any, *, are_labels: bool) -> Examples:
        features = self._read(X, reset=True)
        check_consistent_length(features, y, groups)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        roles = roles_of(features)
        if groups is None:  # a product's variants share its price, but reviews that open alike need not share a label
            groups = np.arange(len(y)) if are_labels else find_groups(roles, features, targets=pl.Series(y))
        examples = Examples(features, y, roles, _checked_groups(groups), weights, Encoder.chosen(self.encoder))
        return examples if weights is None else examples.take(weights > 0)

    def _seed(self) -> int:
        seed = self.random_state
        return seed if isinstance(seed, int) else check_random_state(seed).randint(2**31 - 1)

    def _features(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self, "engine_")
        return self._read(X, reset=False)

    def _appraise(self, X: Any, level: float, **asked: Any) -> pl.DataFrame:
        features = self._features(X)
        require_polars_threads()
        appraisal = self.engine_.appraise(features, level, self.n_jobs, **asked)
        warn_of_seen_rows(appraisal)
        return appraisal

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, the most comparable training rows and the words and fields that moved its estimate."""
        features = self._features(X)
        return explain(self.engine_, features)


def _checked_weights(sample_weight: Any, row_count: int) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (row_count,) or weights.min() < 0 or not weights.any():
        raise AppraiserError("sample_weight takes one weight a row, with none below zero and not all of them zero.")
    return weights


def _checked_groups(groups: Any) -> np.ndarray:
    groups = np.asarray(groups)
    if groups.dtype.kind == "f" and (np.nan_to_num(groups) % 1).any():
        raise AppraiserError(
            "groups names each row's product, and these are fractions. Give weights as sample_weight=."
        )
    return groups


class AppraiserRegressor(RegressorMixin, _Appraiser):
    """Predicts prices and other numbers from frames, arrays or a list of strings.

    `task` is "price" (learned as a logarithm, so errors are relative), "number", or "auto": a price if every target is
    above zero, and otherwise whichever has the lower held-out error. Nothing needs tuning.
    `encoder` adds a pretrained sentence encoder: True for the default, a model's name on the Hub, or a folder.

    >>> titles = ["steel ring", "gold ring", "steel chain", "gold chain"] * 10
    >>> model = AppraiserRegressor().fit(titles, [10, 400, 20, 800] * 10)
    >>> cheap, dear = model.predict(["steel bracelet", "gold bracelet"])
    >>> bool(dear > 3 * cheap)
    True
    """

    def __init__(
        self, task: str = "auto", random_state: Any = 0, n_jobs: int | None = None, encoder: EncoderChoice = None
    ) -> None:
        super().__init__(random_state, n_jobs, encoder)
        self.task = task

    def fit(self, X: Any, y: Any, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Rows that share a value in `groups` are variants of one product. A row of weight 0 is left out."""
        if self.task not in ("auto", PRICE.name, NUMBER.name):
            raise AppraiserError(f"There is no task {self.task!r} for a regressor. Choose auto, price or number.")
        examples, seed = (
            self._examples(X, self._targets(y, float), groups, sample_weight, are_labels=False),
            self._seed(),
        )
        if self.task == "auto":
            self.engine_ = fit_on_the_better_scale(examples, seed, self.n_jobs)
        else:
            self.engine_ = examples.fit(task_named(self.task), seed, self.n_jobs)
        return self

    def appraise(
        self, X: Any, level: float = 0.8, *, quantiles: Sequence[float] = (), expected: bool = False
    ) -> pl.DataFrame:
        """`estimate`, `low`, `high`, `unfamiliar` and `caution`, and then any `quantiles` and the `expected` value."""
        return self._appraise(X, level, quantiles=quantiles, expected=expected)

    def predict(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return self.engine_.estimates(features, self.n_jobs)


class AppraiserClassifier(ClassifierMixin, _Appraiser):
    """Predicts labels, with calibrated probabilities, from frames, arrays or a list of strings.

    `encoder` adds a pretrained sentence encoder: True for the default, a model's name on the Hub, or a folder.

    >>> reviews = ["loved it", "hated it", "loved the plot", "hated the plot"] * 10
    >>> AppraiserClassifier().fit(reviews, ["like", "dislike"] * 20).predict(["loved the music"]).tolist()
    ['like']
    """

    def fit(self, X: Any, y: Any, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Rows that share a value in `groups` are duplicates of one another."""
        y = self._targets(y, None)
        check_classification_targets(y)
        examples = self._examples(X, y, groups, sample_weight, are_labels=True)
        self.engine_, self.classes_ = examples.fit(LABEL, self._seed(), self.n_jobs), np.unique(examples.targets)
        return self

    def appraise(self, X: Any, level: float = 0.8) -> pl.DataFrame:
        """`estimate`, `probability`, `unfamiliar` and `caution`."""
        return self._appraise(X, level)

    def predict_proba(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return self.engine_.probabilities(features, self.n_jobs)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
