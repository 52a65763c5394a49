"""Training the learners so that every training row also gets an opinion from learners that never saw its group."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from appraiser.engine.arrays import chunks
from appraiser.engine.aspects import Aspects
from appraiser.engine.course import Course
from appraiser.engine.features import Features
from appraiser.engine.index import Index, Terms
from appraiser.engine.learners import Learners, Opinions, Precedents
from appraiser.engine.lessons import PARTIAL_NETWORKS, Classroom, teach_linear, teach_network, teach_ridge
from appraiser.engine.neighbours import HeldOut
from appraiser.engine.network import FEATURE_BYTES, Networks
from appraiser.engine.recipes import Recipe
from appraiser.engine.regions import Regions
from appraiser.engine.ridge import Kernel, Ridge, Strengths
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor, map_threads

_MOST_LINEAR_CLASSES = 8
_FEWEST_NETWORK_FEATURES = 30_000
#: About what a row's title, targets and quantities weigh in the model file.
_ROW_BYTES = 200

Lesson = tuple[Callable[[Classroom, Any], Any], Any]


class Taught(NamedTuple):
    learners: Learners
    losses: np.ndarray
    room: Classroom
    #: The held-out values of every row of the course, as in `Opinions`.
    network: np.ndarray
    second: np.ndarray
    linear: np.ndarray
    #: As [fold, training row].
    surprises: np.ndarray

    def opinions(self, rows: np.ndarray, jobs: int | None) -> Opinions:
        """The held-out opinions of some rows of the course."""
        course, precedents = self.room.course, self.learners.precedents

        def consult(part: slice) -> tuple[np.ndarray, ...]:
            held_out = HeldOut(course.groups, course.groups[rows[part]], self.surprises)
            return precedents.consult(self.room.index, self.room.terms.take(rows[part]), held_out)

        near = map(np.concatenate, zip(*map_threads(consult, chunks(len(rows)), jobs), strict=True))
        own = (array[rows] for array in course.encoded[1:])
        return Opinions(self.network[rows], self.second[rows], self.linear[rows], *near, *own)


def teach(
    course: Course,
    features: Features,
    regions: Regions,
    strengths: Strengths,
    recipe: Recipe,
    seed: int,
    pool: Executor,
) -> Taught:
    (height, outputs), folds = course.outputs.shape, range(recipe.networks)
    terms = Terms.of(course.encoded.rows)
    known = Terms(terms.starts[: height + 1], terms.entries[: terms.starts[height]])
    linear_outputs = outputs if 1 < outputs <= _MOST_LINEAR_CLASSES else 0
    kernel = Kernel(strengths, features.positions(course.encoded.ranks[:height]))
    affordable = _network_features(course, features, known, linear_outputs, recipe)
    room = Classroom(course, terms, Index.of(known, features.count), kernel, recipe, affordable, seed)
    solutions, networks, linears = _give(
        room,
        pool,
        [(teach_ridge, slice(*ends)) for ends in pairwise(regions.starts)],
        [(teach_network, fold) for fold in folds],
        [(teach_linear, fold) for fold in folds if linear_outputs],
    )

    surprises = np.array([fold.surprises for fold in networks])
    learners = Learners(
        features,
        Networks.joined([fold.network for fold in networks]),
        Networks.joined([fold.partial_network for fold in networks]),
        regions,
        Ridge(kernel, np.vstack([solution.coefficients for solution in solutions]).T.copy()),
        np.mean([fold.weights for fold in linears], axis=0) if linears else np.zeros((0, features.count), np.float32),
        Precedents(known, course.targets[:height], surprises.mean(axis=0), Aspects.of(features, outputs == 1)),
    )
    network = _in_row_order([fold.outputs for fold in networks], room.folds)
    partial = _in_row_order([fold.partial_outputs for fold in networks], room.folds[height:])
    second = np.vstack([*(solution.held_out for solution in solutions), partial])
    linear = _in_row_order([fold.outputs for fold in linears], room.folds) if linears else network[:, :0]
    return Taught(
        learners, np.mean([fold.losses for fold in networks], axis=0), room, network, second, linear, surprises
    )


def _give(room: Classroom, pool: Executor, *subjects: list[Lesson]) -> list[list[Any]]:
    """Each subject's results. All lessons share one queue, so that no worker waits for a subject to end."""
    lessons = [lesson for subject in subjects for lesson in subject]
    remaining = iter(collected(pool.map(_attend, lessons, room), "Training the learners", len(lessons)))
    return [[next(remaining) for _ in subject] for subject in subjects]


def _attend(room: Classroom, lesson: Lesson) -> Any:
    teach_one, piece = lesson
    return teach_one(room, piece)


def _in_row_order(by_fold: list[np.ndarray], folds: np.ndarray) -> np.ndarray:
    stacked = np.vstack(by_fold)
    ordered = np.empty_like(stacked)
    ordered[np.argsort(folds, kind="stable")] = stacked
    return ordered


def _network_features(course: Course, features: Features, known: Terms, linear_outputs: int, recipe: Recipe) -> int:
    """How many features the networks can have in the room that the rest leaves in the model file."""
    height = len(course.outputs)
    # Each token also has a term, and each term a frequency.
    taken = 3 * features.vocabulary.keys.nbytes + height * _ROW_BYTES + known.entries.nbytes + course.outputs.nbytes
    taken += 4 * linear_outputs * features.count
    network_count = recipe.networks + (PARTIAL_NETWORKS if course.encoded.rows.height > height else 0)
    affordable = int((recipe.most_bytes - taken) / (FEATURE_BYTES * network_count))
    return min(features.count, max(affordable, _FEWEST_NETWORK_FEATURES * max(1, height // 20_000)))
