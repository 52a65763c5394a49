"""The engine as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from appraiser.curate.duplicates import find_groups
from appraiser.curate.roles import roles_of
from appraiser.curate.tasks import LABEL, NUMBER, PRICE, Task
from appraiser.engine.explanation import Explanation, explain
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.fitting import fit_engine
from appraiser.engine.stack.seen import warn_of_seen_rows
from appraiser.model.inputs import ListingsMixin
from appraiser.runtime.errors import AppraiserError


class _Appraiser(ListingsMixin, BaseEstimator):
    engine_: Engine

    def __init__(self, random_state: Any = 0, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _train(self, X: Any, y: np.ndarray, task: Task, groups: Any) -> None:
        features, seed = self._read(X, reset=True), self.random_state
        check_consistent_length(features, y, groups)
        if not isinstance(seed, int):
            seed = check_random_state(seed).randint(2**31 - 1)
        roles = roles_of(features)
        if groups is None:  # a product's variants share its price, but reviews that open alike need not share a label
            groups = np.arange(len(y)) if task.has_classes else find_groups(roles, features, targets=pl.Series(y))
        self.engine_ = fit_engine(features, y, task, roles, np.asarray(groups), seed, self.n_jobs)

    def _features(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self, "engine_")
        return self._read(X, reset=False)

    def appraise(self, X: Any, level: float = 0.8) -> pl.DataFrame:
        """`estimate` and `unfamiliar`, with `low` and `high` for numbers or `probability` for labels."""
        features = self._features(X)
        appraisal = self.engine_.appraise(features, level, self.n_jobs)
        warn_of_seen_rows(appraisal)
        return appraisal

    def explain(self, X: Any) -> list[Explanation]:
        """For each row, the most comparable training rows and the words and fields that moved its estimate."""
        features = self._features(X)
        return explain(self.engine_, features)


class AppraiserRegressor(RegressorMixin, _Appraiser):
    """Predicts prices and other numbers from frames, arrays or a list of strings.

    `task` is "price" (learned as a logarithm, so errors are relative), "number", or "auto": a price if every target is
    above zero. Nothing needs tuning.

    >>> titles = ["steel ring", "gold ring", "steel chain", "gold chain"] * 10
    >>> model = AppraiserRegressor().fit(titles, [10, 400, 20, 800] * 10)
    >>> cheap, dear = model.predict(["steel bracelet", "gold bracelet"])
    >>> bool(dear > 3 * cheap)
    True
    """

    def __init__(self, task: str = "auto", random_state: Any = 0, n_jobs: int | None = None) -> None:
        super().__init__(random_state, n_jobs)
        self.task = task

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value in `groups` are variants of one product."""
        y = self._targets(y, float)
        tasks = {"auto": PRICE if y.min() > 0 else NUMBER, "price": PRICE, "number": NUMBER}
        if self.task not in tasks:
            raise AppraiserError(f"There is no task {self.task!r} for a regressor. Choose auto, price or number.")
        self._train(X, y, tasks[self.task], groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return self.engine_.estimates(features, self.n_jobs)


class AppraiserClassifier(ClassifierMixin, _Appraiser):
    """Predicts labels, with calibrated probabilities, from frames, arrays or a list of strings.

    >>> reviews = ["loved it", "hated it", "loved the plot", "hated the plot"] * 10
    >>> AppraiserClassifier().fit(reviews, ["like", "dislike"] * 20).predict(["loved the music"]).tolist()
    ['like']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value in `groups` are duplicates of one another."""
        y = self._targets(y, None)
        check_classification_targets(y)
        self._train(X, y, LABEL, groups)
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        features = self._features(X)
        return self.engine_.probabilities(features, self.n_jobs)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
