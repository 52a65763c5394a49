"""A fitted engine: cells are encoded, each learner predicts, and a stacker makes one answer of their outputs."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, TypeVar

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.vectorizer import Corpus
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import Batch, Learner
from appraiser.engine.native.sparse import chunks
from appraiser.engine.stack.intervals import rows_needed
from appraiser.engine.stack.listings import Listings
from appraiser.engine.stack.novelty import in_words
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker
from appraiser.engine.stack.target import TargetScaler
from appraiser.runtime.progress import log
from appraiser.runtime.threads import map_threads

Kind = TypeVar("Kind", bound=Learner)


@dataclass(frozen=True)
class Engine:
    columns: Annotated[Columns, Key("columns")]
    target: Annotated[TargetScaler, Key("target")]
    corpus: Corpus
    listings: Annotated[Listings, Key("rows")]
    column_weights: Annotated[np.ndarray, Key("columns/weights", "float64", "columns")]
    #: A row is partial if its empty cells weigh more than this.
    most_missing: Annotated[float, Key("columns/most_missing")]
    learners: list[Learner]
    #: For complete rows and, if there are several columns, for partial ones.
    stackers: list[Stacker]

    @property
    def task(self) -> Task:
        return self.target.task

    @cached_property
    def classes(self) -> np.ndarray | None:
        return np.array(self.target.labels) if self.target.labels else None

    def learner(self, kind: type[Kind]) -> Kind:
        return next(learner for learner in self.learners if isinstance(learner, kind))

    def estimates(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        values = self.probabilities(features, jobs)
        return self.target.in_units(values[:, 0]) if self.classes is None else self.classes[values.argmax(axis=1)]

    def probabilities(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        return self.predict(self.columns.read(features), jobs=jobs).values

    def appraise(self, features: pl.DataFrame, level: float = 0.8, jobs: int | None = None) -> pl.DataFrame:
        """The task's output columns. Where the training rows were too few for a range, its ends are null."""
        needed = rows_needed(level)
        values, half_widths, causes = self.predict(self.columns.read(features), level, jobs=jobs)
        if self.classes is not None:
            outputs = [self.classes[values.argmax(axis=1)], values.max(axis=1)]
        else:
            outputs = [self.target.in_units(values[:, 0] + offset) for offset in (0, -half_widths, half_widths)]
            if np.isnan(half_widths).any():
                _explain_missing_range(level, needed, len(self.listings.values))
        cautions = pl.Series(in_words(causes, self.columns), dtype=pl.String)
        return pl.DataFrame(
            dict(zip(self.task.outputs, [*outputs, causes > 0, cautions], strict=True)), nan_to_null=True
        )

    def is_partial(self, cells: Cells) -> np.ndarray:
        """Whether each row lacks much more than training rows did."""
        return (cells.missing_share(self.column_weights) > self.most_missing) & (len(self.stackers) > 1)

    def predict(
        self, cells: Cells, level: float = 0.8, is_partial: np.ndarray | None = None, jobs: int | None = None
    ) -> Prediction:
        """No step looks at more than one row, so a row's prediction never depends on the rest of the batch."""
        partial = self.is_partial(cells) if is_partial is None else is_partial
        height, outputs = cells.height, max(len(self.target.labels), 1)
        whole = Prediction(np.empty((height, outputs)), np.empty(height), np.empty(height, np.int64))

        def predict_rows(rows: np.ndarray) -> None:
            for column, part in zip(whole, self._predict(cells.take(rows), bool(partial[rows[0]]), level), strict=True):
                column[rows] = part

        kinds = np.flatnonzero(~partial), np.flatnonzero(partial)
        map_threads(predict_rows, [rows[part] for rows in kinds if len(rows) for part in chunks(len(rows))], jobs)
        return whole._replace(values=self.target.clip(whole.values))

    def _predict(self, cells: Cells, is_partial: bool, level: float) -> Prediction:
        encoded = self.corpus.vectorizer.encode(cells, is_partial)
        outputs = [learner.predict(Batch(encoded, is_partial, self.corpus)) for learner in self.learners]
        return self.stackers[is_partial].predict(BaseOutputs(encoded, outputs), level)


@cache
def _explain_missing_range(level: float, needed: int, had: int) -> None:
    log.warning(f"There is no {100 * level:g}% range: it needs {needed:,} training rows, and this model had {had:,}.")
