"""Each lesson trains one learner on one piece of the course. It changes nothing, so it may run on any machine."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from appraiser.engine.course import Course
from appraiser.engine.descent import Pupil
from appraiser.engine.index import Index, Terms
from appraiser.engine.lapack import one_blas_thread
from appraiser.engine.linear import margins, train_linear
from appraiser.engine.network import Networks
from appraiser.engine.recipes import Recipe
from appraiser.engine.ridge import Kernel, Solution

#: Every fold gives held-out values for partial rows, but only this many such networks are worth their room in the
#: model. It is even, because networks of odd and even folds read different inputs.
PARTIAL_NETWORKS = 2


class NetworkFold(NamedTuple):
    network: Networks
    partial_network: Networks
    #: Each one's outputs for the fold's own rows; the second's for its partial copies alone.
    outputs: np.ndarray
    partial_outputs: np.ndarray
    #: How far each training row's target lies above the network's value.
    surprises: np.ndarray
    losses: np.ndarray


class LinearFold(NamedTuple):
    weights: np.ndarray
    outputs: np.ndarray


@dataclass(frozen=True)
class Classroom:
    """All that a lesson reads."""

    course: Course
    terms: Terms
    index: Index
    kernel: Kernel
    recipe: Recipe
    network_features: int
    seed: int

    @property
    def folds(self) -> np.ndarray:
        return self.course.groups % self.recipe.networks


def teach_network(room: Classroom, fold: int) -> NetworkFold:
    """Learn the complete rows, and then go on to the partial copies.

    Mixed in from the start, the copies would make a title's rare words memorise what the other columns explain.
    """
    random, recipe = np.random.default_rng([room.seed, fold]), room.recipe
    rows, targets, (height, outputs) = room.course.encoded.rows, room.course.targets, room.course.outputs.shape
    seen, unseen = np.flatnonzero(room.folds != fold), np.flatnonzero(room.folds == fold)
    seen_rows, seen_copies = np.split(seen, [seen.searchsorted(height)])
    unseen_rows, unseen_copies = np.split(unseen, [unseen.searchsorted(height)])
    pupil = Pupil.new(fold % 2 == 1, room.network_features, outputs, random)
    losses = pupil.study(rows, targets, seen_rows, unseen_rows, recipe.epochs, recipe.dropout, random)
    network = partial_network = pupil.packed()
    surprises = np.zeros(height, np.float32)
    if outputs == 1:
        surprises = targets[:height] - network.outputs(rows, np.arange(height))[:, 0]
    if rows.height > height:
        pupil.study(rows, targets, seen_copies, unseen_copies, recipe.epochs // 2, recipe.dropout, random)
        partial_network = pupil.packed()
    held_out = network.outputs(rows, unseen), partial_network.outputs(rows, unseen_copies)
    is_kept = rows.height > height and fold < PARTIAL_NETWORKS
    return NetworkFold(network, partial_network if is_kept else network.none(), *held_out, surprises, losses)


def teach_linear(room: Classroom, fold: int) -> LinearFold:
    rows, targets, (height, classes) = room.course.encoded.rows, room.course.targets, room.course.outputs.shape
    seen, weights = np.flatnonzero(room.folds[:height] != fold), np.zeros((classes, room.index.features), np.float32)
    # Of two classes, one's weights are the other's with the sign turned, so the first stay 0.
    for label in range(classes == 2, classes):
        weights[label] = train_linear(rows, room.index.features, seen, targets == label, room.seed)
    return LinearFold(weights, margins(rows, np.flatnonzero(room.folds == fold), weights))


def teach_ridge(room: Classroom, rows: slice) -> Solution:
    with one_blas_thread():
        return room.kernel.solve(room.index, room.terms, rows, room.course.outputs, room.course.groups)
