"""Following a few neighbours that agree on a value too far from the blend for chance.

The learners shrink a rare brand's effect as if every effect were small, and trees cannot learn from three rows.
"""

from typing import Annotated, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key

#: One row may be a slip. More than three add nothing, since they may be variants of one product.
_FEWEST_ROWS, _MOST_ROWS = 1.7, 3
#: A gap counts from this many standard errors, and in full from twice as many.
_CHANCE = 2.5
#: Neighbours no longer agree once their own spread is this share of the gap.
_WIDEST_SPREAD = 0.5
#: A gap counts in full if the neighbours' own residuals are this share of it.
_UNEXPLAINED = 0.4


class Consensus(NamedTuple):
    #: The blend's root mean square error on new products.
    usual_error: Annotated[float, Key("usual_error")]
    weight: Annotated[float, Key("weight")]

    @classmethod
    def fit(cls, statistics: np.ndarray, errors: np.ndarray, is_new: np.ndarray) -> Self:
        """By least squares. Few rows have a consensus, so one more is added that bore it out."""
        usual_error = float(np.sqrt(np.mean(errors[is_new | ~is_new.any()] ** 2))) + 1e-6
        gaps, prior = cls(usual_error, 1.0).shifts(statistics), (2 * _CHANCE * usual_error) ** 2
        return cls(usual_error, float(np.clip((gaps @ errors + prior) / (gaps @ gaps + prior), 0, 1)))

    def shifts(self, statistics: np.ndarray) -> np.ndarray:
        """What each row's estimate moves by: mostly 0, and else toward the block whose neighbours are most sure."""
        gaps, spreads, residuals, similarities, support = statistics
        standard_errors = np.abs(gaps) * np.sqrt(np.minimum(support, _MOST_ROWS)) / self.usual_error
        beyond_chance = (standard_errors / _CHANCE - 1).clip(0, 1) * (support > _FEWEST_ROWS)
        if not beyond_chance.any():
            return np.zeros(gaps.shape[1])
        agreement = (1 - spreads / _WIDEST_SPREAD / (np.abs(gaps) + 1e-9)).clip(0)
        # Two dear things may share a rare colour. The networks then explain them by what they are.
        unexplained = (residuals * np.sign(gaps) / (np.abs(gaps) + 1e-9) / _UNEXPLAINED).clip(0, 1) ** 2
        trusted = gaps * beyond_chance * agreement * unexplained * np.fmin(similarities, 1) ** 2
        return self.weight * trusted[np.abs(trusted).argmax(axis=0), np.arange(trusted.shape[1])]
