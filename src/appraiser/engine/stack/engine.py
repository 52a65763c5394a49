"""A fitted engine: cells are encoded, each learner predicts, and a stacker makes one answer of their outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.vectorizer import Corpus
from appraiser.engine.keys import Key
from appraiser.engine.learners.protocol import Batch, Learner, in_row_order
from appraiser.engine.native.sparse import batches
from appraiser.engine.stack.intervals import check_level
from appraiser.engine.stack.listings import Listings
from appraiser.engine.stack.novelty import Familiarity, in_words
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


class Assessment(NamedTuple):
    """A `Prediction`, and what tells how far to trust it."""

    values: np.ndarray
    expected_errors: np.ndarray
    is_variant: np.ndarray
    #: Why each row is unlike the training rows, as a code of `novelty`; 0 if it is not.
    novelty: np.ndarray
    is_partial: np.ndarray
    #: Whether it was a training row.
    is_seen: np.ndarray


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
        def of_batch(rows: slice) -> np.ndarray:
            return self.values(self.columns.read(features, rows))

        return np.concatenate(map_threads(of_batch, batches(len(features)), jobs))

    def appraise(
        self,
        features: pl.DataFrame,
        level: float = 0.8,
        jobs: int | None = None,
        *,
        quantiles: Sequence[float] = (),
        expected: bool = False,
        cautions: pl.Series | None = None,
        times: np.ndarray | None = None,
    ) -> pl.DataFrame:
        """The task's output columns, and then those asked for: `q10` for the quantile 0.1, and `expected` for the mean.

        `cautions` has, for rows that the caller knows to be unfamiliar, the cause. `times` is as in `assess`.
        """
        check_level(level)
        if self.classes is not None and (len(quantiles) or expected):
            raise AppraiserError("Labels have no quantiles or expected value.")
        values, errors, is_variant, novelty, is_partial, is_seen = self.assess(features, jobs, times)
        causes = self.causes(novelty, cautions)
        is_unfamiliar, asked = causes.is_not_null().to_numpy(), {}
        if self.classes is not None:
            outputs = [self.classes[values.argmax(axis=1)], values.max(axis=1)]
        else:
            intervals = [stacker.intervals for stacker in self.stackers if isinstance(stacker, RegressionStacker)]
            rows = values[:, 0], errors, is_partial, is_variant, is_unfamiliar
            uncertainty = Uncertainty(intervals, self.target, *rows, self._has_many_sales)
            outputs = [self.target.in_units(values[:, 0]), *uncertainty.range(level)]
            asked = uncertainty.columns(quantiles, expected)
        columns = dict(zip(self.task.outputs, [*outputs, is_unfamiliar, noting_seen(causes, is_seen)], strict=True))
        return pl.DataFrame(columns | asked, nan_to_null=True)

    def causes(self, novelty: np.ndarray, cautions: pl.Series | None) -> pl.Series:
        """Why each row is unfamiliar, in words, and null if it is not. The caller's `cautions` come first."""
        causes = pl.Series(in_words(novelty, self.columns, self.corpus.vectorizer), dtype=pl.String)
        return causes if cautions is None else cautions.cast(pl.String).fill_null(causes)

    def assess(self, features: pl.DataFrame, jobs: int | None = None, times: np.ndarray | None = None) -> Assessment:
        """A dated model knows a training row by its time too."""

        def of_kind(cells: Cells, is_partial: bool) -> tuple[np.ndarray, ...]:
            base, stacker = self._base_outputs(cells, is_partial), self.stackers[is_partial]
            familiarity = Familiarity.of(self.corpus.vectorizer, cells, base.encoded, base.nearest, is_training=False)
            return *self._stacked(base, is_partial), stacker.novelty.causes(familiarity)

        def of_batch(rows: slice) -> tuple[np.ndarray, ...]:
            cells = self.columns.read(features, rows)
            is_seen = is_among(self.listings.hashes, cells, None if times is None else times[rows])
            return *_by_kind(of_kind, cells, is_partial := self.is_partial(cells)), is_partial, is_seen

        return Assessment(*map(np.concatenate, zip(*map_threads(of_batch, batches(len(features)), jobs), strict=True)))

    def is_partial(self, cells: Cells) -> np.ndarray:
        """Whether each row lacks much more than training rows did."""
        is_filled = cells.is_filled
        if len(self.stackers) == 1 or is_filled.all():
            return np.zeros(cells.height, bool)
        bar = np.where(is_filled[:, 0], self.most_missing_beside_title or self.most_missing, self.most_missing)
        return cells.missing_share(self.column_weights) > bar

    def values(self, cells: Cells, is_partial: np.ndarray | None = None) -> np.ndarray:
        """Those of a `Prediction`, for one batch."""

        def of_kind(cells: Cells, is_partial: bool) -> Prediction:
            return self._stacked(self._base_outputs(cells, is_partial), is_partial)

        return _by_kind(of_kind, cells, self.is_partial(cells) if is_partial is None else is_partial)[0]

    def _base_outputs(self, cells: Cells, is_partial: bool) -> BaseOutputs:
        """No step looks at more than one row, so a row's prediction never depends on the rest of the batch."""
        encoded = self.corpus.vectorizer.encode(cells, is_partial)
        outputs = [learner.predict(Batch(encoded, is_partial, self.corpus, cells)) for learner in self.learners]
        return BaseOutputs(encoded, outputs, is_known(title_hashes(cells), self.title_hashes))

    def _stacked(self, base: BaseOutputs, is_partial: bool) -> Prediction:
        values, errors, is_variant = self.stackers[is_partial].predict(base)
        return Prediction(self.target.clip(values), errors, is_variant)


@dataclass(frozen=True, kw_only=True)
class OutOfFoldEngine(Engine):
    """It answers for its own training table alone, row for row, from fits that never saw each row's product."""

    out_of_fold: Assessment

    def assess(self, features: pl.DataFrame, jobs: int | None = None, times: np.ndarray | None = None) -> Assessment:
        assert len(features) == len(self.out_of_fold.values)
        return self.out_of_fold


def _by_kind(
    work: Callable[[Cells, bool], Sequence[np.ndarray]], cells: Cells, is_partial: np.ndarray
) -> Sequence[np.ndarray]:
    """The arrays that `work` gives for the complete rows and for the partial ones, in the rows' order."""
    if np.count_nonzero(is_partial) in (0, len(is_partial)):
        return work(cells, bool(is_partial[:1].any()))
    parts = [work(cells.take(is_partial == kind), kind) for kind in (False, True)]
    return [in_row_order(columns, is_partial) for columns in zip(*parts, strict=True)]
