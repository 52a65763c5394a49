"""What the stackers for numbers and for labels share: boosted trees correct a blend of the learners' predictions."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from appraiser.engine.features.vectorizer import Encoded
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns, Output
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.trees import Trees
from appraiser.runtime.errors import AppraiserError


class BaseOutputs(NamedTuple):
    """Some rows, and each learner's output for them."""

    encoded: Encoded
    outputs: list[Output]

    @property
    def predictions(self) -> NamedColumns:
        return {name: values for output in self.outputs for name, values in output.predictions.items()}

    def inputs(self, blend: np.ndarray, missing_ranks: np.ndarray) -> NamedColumns:
        """The learners' own columns, how well each row is known, and its quantities."""
        predictions = self.predictions | {"blend": blend}
        ranks = np.where(np.isnan(self.encoded.ranks), missing_ranks, self.encoded.ranks)
        return {
            **{name: column for output in self.outputs for name, column in output.inputs(predictions).items()},
            "filled share": self.encoded.filled,
            "known share": np.fmax(self.encoded.known, 0),
            **{f"quantity {number}": column for number, column in enumerate(ranks.T)},
        }

    def missing_ranks(self) -> np.ndarray:
        """What a missing quantity counts as: a value of its own if these rows often lack it, else the median."""
        return np.where(np.isnan(self.encoded.ranks).mean(axis=0) > 0.01, -1, 0.5).astype(np.float32)


class Prediction(NamedTuple):
    #: As [row, output]: a standardised estimate, or each class's probability.
    values: np.ndarray
    #: Half the width of the interval, standardised. NaN where there is none.
    half_widths: np.ndarray
    #: Why each row is unlike the training rows, as a code of `novelty`; 0 if it is not.
    novelty: np.ndarray


@dataclass(frozen=True)
class Stacker:
    """It learns from out-of-fold outputs only."""

    blend_weights: Annotated[dict[str, float], Key("blend_weights")]
    #: The names of the columns that the trees split on, in their order.
    input_names: Annotated[list[str], Key("inputs")]
    missing_ranks: Annotated[np.ndarray, Key("missing_ranks", "float32", "quantities")]
    correction: Annotated[Trees, Key("trees")]
    novelty: Annotated[Novelty, Key("novelty")]

    def predict(self, base: BaseOutputs, level: float) -> Prediction:
        raise NotImplementedError


def select(columns: NamedColumns, names: list[str] | dict[str, float]) -> list[np.ndarray]:
    try:
        return [columns[name] for name in names]
    except KeyError as error:
        raise AppraiserError(f"The model reads {error}, which this appraiser does not make. Upgrade it.") from None


def input_matrix(columns: NamedColumns, names: list[str]) -> np.ndarray:
    return np.ascontiguousarray(np.array(select(columns, names), np.float32).T)


def tree_settings(row_count: int) -> dict[str, Any]:
    return {
        "extra_trees": True,  # random thresholds give a smoother correction
        "num_leaves": int(np.clip(np.sqrt(row_count) / 5, 4, 48)),
        "max_depth": 8,
        "min_data_in_leaf": 10,
        "feature_fraction": 0.4,
        "lambda_l2": 10,
    }
