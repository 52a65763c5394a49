"""Classifiers that a person can read. After `fit`, `rule_` is the whole model as text."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from appraiser.baselines.base import LabelBaseline
from appraiser.baselines.words import WORD, documents


class WordTreeClassifier(LabelBaseline):
    """A decision tree that asks whether a word is present, or a number is above a threshold."""

    def __init__(self, max_depth: int | None = 12, random_state: int | None = 0) -> None:
        self.max_depth = max_depth
        self.random_state = random_state

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(_Facts(), DecisionTreeClassifier(max_depth=self.max_depth, random_state=self.random_state))

    @property
    def tree_(self) -> str:
        """The questions and answers, indented."""
        return "\n".join(_branches(self.model_, self.classes_.tolist()))


class OneRuleClassifier(LabelBaseline):
    """One question about one word or number.

    >>> OneRuleClassifier().fit(["so dull", "dull film", "so good", "fine film"], ["no", "no", "yes", "yes"]).rule_
    "if has('dull'): 'no' else: 'yes'"
    """

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(_Facts(), DecisionTreeClassifier(max_depth=1, random_state=0))

    @property
    def rule_(self) -> str:
        return " ".join(line.strip() for line in _branches(self.model_, self.classes_.tolist()))


class LinearRuleClassifier(LabelBaseline):
    """Logistic regression on the `terms` most telling words and numbers. It predicts by the very formula it prints."""

    def __init__(self, terms: int = 10) -> None:
        self.terms = terms

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(_Facts(), _RoundedLogistic(self.terms))

    @property
    def rule_(self) -> str:
        facts, line = self.model_
        names, labels = [facts.names_[column] for column in line.columns_], self.classes_.tolist()
        sums = [_sum(weights, names, bias) for weights, bias in zip(line.weights_, line.biases_, strict=True)]
        if len(labels) == 2:
            return f"if {sums[0]} > 0: {labels[1]!r} else: {labels[0]!r}"
        return "the highest of " + "; ".join(f"{label!r}: {total}" for label, total in zip(labels, sums, strict=True))


def _sum(weights: np.ndarray, names: Sequence[str], bias: float) -> str:
    terms = [f"{weight:g}*{name}" for weight, name in zip(weights, names, strict=True) if weight]
    return " + ".join([*terms, np.format_float_positional(bias, trim="-")]).replace("+ -", "- ")


def _branches(model: Pipeline, labels: list[Any], node: int = 0) -> list[str]:
    facts, tree = model[0], model[1].tree_
    if tree.children_left[node] < 0:
        return [repr(labels[tree.value[node].argmax()])]
    column = tree.feature[node]
    question = facts.names_[column] + (f" > {tree.threshold[node]:g}" if column < len(facts.means_) else "")
    yes, no = (
        ["    " + line for line in _branches(model, labels, children[node])]
        for children in (tree.children_right, tree.children_left)
    )
    return [f"if {question}:", *yes, "else:", *no]


class _Facts(TransformerMixin, BaseEstimator):
    """The numeric columns, with the training mean for gaps, then 1 or 0 for each of the commonest words."""

    def fit(self, frame: pl.DataFrame, y: np.ndarray | None = None) -> Self:
        self.means_ = {column.name: column.mean() or 0.0 for column in frame.select(cs.numeric())}
        self.names_, self.words_ = list(self.means_), None
        words, texts = CountVectorizer(token_pattern=WORD, max_features=5000, binary=True), _texts(frame)
        if any(map(words.build_analyzer(), texts)):
            self.words_ = words.fit(texts)
            self.names_ += [f"has({word!r})" for word in words.get_feature_names_out().tolist()]
        return self

    def transform(self, frame: pl.DataFrame) -> sparse.csr_array:
        numbers = np.reshape([frame[name].fill_null(mean) for name, mean in self.means_.items()], (-1, frame.height))
        present = [self.words_.transform(_texts(frame))] if self.words_ else []
        return sparse.hstack([sparse.csr_array(numbers.T), *present], format="csr", dtype=float)


def _texts(frame: pl.DataFrame) -> list[str]:
    return documents(frame.select(cs.string()))


class _RoundedLogistic(ClassifierMixin, BaseEstimator):
    def __init__(self, terms: int) -> None:
        self.terms = terms

    def fit(self, facts: sparse.csr_array, y: np.ndarray) -> Self:
        with warnings.catch_warnings(action="ignore"):  # a fact that never varies has no F statistic
            telling = np.nan_to_num(f_classif(facts, y)[0])
        self.columns_ = np.sort(np.argsort(-telling, kind="stable")[: self.terms])
        values = facts[:, self.columns_].toarray()
        scaler = StandardScaler().fit(values)
        line = LogisticRegression(max_iter=500).fit(scaler.transform(values), y)
        self.weights_ = np.char.mod("%.3g", line.coef_ / scaler.scale_).astype(float)
        biases = line.intercept_ - self.weights_ @ scaler.mean_
        self.biases_ = (-_best_cut(values @ self.weights_[0], y) if len(biases) == 1 else biases).round(3)
        return self

    def predict(self, facts: sparse.csr_array) -> np.ndarray:
        sums = facts[:, self.columns_] @ self.weights_.T + self.biases_
        return (sums[:, 0] > 0).astype(int) if len(self.biases_) == 1 else sums.argmax(axis=1)


def _best_cut(sums: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The threshold with the fewest mistakes, in the widest gap among equals. Logistic loss aims only near it."""
    levels, level_of_row = np.unique(sums, return_inverse=True)
    mistakes = np.cumsum([0, *np.bincount(level_of_row, 2 * y - 1)])
    edges = np.array([levels[0] - 1, *levels, levels[-1] + 1])
    best = np.lexsort([-np.diff(edges), mistakes])[:1]
    return (edges[best] + edges[best + 1]) / 2
