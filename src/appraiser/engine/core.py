"""A trained engine: from rows of text and numbers to estimates, ranges and probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task, task_named
from appraiser.engine.arrays import Array, chunks
from appraiser.engine.cells import Cells, Columns
from appraiser.engine.familiarity import Familiarity
from appraiser.engine.heads import LabelHead, NumberHead
from appraiser.engine.learners import Learners
from appraiser.engine.listings import Listings
from appraiser.engine.ranges import rows_needed
from appraiser.runtime.progress import log
from appraiser.runtime.threads import map_threads

#: Estimates stay within this many standard deviations of the training targets' extremes.
_OVERSHOOT = 0.5


class Scale(NamedTuple):
    """The mean and deviation of the training targets on the task's scale, and their extremes once standardised."""

    mean: float = 0.0
    deviation: float = 1.0
    lowest: float = 0.0
    highest: float = 0.0


@dataclass(frozen=True)
class Route:
    """How rows are answered. Rows that lack much more than training rows did have a route of their own."""

    head: NumberHead | LabelHead
    familiarity: Familiarity


class Answers(NamedTuple):
    #: As [row, output]: a standardised estimate, or each class's probability.
    values: np.ndarray
    #: Half the width of the range, standardised.
    reaches: np.ndarray
    is_unfamiliar: np.ndarray


@dataclass(frozen=True)
class Engine:
    task_name: str
    columns: Columns
    labels: list[Any]
    scale: Scale
    learners: Learners
    #: For complete rows and, if there are several columns, for partial ones.
    routes: list[Route]
    column_weights: Annotated[np.ndarray, Array("float64", "columns")]
    #: A row is partial if its empty cells weigh more than this.
    most_missing: float
    listings: Listings
    losses: Annotated[np.ndarray, Array("float64", "epochs 2")]

    @property
    def task(self) -> Task:
        return task_named(self.task_name)

    @cached_property
    def classes(self) -> np.ndarray | None:
        return np.array(self.labels) if self.labels else None

    def estimates(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        values = self.answer(self.columns.read(features), jobs=jobs).values
        return self.in_units(values[:, 0]) if self.classes is None else self.classes[values.argmax(axis=1)]

    def probabilities(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        return self.answer(self.columns.read(features), jobs=jobs).values

    def appraise(self, features: pl.DataFrame, level: float = 0.8, jobs: int | None = None) -> pl.DataFrame:
        """The task's output columns. Where the training rows were too few for a range, its ends are null."""
        needed = rows_needed(level)
        values, reaches, is_unfamiliar = self.answer(self.columns.read(features), level, jobs=jobs)
        if self.classes is not None:
            outputs = [self.classes[values.argmax(axis=1)], values.max(axis=1)]
        else:
            outputs = [self.in_units(values[:, 0] + offset) for offset in (0, -reaches, reaches)]
            if np.isnan(reaches).any():
                _explain_missing_range(level, needed, len(self.listings.values))
        return pl.DataFrame(dict(zip(self.task.outputs, [*outputs, is_unfamiliar], strict=True)), nan_to_null=True)

    def in_units(self, standardised: np.ndarray) -> np.ndarray:
        return self.task.from_scale(self.scale.mean + self.scale.deviation * standardised)

    def route_numbers(self, cells: Cells) -> np.ndarray:
        missing = (~cells.is_filled * self.column_weights).sum(axis=1)
        return np.minimum(missing > self.most_missing, len(self.routes) - 1)

    def answer(
        self, cells: Cells, level: float = 0.8, routes: np.ndarray | None = None, jobs: int | None = None
    ) -> Answers:
        """No step looks at more than one row, so a row's answer never depends on the rest of the batch."""
        routes = self.route_numbers(cells) if routes is None else routes
        height = cells.height
        answers = Answers(np.empty((height, max(len(self.labels), 1))), np.zeros(height), np.empty(height, bool))

        def answer_batch(batch: tuple[int, np.ndarray]) -> None:
            number, rows = batch
            route, encoded = self.routes[number], self.learners.features.encode(cells.take(rows), is_partial=number > 0)
            opinions = self.learners.opinions(encoded, is_partial=number > 0)
            answers.is_unfamiliar[rows] = route.familiarity.is_strange(opinions)
            if isinstance(route.head, LabelHead):
                answers.values[rows] = route.head.probabilities(opinions)
            else:
                estimates, spreads = route.head.estimates(opinions)
                answers.values[rows, 0] = estimates.clip(
                    self.scale.lowest - _OVERSHOOT, self.scale.highest + _OVERSHOOT
                )
                answers.reaches[rows] = spreads * route.head.ranges.multiple(level)

        map_threads(answer_batch, _batches(routes), jobs)
        return answers


@cache
def _explain_missing_range(level: float, needed: int, had: int) -> None:
    log.warning(f"There is no {100 * level:g}% range: it needs {needed:,} training rows, and this model had {had:,}.")


def _batches(routes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for route in (0, 1):
        if len(rows := np.flatnonzero(routes == route)):
            yield from ((route, rows[part]) for part in chunks(len(rows)))
