"""From the evidence on each pair to the probability that it is one product."""

from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.market.decoys import false_shares
from appraiser.market.evidence import Evidence

#: The log odds that a unit of each kind of evidence is worth. They are set by judgement, and marked pairs move them.
WEIGHTS = Evidence(
    spelling=6, more_covered=5, less_covered=3, shared_details=3, same_code=6, extended_code=4, other_code=-1,
    sibling_code=-2, same_number=0.5, other_number=-2, lone_number=-0.7, other_grade=-2, other_brand=-5, other_word=-4,
    price_gap=-2,
)  # fmt: skip
INTERCEPT = -6.0
#: The most that a pair can have in spite of a conflict, and what a shared barcode, part number or mark gives.
CONFLICT_LOG_ODDS, SURE_LOG_ODDS = -1.0, 25.0
_CONFLICT_PENALTY = 2
#: How hard the weights are held at their priors against marked pairs.
_PENALTY = 3
#: A variant loses this many times its lag behind the sibling that fits an offer best.
_VARIANT_LAG = 8
#: How much of the log odds that a listing has any partner is added to each score.
_BASE_RATE_WEIGHT = 0.5
_ROUNDS = 20


class Probabilities(NamedTuple):
    #: That a pair is its listing's one partner.
    as_the_one: np.ndarray
    #: The same if the listing had no other candidates.
    alone: np.ndarray


def log_odds(pairs: pl.DataFrame) -> np.ndarray:
    """Of each pair taken alone. `mark` and `has_same_key` overrule the evidence, and `mark` teaches its weights."""
    evidence = np.column_stack([pairs.select(Evidence._fields).to_numpy(), np.ones(len(pairs))])
    scores = evidence @ _weights(evidence, pairs["mark"])
    scores = np.where(pairs["conflict"].is_null(), scores, np.minimum(scores - _CONFLICT_PENALTY, CONFLICT_LOG_ODDS))
    decided = pairs.select(pl.coalesce("mark", "has_same_key").cast(pl.Float64) * 2 - 1).to_series().to_numpy()
    return np.where(np.isnan(decided), scores, decided * SURE_LOG_ODDS)


def _weights(evidence: np.ndarray, marks: pl.Series) -> np.ndarray:
    """Logistic regression on the marks, held near the prior weights.

    People mark what is doubtful or wrong, which is no fair sample. So each unmarked pair counts too, as it stood.
    """
    prior = np.array([*WEIGHTS, INTERCEPT], float)
    if not marks.count():
        return prior
    from scipy.optimize import minimize
    from scipy.special import expit

    labels = np.where(marks.is_null(), expit(evidence @ prior), marks.fill_null(False))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, drift = evidence @ weights, weights - prior
        log_loss = np.logaddexp(0, scores).sum() - scores @ labels
        return log_loss + _PENALTY * drift @ drift / 2, evidence.T @ (expit(scores) - labels) + _PENALTY * drift

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


def without_rivals(pairs: pl.DataFrame) -> Probabilities:
    """From each pair's `score`, as if its listing were my only one."""
    return _probabilities(pairs["mine"].to_numpy(), np.exp(pairs["score"].to_numpy()))


def among_rivals(pairs: pl.DataFrame) -> Probabilities:
    """Belief propagation for a matching in which each listing, and each offer, has at most one partner.

    Variants of one `product` do not compete for an offer that fits them equally, and a pair that is sure takes the
    offer from no one who is as sure. The share of listings that have a partner is estimated along the way, and shifts
    every `score`.
    """
    scores = pairs["score"].to_numpy()
    # No decoy can have the very words of its offer, so decoys say nothing about such pairs.
    is_exempt = (scores >= SURE_LOG_ODDS) | (pairs["less_covered"].to_numpy() > 0.99)
    most = np.where(is_exempt, 1, 1 - false_shares(pairs))
    mine, market = (np.unique(pairs[side].to_numpy(), return_inverse=True)[1] for side in ("mine", "market"))
    claims = np.unique(pairs["product"].to_numpy() * (market.max() + 1) + market, return_inverse=True)[1]
    offers, best = np.zeros(claims.max() + 1, int), np.full(claims.max() + 1, -np.inf)
    offers[claims] = market
    np.maximum.at(best, claims, scores)
    scores = scores - _VARIANT_LAG * np.maximum(best[claims] - scores - 0.5, 0)
    is_sure, free, shift = scores >= SURE_LOG_ODDS, np.ones(len(scores)), 0.0
    for _ in range(_ROUNDS):
        odds = np.exp(np.where(scores > CONFLICT_LOG_ODDS, scores + shift, scores))
        wanted = odds / (1 + _others(mine, odds * free))
        claimed = np.zeros(len(offers))
        np.maximum.at(claimed, claims, wanted)
        free = np.where(is_sure, 1, 1 / (1 + _others(offers, claimed))[claims])
        totals = np.bincount(mine, odds * free)
        matched = (np.sum(totals / (1 + totals)) + 5) / (len(totals) + 10)
        shift = _BASE_RATE_WEIGHT * np.log(matched / (1 - matched))
    return Probabilities(*np.minimum(_probabilities(mine, odds * free), most))


def _probabilities(mine: np.ndarray, odds: np.ndarray) -> Probabilities:
    return Probabilities(odds / (1 + np.bincount(mine, odds)[mine]), odds / (1 + odds))


def _others(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the sum of its owner's other values."""
    return np.maximum(np.bincount(owners, values)[owners] - values, 0)
