"""Baselines that count words."""

from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from appraiser.baselines.base import Baseline, LabelBaseline, NumberBaseline

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
#: A run of letters and digits, even of one. Chinese and Japanese have no spaces, so there each character is a word.
WORD = rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]"


def documents(frame: pl.DataFrame) -> list[str]:
    """Each row's cells as one text."""
    if not frame.width:
        return [""] * frame.height
    return frame.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series().to_list()


def _tfidf(ngrams: int) -> TfidfVectorizer:
    return TfidfVectorizer(token_pattern=WORD, ngram_range=(1, ngrams), sublinear_tf=True, dtype=np.float32)


class WordBaseline(Baseline):
    def _view(self, X: Any, *, reset: bool) -> list[str]:
        return documents(super()._view(X, reset=reset))


class BagOfWordsRegressor(WordBaseline, NumberBaseline):
    """Linear regression on the counts of the commonest `words`, English stop words aside."""

    def __init__(self, words: int = 1000, log_target: bool = True) -> None:
        self.words = words
        self.log_target = log_target

    def _model(self, rows: int) -> Pipeline:
        counts = CountVectorizer(token_pattern=WORD, max_features=self.words, stop_words="english", dtype=float)
        return make_pipeline(counts, LinearRegression())


class TfidfRegressor(WordBaseline, NumberBaseline):
    """Ridge regression on the TF-IDF of runs of up to `ngrams` words."""

    def __init__(self, alpha: float = 0.5, ngrams: int = 1, log_target: bool = True) -> None:
        self.alpha = alpha
        self.ngrams = ngrams
        self.log_target = log_target

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(_tfidf(self.ngrams), Ridge(self.alpha, tol=1e-3))


class NeighboursRegressor(WordBaseline, NumberBaseline):
    """The mean target of the training listings nearest by TF-IDF cosine, the nearest counting most."""

    def __init__(self, neighbours: int = 10, log_target: bool = True) -> None:
        self.neighbours = neighbours
        self.log_target = log_target

    def _model(self, rows: int) -> Pipeline:
        nearest = KNeighborsRegressor(min(self.neighbours, rows), weights="distance", metric="cosine")
        return make_pipeline(_tfidf(1), nearest)


class TfidfClassifier(WordBaseline, LabelBaseline):
    """A linear SVM on the TF-IDF of runs of up to `ngrams` words."""

    def __init__(self, C: float = 0.5, ngrams: int = 1, random_state: int | None = 0) -> None:
        self.C = C
        self.ngrams = ngrams
        self.random_state = random_state

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(_tfidf(self.ngrams), LinearSVC(C=self.C, tol=1e-2, random_state=self.random_state))


class NbSvmClassifier(WordBaseline, LabelBaseline):
    """Wang and Manning's NB-SVM: a linear SVM on the presence of words, each scaled by its naive Bayes log ratio."""

    def __init__(self, C: float = 0.03, ngrams: int = 2, random_state: int | None = 0) -> None:
        self.C = C
        self.ngrams = ngrams
        self.random_state = random_state

    def _model(self, rows: int) -> Pipeline:
        present = CountVectorizer(token_pattern=WORD, ngram_range=(1, self.ngrams), binary=True, dtype=np.float32)
        one_label = make_pipeline(_LogRatios(), LinearSVC(C=self.C, tol=1e-2, random_state=self.random_state))
        return make_pipeline(present, OneVsRestClassifier(one_label))


class _LogRatios(TransformerMixin, BaseEstimator):
    def fit(self, present: sparse.csr_matrix, y: np.ndarray) -> Self:
        against, towards = MultinomialNB().fit(present, y).feature_log_prob_
        self.ratios_ = (towards - against).astype(np.float32)
        return self

    def transform(self, present: sparse.csr_matrix) -> sparse.csr_matrix:
        return present @ sparse.diags(self.ratios_)
