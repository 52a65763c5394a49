"""Training the learners so that every training row also gets an opinion from learners that never saw its group."""

from collections.abc import Callable
from functools import partial

import numpy as np

from appraiser.engine.arrays import chunks
from appraiser.engine.course import Course
from appraiser.engine.descent import Pupil
from appraiser.engine.features import Features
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
#: An even number, because networks of odd and even folds read different inputs.
_PARTIAL_NETWORKS = 2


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
        self.network, self.second = np.zeros((2, self.rows.height, outputs), np.float32)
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
        self.learners.surprises[:] = self.surprises.mean(axis=0)
        self.learners.linear[:] = self.linear_weights.mean(axis=0)
        # Neighbours are measured against the network that never saw the row, or its own target would show through.
        near = self.course.targets[self.near], self.similarities, self.surprises[self.folds[:, None], self.near]
        return Opinions(self.network, self.second, self.linear, *near, *self.course.encoded[1:])

    def _teach_network(self, fold: int) -> None:
        """Learn the complete rows, and then go on to the partial copies.

        Mixed in from the start, the copies would make a title's rare words memorise what the other columns explain.
        """
        random, recipe, targets = np.random.default_rng([self.seed, fold]), self.recipe, self.course.targets
        networks, is_seen = self.learners.networks, self.folds != fold
        seen, unseen = np.flatnonzero(is_seen), np.flatnonzero(~is_seen)
        seen_rows, seen_copies = np.split(seen, [seen.searchsorted(self.height)])
        unseen_rows, unseen_copies = np.split(unseen, [unseen.searchsorted(self.height)])
        pupil = Pupil.like(networks, fold, random)
        self.losses[fold] = pupil.study(
            self.rows, targets, seen_rows, unseen_rows, recipe.epochs, recipe.dropout, random
        )
        networks.keep(fold, pupil.weights, pupil.dense)
        self.network[unseen] = networks.outputs(self.rows, unseen, fold)
        if self.network.shape[1] == 1:
            values = networks.outputs(self.rows, np.arange(self.height), fold)[:, 0]
            self.surprises[fold] = targets[: self.height] - values
        if self.rows.height > self.height:
            pupil.study(self.rows, targets, seen_copies, unseen_copies, recipe.epochs // 2, recipe.dropout, random)
            # Every fold gives held-out values, but only the first few networks are worth their room in the model.
            kept, slot = self.learners.partial_networks, fold % _PARTIAL_NETWORKS
            kept = kept if fold == slot else Networks(*map(np.zeros_like, kept))
            kept.keep(slot, pupil.weights, pupil.dense)
            self.second[unseen_copies] = kept.outputs(self.rows, unseen_copies, slot)

    def _teach_linear(self, fold: int) -> None:
        seen, weights = np.flatnonzero(self.folds[: self.height] != fold), self.linear_weights[fold]
        # Of two classes, one's weights are the other's with the sign turned, so the first stay 0.
        for label in range(len(weights) == 2, len(weights)):
            weights[label] = train_linear(self.rows, weights.shape[1], seen, self.course.targets == label, self.seed)
        self.linear[self.folds == fold] = margins(self.rows, np.flatnonzero(self.folds == fold), weights)

    def _teach_ridge(self, region: int) -> None:
        learners, course = self.learners, self.course
        rows = slice(*learners.regions.starts[region : region + 2])
        self.second[rows] = learners.ridge.fit_region(learners.index, self.terms, rows, course.outputs, course.groups)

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
    # Each token also has a term, and each term a frequency.
    taken = 3 * features.vocabulary.keys.nbytes + height * _ROW_BYTES
    taken += known.entries.nbytes + linear.nbytes + course.outputs.nbytes
    partial_count = _PARTIAL_NETWORKS if course.encoded.rows.height > height else 0
    affordable = int((recipe.most_bytes - taken) / (FEATURE_BYTES * (recipe.networks + partial_count)))
    weighted = min(features.count, max(affordable, _FEWEST_NETWORK_FEATURES * max(1, height // 20_000)))
    networks, partial_networks = (
        Networks.untrained(weighted, count, outputs) for count in (recipe.networks, partial_count)
    )
    targets, surprises = course.targets[:height], np.zeros(height, np.float32)
    return Learners(features, networks, partial_networks, regions, ridge, linear, known, targets, surprises)
