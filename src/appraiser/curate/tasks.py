"""What kind of thing a model predicts: a price, another number, or a label."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.formatting import clip, format_money, format_number, format_share


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]
    #: What one value is called in a message, and the target's column in a curated file.
    noun: ClassVar[str]
    #: The columns that a prediction adds to a row.
    outputs: ClassVar[tuple[str, ...]]
    #: The type of an array of targets.
    dtype: ClassVar[type]
    #: What `constant` is called, and what the mean of `losses` is.
    constant_name: ClassVar[str]
    loss_name: ClassVar[str]
    has_classes: ClassVar[bool] = False
    #: Only values above zero are real, and errors are relative.
    is_positive: ClassVar[bool] = False

    def to_scale(self, values: np.ndarray) -> np.ndarray:
        """To the scale on which models learn and errors are compared."""
        return np.asarray(values)

    def from_scale(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values)

    def effect(self, present: np.ndarray, absent: np.ndarray) -> np.ndarray:
        """What a reason does to an estimate, given the estimates with it and without it."""
        return present - absent

    def is_usable(self, numbers: Any) -> Any:
        """Whether a number, or each in an array or a series, can be a target."""
        return np.isfinite(numbers)

    def relative_losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        """`losses` as a reader is told them: for prices, as a share of the truth."""
        return self.losses(truth, guesses)

    def scaled_losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        """`losses` on the learning scale, where half the price is as bad as double."""
        return self.losses(self.to_scale(truth), self.to_scale(guesses))

    @abstractmethod
    def losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        """What each guess costs: the absolute error, or 1 for a wrong label."""

    @abstractmethod
    def constant(self, values: Iterable[Any]) -> Any:
        """The one guess with the least loss on these values."""

    @abstractmethod
    def format_value(self, value: Any, currency: str | None = None) -> str: ...

    @abstractmethod
    def format_effect(self, effect: float) -> str: ...


class NumberTask(Task):
    name = "number"
    noun = "value"
    outputs = ("estimate", "low", "high", "unfamiliar", "caution")
    dtype = float
    constant_name = "median"
    loss_name = "mean error"

    def losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        return np.abs(guesses - truth)

    def constant(self, values: Iterable[Any]) -> Any:
        return float(np.median(list(values)))

    def format_value(self, value: Any, currency: str | None = None) -> str:
        return format_number(value)

    def format_effect(self, effect: float) -> str:
        return ("+" if effect > 0 else "") + format_number(effect)


class PriceTask(NumberTask):
    name = noun = "price"
    is_positive = True

    def to_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log(values)  # not log1p, so that prices in lakh and in rupees give the same model

    def from_scale(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values)

    def effect(self, present: np.ndarray, absent: np.ndarray) -> np.ndarray:
        return present / absent - 1

    def is_usable(self, numbers: Any) -> Any:
        return np.isfinite(numbers) & (numbers > 0)

    def relative_losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        return self.losses(truth, guesses) / truth

    def format_value(self, value: Any, currency: str | None = None) -> str:
        return format_money(value, currency)

    def format_effect(self, effect: float) -> str:
        return f"×{1 + effect:,.1f}" if effect >= 2 else format_share(effect, sign="+")


class LabelTask(Task):
    name = noun = "label"
    outputs = ("estimate", "probability", "unfamiliar", "caution")
    dtype = object
    constant_name = "majority"
    loss_name = "mistakes"
    has_classes = True

    def losses(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        return np.asarray(guesses != truth, dtype=float)

    def constant(self, values: Iterable[Any]) -> Any:
        return statistics.mode(values)

    def format_value(self, value: Any, currency: str | None = None) -> str:
        return clip(value, 40)

    def format_effect(self, effect: float) -> str:
        """In points of the label's probability."""
        return f"{effect * 100:+.1f} points"


PRICE: Task = PriceTask()
NUMBER: Task = NumberTask()
LABEL: Task = LabelTask()


def task_named(name: str) -> Task:
    for task in (PRICE, NUMBER, LABEL):
        if task.name == name:
            return task
    raise AppraiserError(f"There is no task {name!r}. Choose price, number or label.")
