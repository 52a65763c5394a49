"""How much less older rows should count, where what makes an item dear has itself changed."""

import numpy as np

from appraiser.market.history.hedonic import Block, Hedonic, solve

_VALIDATION_SHARE = 0.15
#: As shares of the history's length.
_HALF_LIVES = (1 / 3, 1 / 10)
_FEWEST_ROWS, _MOST_ROWS = 100, 20_000
#: Weights are used only if they lower the squared error by this share, and by this many standard errors.
_LEAST_GAIN, _CLEAR = 0.02, 3
#: Old rows still teach what new ones do not mention.
_LEAST_WEIGHT = 0.05


def recency_weights(ages: np.ndarray, half_life: float) -> np.ndarray:
    weights = _LEAST_WEIGHT + 0.5 ** (ages / half_life)
    return weights / weights.mean()


def choose_half_life(fit: Hedonic) -> float | None:
    """By how well the older rows, brought to one date, then price the newest ones. None for equal weights."""
    origin = np.quantile(fit.times, 1 - _VALIDATION_SHARE, method="lower")
    origin = min(origin, np.unique(fit.times)[-2])
    is_sampled = np.random.default_rng(0).random(len(fit.times)) < _MOST_ROWS / len(fit.times)
    is_known, is_asked = is_sampled & (fit.times <= origin), is_sampled & (fit.times > origin)
    if min(is_known.sum(), is_asked.sum()) < _FEWEST_ROWS:
        return None
    targets = fit.targets - fit.index().change(fit.features, fit.times)
    blocks = [fit.words]
    for term, walk in zip(fit.terms, fit.walks, strict=True):
        blocks.append(Block.of(term.factor.unfitted(walk.start_variance) if term.clock else walk))
    products = np.unique(fit.groups[is_asked], return_inverse=True)[1]

    def losses(weights: np.ndarray) -> np.ndarray:
        fitted = sum(block.of_rows for block in solve(blocks, targets, fit.weights * weights, from_zero=True))
        by_row = (fit.weights * (targets - fitted) ** 2)[is_asked]
        return np.bincount(products, by_row)

    least, best = losses(is_known), None
    for half_life in np.multiply(_HALF_LIVES, np.ptp(fit.times)).tolist():
        weights = np.zeros(len(targets))
        weights[is_known] = recency_weights(origin - fit.times[is_known], half_life)
        gains = least - (tried := losses(weights))
        if gains.mean() <= max(_LEAST_GAIN * least.mean(), _CLEAR * np.sqrt(gains @ gains) / len(gains)):
            break
        least, best = tried, half_life
    return best
