"""Training an engine, step by step."""

from typing import Any

import numpy as np
import polars as pl
import scipy.linalg  # noqa: F401  # loads the BLAS that `train` limits
from threadpoolctl import threadpool_limits

from appraiser.engine.arrays import chunks
from appraiser.engine.cells import Cells, Columns
from appraiser.engine.core import Engine, Route, Scale
from appraiser.engine.familiarity import Familiarity
from appraiser.engine.features import Features, joined, learn_features
from appraiser.engine.heads import learn_label_head, learn_number_head
from appraiser.engine.index import Terms
from appraiser.engine.learners import Opinions
from appraiser.engine.lessons import Course, Lessons
from appraiser.engine.listings import Listings, titles_of
from appraiser.engine.memory import check_memory
from appraiser.engine.recipes import Recipe, recipe_for
from appraiser.engine.regions import SKETCH_WIDTH, learn_regions, sketch
from appraiser.errors import AppraiserError
from appraiser.progress import progress
from appraiser.tasks import Task
from appraiser.threads import map_threads

FEWEST_ROWS = 10
#: A head learns from at most this many rows, and fewer if there are many classes.
_MOST_HEAD_ROWS, _MOST_HEAD_OUTPUTS = 200_000, 10_000_000
#: Every row gets a partial copy up to this many rows, and a fifth of them beyond.
_FEWEST_COPIES = 20_000
_TITLE_ONLY_SHARE = 0.65
#: Among many identical rows, the mean of all but one gives that one away. So they are held out in pieces.
_MOST_PIECES = 12


