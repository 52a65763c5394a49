"""Neighbours in one respect at a time: the rows that spell the title most alike, or share the brand, or the region.

The nearest rows overall agree in whatever weighs most. A wine's other vintage or a seller's other listing may lie far
down that list, and still be the best guide to its price.
"""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.arrays import Array
from appraiser.engine.compiling import compiled, f32, step
from appraiser.engine.features import Features
from appraiser.engine.index import TERMS_PER_ROW, UNIT, Index, Terms
from appraiser.engine.neighbours import HeldOut, gather

_MOST_ASPECTS = 12
_POSTINGS_PER_ASPECT = 500
#: Of a larger crowd only the size is told. The networks know it well, and trees would learn to read a held-out row's
#: target from how the crowd's mean moves without it.
_CROWD = 30
#: What the likest rows say in each aspect: their mean target and its spread, how far they lie above the networks'
#: values for them, how alike the best one is, and how many are about as good.
TARGET, SPREAD, SURPRISE, LIKENESS, SUPPORT = range(5)


class Aspects(NamedTuple):
    #: Each feature's aspect. The last aspect holds all other features, and is not surveyed.
    of_features: Annotated[np.ndarray, Array("uint8", "features", indexes="aspects")]
    #: Each aspect's share of a row's squared length.
    shares: Annotated[np.ndarray, Array("float32", "aspects")]

    @classmethod
    def of(cls, features: Features, is_wanted: bool) -> "Aspects":
        """One for each of the heaviest blocks."""
        heaviest = np.argsort(-features.block_scales, kind="stable")[: _MOST_ASPECTS * is_wanted]
        of_blocks = np.full(len(features.block_scales), len(heaviest), np.uint8)
        of_blocks[heaviest] = np.arange(len(heaviest))
        of_steps, shares = np.full(features.first_term, len(heaviest), np.uint8), features.block_scales[heaviest] ** 2
        return cls(np.append(of_steps, of_blocks[features.vocabulary.homes]), np.append(shares, 1 - shares.sum()))

    def survey(self, index: Index, targets: np.ndarray, terms: Terms, held_out: HeldOut) -> np.ndarray:
        """As [row, finding, aspect]. Where no training row shares anything, every finding is 0."""
        findings = np.zeros((terms.height, SUPPORT + 1, len(self.shares) - 1), np.float32)
        _survey(self, index, targets, terms, held_out, _POSTINGS_PER_ASPECT, findings)
        return findings


def measured_from(findings: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """The findings as [clue, row], with each mean target as its distance from the row's estimate."""
    clues, has_mean = findings.copy(), (findings[:, SUPPORT] > 0) & (findings[:, SUPPORT] < _CROWD)
    clues[:, TARGET] -= has_mean * estimates[:, None]
    return clues.reshape(len(clues), -1).T


@step
def _average(rows: np.ndarray, sums: np.ndarray, targets: np.ndarray, surprises: np.ndarray, found: np.ndarray) -> None:
    """Weigh the rows by the eighth power of their likeness, and clear their sums."""
    best = 0
    for row in rows:
        best = max(best, sums[row])
    support = target = square = surprise = f32(0)
    for row in rows:
        if 2 * sums[row] > best:  # any other would weigh under 1/256
            weight = (f32(sums[row]) / f32(best)) ** 8
            support += weight
            target += weight * targets[row]
            square += weight * targets[row] ** 2
            surprise += weight * surprises[row]
        sums[row] = 0
    found[LIKENESS], found[SUPPORT] = best * UNIT, min(support, _CROWD)
    if 0 < support < _CROWD:
        found[TARGET], found[SURPRISE] = target / support, surprise / support
        found[SPREAD] = np.sqrt(max(square / support - found[TARGET] ** 2, 0))


@compiled
def _survey(
    aspects: Aspects,
    index: Index,
    targets: np.ndarray,
    terms: Terms,
    held_out: HeldOut,
    budget: int,
    findings: np.ndarray,
) -> None:
    known_groups, own_groups, surprises = held_out
    sums, touched = np.zeros(len(targets), np.int32), np.empty(budget + 1, np.uint32)
    count = len(aspects.shares)
    sorted_terms, sizes = np.empty((count, TERMS_PER_ROW), np.uint32), np.empty(count, np.int64)
    for query, group in enumerate(own_groups):
        sizes[:] = 0
        for term in terms.entries[terms.starts[query] : terms.starts[query + 1]]:
            aspect = aspects.of_features[term >> 8]
            sorted_terms[aspect, sizes[aspect]] = term
            sizes[aspect] += 1
        for aspect in range(count - 1):
            # Part of a list would make a crowd look small.
            rows = touched[: gather(index, sorted_terms[aspect, : sizes[aspect]], budget, False, sums, touched)]
            if group >= 0:
                for row in rows:
                    sums[row] *= known_groups[row] != group
            _average(rows, sums, targets, surprises[group % len(surprises)], findings[query, :, aspect])
            findings[query, LIKENESS, aspect] /= aspects.shares[aspect]
