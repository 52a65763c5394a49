"""A fitted engine: cells are encoded, each learner predicts, and a stacker makes one answer of their outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeVar

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.vectorizer import Corpus
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import Batch, Learner
from appraiser.engine.native.sparse import chunks
from appraiser.engine.stack.intervals import check_level
from appraiser.engine.stack.listings import Listings
from appraiser.engine.stack.novelty import in_words
from appraiser.engine.stack.regression import RegressionStacker
from appraiser.engine.stack.seen import is_among, noting_seen
from appraiser.engine.stack.stacker import BaseOutputs, Prediction, Stacker
from appraiser.engine.stack.target import TargetScaler
from appraiser.engine.stack.uncertainty import Uncertainty
from appraiser.engine.stack.variants import is_known, title_hashes
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.threads import map_threads

Kind = TypeVar("Kind", bound=Learner)
_MANY_SALES = 5

#: A row is partial if it lacks this much more weight than all but a few training rows did.
_COMPLETE_SHARE, _MISSING_MARGIN = 0.995, 0.02


def most_missing(cells: Cells, column_weights: np.ndarray) -> float:
    shares = cells.missing_share(column_weights)
    return float(np.quantile(shares, _COMPLETE_SHARE) if len(shares) else 0) + _MISSING_MARGIN


@dataclass(frozen=True)
class Engine:
    columns: Annotated[Columns, Key("columns")]
    target: Annotated[TargetScaler, Key("target")]
    corpus: Corpus
    listings: Annotated[Listings, Key("rows")]
    column_weights: Annotated[np.ndarray, Key("columns/weights", "float64", "columns")]
    #: A row is partial if its empty cells weigh more than this.
    most_missing: Annotated[float, Key("columns/most_missing")]
    #: In order.
    title_hashes: Annotated[np.ndarray, Key("rows/title_hashes", "uint64", "titles", may_be_empty=False)]
    learners: list[Learner]
    #: For complete rows and, if there are several columns, for partial ones.
    stackers: list[Stacker]
    #: `most_missing` among rows that have a title. Those without lack so much that a bare title would pass as complete.
    most_missing_beside_title: Annotated[float | None, Key("columns/most_missing_beside_title")] = None

    @property
    def task(self) -> Task:
        return self.target.task

    @cached_property
    def classes(self) -> np.ndarray | None:
        return np.array(self.target.labels) if self.target.labels else None

    @cached_property
    def _has_many_sales(self) -> bool:
        return self.listings.sales is not None and bool(np.median(np.bincount(self.listings.groups)) >= _MANY_SALES)

    def learner(self, kind: type[Kind]) -> Kind:
        return next(learner for learner in self.learners if isinstance(learner, kind))

    def estimates(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        values = self.probabilities(features, jobs)
        return self.target.in_units(values[:, 0]) if self.classes is None else self.classes[values.argmax(axis=1)]

    def probabilities(self, features: pl.DataFrame, jobs: int | None = None) -> np.ndarray:
        return self.predict(self.columns.read(features), jobs=jobs).values

    def appraise(
        self,
        features: pl.DataFrame,
        level: float = 0.8,
        jobs: int | None = None,
        *,
        quantiles: Sequence[float] = (),
        expected: bool = False,
        cautions: pl.Series | None = None,
    ) -> pl.DataFrame:
        """The task's output columns, and then those asked for: `q10` for the quantile 0.1, and `expected` for the mean.

        `cautions` has, for rows that the caller knows to be unfamiliar, the cause.
        """
        check_level(level)
        if self.classes is not None and (len(quantiles) or expected):
            raise AppraiserError("Labels have no quantiles or expected value.")
        cells = self.columns.read(features)
        is_partial = self.is_partial(cells)
        values, errors, is_variant, novelty = self.predict(cells, is_partial, jobs)
        causes = pl.Series(in_words(novelty, self.columns, self.corpus.vectorizer), dtype=pl.String)
        causes = causes if cautions is None else cautions.cast(pl.String).fill_null(causes)
        is_unfamiliar, asked = causes.is_not_null().to_numpy(), {}
        if self.classes is not None:
            outputs = [self.classes[values.argmax(axis=1)], values.max(axis=1)]
        else:
            intervals = [stacker.intervals for stacker in self.stackers if isinstance(stacker, RegressionStacker)]
            uncertainty = Uncertainty(
                intervals,
                self.target,
                values[:, 0],
                errors,
                is_partial,
                is_variant,
                is_unfamiliar,
                self._has_many_sales,
            )
            outputs = [self.target.in_units(values[:, 0]), *uncertainty.range(level)]
            asked = {f"q{100 * share:g}": uncertainty.quantile(share) for share in quantiles}
            asked |= {"expected": uncertainty.mean()} if expected else {}
        causes = noting_seen(causes, is_among(self.listings.hashes, cells))
        columns = dict(zip(self.task.outputs, [*outputs, is_unfamiliar, causes], strict=True))
        return pl.DataFrame(columns | asked, nan_to_null=True)

    def is_partial(self, cells: Cells) -> np.ndarray:
        """Whether each row lacks much more than training rows did."""
        bar = np.where(cells.is_filled[:, 0], self.most_missing_beside_title or self.most_missing, self.most_missing)
        return (cells.missing_share(self.column_weights) > bar) & (len(self.stackers) > 1)

    def predict(self, cells: Cells, is_partial: np.ndarray | None = None, jobs: int | None = None) -> Prediction:
        """No step looks at more than one row, so a row's prediction never depends on the rest of the batch."""
        partial = self.is_partial(cells) if is_partial is None else is_partial
        height, outputs = cells.height, max(len(self.target.labels), 1)
        whole = Prediction(
            np.empty((height, outputs)), np.empty(height), np.empty(height, bool), np.empty(height, np.int64)
        )

        def predict_rows(rows: np.ndarray) -> None:
            for column, part in zip(whole, self._predict(cells.take(rows), bool(partial[rows[0]])), strict=True):
                column[rows] = part

        kinds = np.flatnonzero(~partial), np.flatnonzero(partial)
        map_threads(predict_rows, [rows[part] for rows in kinds if len(rows) for part in chunks(len(rows))], jobs)
        return whole._replace(values=self.target.clip(whole.values))

    def _predict(self, cells: Cells, is_partial: bool) -> Prediction:
        encoded = self.corpus.vectorizer.encode(cells, is_partial)
        outputs = [learner.predict(Batch(encoded, is_partial, self.corpus, cells)) for learner in self.learners]
        return self.stackers[is_partial].predict(
            BaseOutputs(encoded, outputs, is_known(title_hashes(cells), self.title_hashes))
        )
