"""Fitting an engine, step by step."""

from dataclasses import replace

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.regions import fit_regions, sketch
from appraiser.engine.features.vectorizer import Corpus, Encoded, Vectorizer, fit_vectorizer
from appraiser.engine.learners import LEARNERS
from appraiser.engine.learners.protocol import Learner, OutOfFold, TrainingSet
from appraiser.engine.native.lapack import one_blas_thread
from appraiser.engine.native.sparse import chunks
from appraiser.engine.stack.classification import ClassificationStacker
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.folds import HeldOutRows, Holdout, holdouts, numbered, partial_copies
from appraiser.engine.stack.listings import Listings, titles_of
from appraiser.engine.stack.memory import check_memory
from appraiser.engine.stack.regression import RegressionStacker
from appraiser.engine.stack.stacker import BaseOutputs, Stacker
from appraiser.engine.stack.target import TargetScaler
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected, progress
from appraiser.runtime.threads import Executor, Threads, map_threads

FEWEST_ROWS = 10
#: The stackers of complete and of partial rows learn from at most this many, and fewer if there are many classes.
_MOST_STACKER_ROWS, _MOST_STACKER_OUTPUTS = (100_000, 8000), 10_000_000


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
) -> Engine:
    """Learn from String and Float64 columns, with the roles and the groups of duplicates that `curate` found.

    The learners' folds go to `pool`, if there is one. The rest runs here. `weights` are above zero.
    """
    _check(table, targets, task)
    random, columns = np.random.default_rng(seed), Columns.of(table, roles)
    scaler, values, outputs = TargetScaler.fit(targets, task)
    with progress("Weighing the columns"):
        order, cells = random.permutation(len(targets)), columns.read(table)
        vectorizer, hyperparameters = fit_vectorizer(
            cells.take(order), columns.is_category, outputs[order], groups[order], jobs
        )
        encoded = _encode(vectorizer, cells.take(order), False, jobs)
        regions, by_region = fit_regions(sketch(encoded.terms, vectorizer.positions(encoded.ranks)))
        order, encoded = order[by_region], encoded.take(by_region)
        products, twins = numbered(groups[order]), numbered(_with_identical_rows(groups, table)[order])
        cells, values, outputs = cells.take(order), values[order], outputs[order]
        copied, copies = partial_copies(cells, random)
        encoded = Encoded.joined([encoded, _encode(vectorizer, copies, True, jobs)])
        sources = np.concatenate([np.arange(cells.height), copied])
        ways = holdouts(products, twins, random)
        data = TrainingSet(
            encoded=encoded,
            targets=(values if scaler.labels else outputs[:, 0])[sources].astype(np.float32),
            groups=ways[0].groups[sources],
            weights=(np.ones(len(order)) if weights is None else weights[order] / weights.mean())[sources],
            outputs=outputs,
            corpus=Corpus(vectorizer, encoded.terms.head(cells.height)),
            regions=regions,
            hyperparameters=hyperparameters,
            seed=seed,
            jobs=jobs,
        )
    # The last fit is kept: in it, every network has seen a part of each product.
    learners, out_of_fold = zip(
        *(_fit_learners(replace(data, groups=way.groups[sources]), pool or Threads(jobs)) for way in ways), strict=True
    )
    with progress("Correcting and calibrating"):
        stackers = _fit_stackers(data, list(zip(ways, out_of_fold, strict=True)), sources, products, random)
    column_weights = vectorizer.column_weights(cells)
    most_missing = float(np.quantile(cells.missing_share(column_weights), 0.995)) + 0.02
    listings = Listings.of(
        titles_of(table, columns).gather(order), values, twins, cells, columns, vectorizer.vocabulary
    )
    return Engine(columns, scaler, data.corpus, listings, column_weights, most_missing, learners[-1], stackers)


def _check(table: pl.DataFrame, targets: np.ndarray, task: Task) -> None:
    if len(targets) < FEWEST_ROWS:
        raise AppraiserError(f"A model needs at least {FEWEST_ROWS} rows to learn from (n_samples={len(targets)}).")
    if not table.width:
        raise AppraiserError("There is no column to learn from besides the target.")
    if not task.has_classes and not task.is_usable(targets).all():
        raise AppraiserError('Prices must be above zero. Leave out the other rows, or choose the task "number".')
    if task.has_classes and (targets == targets[0]).all():
        raise AppraiserError("Every row has the same label, and one class is not enough to learn from.")
    check_memory(table, len(set(targets)) if task.has_classes else 1)


def _with_identical_rows(groups: np.ndarray, table: pl.DataFrame) -> np.ndarray:
    """Rows that are equal by chance, as in a table of a few categories, are still one to the learners."""
    rows = pl.DataFrame({"group": numbered(groups), "row": table.hash_rows()})
    return rows.select(pl.col("group").min().over("row")).to_series().to_numpy()


def _encode(vectorizer: Vectorizer, cells: Cells, is_partial: bool, jobs: int | None) -> Encoded:
    parts = [cells.take(rows) for rows in chunks(cells.height)]
    return Encoded.joined(map_threads(lambda part: vectorizer.encode(part, is_partial, is_training=True), parts, jobs))


def _fit_learners(data: TrainingSet, pool: Executor) -> tuple[list[Learner], list[OutOfFold]]:
    """All learners' folds share one queue. Those with the fewest, and so the longest, go first."""
    data.corpus.index  # noqa: B018  # built once, before it is shared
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


def _fit_stackers(
    data: TrainingSet,
    fits: list[tuple[Holdout, list[OutOfFold]]],
    sources: np.ndarray,
    products: np.ndarray,
    random: np.random.Generator,
) -> list[Stacker]:
    """One on the complete rows, and one on the partial copies. `sources` has the training row behind each of them."""
    kind = RegressionStacker if data.output_count == 1 else ClassificationStacker
    limits = np.minimum(_MOST_STACKER_ROWS, _MOST_STACKER_OUTPUTS // data.output_count)
    stackers: list[Stacker] = []
    for candidates, most in zip(np.split(np.arange(len(sources)), [data.height]), limits, strict=True):
        bases, held_out = [], []
        for way, learners in fits:
            if len(rows := np.sort(random.permutation(candidates[way.is_used[sources[candidates]]])[:most])):
                bases.append(BaseOutputs(data.encoded.take(rows), [learner.output(rows) for learner in learners]))
                held_out.append(
                    (data.targets[rows], data.weights[rows], products[sources[rows]], way.has_siblings[sources[rows]])
                )
        if bases:
            base = BaseOutputs.joined(bases) if len(bases) > 1 else bases[0]
            stackers.append(kind.fit(base, HeldOutRows(*map(np.concatenate, zip(*held_out, strict=True))), data.jobs))
    return stackers
