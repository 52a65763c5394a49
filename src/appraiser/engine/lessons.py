"""Training the learners so that every training row also gets an opinion from learners that never saw its group."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from appraiser.engine.arrays import chunks
from appraiser.engine.features import Encoded, Features
from appraiser.engine.index import Terms
from appraiser.engine.learners import NEIGHBOURS, Learners, Opinions
from appraiser.engine.linear import margins, train_linear
from appraiser.engine.neighbours import find_neighbours
from appraiser.engine.network import Networks, Recipe, Targets, train_network
from appraiser.engine.regions import Regions
from appraiser.engine.ridge import Ridge, Strengths
from appraiser.progress import progress
from appraiser.threads import map_threads

T = dict(nets=8, big_nets=4, epochs=5, big_epochs=4, net_bytes=30e6, recipe={}, root=2)
_MOST_LINEAR_CLASSES = 8
_VALIDATION_ROWS = 300


class Course(NamedTuple):
    """The training rows, region by region, and after them some copies with columns blanked."""

    encoded: Encoded
    #: For each of those, the training row that it is or copies.
    sources: np.ndarray
    #: For each training row: its standardised target or class number, the same as [row, output], and its group.
    targets: np.ndarray
    outputs: np.ndarray
    groups: np.ndarray


class Taught(NamedTuple):
    learners: Learners
    opinions: Opinions
    #: The networks' mean loss on training and validation rows, as [epoch, 2].
    losses: np.ndarray


def teach(
    course: Course, features: Features, regions: Regions, strengths: Strengths, effort: int, seed: int, jobs: int | None
) -> Taught:
    """`effort` multiplies the number of networks."""
    rows, (height, width) = course.encoded.rows, course.outputs.shape
    classes = width if width > 1 else 0
    fold_count = effort * (T["nets"] if height <= 20_000 and len(rows.values) < 8e6 else T["big_nets"])
    groups, targets = course.groups[course.sources], course.targets[course.sources]
    folds = groups % fold_count
    terms = Terms.of(rows)
    learners = Learners(
        features,
        Networks.untrained(min(features.count, _network_features(height, fold_count // effort)), fold_count, width),
        regions,
        Ridge(strengths, features.positions(course.encoded.ranks[:height]), np.zeros((width, height), np.float32)),
        np.zeros((classes if classes <= _MOST_LINEAR_CLASSES else 0, features.count), np.float32),
        Terms(terms.starts[: height + 1], terms.entries[: terms.starts[height]]),
        course.targets,
        np.zeros(height, np.float32),
    )
    index = learners.index
    network, ridge = np.zeros((2, rows.height, width), np.float32)
    linear, linear_weights = np.zeros((rows.height, len(learners.linear)), np.float32), {}
    near, similarities = np.zeros((rows.height, NEIGHBOURS), np.int32), np.zeros((rows.height, NEIGHBOURS), np.float32)
    surprises, losses = np.zeros((fold_count, height), np.float32), {}
    epochs = T["big_epochs"] if height > 25_000 else max(T["epochs"], min(40, 10_000 // height))

    def teach_network(fold: int) -> None:
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        recipe = Recipe(
            int(not classes),
            classes,
            epochs,
            is_rooted=bool(T["root"] == 1 or T["root"] == 2 and fold % 2),
            **T["recipe"],
        )
        validation = unseen[:: 1 + len(unseen) // _VALIDATION_ROWS].copy()
        losses[fold] = train_network(
            learners.networks, fold, rows, Targets(targets, targets), seen, validation, recipe, seed
        )
        network[unseen] = learners.networks.outputs(rows, unseen, range(fold, fold + 1))
        if not classes:
            surprises[fold] = (
                course.targets - learners.networks.outputs(rows, np.arange(height), range(fold, fold + 1))[:, 0]
            )

    def teach_linear(fold: int) -> None:
        seen = np.flatnonzero(folds[:height] != fold)
        weights = [
            train_linear(rows, features.count, seen, targets == label, seed)
            for label in range(int(classes == 2), classes)
        ]
        linear_weights[fold] = np.array([-weights[0], *weights] if classes == 2 else weights)
        linear[folds == fold] = margins(rows, np.flatnonzero(folds == fold), linear_weights[fold])

    def teach_ridge(region: int) -> None:
        part = slice(*regions.starts[region : region + 2])
        ridge[part] = learners.ridge.fit_region(index, terms, part, course.outputs, course.groups)

    def search(part: slice) -> None:
        asking = Terms(terms.starts[part.start : part.stop + 1], terms.entries)
        near[part], similarities[part] = find_neighbours(
            index, learners.terms, asking, NEIGHBOURS, (course.groups, groups[part])
        )

    _run_all(
        [partial(teach_ridge, region) for region in range(len(regions.offsets))]
        + [partial(teach_network, fold) for fold in range(fold_count)]
        + [partial(teach_linear, fold) for fold in range(fold_count) if len(learners.linear)]
        + [partial(search, part) for part in chunks(rows.height)],
        jobs,
    )
    ridge[height:] = network[height:]
    learners.surprises[:] = surprises.mean(axis=0)
    for fold in sorted(linear_weights):
        learners.linear[:] += linear_weights[fold] / fold_count
    # A row's neighbours are measured against the network that never saw the row, or its own target would show through.
    near_surprises = surprises[folds[:, None], near]
    opinions = Opinions(network, ridge, linear, course.targets[near], similarities, near_surprises, *course.encoded[1:])
    return Taught(learners, opinions, np.mean([losses[fold] for fold in range(fold_count)], axis=0))


def _network_features(height: int, network_count: int) -> int:
    """As many as keep the model file small beside its table."""
    return int(T["net_bytes"] * np.clip(height / 20_000, 1, 6) ** 0.5 / (68 * network_count))


def _run_all(tasks: list[Callable[[], None]], jobs: int | None) -> None:
    with progress("Training the learners", len(tasks)) as advance:

        def run(task: Callable[[], None]) -> None:
            task()
            advance()

        map_threads(run, tasks, jobs)
