"""Telling when a row is unlike anything in training."""

from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.features.cells import Columns
from appraiser.engine.features.vectorizer import Encoded
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns

#: Each of the two tests may flag this share of ordinary rows.
_FALSE_ALARMS = 0.012
#: New rows have fewer close relatives than training rows have among themselves, so the bar is set lower.
_SIMILARITY_MARGIN = 0.85


class Novelty(NamedTuple):
    """The least that ordinary rows have: of words that training saw, and of similarity to their nearest neighbour."""

    least_known: Annotated[float, Key("least_known")]
    least_similarity: Annotated[float, Key("least_similarity")]

    @classmethod
    def fit(cls, out_of_fold: NamedColumns, encoded: Encoded) -> Self:
        known = encoded.known
        similarities = _SIMILARITY_MARGIN * _similarity(out_of_fold)[out_of_fold["filled share"] > 0]
        ordinary = known[~np.isnan(known)], similarities
        return cls(*(float(np.quantile(seen, _FALSE_ALARMS)) if len(seen) else 0.0 for seen in ordinary))

    def causes(self, inputs: NamedColumns, encoded: Encoded) -> np.ndarray:
        known = encoded.known
        is_blank = (inputs["filled share"] == 0) | (known == 0)
        return is_blank | (known < self.least_known) | (_similarity(inputs) < self.least_similarity)


def in_words(causes: np.ndarray, columns: Columns) -> list[str | None]:
    return ["unlike any training listing" if cause else None for cause in causes.tolist()]


def _similarity(inputs: NamedColumns) -> np.ndarray:
    return inputs["nearest similarity"] / np.maximum(inputs["filled share"], 1e-6)
