"""Training the learners so that every training row also gets an opinion from learners that never saw its group."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from appraiser.engine.arrays import chunks
from appraiser.engine.descent import train_network
from appraiser.engine.features import Encoded, Features
from appraiser.engine.index import Terms
from appraiser.engine.learners import NEIGHBOURS, Learners, Opinions
from appraiser.engine.linear import margins, train_linear
from appraiser.engine.neighbours import find_neighbours
from appraiser.engine.network import FEATURE_BYTES, Networks
from appraiser.engine.recipes import Recipe
from appraiser.engine.regions import Regions
from appraiser.engine.ridge import Ridge, Strengths
from appraiser.progress import progress
from appraiser.threads import map_threads

_MOST_LINEAR_CLASSES = 8
_FEWEST_NETWORK_FEATURES = 30_000
#: About what a row's title, targets and quantities weigh in the model file.
_ROW_BYTES = 200


class Course(NamedTuple):
    """The training rows, region by region, and after them some copies with columns blanked."""

    encoded: Encoded
    #: For each of those: its standardised target or class number, and the group that is held out with it.
    targets: np.ndarray
    groups: np.ndarray
    #: The training rows' targets as [row, output].
    outputs: np.ndarray


class Lessons:
    """Each lesson trains one learner on one piece and writes to rows of its own, so any threads give one result."""

    def __init__(
        self, course: Course, features: Features, regions: Regions, strengths: Strengths, recipe: Recipe, seed: int
    ) -> None:
        self.course, self.recipe, self.seed = course, recipe, seed
        self.rows, self.folds = course.encoded.rows, course.groups % recipe.networks
        self.terms = Terms.of(self.rows)
        self.learners = _untrained(course, self.terms, features, regions, strengths, recipe)
        self.height, outputs = course.outputs.shape
        linear_outputs = len(self.learners.linear)
        self.network, self.ridge = np.zeros((2, self.rows.height, outputs), np.float32)
        self.linear = np.zeros((self.rows.height, linear_outputs), np.float32)
        self.near = np.zeros((self.rows.height, NEIGHBOURS), np.int32)
        self.similarities = np.zeros(self.near.shape, np.float32)
        # One of each for each fold.
        self.surprises = np.zeros((recipe.networks, self.height), np.float32)
        self.linear_weights = np.zeros((recipe.networks, linear_outputs, features.count), np.float32)
        self.losses = np.zeros((recipe.networks, recipe.epochs, 2))

    def run(self, jobs: int | None) -> Opinions:
        """Train `learners`, and return the held-out opinions of every row of the course."""
        folds = range(self.recipe.networks)
        self.learners.index  # noqa: B018  # built once, before the threads share it
        lessons = [
            *(partial(self._teach_ridge, region) for region in range(len(self.learners.regions.offsets))),
            *(partial(self._teach_network, fold) for fold in folds),
            *(partial(self._teach_linear, fold) for fold in folds if len(self.learners.linear)),
            *(partial(self._search, rows) for rows in chunks(self.rows.height)),
        ]
        with progress("Training the learners", len(lessons)) as advance:

            def give(lesson: Callable[[], None]) -> None:
                lesson()
                advance()

            map_threads(give, lessons, jobs)
        self.ridge[self.height :] = self.network[self.height :]
        self.learners.surprises[:], self.learners.linear[:] = (
            self.surprises.mean(axis=0),
            self.linear_weights.mean(axis=0),
        )
        # Neighbours are measured against the network that never saw the row, or its own target would show through.
        near = self.course.targets[self.near], self.similarities, self.surprises[self.folds[:, None], self.near]
        return Opinions(self.network, self.ridge, self.linear, *near, *self.course.encoded[1:])

    def _teach_network(self, fold: int) -> None:
        networks, targets, is_seen = self.learners.networks, self.course.targets, self.folds != fold
        self.losses[fold] = train_network(networks, fold, self.rows, targets, is_seen, self.recipe, self.seed)
        self.network[~is_seen] = networks.outputs(self.rows, np.flatnonzero(~is_seen), fold)
        if self.network.shape[1] == 1:
            self.surprises[fold] = (
                targets[: self.height] - networks.outputs(self.rows, np.arange(self.height), fold)[:, 0]
            )

    def _teach_linear(self, fold: int) -> None:
        seen, weights = np.flatnonzero(self.folds[: self.height] != fold), self.linear_weights[fold]
        # Of two classes, one's weights are the other's with the sign turned, so the first stay 0.
        for label in range(len(weights) == 2, len(weights)):
            weights[label] = train_linear(self.rows, weights.shape[1], seen, self.course.targets == label, self.seed)
        self.linear[self.folds == fold] = margins(self.rows, np.flatnonzero(self.folds == fold), weights)

    def _teach_ridge(self, region: int) -> None:
        learners, course = self.learners, self.course
        rows = slice(*learners.regions.starts[region : region + 2])
        self.ridge[rows] = learners.ridge.fit_region(learners.index, self.terms, rows, course.outputs, course.groups)

    def _search(self, rows: slice) -> None:
        asking = Terms(self.terms.starts[rows.start : rows.stop + 1], self.terms.entries)
        groups = self.course.groups, self.course.groups[rows]
        found = find_neighbours(self.learners.index, self.learners.terms, asking, NEIGHBOURS, groups)
        self.near[rows], self.similarities[rows] = found


def _untrained(
    course: Course, terms: Terms, features: Features, regions: Regions, strengths: Strengths, recipe: Recipe
) -> Learners:
    height, outputs = course.outputs.shape
    known = Terms(terms.starts[: height + 1], terms.entries[: terms.starts[height]])
    linear = np.zeros((outputs if 1 < outputs <= _MOST_LINEAR_CLASSES else 0, features.count), np.float32)
    ridge = Ridge(strengths, features.positions(course.encoded.ranks[:height]), np.zeros((outputs, height), np.float32))
    taken = (
        known.entries.nbytes
        + 3 * features.vocabulary.keys.nbytes
        + linear.nbytes
        + course.outputs.nbytes
        + height * _ROW_BYTES
    )
    affordable = max(
        int((recipe.most_bytes - taken) / (FEATURE_BYTES * recipe.networks)),
        _FEWEST_NETWORK_FEATURES * max(1, height // 20_000),
    )
    networks = Networks.untrained(min(features.count, affordable), recipe.networks, outputs)
    return Learners(
        features, networks, regions, ridge, linear, known, course.targets[:height], np.zeros(height, np.float32)
    )
