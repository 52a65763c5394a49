"""Training an engine, step by step."""

from typing import Any

import numpy as np
import polars as pl

from appraiser.curate.duplicates import find_groups
from appraiser.curate.tasks import Task
from appraiser.engine.arrays import chunks
from appraiser.engine.cells import Cells, Columns
from appraiser.engine.core import Engine, Route, Scale
from appraiser.engine.course import make_course, numbered
from appraiser.engine.familiarity import Familiarity
from appraiser.engine.features import Features, learn_features
from appraiser.engine.heads import learn_label_head, learn_number_head
from appraiser.engine.index import Terms
from appraiser.engine.lapack import one_blas_thread
from appraiser.engine.listings import Listings, titles_of
from appraiser.engine.memory import check_memory
from appraiser.engine.recipes import Recipe, recipe_for
from appraiser.engine.regions import SKETCH_WIDTH, learn_regions, sketch
from appraiser.engine.teaching import Taught, teach
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import progress
from appraiser.runtime.threads import Executor, Threads, map_threads

FEWEST_ROWS = 10
#: The heads of complete and of partial rows learn from at most this many, and fewer if there are many classes.
_MOST_HEAD_ROWS, _MOST_HEAD_OUTPUTS = (100_000, 8000), 10_000_000


def train(
    features: pl.DataFrame,
    targets: np.ndarray,
    task: Task,
    *,
    groups: np.ndarray | None = None,
    seed: int = 0,
    jobs: int | None = None,
    pool: Executor | None = None,
) -> Engine:
    """Learn from String and Float64 columns. Rows that share a group are duplicates; by default they are found.

    The learners' folds and regions go to `pool`, if there is one. The rest runs here.
    """
    _check(features, targets, task)
    recipe = recipe_for(task, len(targets))
    if groups is None:  # a product's variants share its price, but reviews that open alike need not share a label
        groups = np.arange(len(targets)) if task.has_classes else find_groups(_roles(features), features)
    groups = _with_identical_rows(groups, features)
    with one_blas_thread():
        return _train(features, targets, groups, task, recipe, seed, jobs, pool or Threads(jobs))


def _check(features: pl.DataFrame, targets: np.ndarray, task: Task) -> None:
    if len(targets) < FEWEST_ROWS:
        raise AppraiserError(f"A model needs at least {FEWEST_ROWS} rows to learn from (n_samples={len(targets)}).")
    if not features.width:
        raise AppraiserError("There is no column to learn from besides the target.")
    if task.is_positive and targets.min() <= 0:
        raise AppraiserError('Prices must be above zero. Leave out the other rows, or choose the task "number".')
    if task.has_classes and (targets == targets[0]).all():
        raise AppraiserError("Every row has the same label, and one class is not enough to learn from.")
    check_memory(features, len(set(targets)) if task.has_classes else 1)


def _roles(features: pl.DataFrame) -> dict[str, str]:
    def role(column: pl.Series) -> str:
        if column.dtype != pl.String:
            return "number"
        return "text" if column.n_unique() > 0.3 * len(column) else "category"

    return {column.name: role(column) for column in features}


def _with_identical_rows(groups: np.ndarray, features: pl.DataFrame) -> np.ndarray:
    """Rows that are equal by chance, as in a table of a few categories, are still one to the learners."""
    rows = pl.DataFrame({"group": numbered(groups), "row": features.hash_rows()})
    return rows.select(pl.col("group").min().over("row")).to_series().to_numpy()


def _train(
    table: pl.DataFrame,
    targets: np.ndarray,
    groups: np.ndarray,
    task: Task,
    recipe: Recipe,
    seed: int,
    jobs: int | None,
    pool: Executor,
) -> Engine:
    random, columns = np.random.default_rng(seed), Columns.of(table)
    labels, scale, exact, outputs = _standardise(targets, task)
    order = random.permutation(len(targets))
    with progress("Weighing the columns"):
        cells = columns.read(table)
        features, strengths = learn_features(cells.take(order), outputs[order], recipe, jobs)
        regions, by_region = learn_regions(_sketches(features, cells.take(order), jobs))
        order = order[by_region]
        cells, exact, outputs, groups = cells.take(order), exact[order], outputs[order], numbered(groups[order])
        course = make_course(features, cells, outputs, exact if labels else outputs[:, 0], groups, random, jobs)
    taught = teach(course, features, regions, strengths, recipe, seed, pool)
    with progress("Correcting and calibrating"):
        by_route = np.split(np.arange(len(course.targets)), [cells.height])
        limits = np.minimum(_MOST_HEAD_ROWS, _MOST_HEAD_OUTPUTS // outputs.shape[1])
        chosen = [np.sort(random.permutation(rows)[:most]) for rows, most in zip(by_route, limits, strict=True)]
        routes = [_learn_route(task, taught, rows, jobs) for rows in chosen if len(rows)]
    weights = features.column_weights(cells)
    most_missing = float(np.quantile((~cells.is_filled * weights).sum(axis=1), 0.995)) + 0.02
    listings = Listings.of(titles_of(table, columns).gather(order), exact, groups)
    return Engine(
        task.name, columns, labels, scale, taught.learners, routes, weights, most_missing, listings, taught.losses
    )


def _learn_route(task: Task, taught: Taught, rows: np.ndarray, jobs: int | None) -> Route:
    learn_head, course = learn_label_head if task.has_classes else learn_number_head, taught.room.course
    held_out = taught.opinions(rows, jobs)
    return Route(learn_head(held_out, course.targets[rows], course.groups[rows], jobs), Familiarity.of(held_out))


def _standardise(targets: np.ndarray, task: Task) -> tuple[list[Any], Scale, np.ndarray, np.ndarray]:
    """The labels, the scale, each row's number or class number, and its outputs with a variance of about 1."""
    if task.has_classes:
        labels, numbers = np.unique(targets, return_inverse=True)
        indicators = (numbers[:, None] == np.arange(len(labels))).astype(np.float32)
        indicators -= indicators.mean(axis=0)
        return labels.tolist(), Scale(), numbers, indicators / indicators.std()
    scaled = _reined_in(task.to_scale(targets.astype(np.float64)))
    mean, deviation = float(scaled.mean()), float(scaled.std()) if np.ptp(scaled) else 0.0
    # Rounding leaves the very same numbers whatever the currency's unit.
    standardised = (np.round((scaled - mean) / (deviation or np.inf) * 4096) / 4096).astype(np.float32) + 0
    scale = Scale(mean, deviation, float(standardised.min()), float(standardised.max()))
    return [], scale, targets, standardised[:, None]


def _reined_in(values: np.ndarray) -> np.ndarray:
    """One wild value, such as 999999999 for "unknown", must not squeeze all the others together."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return values.clip(low - 10 * (high - low), high + 10 * (high - low)) if high > low else values


def _sketches(features: Features, cells: Cells, jobs: int | None) -> np.ndarray:
    sketches = np.empty((cells.height, SKETCH_WIDTH + len(features.position_scales)), np.float32)

    def fill(rows: slice) -> None:
        encoded = features.encode(cells.take(rows))
        sketches[rows] = sketch(Terms.of(encoded.rows), features.positions(encoded.ranks))

    map_threads(fill, chunks(cells.height), jobs)
    return sketches
