"""One predictor's guess at one row, scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from appraiser.curate.tasks import Task
from appraiser.evaluation.guesses import label_reader, read_number
from appraiser.evaluation.metrics import Margin, squared_log_errors

COLOURS = ("green", "yellow", "red")


class ScoredRow(NamedTuple):
    title: str
    truth: Any
    guess: Any = None
    #: The absolute error, or the 0-1 loss of a label.
    error: float | None = None
    sle: float | None = None
    colour: str = "red"
    #: Why there is no guess.
    failure: str | None = None


@dataclass(frozen=True)
class RowScorer:
    task: Task
    truth: Sequence[Any]
    titles: Sequence[str]
    green: Margin
    yellow: Margin

    def __call__(self, row: int, answer: Any, error: str | None = None) -> ScoredRow:
        title, truth, guess = self.titles[row], self.truth[row], self._read(answer)
        if guess is None or guess != guess:
            return ScoredRow(
                title, truth, error=1 if self.task.has_classes else None, failure=error or f"answered {answer!r:.60}"
            )
        if self.task.has_classes:
            return ScoredRow(title, truth, guess, int(guess != truth), colour="green" if guess == truth else "red")
        colour = "green" if self.green.holds(truth, guess) else "yellow" if self.yellow.holds(truth, guess) else "red"
        sle = float(squared_log_errors(truth, guess)) if truth >= 0 else None
        return ScoredRow(title, truth, guess, abs(guess - truth), sle, colour)

    @cached_property
    def _read(self) -> Callable[[Any], Any]:
        return label_reader(self.truth) if self.task.has_classes else partial(read_number, task=self.task)
