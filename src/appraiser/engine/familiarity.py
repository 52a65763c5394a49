"""Telling when a row is unlike anything in training."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.learners import Opinions

#: Each of the two tests may flag this share of ordinary rows.
_FALSE_ALARMS = 0.012
#: New rows have fewer close relatives than training rows have among themselves, so the bar is set lower.
_LIKENESS_MARGIN = 0.85


class Familiarity(NamedTuple):
    """The least that ordinary rows have: of words that training saw, and of likeness to their nearest neighbour."""

    known: float
    likeness: float

    @classmethod
    def of(cls, held_out: Opinions) -> "Familiarity":
        known = held_out.known[~np.isnan(held_out.known)]
        likeness = _LIKENESS_MARGIN * _likeness(held_out)[held_out.filled > 0]
        return cls(*(float(np.quantile(seen, _FALSE_ALARMS)) if len(seen) else 0.0 for seen in (known, likeness)))

    def is_strange(self, opinions: Opinions) -> np.ndarray:
        is_blank = (opinions.filled == 0) | (opinions.known == 0)
        return is_blank | (opinions.known < self.known) | (_likeness(opinions) < self.likeness)


def _likeness(opinions: Opinions) -> np.ndarray:
    return opinions.near_similarities[:, 0] / np.maximum(opinions.filled, 1e-6)
