"""Neighbours in one block at a time, against dense matrices, and what they do for a model."""

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserRegressor
from appraiser.engine.features.index import Index, Terms
from appraiser.engine.learners.neighbours.by_block import RESIDUAL, SIMILARITY, SPREAD, SUPPORT, TARGET, SearchedBlocks
from appraiser.engine.learners.neighbours.search import HeldOut


def search(matrix, blocks, targets, held_out, sparse):
    terms = Terms.of(sparse(matrix))
    return blocks.statistics(Index.of(terms, matrix.shape[1]), targets.astype(np.float32), terms, held_out)


@pytest.mark.parametrize("is_held_out", [False, True])
def test_statistics_are_those_of_brute_force(is_held_out, unit_rows, sparse):
    random, matrix, groups = np.random.default_rng(0), unit_rows(120, 90, 0.08), np.arange(120) // 3
    targets, residuals = random.normal(size=120), random.normal(size=(4, 120)).astype(np.float32)
    blocks = SearchedBlocks(np.repeat([0, 1, 2], 30).astype(np.uint8), np.array([0.5, 0.25, 0.25], np.float32))
    held_out = HeldOut(groups, groups, residuals) if is_held_out else HeldOut.nothing(120, residuals[0])
    found = search(matrix, blocks, targets, held_out, sparse)
    for block, share in enumerate(blocks.shares[:2]):
        levels = np.round(255 * matrix[:, blocks.of_features == block])
        # Each shared term adds one, so that even the lightest marks a row as found.
        products = (levels @ levels.T + np.sign(levels) @ np.sign(levels).T) / 255**2
        products[(groups[:, None] == groups) & is_held_out] = 0
        best = products.max(axis=1)
        weights = (products / (best[:, None] + 1e-12)) ** 8 * (2 * products > best[:, None])
        shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-12)
        expected = {
            TARGET: shares @ targets,
            SPREAD: np.sqrt((shares @ targets**2 - (shares @ targets) ** 2).clip(0)),
            RESIDUAL: (shares * residuals[groups % 4 * is_held_out]).sum(axis=1),
            SIMILARITY: best / share,
            SUPPORT: weights.sum(axis=1),
        }
        assert 0 < np.count_nonzero(best) < 120
        for statistic, values in expected.items():
            np.testing.assert_allclose(found[:, statistic, block], values, atol=2e-3)


def test_many_neighbours_tell_nothing_of_the_row_that_is_held_out_of_them(sparse):
    blocks, rows = SearchedBlocks(np.zeros(1, np.uint8), np.array([1, 0], np.float32)), np.arange(200)
    held_out = HeldOut(rows, rows, np.zeros((1, 200), np.float32))
    found = search(np.ones((200, 1)), blocks, np.random.default_rng(0).normal(size=200), held_out, sparse)
    assert (found == found[0]).all()


def test_a_few_large_categories_leave_the_ranges_honest():
    random = np.random.default_rng(0)
    kinds, noise = random.integers(3, size=(4000, 2)), random.normal(0, 0.3, 4000)
    listings = pl.DataFrame(
        {"kind": kinds[:, 0].astype(str), "size": kinds[:, 1].astype(str), "age": random.random(4000)}
    )
    prices = np.exp(3 + kinds.sum(axis=1) / 2 + noise)
    appraisal = AppraiserRegressor().fit(listings[:900], prices[:900]).appraise(listings[900:])
    assert np.std(np.log(appraisal["estimate"].to_numpy() / prices[900:])) < 0.33
    low, high = appraisal.select("low", "high").to_numpy().T
    assert 0.76 < np.mean((low <= prices[900:]) & (prices[900:] <= high)) < 0.85
