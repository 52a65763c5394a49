"""How often a score is reached by products that are not the same, in these two shops.

A score that is ample for cameras is common among one maker's shirts. An offer that is clearly one product of mine is no
other, so its best other pair is a decoy: a sample of what offers without a partner score. The share of false pairs at
each score follows, as in target-decoy searches.
"""

import numpy as np
import polars as pl

#: An offer's best pair is clear if it has this score, leads its decoy by this much and beats this share of all decoys.
_CLEAR, _LEAD, _HIGH_DECOYS = 4, 1, 0.95
#: Nearly every best pair between these scores is false, so their number says how many offers lack a partner.
_FALSE_SCORES = -6, 0
#: Where most decoys score higher, that span is widened to hold this share of them.
_LOW_DECOYS = 0.3
_STEP, _BANDWIDTH = 0.25, 0.6
_SCORES = np.arange(-2, 20, _STEP)
#: Counts that are added, so that a few decoys say little.
_PRIOR_DECOYS, _PRIOR_PAIRS = 5, 2
_MOST_FALSE = 0.9


def false_shares(pairs: pl.DataFrame) -> np.ndarray:
    """For each pair, the share of offers' best pairs with its `score` that are false."""
    # A listing that has a better offer is no risk to this one.
    choices = pairs.filter(pl.col("score") == pl.col("score").max().over("mine"))
    claims = choices.group_by("market", "product").agg(pl.max("score"))
    top = pl.col("score").top_k(2).sort(descending=True)
    offers = claims.group_by("market").agg(best=top.first(), decoy=top.slice(1).first()).fill_null(-np.inf)
    best, decoys = offers["best"].to_numpy(), offers["decoy"].to_numpy()
    clear = max(_CLEAR, offers.filter(pl.col("decoy").is_finite())["decoy"].quantile(_HIGH_DECOYS) or 0)
    decoys = decoys[(best >= clear) & (best - decoys >= _LEAD)]
    unclear = pairs["market"].n_unique() - len(decoys)
    lowest, highest = _FALSE_SCORES
    if len(scored := decoys[decoys > lowest]):
        highest = max(highest, np.quantile(scored, _LOW_DECOYS))
    low_best, low_decoys = (np.sum((each > lowest) & (each <= highest)) for each in (best, decoys))
    expected = _density(decoys) * min(low_best / (low_decoys + _PRIOR_DECOYS), unclear / max(len(decoys), 1))
    shares = np.minimum(expected / (_density(best) + _PRIOR_PAIRS), _MOST_FALSE)
    return np.interp(pairs["score"].to_numpy(), _SCORES, np.maximum.accumulate(shares[::-1])[::-1])


def _density(scores: np.ndarray) -> np.ndarray:
    """About how many lie near each of `_SCORES`."""
    counts = np.histogram(scores, np.append(_SCORES, _SCORES[-1] + _STEP) - _STEP / 2)[0]
    return np.exp(-0.5 * ((_SCORES[:, None] - _SCORES) / _BANDWIDTH) ** 2) @ counts
