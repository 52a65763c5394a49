"""Which rows are held out together, and copies of the rows with columns blanked."""

import numpy as np

from appraiser.engine.features.cells import Cells

#: Every row gets a partial copy up to this many rows, and a fifth of them beyond.
_FEWEST_COPIES = 20_000
_TITLE_ONLY_SHARE = 0.65
#: Among many identical rows, the mean of all but one gives that one away. So they are held out in pieces.
_MOST_PIECES = 12


def numbered(groups: np.ndarray) -> np.ndarray:
    """Groups numbered from 0 in order of appearance, so that any remainder of the numbers is a fair fold."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def held_out_together(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Half of the groups, with the others broken up.

    A new listing may or may not have a twin in training. The stacker needs to see both kinds.
    """
    sizes = np.bincount(groups)
    is_broken = (random.random(len(sizes)) < 0.5) | (sizes > max(1, len(groups) // 20))
    order = random.permutation(len(groups))
    members = order[np.argsort(groups[order], kind="stable")]
    pieces = np.empty(len(groups), np.int64)
    pieces[members] = np.arange(len(groups)) % _MOST_PIECES
    labels = groups * _MOST_PIECES + pieces * is_broken[groups]
    return numbered(labels[order])[np.argsort(order)]


def partial_copies(cells: Cells, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
    """Some rows again, as people ask about them: with the title alone, or with a few columns."""
    width = cells.starts.shape[1] + cells.numbers.shape[1]
    rows = random.permutation(cells.height)[: max(_FEWEST_COPIES, cells.height // 5) if width > 1 else 0]
    is_kept = random.random((len(rows), width)) < random.uniform(0.3, 1, (len(rows), 1))
    if cells.starts.shape[1]:
        is_kept[random.random(len(rows)) < _TITLE_ONLY_SHARE] = np.arange(width) == 0
    return rows, cells.take(rows).keep(is_kept)
