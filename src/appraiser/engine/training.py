"""Training an engine, step by step."""

from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from appraiser.engine.arrays import chunks
from appraiser.engine.cells import Cells, Columns
from appraiser.engine.core import Engine, Route, Scale
from appraiser.engine.explanation import Summary  # noqa: F401
from appraiser.engine.familiarity import Familiarity
from appraiser.engine.features import Encoded, Features, joined, learn_features
from appraiser.engine.heads import learn_label_head, learn_number_head
from appraiser.engine.index import Terms
from appraiser.engine.lessons import Course, teach
from appraiser.engine.listings import Listings, titles_of
from appraiser.engine.regions import learn_regions, sketch
from appraiser.errors import AppraiserError
from appraiser.progress import progress
from appraiser.tasks import Task
from appraiser.threads import map_threads

FEWEST_ROWS = 10
#: How many times as many networks each effort trains.
EFFORTS = {"normal": 1, "high": 3}
_MOST_HEAD_ROWS = 200_000
T = dict(copies=6000, title=0.7, phrase=3)


def train(
    features: pl.DataFrame,
    targets: np.ndarray,
    task: Task,
    *,
    groups: np.ndarray | None = None,
    seed: int = 0,
    effort: str = "normal",
    jobs: int | None = None,
) -> Engine:
    """Learn from String and Float64 columns. Rows that share a group are duplicates; by default, identical rows."""
    _check(features, targets, task, effort)
    import scipy.linalg  # noqa: F401  # loads the BLAS that the next line limits

    # A threaded BLAS rounds differently for each thread count, and trees would turn that into other predictions.
    with threadpool_limits(1, "blas"):
        return _train(
            features,
            targets,
            task,
            features.hash_rows().to_numpy() if groups is None else groups,
            seed,
            EFFORTS[effort],
            jobs,
        )


def _check(features: pl.DataFrame, targets: np.ndarray, task: Task, effort: str) -> None:
    if effort not in EFFORTS:
        raise AppraiserError(f"There is no effort {effort!r}. Choose {' or '.join(EFFORTS)}.")
    if len(targets) < FEWEST_ROWS:
        raise AppraiserError(f"A model needs at least {FEWEST_ROWS} rows to learn from (n_samples={len(targets)}).")
    if not features.width:
        raise AppraiserError("There is no column to learn from besides the target.")
    if task.is_positive and targets.min() <= 0:
        raise AppraiserError('Prices must be above zero. Leave out the other rows, or choose the task "number".')
    if task.has_classes and (targets == targets[0]).all():
        raise AppraiserError("Every row has the same label, and one class is not enough to learn from.")


def _train(
    table: pl.DataFrame, targets: np.ndarray, task: Task, groups: np.ndarray, seed: int, effort: int, jobs: int | None
) -> Engine:
    random, columns = np.random.default_rng(seed), Columns.of(table)
    shuffled = random.permutation(len(targets))
    labels, scale, exact, outputs = _standardise(targets[shuffled], task)
    with progress("Weighing the columns"):
        cells = columns.read(table).take(shuffled)
        features, strengths = learn_features(cells, outputs, T["phrase"] if labels else 2, jobs)
        sketches = map_threads(lambda rows: _sketch(features, cells.take(rows)), chunks(cells.height), jobs)
        regions, order = learn_regions(np.concatenate(sketches))
        del sketches
    groups = _numbered(groups[shuffled])[order]
    cells, exact, outputs = cells.take(order), exact[order], outputs[order]
    copied, copies = _partial_copies(cells, random)
    parts = [part.take(rows) for part in (cells, copies) for rows in chunks(part.height)]
    course = Course(
        joined(map_threads(lambda part: features.encode(part, is_training=True), parts, jobs)),
        np.concatenate([np.arange(cells.height), copied]),
        exact.astype(np.float32) if labels else outputs[:, 0].copy(),
        outputs,
        _held_out_together(groups, random),
    )
    learners, opinions, losses = teach(course, features, regions, strengths, effort, seed, jobs)

    def learn_route(rows: np.ndarray) -> Route:
        held_out, sources = opinions.take(rows), course.sources[rows]
        learn_head = learn_label_head if labels else learn_number_head
        return Route(
            learn_head(held_out, course.targets[sources], course.groups[sources], jobs), Familiarity.of(held_out)
        )

    complete = random.permutation(cells.height)[:_MOST_HEAD_ROWS]
    with progress("Correcting and calibrating"):
        routes = [learn_route(rows) for rows in (complete, cells.height + np.arange(len(copied))) if len(rows)]
    weights = features.column_weights(cells)
    most_missing = float(np.quantile((~cells.is_filled * weights).sum(axis=1), 0.995)) + 0.02
    listings = Listings.of(titles_of(table, columns).gather(shuffled[order]), exact, groups)
    return Engine(task.name, columns, labels, scale, learners, routes, weights, most_missing, listings, losses)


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


def _sketch(features: Features, cells: Cells) -> np.ndarray:
    encoded: Encoded = features.encode(cells)
    return sketch(Terms.of(encoded.rows), features.positions(encoded.ranks))


def _numbered(groups: np.ndarray) -> np.ndarray:
    """Groups numbered from 0 in order of appearance, so that any remainder of the numbers is a fair fold."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _held_out_together(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the groups, with the others broken into single rows.

    A new listing may or may not have a twin in training. Held-out opinions of both kinds teach the heads to tell.
    """
    sizes = np.bincount(groups)
    is_broken = (random.random(len(sizes)) < 0.5) | (sizes > max(1, len(groups) // 20))
    labels = np.where(is_broken[groups], len(sizes) + np.arange(len(groups)), groups)
    order = random.permutation(len(groups))
    return _numbered(labels[order])[np.argsort(order)]


def _partial_copies(cells: Cells, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
    """Some rows again, as people ask about them: with the title alone, or with a few columns."""
    width = cells.starts.shape[1] + cells.numbers.shape[1]
    rows = random.permutation(cells.height)[: max(T["copies"], cells.height // 5) if width > 1 else 0]
    is_kept = random.random((len(rows), width)) < 0.5
    if cells.starts.shape[1]:
        is_kept[random.random(len(rows)) < T["title"]] = np.arange(width) == 0
    return rows, cells.take(rows).keep(is_kept)
