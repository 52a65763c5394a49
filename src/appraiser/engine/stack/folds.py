"""Which rows are held out together, and copies of the rows with columns blanked."""

from typing import NamedTuple

import numpy as np

from appraiser.engine.features.cells import Cells
from appraiser.engine.native.sparse import run_starts

#: Every row gets a partial copy up to this many rows, and a fifth of them beyond.
_FEWEST_COPIES = 20_000
_TITLE_ONLY_SHARE = 0.65
#: Among many identical rows, the mean of all but one gives that one away. So they are held out in pieces.
_MOST_PIECES = 12
_FEW_PRODUCTS = 600
#: Of few products, the stacker learns from at most this many rows each.
_MOST_ROWS_A_PRODUCT = 6


def numbered(groups: np.ndarray) -> np.ndarray:
    """Groups numbered from 0 in order of appearance, so that any remainder of the numbers is a fair fold."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


class HeldOutRows(NamedTuple):
    """What a stacker knows of its rows besides the learners' outputs."""

    #: Standardised targets, or class numbers.
    targets: np.ndarray
    weights: np.ndarray
    products: np.ndarray
    #: Rows that share a number stay together in the stacker's own folds.
    groups: np.ndarray
    #: Whether other rows of its product were in the fit that predicted it.
    has_siblings: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "HeldOutRows":
        return HeldOutRows(*(column[rows] for column in self))

    @property
    def redundancy(self) -> float:
        """How many rows tell as much as one product. It matters only where products are few."""
        products = len(np.unique(self.products))
        return len(self.products) / products if products < _FEW_PRODUCTS else 1.0


class Holdout(NamedTuple):
    """One way to hold out the training rows."""

    #: Rows that share a number are held out together.
    groups: np.ndarray
    has_siblings: np.ndarray
    #: Whether the stacker learns from this row's prediction.
    is_used: np.ndarray


def holdouts(products: np.ndarray, twins: np.ndarray, random: np.random.Generator) -> list[Holdout]:
    """A new listing may or may not have a sibling in training, so the stacker needs predictions of both kinds.

    Of many products, half are held out whole and half in pieces. Few products are needed for both, so the learners are
    fitted twice. `twins` are the products, joined where rows are equal by chance.
    """
    sizes, product_count = np.bincount(twins), products.max() + 1
    has_variants = product_count < _FEW_PRODUCTS and product_count < 0.95 * len(products)
    # A fold cannot spare a large share of the products.
    members = np.bincount(twins[np.unique(products, return_index=True)[1]]) if has_variants else sizes
    is_large, is_split = members > max(1, members.sum() // 20), random.random(len(sizes)) < 0.5
    order = random.permutation(len(twins))
    places = np.empty(len(twins), np.int64)
    places[order[np.argsort(twins[order], kind="stable")]] = np.arange(len(twins))

    def holdout(is_split: np.ndarray, is_used: np.ndarray) -> Holdout:
        pieces = twins * _MOST_PIECES + places % _MOST_PIECES * is_split[twins]
        return Holdout(numbered(pieces[order])[np.argsort(order)], (is_split & (sizes > 1))[twins], is_used)

    if not has_variants:
        return [holdout(is_split | is_large, np.ones(len(twins), bool))]
    is_used = (places - run_starts(sizes)[twins] < _MOST_ROWS_A_PRODUCT) | is_large[twins]
    return [holdout(is_large, is_used), holdout(sizes > 0, is_used & ((sizes > 1) & ~is_large)[twins])]


def whole_products(products: np.ndarray, twins: np.ndarray) -> Holdout:
    """Every row is predicted as if its product were new."""
    firsts = np.unique(products, return_index=True)[1]
    pieces = twins[firsts][products] * _MOST_PIECES + products % _MOST_PIECES
    return Holdout(numbered(pieces), np.zeros(len(pieces), bool), np.ones(len(pieces), bool))


def once_each(products: np.ndarray) -> np.ndarray:
    """Weights under which each product counts once."""
    return 1 / np.bincount(products)[products]


def partial_copies(cells: Cells, random: np.random.Generator) -> tuple[np.ndarray, Cells]:
    """Some rows again, as people ask about them: with the title alone, or with a few columns."""
    width = cells.starts.shape[1] + cells.numbers.shape[1]
    rows = random.permutation(cells.height)[: max(_FEWEST_COPIES, cells.height // 5) if width > 1 else 0]
    is_kept = random.random((len(rows), width)) < random.uniform(0.3, 1, (len(rows), 1))
    if cells.starts.shape[1]:
        is_kept[random.random(len(rows)) < _TITLE_ONLY_SHARE] = np.arange(width) == 0
    return rows, cells.take(rows).keep(is_kept)
