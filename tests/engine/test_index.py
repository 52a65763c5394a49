"""The inverted index, neighbours and regions, against dense matrices."""

import numpy as np
import pytest

from appraiser.engine.features.index import Index, Terms
from appraiser.engine.features.regions import fit_regions, region_count, sketch
from appraiser.engine.features.similarities import HybridIndex, lower_gram
from appraiser.engine.learners.neighbours.search import HeldOut, find_neighbours


def dense(terms, width):
    matrix = np.zeros((len(terms.starts) - 1, width))
    matrix[np.repeat(range(len(matrix)), np.diff(terms.starts)), terms.entries >> 8] = (terms.entries & 255) / 255
    return matrix


def test_terms_are_the_heaviest_features_in_order(sparse):
    matrix = np.random.default_rng(0).random((4, 5000)).astype(np.float32)
    matrix[1], matrix[2, 9:], matrix[3] = 0, 0, matrix[3] / 1000
    terms, levels = Terms.of(sparse(matrix)), np.floor(matrix.astype(float) * 255 + 0.5).astype(int)
    rows = np.split(terms.entries, terms.starts[1:-1])
    assert 9 < len(rows[0]) < 5000 and [len(row) for row in rows[1:]] == [0, 9, 0]
    for entries, own in zip(rows, levels, strict=True):
        heaviest = np.argsort(-own, kind="stable")[: len(entries)]
        assert entries.tolist() == (heaviest << 8 | own[heaviest]).tolist()


def test_any_rows_of_terms_can_be_taken(unit_rows, sparse):
    matrix, rows = unit_rows(20, 50), np.array([7, 3, 3, 19, 0])
    matrix[3] = 0
    np.testing.assert_allclose(dense(Terms.of(sparse(matrix)).take(rows), 50), matrix[rows])


def test_the_index_is_the_transpose(unit_rows, sparse):
    matrix = unit_rows(50, 200, 0.03)
    index = Index.of(Terms.of(sparse(matrix)), 200)
    np.testing.assert_allclose(dense(Terms(*index), 50), matrix.T)
    assert (index.postings >> 8).tolist() == np.nonzero(matrix.T)[1].tolist()


@pytest.mark.parametrize(("first", "size"), [(0, 90), (31, 40), (89, 1)])
def test_the_gram_of_any_run_of_rows(first, size, unit_rows, sparse):
    rare_to_common = np.geomspace(0.005, 0.6, 60)  # the common features are dense columns
    matrix, gram = unit_rows(90, 60, rare_to_common), np.zeros((size, size), np.float32)
    terms, run = Terms.of(sparse(matrix)), matrix[first : first + size]
    lower_gram(HybridIndex.of(Index.of(terms, 60), terms.height), terms, first, gram)
    np.testing.assert_allclose(gram, np.tril(run @ run.T), atol=1e-6)


@pytest.mark.parametrize("has_groups", [False, True])
def test_neighbours_are_those_of_brute_force(has_groups, unit_rows, sparse):
    matrix, groups = unit_rows(150, 300, 0.03), np.arange(150) // 3
    matrix[5] = 0
    terms, products = Terms.of(sparse(matrix)), matrix @ matrix.T
    if has_groups:
        products[groups[:, None] == groups] = 0
    held_out = HeldOut(groups, groups if has_groups else np.full(150, -1), np.zeros((1, 150), np.float32))
    found = find_neighbours(Index.of(terms, 300), terms, terms, 10, held_out)
    np.testing.assert_allclose(found.similarities, -np.sort(-products)[:, :10], atol=1e-6)
    exact = np.take_along_axis(products, found.rows, axis=1)
    np.testing.assert_allclose(found.similarities, exact * (found.similarities > 0), atol=1e-6)


def test_a_twin_is_found_when_common_terms_are_too_many_to_read(unit_rows, sparse):
    matrix = np.hstack([np.full((6000, 10), 51 / 255), np.round(unit_rows(6000, 500, 0.02) * 190) / 255])
    known, asked = Terms.of(sparse(matrix)), matrix[::60]
    found = find_neighbours(
        Index.of(known, 510), known, Terms.of(sparse(asked)), 3, HeldOut.nothing(100, np.zeros(6000))
    )
    np.testing.assert_allclose(found.similarities[:, 0], (asked @ matrix.T).max(axis=1), atol=1e-6)


def test_a_sketch_is_a_signed_fold_that_keeps_dot_products(unit_rows, sparse):
    matrix = unit_rows(60, 900, 0.03)
    fold, sketches = (sketch(Terms.of(sparse(m)), np.empty((0, len(m)), np.float32)) for m in (np.eye(900), matrix))
    assert (np.abs(fold).sum(axis=1) == 1).all()
    np.testing.assert_allclose(sketches, matrix @ fold, atol=1e-6)
    assert np.abs(sketches @ sketches.T - matrix @ matrix.T).mean() < 0.1


def test_an_index_of_no_rows_gives_no_neighbours(unit_rows, sparse):
    asked = Terms.of(sparse(unit_rows(3, 20)))
    none = asked.head(0)
    assert not find_neighbours(Index.of(none, 20), none, asked, 5).similarities.any()


def cut_into(count, positions):
    """Regions of rows that have no terms, the rows' order, and the region in which each is then located."""
    terms = Terms(np.zeros(len(positions) + 1, np.int64), np.empty(0, np.uint32))
    regions, order = fit_regions(terms, positions.T.astype(np.float32), count, 2)
    return regions, order, regions.locate(sketch(terms, positions.T))


def test_rows_are_routed_to_the_region_that_they_were_put_in():
    regions, order, located = cut_into(region_count(17_000), np.random.default_rng(0).normal(size=(17_000, 6)))
    sizes = np.diff(regions.starts)
    assert len(sizes) == region_count(17_000) > 2 and np.ptp(sizes) <= 1
    assert sorted(order) == list(range(17_000))
    assert np.mean(located[order] == np.repeat(range(len(sizes)), sizes)) > 0.9995


def test_regions_part_unlike_rows():
    kinds = np.arange(6000) % 2
    *_, located = cut_into(2, np.random.default_rng(0).normal(size=(6000, 6)) + 5 * kinds[:, None])
    assert np.mean(located == kinds) in (0, 1)
