"""What the learners train on: the rows, copies of them with columns blanked, and which are held out together."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.arrays import chunks
from appraiser.engine.cells import Cells
from appraiser.engine.features import Encoded, Features, joined
from appraiser.runtime.threads import map_threads

#: Every row gets a partial copy up to this many rows, and a fifth of them beyond.
_FEWEST_COPIES = 20_000
_TITLE_ONLY_SHARE = 0.65
#: Among many identical rows, the mean of all but one gives that one away. So they are held out in pieces.
_MOST_PIECES = 12


class Course(NamedTuple):
    """The training rows, region by region, and after them the partial copies."""

    encoded: Encoded
    #: For each of those: its standardised target or class number, and the group that is held out with it.
    targets: np.ndarray
    groups: np.ndarray
    #: The training rows' targets as [row, output].
    outputs: np.ndarray


def make_course(
    features: Features,
    cells: Cells,
    outputs: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    random: np.random.Generator,
    jobs: int | None,
) -> Course:
    copied, copies = _partial_copies(cells, random)
    parts = [(part.take(rows), part is copies) for part in (cells, copies) for rows in chunks(part.height)]
    encoded = joined(map_threads(lambda part: features.encode(*part, is_training=True), parts, jobs))
    sources = np.concatenate([np.arange(cells.height), copied])
    return Course(encoded, targets[sources].astype(np.float32), _held_out_together(groups, random)[sources], outputs)


def numbered(groups: np.ndarray) -> np.ndarray:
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
    return numbered(labels[order])[np.argsort(order)]


def _partial_copies(cells: Cells, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
    """Some rows again, as people ask about them: with the title alone, or with a few columns."""
    width = cells.starts.shape[1] + cells.numbers.shape[1]
    rows = random.permutation(cells.height)[: max(_FEWEST_COPIES, cells.height // 5) if width > 1 else 0]
    is_kept = random.random((len(rows), width)) < random.uniform(0.3, 1, (len(rows), 1))
    if cells.starts.shape[1]:
        is_kept[random.random(len(rows)) < _TITLE_ONLY_SHARE] = np.arange(width) == 0
    return rows, cells.take(rows).keep(is_kept)
