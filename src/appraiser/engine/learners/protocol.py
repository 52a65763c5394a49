"""What a base learner is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.features.covariance import Hyperparameters
from appraiser.engine.features.regions import Regions
from appraiser.engine.features.vectorizer import Corpus, Encoded
from appraiser.engine.pretrained.embeddings import Embeddings

#: From here on there are rows enough for fewer folds and passes.
LARGE_TABLE = 20_000

NamedColumns = dict[str, np.ndarray]


@dataclass(frozen=True)
class TrainingSet:
    """The training rows, region by region, and after them partial copies: the same rows with columns blanked."""

    encoded: Encoded
    #: For each row and copy: its standardised target or class number, and the group that is held out with it.
    targets: np.ndarray
    groups: np.ndarray
    #: How much each one counts, with a mean of about 1.
    weights: np.ndarray
    #: The rows' targets as [row, output]: one standardised value, or a standardised indicator of each class.
    outputs: np.ndarray
    #: What was taken from a number's targets for each trend, as [row or copy, trend].
    trends: np.ndarray
    corpus: Corpus
    regions: Regions
    hyperparameters: Hyperparameters
    #: Whether the targets have a long tail that is real, and so must not be passed over as slips are.
    has_long_tail: bool
    seed: int
    jobs: int | None
    #: From a pretrained encoder, if the fit has one.
    embeddings: Embeddings | None = None

    @property
    def height(self) -> int:
        """The number of rows, without the copies."""
        return len(self.outputs)

    @property
    def output_count(self) -> int:
        return self.outputs.shape[1]

    @property
    def fold_count(self) -> int:
        return 4 if self.height > LARGE_TABLE else 6

    @property
    def folds(self) -> np.ndarray:
        return self.groups % self.fold_count

    def seen(self, fold: int) -> np.ndarray:
        """The rows and copies outside a fold, in order, each as many times as its weight says on average."""
        ends = (self.weights.cumsum() + (fold + 0.5) / self.fold_count).astype(np.int64)
        return np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0) * (self.folds != fold))


class Batch(NamedTuple):
    """Rows to predict. Partial rows lack much more than training rows did."""

    encoded: Encoded
    is_partial: bool
    corpus: Corpus
    cells: Cells


class Output(NamedTuple):
    """What a learner hands the stacker. The model file refers to these columns by their names."""

    #: To be blended, each as [row, output]: a standardised value, or a score for each class.
    predictions: NamedColumns
    #: More columns for the stacker's trees, made from every learner's predictions and their "blend".
    inputs: Callable[[NamedColumns], NamedColumns] = lambda predictions: {}
    #: From a learner that searches the training rows: each row's similarity to the nearest.
    nearest: Callable[[], np.ndarray] | None = None
    #: As [row, trend]: by what share each trend is steeper for this row than for all.
    slopes: np.ndarray | None = None


class OutOfFold(NamedTuple):
    #: For some of the training set's rows, or some of its copies, from fits that never saw their groups.
    output: Callable[[np.ndarray], Output]
    #: Each training row's target less each fold's prediction, as [fold, row].
    residuals: np.ndarray | None = None
    #: What its `slopes` add to each training row's target.
    steepening: np.ndarray | float = 0.0


class Learner(Protocol):
    """A dataclass, whose fields say with a `Key` what it stores."""

    #: Its name in the model file.
    key: ClassVar[str]

    @staticmethod
    def folds(data: TrainingSet) -> Sequence[Any]:
        """The separate fits that it needs. With none, it is left out of the model."""

    @staticmethod
    def fit_fold(data: TrainingSet, fold: Any) -> Any:
        """One of those fits. It changes nothing, so it may run anywhere."""

    @classmethod
    def from_folds(cls, data: TrainingSet, fits: list[Any], earlier: Mapping[str, OutOfFold]) -> tuple[Self, OutOfFold]:
        """`earlier` has the learners before this one, by key."""

    def predict(self, batch: Batch) -> Output: ...


def concatenated(parts: list[NamedColumns]) -> NamedColumns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def in_row_order(by_fold: Sequence[np.ndarray], folds: np.ndarray) -> np.ndarray:
    """One array from each fold's values for its own rows."""
    stacked = np.concatenate(by_fold)
    ordered = np.empty_like(stacked)
    ordered[np.argsort(folds, kind="stable")] = stacked
    return ordered
