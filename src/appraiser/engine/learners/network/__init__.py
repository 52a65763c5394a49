"""Bagged sparse networks: one for each fold, trained on the other folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.network.ensemble import Ensemble
from appraiser.engine.learners.network.training import Network, Targets
from appraiser.engine.learners.protocol import (
    LARGE_TABLE,
    Batch,
    NamedColumns,
    OutOfFold,
    Output,
    TrainingSet,
    in_row_order,
)

#: Every fold predicts its partial copies, but only this many such networks are worth their room in the model. It is
#: even, because networks of odd and even folds read different inputs.
_PARTIAL_NETWORKS = 2
#: As `Targets.strongest_pull`.
_PULL, _LONG_TAIL_PULL = 1.0, 2.5
#: The networks are most of the model file, so they read only the most important features: this many up to this many
#: rows, and beyond as vocabularies grow, by Heaps' law. The kernel and the neighbours read all.
_FEATURES, _ROWS_FOR_MORE, _HEAPS_EXPONENT = 34_000, 6000, 0.6
_MOST_FEATURES = 400_000


class _Fold(NamedTuple):
    network: Ensemble
    partial_network: Ensemble | None
    #: The first one's outputs for the fold's rows and copies, and the second one's for its copies.
    outputs: np.ndarray
    partial_outputs: np.ndarray
    #: For numbers, as [row, output]: what each output adds to every row's estimate.
    parts: np.ndarray
    losses: np.ndarray


@dataclass(frozen=True)
class Networks:
    key: ClassVar[str] = "network"

    complete: Annotated[Ensemble, Key("complete")]
    #: Networks that went on to learn the partial copies. A table of one column has none.
    partial: Annotated[Ensemble | None, Key("partial")]
    #: On training and on validation rows.
    losses: Annotated[np.ndarray, Key("losses", "float64", "epochs 2")]

    @staticmethod
    def folds(data: TrainingSet) -> range:
        return range(data.fold_count)

    @staticmethod
    def fit_fold(data: TrainingSet, fold: int) -> _Fold:
        """Learn the complete rows, and then go on to the partial copies.

        Mixed in from the start, the copies would make a title's rare words memorise what the other columns explain.
        """
        random, (epochs, dropout) = np.random.default_rng([data.seed, fold]), _schedule(data)
        rows, targets, height = data.encoded.rows, _targets(data), data.height
        seen, unseen = data.seen(fold), np.flatnonzero(data.folds == fold)
        seen_rows, seen_copies = np.split(seen, [seen.searchsorted(height)])
        unseen_rows, unseen_copies = np.split(unseen, [unseen.searchsorted(height)])
        output_count = data.output_count + data.trends.shape[1]
        network = Network.new(fold % 2 == 1, _feature_count(data), output_count, random)
        losses = network.train(rows, targets, seen_rows, unseen_rows, epochs, dropout, random)
        complete = partial = network.packed()
        parts = np.zeros((height, 1), np.float32)
        if data.output_count == 1:
            parts = complete.outputs(rows, np.arange(height)) * targets.factors[:height]
        if rows.height > height:
            network.train(rows, targets, seen_copies, unseen_copies, epochs // 2, dropout, random)
            partial = network.packed()
        outputs = complete.outputs(rows, unseen), partial.outputs(rows, unseen_copies)
        is_kept = rows.height > height and fold < _PARTIAL_NETWORKS
        return _Fold(complete, partial if is_kept else None, *outputs, parts, losses)

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[_Fold], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        outputs = in_row_order([fit.outputs for fit in fits], data.folds)
        partial_outputs = in_row_order([fit.partial_outputs for fit in fits], data.folds[data.height :])

        def out_of_fold(rows: np.ndarray) -> Output:
            partial = {"partial network": partial_outputs[rows - data.height]} if rows[0] >= data.height else {}
            return _output({"network": outputs[rows], **partial}, data.output_count)

        partial = [fit.partial_network for fit in fits if fit.partial_network]
        learner = cls(
            Ensemble.joined([fit.network for fit in fits]),
            Ensemble.joined(partial) if partial else None,
            np.mean([fit.losses for fit in fits], axis=0),
        )
        parts = np.array([fit.parts for fit in fits])
        residuals = data.targets[: data.height] - parts.sum(axis=2)
        return learner, OutOfFold(out_of_fold, residuals, parts[:, :, 1:].sum(axis=2).mean(axis=0))

    def predict(self, batch: Batch) -> Output:
        rows, every_row = batch.encoded.rows, np.arange(batch.encoded.rows.height)
        predictions = {"network": self.complete.outputs(rows, every_row)}
        if batch.is_partial and self.partial:
            predictions["partial network"] = self.partial.outputs(rows, every_row)
        has_trends = batch.corpus.vectorizer.hidden_quantities is not None
        return _output(predictions, 1 if has_trends else predictions["network"].shape[1])


def _targets(data: TrainingSet) -> Targets:
    """After a number's value, a network has an output for each trend: how much steeper it is for this row."""
    ones = np.ones((len(data.targets), int(data.output_count == 1)))
    return Targets(
        data.targets,
        np.hstack([ones, data.trends]).astype(np.float32),
        _LONG_TAIL_PULL if data.has_long_tail else _PULL,
    )


def _output(outputs: NamedColumns, count: int) -> Output:
    """The first `count` outputs are the prediction, and any others the slopes."""
    predictions = {name: values[:, :count] for name, values in outputs.items()}
    return Output(predictions, slopes=outputs["network"][:, count:])


def _schedule(data: TrainingSet) -> tuple[int, float]:
    """The epochs and the dropout. Networks for labels are quick to grow too sure."""
    epochs, dropout = (12 if data.has_long_tail else 5, 0.1) if data.output_count == 1 else (4, 0.55)
    return epochs * 2 // 3 if data.height > LARGE_TABLE else max(epochs, min(40, 12_000 // data.height)), dropout


def _feature_count(data: TrainingSet) -> int:
    most = _FEATURES * max(data.height / _ROWS_FOR_MORE, 1) ** _HEAPS_EXPONENT
    return min(data.corpus.vectorizer.feature_count, int(most), _MOST_FEATURES)
