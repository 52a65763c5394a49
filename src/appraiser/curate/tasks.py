"""What kind of thing a model predicts: a price, another number, or a label."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from appraiser.runtime.errors import AppraiserError


@dataclass(frozen=True)
class Task:
    name: str
    has_classes: bool
    #: Only values above zero are real, and errors are relative.
    is_positive: bool
    #: The columns that a prediction adds to a row.
    outputs: tuple[str, ...]
    #: To the scale on which models learn and errors are compared, and back.
    to_scale: Callable[[np.ndarray], np.ndarray] = field(default=np.asarray, repr=False, compare=False)
    from_scale: Callable[[np.ndarray], np.ndarray] = field(default=np.asarray, repr=False, compare=False)


_RANGED = ("estimate", "low", "high", "unfamiliar")

# log rather than log1p, so that prices in lakh and in rupees give the same model.
PRICE = Task("price", has_classes=False, is_positive=True, outputs=_RANGED, to_scale=np.log, from_scale=np.exp)
NUMBER = Task("number", has_classes=False, is_positive=False, outputs=_RANGED)
LABEL = Task("label", has_classes=True, is_positive=False, outputs=("estimate", "probability", "unfamiliar"))


def task_named(name: str) -> Task:
    for task in (PRICE, NUMBER, LABEL):
        if task.name == name:
            return task
    raise AppraiserError(f"There is no task {name!r}. Choose price, number or label.")
