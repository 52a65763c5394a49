"""Finding copies, variants and relistings in near-linear time.

Each listing is reduced to a small fingerprint, shard by shard. Sorting the fingerprints brings likely matches
side by side, so no step compares all pairs. Descriptions never link listings on their own: that is what keeps shared
boilerplate from joining a whole catalogue into one group.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from appraiser.curate import variants
from appraiser.curate.fingerprints import NO_KEY, Fingerprinter
from appraiser.runtime.threads import map_threads

_SIMILAR_TITLE = 0.8
_SIMILAR_TITLE_SAME_BODY = 0.5
_CHUNK_ROWS = 50_000


def find_groups(
    inputs: dict[str, str],
    features: pl.DataFrame,
    declared: pl.Series | None = None,
    targets: pl.Series | None = None,
    times: np.ndarray | None = None,
) -> np.ndarray:
    """The group of each row of a table in memory. Rows with the same `declared` value are always in one.

    `targets` are amounts, or labels as text. They show which look-alikes are variants.
    """
    fingerprint = Fingerprinter.learn(inputs, features, times)
    declared = pl.Series(dtype=pl.String).clear(len(features)) if declared is None else declared
    targets = pl.Series(dtype=pl.Float32).clear(len(features)) if targets is None else targets
    chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(features), _CHUNK_ROWS)]
    parts = map_threads(lambda at: fingerprint(features[at], declared[at], targets[at]), chunks)
    return group(np.concatenate(parts), are_sales=times is not None)


def group(fingerprints: np.ndarray, are_sales: bool = False) -> np.ndarray:
    """A number for each row, shared by duplicates and counted up in order of first appearance.

    If the rows `are_sales`, each with its date, one product may have any number of them.
    """
    rows = len(fingerprints)
    groups = _merge(np.arange(rows), np.hstack([_equal(fingerprints["declared"]), _equal(fingerprints["row"])]), rows)
    # Weaker evidence may build only small groups: a chain of look-alikes across a catalogue is not one product.
    limit = min(int(np.clip(rows // 20, 30, 100)), rows // 2)
    particulars = fingerprints["particulars"]
    # Similar titles come last, so that they cannot join two products with many variants each.
    for pairs, most in (
        (_equal(fingerprints["product"], then_by=particulars), rows // 2 if are_sales else limit),
        (_variants(fingerprints), int(variants.MOST_TABLE_SHARE * rows)),
        (_similar(fingerprints), limit),
    ):
        groups = _merge(groups, pairs[:, np.equal(*particulars[pairs])], most)
    return (np.cumsum(groups == np.arange(rows)) - 1)[groups]


def _variants(fingerprints: np.ndarray) -> np.ndarray:
    """Pairs of rows that are variants of one product, on evidence that holds for any number of them."""
    particulars = fingerprints["particulars"]
    pairs = [_equal(np.where(fingerprints["names_variant"], fingerprints["product"] + particulars, NO_KEY))]
    # The rows of one Handle are a single price's worth of evidence.
    targets = fingerprints["target"].copy()
    targets[_equal(fingerprints["declared"])[1]] = np.nan
    are_labels = bool(fingerprints["is_label"].any())
    for rows, stems in variants.variant_keys(fingerprints["outline"], particulars, targets, are_labels):
        pairs.append(rows[_equal(stems)])
    return np.hstack(pairs)


def _equal(keys: np.ndarray, then_by: np.ndarray | None = None) -> np.ndarray:
    """Pairs of rows, as two lines of an array, that chain together all rows with the same key."""
    order = np.flatnonzero(keys != NO_KEY)
    order = order[
        np.argsort(keys[order], kind="stable") if then_by is None else np.lexsort((then_by[order], keys[order]))
    ]
    same = keys[order[1:]] == keys[order[:-1]]
    return np.stack([order[:-1][same], order[1:][same]])


def _similar(fingerprints: np.ndarray) -> np.ndarray:
    """Pairs of rows with nearly the same title, or with a similar one over the same description."""
    titles, bodies = np.ascontiguousarray(fingerprints["title"]), fingerprints["body"]
    bands = titles.view(np.uint32).T
    candidates = [_equal(band) for band in bands] + [_equal(np.where(bands[0], bodies, NO_KEY), then_by=bands[0])]
    # A description that many listings share is boilerplate, and says nothing about any two of them.
    _, which, counts = np.unique(bodies, return_inverse=True, return_counts=True)
    has_own_body = (bodies != NO_KEY) & (counts[which] <= 20)
    confirmed = []
    for pairs in candidates:
        left, right = pairs
        needed = np.where(
            has_own_body[left] & (bodies[left] == bodies[right]), _SIMILAR_TITLE_SAME_BODY, _SIMILAR_TITLE
        )
        confirmed.append(pairs[:, (titles[left] == titles[right]).mean(axis=1) >= needed])
    return np.hstack(confirmed)


def _merge(groups: np.ndarray, pairs: np.ndarray, limit: int) -> np.ndarray:
    """Join the groups that `pairs` link, except where that would put more than `limit` rows together.

    A group goes by the number of its first row.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = len(groups)
    links = coo_array((np.ones(pairs.shape[1], bool), tuple(groups[pairs])), shape=(rows, rows))
    joined = connected_components(links, directed=False)[1][groups]
    firsts = np.full(rows, rows)
    np.minimum.at(firsts, joined, groups)
    return np.where(np.bincount(joined)[joined] <= limit, firsts[joined], groups)
