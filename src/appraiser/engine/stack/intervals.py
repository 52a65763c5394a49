"""Conformal intervals: out-of-fold errors, measured in units of how large each was expected to be.

New products and new variants of known ones are calibrated apart, and each product counts once.
"""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.stack.boosting import Boosting
from appraiser.engine.stack.folds import once_each
from appraiser.engine.stack.trees import Trees
from appraiser.runtime.errors import AppraiserError

#: With fewer products a range is valid on average, but any one model's is mostly luck.
FEWEST_PRODUCTS = 15
#: New products, and new variants, need this many products for scores of their own.
_FEWEST_OF_A_KIND = 4
_MOST_ROWS = 30_000
_SCORES = 1999
_SETTINGS = {"objective": "gamma", "learning_rate": 0.12, "num_leaves": 6, "max_depth": 4, "min_data_in_leaf": 60}
#: An unfamiliar row's error has a further part, with this share of the targets' own deviation.
_UNFAMILIAR_DEVIATION = 0.75


class Scores(NamedTuple):
    """Errors divided by their expected size, at the evenly spaced levels `k / (len + 1)`."""

    absolute: Annotated[np.ndarray, Key("absolute", "float32", ".absolute", may_be_empty=False)]
    signed: Annotated[np.ndarray, Key("signed", "float32", ".signed", may_be_empty=False)]

    @classmethod
    def of(cls, scores: np.ndarray, weights: np.ndarray, count: int) -> Self:
        """From scores that are worth `count` independent ones."""
        return cls(_conformal_quantiles(np.abs(scores), weights, count), _conformal_quantiles(scores, weights, count))


def at_level(scores: np.ndarray, level: float) -> float:
    return float(scores[min(ceil(round((len(scores) + 1) * level, 9)), len(scores)) - 1])


def _conformal_quantiles(scores: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """A new score lies below the k-th of n with probability k / (n + 1). In between, interpolate."""
    order = np.argsort(scores)
    ranks = (weights[order].cumsum() - weights[order] / 2) / weights.sum() * count + 0.5
    levels = np.arange(1, _SCORES + 1) / (_SCORES + 1)
    return np.interp(levels, ranks / (count + 1), scores[order]).astype(np.float32)


@dataclass(frozen=True)
class Intervals:
    #: The logarithm of the expected error is this, plus what the trees add.
    log_error: Annotated[float, Key("log_error")]
    spread: Annotated[Trees, Key("trees")]
    new_products: Annotated[Scores, Key("new_products")]
    new_variants: Annotated[Scores | None, Key("new_variants")]
    product_count: Annotated[int, Key("products")]
    fewest_products: Annotated[int, Key("fewest_products")] = FEWEST_PRODUCTS
    unfamiliar_deviation: Annotated[float, Key("unfamiliar_deviation")] = _UNFAMILIAR_DEVIATION

    @classmethod
    def fit(cls, boosting: Boosting, errors: np.ndarray, is_variant: np.ndarray) -> tuple[Self, np.ndarray]:
        """Also each row's expected error, from trees that never saw it."""
        product_count, chosen = len(np.unique(boosting.rows.products)), slice(None, None, 1 + len(errors) // _MOST_ROWS)
        sample, errors, is_variant = boosting.take(chosen), errors[chosen], is_variant[chosen]
        rows = sample.rows
        # The scores carry each kind's own scale, so the trees learn only how errors vary within a kind.
        sizes = np.abs(errors) + 1e-6
        sizes /= (np.bincount(is_variant, sizes) / np.bincount(is_variant).clip(1))[is_variant.astype(int)]
        softened = sizes + 0.05  # an exact hit must not make a range vanish
        log_error = float(np.log(softened.mean()))
        spread, out_of_fold = sample.cross_fit(softened, np.full((len(errors), 1), log_error), 30, _SETTINGS)
        gamma_loss = np.mean(softened / np.exp(log_error + out_of_fold[:, 0]) + out_of_fold[:, 0])
        if gamma_loss >= 1:  # no better than a constant
            spread, out_of_fold = Trees.none(), 0 * out_of_fold
        scores = errors / np.exp(log_error + out_of_fold[:, 0])

        def scores_of(is_counted: np.ndarray, are_variants: bool) -> Scores:
            products = rows.products[is_counted]
            weights, count = rows.weights[is_counted] * once_each(products), len(np.unique(products))
            if are_variants:  # a new variant is one more row of these very products
                return Scores.of(scores[is_counted] * _one_more_sibling(products), weights, len(products))
            return Scores.of(scores[is_counted] * _optimism(product_count), weights, count)

        has_new, has_variants = (
            len(np.unique(rows.products[kind])) >= _FEWEST_OF_A_KIND for kind in (~is_variant, is_variant)
        )
        new_products = scores_of(~is_variant | (not has_new), are_variants=False)
        new_variants = scores_of(is_variant, are_variants=True) if has_variants else None
        intervals = cls(log_error, spread, new_products, new_variants, product_count)
        expected_errors = intervals.expected_errors(boosting.inputs)
        expected_errors[chosen] = np.exp(log_error + out_of_fold[:, 0])
        return intervals, expected_errors

    def expected_errors(self, inputs: np.ndarray) -> np.ndarray:
        return np.exp(self.log_error + self.spread.predict(inputs)[:, 0])

    def products_needed(self, level: float) -> int:
        """For an interval that holds this share of the truths."""
        return max(self.fewest_products, ceil(round(level / (1 - level), 6)))


def _optimism(products: int) -> float:
    """How much too small out-of-fold errors are, as measured: the features' weights were learned from every row."""
    return max(1, 0.97 + 0.9 / products**0.5)


def _one_more_sibling(products: np.ndarray) -> np.ndarray:
    """How the error of the siblings' mean falls for a new variant, which has one more than a held-out one."""
    siblings = np.bincount(products)[products] - 1
    # A row without siblings was taken for a variant of other products' rows, and a new one has no more of those.
    return np.where(siblings, np.sqrt((1 + 1 / (siblings + 1)) / (1 + 1 / siblings.clip(1))), 1)


def check_level(level: float, name: str = "level") -> None:
    if not 0 < level < 1:
        raise AppraiserError(f"The {name} must lie between 0 and 1, such as 0.8 for 80%, not {level}.")
