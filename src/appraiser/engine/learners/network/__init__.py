"""Bagged sparse networks: one for each fold, trained on the other folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners.network.ensemble import FEATURE_BYTES, Ensemble
from appraiser.engine.learners.network.training import Network
from appraiser.engine.learners.protocol import LARGE_TABLE, Batch, OutOfFold, Output, TrainingSet, in_row_order

#: Every fold predicts its partial copies, but only this many such networks are worth their room in the model. It is
#: even, because networks of odd and even folds read different inputs.
_PARTIAL_NETWORKS = 2
_FEWEST_FEATURES = 30_000
#: What the model file may weigh up to a large table, and about what a row's title, targets and quantities weigh in it.
_FILE_BYTES, _ROW_BYTES = 47e6, 200


class _Fold(NamedTuple):
    network: Ensemble
    partial_network: Ensemble | None
    #: The first one's outputs for the fold's rows and copies, and the second one's for its copies.
    outputs: np.ndarray
    partial_outputs: np.ndarray
    residuals: np.ndarray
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
        rows, targets, height = data.encoded.rows, data.targets, data.height
        seen, unseen = data.seen(fold), np.flatnonzero(data.folds == fold)
        seen_rows, seen_copies = np.split(seen, [seen.searchsorted(height)])
        unseen_rows, unseen_copies = np.split(unseen, [unseen.searchsorted(height)])
        network = Network.new(fold % 2 == 1, _affordable_features(data), data.output_count, random)
        losses = network.train(rows, targets, seen_rows, unseen_rows, epochs, dropout, random)
        complete = partial = network.packed()
        residuals = np.zeros(height, np.float32)
        if data.output_count == 1:
            residuals = targets[:height] - complete.outputs(rows, np.arange(height))[:, 0]
        if rows.height > height:
            network.train(rows, targets, seen_copies, unseen_copies, epochs // 2, dropout, random)
            partial = network.packed()
        outputs = complete.outputs(rows, unseen), partial.outputs(rows, unseen_copies)
        is_kept = rows.height > height and fold < _PARTIAL_NETWORKS
        return _Fold(complete, partial if is_kept else None, *outputs, residuals, losses)

    @classmethod
    def from_folds(
        cls, data: TrainingSet, fits: list[_Fold], earlier: Mapping[str, OutOfFold]
    ) -> tuple[Self, OutOfFold]:
        outputs = in_row_order([fit.outputs for fit in fits], data.folds)
        partial_outputs = in_row_order([fit.partial_outputs for fit in fits], data.folds[data.height :])

        def out_of_fold(rows: np.ndarray) -> Output:
            partial = {"partial network": partial_outputs[rows - data.height]} if rows[0] >= data.height else {}
            return Output({"network": outputs[rows], **partial})

        partial = [fit.partial_network for fit in fits if fit.partial_network]
        learner = cls(
            Ensemble.joined([fit.network for fit in fits]),
            Ensemble.joined(partial) if partial else None,
            np.mean([fit.losses for fit in fits], axis=0),
        )
        return learner, OutOfFold(out_of_fold, np.array([fit.residuals for fit in fits]))

    def predict(self, batch: Batch) -> Output:
        rows, every_row = batch.encoded.rows, np.arange(batch.encoded.rows.height)
        predictions = {"network": self.complete.outputs(rows, every_row)}
        if batch.is_partial and self.partial:
            predictions["partial network"] = self.partial.outputs(rows, every_row)
        return Output(predictions)


def _schedule(data: TrainingSet) -> tuple[int, float]:
    """The epochs and the dropout. Networks for labels are quick to grow too sure."""
    epochs, dropout = (6, 0.1) if data.output_count == 1 else (4, 0.55)
    return epochs * 2 // 3 if data.height > LARGE_TABLE else max(epochs, min(40, 12_000 // data.height)), dropout


def _affordable_features(data: TrainingSet) -> int:
    """How many features the networks can have in the room that the rest leaves in the model file."""
    vectorizer, classes = data.corpus.vectorizer, data.output_count
    # Each token also has a term, and each term a frequency. A few classes have a linear weight for each feature.
    taken = 3 * vectorizer.vocabulary.keys.nbytes + data.corpus.terms.entries.nbytes + data.outputs.nbytes
    taken += data.height * _ROW_BYTES + 4 * vectorizer.feature_count * classes * (1 < classes <= 8)
    room = _FILE_BYTES * max(data.height / LARGE_TABLE, 1) ** 0.62 - taken
    networks = data.fold_count + _PARTIAL_NETWORKS * (data.encoded.rows.height > data.height)
    fewest = _FEWEST_FEATURES * max(1, data.height // LARGE_TABLE)
    return min(vectorizer.feature_count, max(int(room / (FEATURE_BYTES * networks)), fewest))
