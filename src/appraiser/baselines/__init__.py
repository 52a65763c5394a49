"""The baselines of the ladder, each a scikit-learn estimator.

They take what the engine's estimators take (frames, arrays, lists of strings) and lists of `Item`.
"""

from appraiser.baselines.constants import BaselineClassifier, MeanRegressor, MedianRegressor, RandomRegressor
from appraiser.baselines.hand_made import TOP_ELECTRONICS_BRANDS, HandMadeRegressor, commonest_brands
from appraiser.baselines.rules import LinearRuleClassifier, OneRuleClassifier, WordTreeClassifier
from appraiser.baselines.word2vec import Word2VecRegressor
from appraiser.baselines.words import (
    BagOfWordsRegressor,
    NbSvmClassifier,
    NeighboursRegressor,
    TfidfClassifier,
    TfidfRegressor,
)

__all__ = [
    "TOP_ELECTRONICS_BRANDS",
    "BagOfWordsRegressor",
    "BaselineClassifier",
    "HandMadeRegressor",
    "LinearRuleClassifier",
    "MeanRegressor",
    "MedianRegressor",
    "NbSvmClassifier",
    "NeighboursRegressor",
    "OneRuleClassifier",
    "RandomRegressor",
    "TfidfClassifier",
    "TfidfRegressor",
    "Word2VecRegressor",
    "WordTreeClassifier",
    "commonest_brands",
]
