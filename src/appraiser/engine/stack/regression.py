"""The stacker for prices and other numbers."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.neighbours.by_block import statistics_in
from appraiser.engine.learners.protocol import NamedColumns
from appraiser.engine.stack.blend import blend_terms, fit_blend
from appraiser.engine.stack.boosting import Boosting
from appraiser.engine.stack.consensus import Consensus
from appraiser.engine.stack.folds import HeldOutRows
from appraiser.engine.stack.intervals import Intervals
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker, input_matrix, select, tree_settings
from appraiser.engine.stack.trends import Trends
from appraiser.engine.stack.variants import VariantRule

#: Trees on fewer rows find more noise, so they learn more slowly.
_ROUNDS, _RATE, _ROWS_FOR_FULL_RATE = 120, 0.125, 5000
#: Errors beyond this many standard deviations pull the trees no harder.
_PULL, _LONG_TAIL_PULL = 0.5, 1.5
#: The share of the networks' slopes that is used: about their weight in the blend.
_SLOPE_WEIGHT = 0.7


@dataclass(frozen=True)
class RegressionStacker(Stacker):
    intervals: Annotated[Intervals, Key("intervals")]
    variant_rule: Annotated[VariantRule | None, Key("variants")]
    trends: Annotated[Trends | None, Key("trends")]
    #: Whether the trees' correction is applied to new products, and to variants.
    is_corrected: Annotated[tuple[bool, bool], Key("is_corrected")]
    consensus: Annotated[Consensus | None, Key("consensus")]

    @classmethod
    def fit(
        cls,
        base: BaseOutputs,
        rows: HeldOutRows,
        novelty: Novelty,
        jobs: int | None,
        trends: Trends | None,
        has_long_tail: bool,
    ) -> tuple[Self, Prediction]:
        """Also its out-of-fold prediction of these rows. The learners predicted the targets less `trends`."""
        rule, ranks, missing_ranks = VariantRule.fit(base, rows), base.encoded.ranks, base.missing_ranks()
        is_variant = rule.holds(base, is_new=False) if rule else np.zeros(len(ranks), bool)
        detrended = rows._replace(targets=rows.targets - _with_trends(np.zeros(len(ranks)), trends, base)[0])
        weights, blend = fit_blend(blend_terms(base, is_variant, trends), detrended)
        directions = np.zeros(ranks.shape[1], int)
        if trends:
            trends = trends.refitted(base.encoded, _steepness(base), rows.targets - blend, rows.weights)
            directions[trends.quantities], missing_ranks[trends.quantities] = trends.directions, 0.5
        inputs = _inputs(base, blend, missing_ranks)
        boosting = Boosting.of(input_matrix(inputs, list(inputs)), rows, jobs)
        settings = _settings(len(blend), has_long_tail)
        settings["monotone_constraints"] = [0] * (len(inputs) - len(directions)) + directions.tolist()
        statistics = statistics_in(boosting.inputs, list(inputs))
        consensus = Consensus.fit(statistics, rows.targets - _with_trends(blend, trends, base)[0], ~rows.has_siblings)
        uncorrected, start = _with_trends(blend + consensus.shifts(statistics), trends, base)
        trees, boosted = boosting.cross_fit(rows.targets, start[:, None], _ROUNDS, settings)
        corrected = start + boosted[:, 0] if len(trees.roots) else uncorrected
        # Half way, since these corrections come from half of the rows, and are noisier than all the trees' will be.
        gains = np.abs(rows.targets - uncorrected) - np.abs(rows.targets - (uncorrected + corrected) / 2)
        is_corrected = np.array([True, gains @ (is_variant * rows.weights) > 0])
        estimates = np.where(is_corrected.take(is_variant), corrected, uncorrected)
        intervals, expected_errors = Intervals.fit(boosting, rows.targets - estimates, is_variant)
        stacker = cls(
            blend_weights=weights,
            input_names=list(inputs),
            missing_ranks=missing_ranks,
            correction=trees,
            novelty=novelty,
            intervals=intervals,
            variant_rule=rule,
            trends=trends,
            consensus=consensus,
            is_corrected=tuple(is_corrected.tolist()),
        )
        return stacker, Prediction(estimates[:, None], expected_errors, is_variant)

    def predict(self, base: BaseOutputs) -> Prediction:
        rule, ranks, weights = self.variant_rule, base.encoded.ranks, self.blend_weights
        is_variant = rule.holds(base, is_new=True) if rule else np.zeros(len(ranks), bool)
        terms = np.array([term.values for term in select(blend_terms(base, is_variant, self.trends), weights)])
        blend = (np.ascontiguousarray(terms.T) * np.array([*weights.values()])).sum(axis=1)
        matrix = input_matrix(_inputs(base, blend, self.missing_ranks), self.input_names)
        if self.consensus:
            blend += self.consensus.shifts(statistics_in(matrix, self.input_names))
        uncorrected, start = _with_trends(blend, self.trends, base)
        corrected = start + self.correction.predict(matrix)[:, 0]
        estimates = np.where(np.take(self.is_corrected, is_variant), corrected, uncorrected)
        return Prediction(estimates[:, None], self.intervals.expected_errors(matrix), is_variant)


def _settings(row_count: int, has_long_tail: bool) -> dict[str, Any]:
    return tree_settings(row_count) | {
        "objective": "huber",
        "alpha": _LONG_TAIL_PULL if has_long_tail else _PULL,
        "learning_rate": _RATE * float(np.clip((row_count / _ROWS_FOR_FULL_RATE) ** 0.4, 1 / 4, 1)),
        "min_data_in_leaf": 6,
    }


def _with_trends(blend: np.ndarray, trends: Trends | None, base: BaseOutputs) -> tuple[np.ndarray, np.ndarray]:
    """The blend with the whole trend, and with the part of it from which the trees start."""
    if trends is None:
        return blend, blend
    values, steepness = trends.values(base.encoded), _steepness(base)
    at_start = (steepness - 1 + trends.start_share).clip(0)
    return blend + (steepness * values).sum(axis=1), blend + (at_start * values).sum(axis=1)


def _steepness(base: BaseOutputs) -> np.ndarray:
    """Of each trend for each row, which depends on everything but the trends' own numbers, and is never negative."""
    return (1 + _SLOPE_WEIGHT * base.slopes).clip(0) if base.slopes.size else np.ones((1, 1))


def _inputs(base: BaseOutputs, blend: np.ndarray, missing_ranks: np.ndarray) -> NamedColumns:
    (first, reference), *others = base.predictions.items()
    differences = {f"{name} - {first}": values[:, 0] - reference[:, 0] for name, values in others}
    return {"blend": blend, **differences, **base.inputs(blend[:, None], missing_ranks)}
