"""Whatever a predictor answered, as a number or a label that can be scored."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from appraiser.curate.tasks import Task

# Far beyond any real value, and small enough that sums of squared errors stay finite.
_LARGEST = 1e100


def _scalar(answer: Any) -> Any:
    """The value inside a NumPy scalar or an array of one, which is what `estimator.predict([row])` gives."""
    return answer.item() if isinstance(answer, np.ndarray | np.generic) and answer.size == 1 else answer


def read_number(answer: Any, task: Task) -> float:
    """The answer as a float, or NaN if it is no usable guess.

    >>> from appraiser.curate.tasks import PRICE
    >>> [read_number(answer, PRICE) for answer in (12, "3.5", 0, -1, None, "dear")]
    [12.0, 3.5, 0.0, nan, nan, nan]
    """
    try:
        number = float(_scalar(answer))
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if (0 if task.is_positive else -_LARGEST) <= number <= _LARGEST else math.nan


def read_numbers(answers: Iterable[Any], task: Task) -> np.ndarray:
    return np.array([read_number(answer, task) for answer in answers], dtype=float)


def label_reader(truth: Iterable[Any]) -> Callable[[Any], Any]:
    """A function from an answer to the label as the truth spells it, or to None if it is no label at all.

    >>> read = label_reader([True, False])
    >>> [read(answer) for answer in ("true", 0, "maybe", "", float("nan"))]
    [True, False, 'maybe', None, None]
    """
    labels = {label: label for label in map(_scalar, truth)}
    spellings = {_spelling(label): label for label in labels}

    def read(answer: Any) -> Any:
        answer = _scalar(answer)
        if not isinstance(answer, str | int | float) or not _spelling(answer):
            return None
        if isinstance(answer, float) and not math.isfinite(answer):
            return None
        return labels.get(answer, spellings.get(_spelling(answer), answer))

    return read


def read_labels(answers: Iterable[Any], truth: np.ndarray) -> np.ndarray:
    return np.array(list(map(label_reader(dict.fromkeys(truth)), answers)), dtype=object)


def _spelling(label: Any) -> str:
    return str(label).strip().casefold().removeprefix("+").removesuffix(".0")
