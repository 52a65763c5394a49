"""What the stackers for numbers and for labels share: boosted trees correct a blend of the learners' predictions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np

from appraiser.engine.features.vectorizer import Encoded
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import NamedColumns, Output, concatenated
from appraiser.engine.stack.novelty import Novelty
from appraiser.engine.stack.trees import Trees
from appraiser.runtime.errors import AppraiserError

Column = TypeVar("Column")


class BaseOutputs(NamedTuple):
    """Some rows, and each learner's output for them."""

    encoded: Encoded
    outputs: list[Output]
    has_known_title: np.ndarray

    @classmethod
    def joined(cls, parts: list["BaseOutputs"]) -> "BaseOutputs":
        ends = np.cumsum([part.encoded.rows.height for part in parts])[:-1]

        def joined_output(outputs: tuple[Output, ...]) -> Output:
            def inputs(predictions: NamedColumns) -> NamedColumns:
                split = zip(*(np.split(values, ends) for values in predictions.values()), strict=True)
                own = [dict(zip(predictions, values, strict=True)) for values in split]
                return concatenated([output.inputs(each) for output, each in zip(outputs, own, strict=True)])

            nearest = [output.nearest() for output in outputs if output.nearest]
            slopes = [output.slopes for output in outputs if output.slopes is not None]
            predictions = concatenated([output.predictions for output in outputs])
            all_nearest = partial(np.concatenate, nearest) if nearest else None
            return Output(predictions, inputs, all_nearest, np.concatenate(slopes) if slopes else None)

        by_learner = zip(*(part.outputs for part in parts), strict=True)
        encoded, has_known_title = (
            Encoded.joined([part.encoded for part in parts]),
            [part.has_known_title for part in parts],
        )
        return cls(encoded, list(map(joined_output, by_learner)), np.concatenate(has_known_title))

    @property
    def nearest(self) -> np.ndarray:
        """Each row's similarity to the nearest training row, as a share of the most that its filled cells allow."""
        nearest = next(output.nearest() for output in self.outputs if output.nearest)
        return nearest / np.maximum(self.encoded.filled, 1e-6)

    @property
    def slopes(self) -> np.ndarray:
        return next(output.slopes for output in self.outputs if output.slopes is not None)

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
    #: For numbers: how large the error is expected to be, and whether the row is a variant of a training product.
    expected_errors: np.ndarray
    is_variant: np.ndarray


@dataclass(frozen=True)
class Stacker:
    """It learns from out-of-fold outputs only."""

    blend_weights: Annotated[dict[str, float], Key("blend_weights")]
    #: The names of the columns that the trees split on, in their order.
    input_names: Annotated[list[str], Key("inputs")]
    missing_ranks: Annotated[np.ndarray, Key("missing_ranks", "float32", "quantities")]
    correction: Annotated[Trees, Key("trees")]
    novelty: Annotated[Novelty, Key("novelty")]

    def predict(self, base: BaseOutputs) -> Prediction:
        raise NotImplementedError


def select(columns: dict[str, Column], names: Iterable[str]) -> list[Column]:
    try:
        return [columns[name] for name in names]
    except KeyError as error:
        raise AppraiserError(f"The model reads {error}, which this appraiser does not make. Upgrade it.") from None


def input_matrix(columns: NamedColumns, names: list[str]) -> np.ndarray:
    return np.ascontiguousarray(np.concatenate(select(columns, names), dtype=np.float32).reshape(len(names), -1).T)


def tree_settings(row_count: int) -> dict[str, Any]:
    return {
        "extra_trees": True,  # random thresholds give a smoother correction
        "num_leaves": int(np.clip(np.sqrt(row_count) / 5, 4, 48)),
        "max_depth": 8,
        "min_data_in_leaf": 10,
        "feature_fraction": 0.4,
        "lambda_l2": 10,
    }
