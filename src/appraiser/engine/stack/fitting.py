"""Fitting an engine, step by step."""

from dataclasses import replace

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Columns
from appraiser.engine.learners import LEARNERS
from appraiser.engine.learners.protocol import Learner, OutOfFold, TrainingSet
from appraiser.engine.native.lapack import one_blas_thread
from appraiser.engine.pretrained.embeddings import Embeddings
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.engine.stack.engine import Assessment, Engine, OutOfFoldEngine, most_missing
from appraiser.engine.stack.listings import Listings, Sales, titles_of
from appraiser.engine.stack.memory import check_memory
from appraiser.engine.stack.stacking import fit_stackers
from appraiser.engine.stack.training_rows import TrainingRows, prepare_rows
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected, progress
from appraiser.runtime.threads import Executor, Threads

FEWEST_ROWS = 10


@one_blas_thread()
def fit_engine(
    table: pl.DataFrame,
    targets: np.ndarray,
    task: Task,
    roles: dict[str, str],
    groups: np.ndarray,
    seed: int = 0,
    jobs: int | None = None,
    pool: Executor | None = None,
    weights: np.ndarray | None = None,
    sales: Sales | None = None,
    encoder: Encoder | None = None,
    out_of_fold: bool = False,
) -> Engine:
    """Learn from String and Float64 columns, with the roles and the groups of duplicates that `curate` found.

    The learners' folds go to `pool`, if there is one. The rest runs here. `weights` are above zero.
    With `out_of_fold` the result is an `OutOfFoldEngine`.
    """
    _check(table, targets, task)
    random, columns = np.random.default_rng(seed), Columns.of(table, roles)
    with progress("Weighing the columns"):
        rows = prepare_rows(table, columns, targets, task, groups, weights, random, seed, jobs, out_of_fold)
    corpus, listings = rows.data.corpus, _listings(table, columns, rows, sales)
    column_weights = corpus.vectorizer.column_weights(rows.cells)
    if encoder and columns.texts:
        embeddings = Embeddings.of(encoder, rows.cells, rows.copies, rows.scaler.labels, jobs)
        rows = rows._replace(data=replace(rows.data, embeddings=embeddings))
    fits = []
    for holdout in rows.holdouts:  # the last one's learners are kept: in it, every network sees a part of each product
        learners, outputs = _fit_learners(replace(rows.data, groups=holdout.groups), pool or Threads(jobs))
        fits.append((holdout, outputs))
    with progress("Correcting and calibrating"):
        stacked = fit_stackers(rows, fits, random, uses_every_row=out_of_fold)
    engine = Engine(
        columns=columns,
        target=rows.scaler,
        corpus=corpus,
        listings=listings,
        column_weights=column_weights,
        most_missing=most_missing(rows.cells, column_weights),
        most_missing_beside_title=most_missing(rows.cells.take(rows.cells.is_filled[:, 0]), column_weights),
        title_hashes=np.unique(rows.title_hashes),
        learners=learners,
        stackers=[stacker for stacker, _ in stacked],
    )
    if not out_of_fold:
        return engine
    in_table_order = np.argsort(rows.order)
    return OutOfFoldEngine(**vars(engine), out_of_fold=Assessment(*(each[in_table_order] for each in stacked[0][1])))


def _check(table: pl.DataFrame, targets: np.ndarray, task: Task) -> None:
    if task.has_classes and len(targets) > 1 and (targets == targets[0]).all():
        raise AppraiserError("Every row has the same label, and one class is not enough to learn from.")
    if len(targets) < FEWEST_ROWS:
        raise AppraiserError(f"A model needs at least {FEWEST_ROWS} rows to learn from (n_samples={len(targets)}).")
    if not table.width:
        raise AppraiserError("There is no column to learn from besides the target.")
    if not task.has_classes and not task.is_usable(targets).all():
        raise AppraiserError('Prices must be above zero. Leave out the other rows, or choose the task "number".')
    check_memory(table, len(set(targets)) if task.has_classes else 1)


def _listings(table: pl.DataFrame, columns: Columns, rows: TrainingRows, sales: Sales | None) -> Listings:
    titles, sales = titles_of(table, columns).gather(rows.order), sales.take(rows.order) if sales else None
    trend_ranks = rows.data.encoded.ranks[: len(table), rows.trends.quantities] if rows.trends else None
    vocabulary = rows.data.corpus.vectorizer.vocabulary
    return Listings.of(titles, rows.values, rows.twins, rows.cells, columns, vocabulary, sales, trend_ranks)


def _fit_learners(data: TrainingSet, pool: Executor) -> tuple[list[Learner], list[OutOfFold]]:
    """All learners' folds share one queue. Those with the fewest, and so the longest, go first."""
    data.corpus.hybrid_index  # noqa: B018  # built once, before it is shared
    folds = {kind: own for kind in LEARNERS if (own := kind.folds(data))}
    queue = [(kind, fold) for kind in sorted(folds, key=lambda kind: len(folds[kind])) for fold in folds[kind]]
    fits = collected(pool.map(_fit_fold, queue, data), "Training the learners", len(queue))
    learners, out_of_fold = [], dict[str, OutOfFold]()
    for kind in folds:
        own = [fit for (owner, _), fit in zip(queue, fits, strict=True) if owner is kind]
        learner, out_of_fold[kind.key] = kind.from_folds(data, own, out_of_fold)
        learners.append(learner)
    return learners, list(out_of_fold.values())


@one_blas_thread()
def _fit_fold(data: TrainingSet, piece: tuple[type[Learner], object]) -> object:
    kind, fold = piece
    return kind.fit_fold(data, fold)
