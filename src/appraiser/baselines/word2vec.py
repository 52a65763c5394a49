"""Baselines on the mean of a listing's word vectors. They need the extra `word2vec`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVR

from appraiser.baselines.base import NumberBaseline
from appraiser.baselines.words import WORD, WordBaseline
from appraiser.runtime.errors import AppraiserError, import_extra
from appraiser.runtime.threads import thread_count


class Word2VecRegressor(WordBaseline, NumberBaseline):
    """Word2vec trained on the listings, averaged over each, into a `head`: "linear", "svr" or "forest"."""

    def __init__(
        self,
        head: str = "linear",
        dimensions: int = 400,
        trees: int = 100,
        log_target: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.head = head
        self.dimensions = dimensions
        self.trees = trees
        self.log_target = log_target
        self.random_state = random_state

    def _model(self, rows: int) -> Pipeline:
        seed = self.random_state
        heads: dict[str, Any] = {
            "linear": LinearRegression(),
            # An SVR's margin is in the target's unit, so the target is standardised.
            "svr": TransformedTargetRegressor(LinearSVR(random_state=seed), transformer=StandardScaler()),
            # Trying all 400 dimensions at each split would take twenty times as long.
            "forest": RandomForestRegressor(self.trees, max_features="sqrt", n_jobs=thread_count(), random_state=seed),
        }
        if self.head not in heads:
            raise AppraiserError(f"There is no head {self.head!r}. Choose linear, svr or forest.")
        return make_pipeline(_MeanVectors(self.dimensions, seed), heads[self.head])


class _MeanVectors(TransformerMixin, BaseEstimator):
    def __init__(self, dimensions: int, seed: int | None) -> None:
        self.dimensions = dimensions
        self.seed = seed

    def fit(self, documents: list[str], y: np.ndarray | None = None) -> Self:
        models = import_extra("gensim.models", "word2vec")
        sentences = list(map(CountVectorizer(token_pattern=WORD).build_analyzer(), documents))
        # A second worker would make the vectors depend on timing.
        words = models.Word2Vec(sentences, vector_size=self.dimensions, min_count=1, workers=1, seed=self.seed).wv
        self.counter_ = CountVectorizer(token_pattern=WORD, vocabulary=words.key_to_index, dtype=float)
        self.vectors_ = words.vectors
        return self

    def transform(self, documents: list[str]) -> np.ndarray:
        return normalize(self.counter_.transform(documents), "l1") @ self.vectors_