def train(
    features: pl.DataFrame,
    targets: np.ndarray,
    task: Task,
    *,
    groups: np.ndarray | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Engine:
    """Learn from String and Float64 columns. Rows that share a group are duplicates; by default, identical rows."""
    _check(features, targets, task)
    recipe = recipe_for(task, len(targets))
    groups = features.hash_rows().to_numpy() if groups is None else groups
    # A threaded BLAS rounds differently for each thread count, and trees would turn that into other predictions.
    with threadpool_limits(1, "blas"):
        return _train(features, targets, groups, task, recipe, seed, jobs)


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


def _train(
    table: pl.DataFrame,
    targets: np.ndarray,
    groups: np.ndarray,
    task: Task,
    recipe: Recipe,
    seed: int,
    jobs: int | None,
) -> Engine:
    random, columns = np.random.default_rng(seed), Columns.of(table)
    labels, scale, exact, outputs = _standardise(targets, task)
    order = random.permutation(len(targets))
    with progress("Weighing the columns"):
        cells = columns.read(table)
        features, strengths = learn_features(cells.take(order), outputs[order], recipe, jobs)
        regions, by_region = learn_regions(_sketches(features, cells.take(order), jobs))
        order = order[by_region]
        cells, exact, outputs, groups = cells.take(order), exact[order], outputs[order], _numbered(groups[order])
        course = _course(features, cells, exact if labels else outputs[:, 0], outputs, groups, random, jobs)
    lessons = Lessons(course, features, regions, strengths, recipe, seed)
    opinions = lessons.run(jobs)
    with progress("Correcting and calibrating"):
        most_rows = min(_MOST_HEAD_ROWS, _MOST_HEAD_OUTPUTS // outputs.shape[1])
        kinds = [
            random.permutation(rows)[:most_rows] for rows in np.split(np.arange(len(course.targets)), [cells.height])
        ]
        routes = [_learn_route(task, course, opinions, rows, jobs) for rows in kinds if len(rows)]
    weights = features.column_weights(cells)
    most_missing = float(np.quantile((~cells.is_filled * weights).sum(axis=1), 0.995)) + 0.02
    listings = Listings.of(titles_of(table, columns).gather(order), exact, groups)
    losses = lessons.losses.mean(axis=0)
    return Engine(task.name, columns, labels, scale, lessons.learners, routes, weights, most_missing, listings, losses)


def _course(
    features: Features,
    cells: Cells,
    targets: np.ndarray,
    outputs: np.ndarray,
    groups: np.ndarray,
    random: np.random.Generator,
    jobs: int | None,
) -> Course:
    copied, copies = _partial_copies(cells, random)
    parts = [(part.take(rows), part is copies) for part in (cells, copies) for rows in chunks(part.height)]
    encoded = joined(map_threads(lambda part: features.encode(*part, is_training=True), parts, jobs))
    sources = np.concatenate([np.arange(cells.height), copied])
    return Course(encoded, targets[sources].astype(np.float32), _held_out_together(groups, random)[sources], outputs)


def _learn_route(task: Task, course: Course, opinions: Opinions, rows: np.ndarray, jobs: int | None) -> Route:
    learn_head, held_out = learn_label_head if task.has_classes else learn_number_head, opinions.take(rows)
    return Route(learn_head(held_out, course.targets[rows], course.groups[rows], jobs), Familiarity.of(held_out))


def _standardise(targets: np.ndarray, task: Task) -> tuple[list[Any], Scale, np.ndarray, np.ndarray]:
    """The labels, the scale, each row's number or class number, and its outputs with a variance of about 1."""
    if task.has_classes:
        labels, numbers = np.unique(targets, return_inverse=True)
        indicators = (numbers[:, None] == np.arange(len(labels))).astype(np.float32)
        indicators -= indicators.mean(axis=0)
        return labels.tolist(), Scale(), numbers, indicators / indicators.std()
    scaled = task.to_scale(targets.astype(np.float64))
    mean, deviation = float(scaled.mean()), float(scaled.std()) if np.ptp(scaled) else 0.0
    # Rounding leaves the very same numbers whatever the currency's unit.
    standardised = (np.round((scaled - mean) / (deviation or np.inf) * 4096) / 4096).astype(np.float32) + 0
    return (
        [],
        Scale(mean, deviation, float(standardised.min()), float(standardised.max())),
        targets,
        standardised[:, None],
    )


def _sketches(features: Features, cells: Cells, jobs: int | None) -> np.ndarray:
    sketches = np.empty((cells.height, SKETCH_WIDTH + len(features.position_scales)), np.float32)

    def fill(rows: slice) -> None:
        encoded = features.encode(cells.take(rows))
        sketches[rows] = sketch(Terms.of(encoded.rows), features.positions(encoded.ranks))

    map_threads(fill, chunks(cells.height), jobs)
    return sketches


def _numbered(groups: np.ndarray) -> np.ndarray:
    """Groups numbered from 0 in order of appearance, so that any remainder of the numbers is a fair fold."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _held_out_together(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the groups, with the others broken up.

    A new listing may or may not have a twin in training. Held-out opinions of both kinds teach the heads to tell.
    """
    sizes = np.bincount(groups)
    is_broken = (random.random(len(sizes)) < 0.5) | (sizes > max(1, len(groups) // 20))
    order = random.permutation(len(groups))
    members = order[np.argsort(groups[order], kind="stable")]
    pieces = np.empty(len(groups), np.int64)
    pieces[members] = np.arange(len(groups)) % _MOST_PIECES
    labels = groups * _MOST_PIECES + pieces * is_broken[groups]
    return _numbered(labels[order])[np.argsort(order)]


def _partial_copies(cells: Cells, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
    """Some rows again, as people ask about them: with the title alone, or with a few columns."""
    width = cells.starts.shape[1] + cells.numbers.shape[1]
    rows = random.permutation(cells.height)[: max(_FEWEST_COPIES, cells.height // 5) if width > 1 else 0]
    is_kept = random.random((len(rows), width)) < random.uniform(0.3, 1, (len(rows), 1))
    if cells.starts.shape[1]:
        is_kept[random.random(len(rows)) < _TITLE_ONLY_SHARE] = np.arange(width) == 0
    return rows, cells.take(rows).keep(is_kept)
