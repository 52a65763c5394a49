"""TF-IDF rows and quantities, against scikit-learn and NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from appraiser.engine.features.blocks import choose_blocks
from appraiser.engine.features.cells import cells_of
from appraiser.engine.features.quantities import FIRST_NUMBER, LENGTH, YEAR, Quantities, fit_quantities
from appraiser.engine.features.tfidf import STEPS, known_shares, sparse_rows, text_rows
from appraiser.engine.features.tokens import PREFIX
from appraiser.engine.features.vocabulary import fit_vocabulary

COMMON = ["red", "oak", "bed", "lamp", "desk", "steel", "glass", "small"]
#: The words of each of these only ever occur together, so they merge into one term.
INSEPARABLE = ["hong kong", "rio de janeiro", "bric brac"]


def cells(texts):
    return cells_of([list(texts)], np.empty((len(texts), 0)))


def vocabulary_for(texts, longest_phrase):
    return fit_vocabulary(
        cells(texts), choose_blocks(cells(texts), [False], np.zeros((len(texts), 1)), longest_phrase), 1
    )


def dense(rows, width):
    return csr_array((rows.values, rows.features, rows.starts), (rows.height, width)).toarray()


def only_words(vocabulary):
    return np.eye(len(vocabulary.blocks), dtype=np.float32)[0]


@pytest.fixture(scope="module")
def texts():
    random = np.random.default_rng(0)
    shares = np.linspace(1, 6, len(COMMON)) / np.linspace(1, 6, len(COMMON)).sum()
    return [
        " ".join([*random.choice(COMMON, 5, p=shares), *[random.choice(INSEPARABLE)] * random.integers(3)])
        for _ in range(80)
    ]


@pytest.fixture(scope="module")
def vocabulary(texts):
    return vocabulary_for(texts, 2)


def plain_tfidf(vocabulary, texts, asked):
    counter = CountVectorizer().fit(texts)
    rarities = 1 + np.log((1 + len(texts)) / (1 + (counter.transform(texts).toarray() > 0).sum(axis=0)))
    # How much rarity counts is a tuned power, read here from the rarest term that has one token.
    term = np.flatnonzero(vocabulary.weights[:, 1] == 1)[-1]
    rarity = 1 + np.log((1 + len(texts)) / (1 + vocabulary.frequencies[term]))
    power = np.log(vocabulary.weights[term, 0]) / np.log(rarity)
    counts = counter.transform(asked).toarray()
    return normalize((counts > 0) * (1 + np.log(np.maximum(counts, 1))) * rarities**power)


def test_merging_terms_changes_no_dot_product(vocabulary, texts):
    asked = [*texts, "red hong", "rio de lamp", "oak oak oak nonsense", "nonsense", ""]
    rows = dense(text_rows(vocabulary, cells(asked), only_words(vocabulary)), len(vocabulary.frequencies))
    expected = plain_tfidf(vocabulary, texts, asked)
    assert np.count_nonzero(rows.any(axis=0)) == len(COMMON) + len(INSEPARABLE) < expected.shape[1]
    np.testing.assert_allclose(rows @ rows[: len(texts)].T, expected @ expected[: len(texts)].T, atol=1e-5)


def test_each_block_has_the_length_that_it_was_given(vocabulary, texts):
    scales = np.linspace(0.2, 0.6, len(vocabulary.blocks), dtype=np.float32)
    rows = dense(text_rows(vocabulary, cells(texts), scales), len(vocabulary.frequencies))
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), np.linalg.norm(scales), rtol=1e-5)


@given(st.lists(st.text(max_size=40) | st.lists(st.sampled_from(COMMON)).map(" ".join), min_size=1, max_size=6))
def test_any_text_gives_sound_rows(texts):
    vocabulary = vocabulary_for(texts, 3)
    rows = text_rows(vocabulary, cells([*texts, "".join(texts)]), np.ones(len(vocabulary.blocks), np.float32))
    assert ((rows.features >= 0) & (rows.features < len(vocabulary.frequencies))).all()
    assert ((rows.values > 0) & (rows.values < 1.001)).all()
    assert all(len(set(own)) == len(own) for own in np.split(rows.features, rows.starts[1:-1]))


def test_the_known_share_counts_words_that_other_rows_hold():
    vocabulary = vocabulary_for(["red bed", "red lamp"], 2)
    asked = cells(["red bed", "red sofa sofa sofa", "sofa", "..."])
    np.testing.assert_array_equal(known_shares(vocabulary, asked, False), [1, 0.25, 0, np.nan])
    np.testing.assert_array_equal(known_shares(vocabulary, asked, True), [0.5, 0.25, 0, np.nan])


def test_a_rank_is_spread_over_its_two_nearest_steps(vocabulary):
    ranks = np.array([[0.001], [0.3], [0.5], [0.999], [np.nan]], np.float32)
    rows = sparse_rows(vocabulary, cells([""] * 5), only_words(vocabulary), ranks, np.array([0.5], np.float32))
    found = dense(rows, STEPS)
    np.testing.assert_allclose(
        found[:4, :-1], 0.5 * (1 - abs(ranks[:4] * (STEPS - 2) - range(STEPS - 1))).clip(0), atol=1e-6
    )
    assert np.flatnonzero(found[4]).tolist() == [STEPS - 1] and not found[:4, -1].any()


def test_ranks_agree_with_scipy_and_ties_share_theirs():
    random = np.random.default_rng(0)
    numbers = np.column_stack([random.lognormal(0, 3, 1000), random.integers(-2, 2, 1000)])
    table = cells_of([], numbers)
    quantities = fit_quantities(table)
    np.testing.assert_allclose(ranks_in(quantities, table), rankdata(numbers, axis=0) / 1001, atol=0.01)
    beyond = ranks_in(quantities, cells_of([], np.array([[-1e308, 1e308], [np.nan, np.inf]])))
    assert 0 < beyond[0, 0] < 0.01 and 0.99 < beyond[0, 1] < 1 and np.isnan(beyond[1]).all()


def ranks_in(quantities, table):
    return quantities.ranks_of(quantities.values(table))


def test_lengths_first_numbers_and_years_are_read_from_text():
    keys, knots = np.array([LENGTH, FIRST_NUMBER, YEAR]), np.tile(np.arange(3000.0), (3, 1))
    ranks = ranks_in(Quantities(np.zeros(3, np.int64), keys, knots), cells(["v8 coupe, 1,999", "coupe", None]))
    expected = np.array([[15, 8, 1999], [5, np.nan, np.nan], [np.nan] * 3])
    np.testing.assert_allclose(ranks, (expected + 1) / 3001, rtol=1e-5)


def test_a_common_unit_becomes_a_quantity():
    sizes = np.random.default_rng(0).integers(1, 900, 300)
    table = cells([f"model {row % 7} drive, {size} GB" for row, size in enumerate(sizes)])
    ranks = ranks_in(fit_quantities(table), table)
    assert np.abs(ranks - rankdata(sizes)[:, None] / 301).max(axis=0).min() < 0.01


def test_a_new_title_is_no_more_like_its_brands_listings_than_they_are_like_each_other():
    titles = [f"acme {model} lamp" for model in ("alfa", "bravo", "charlie", "delta")]
    vocabulary = vocabulary_for(titles, 2)
    only_openings = (vocabulary.blocks[:, 0] == PREFIX).astype(np.float32)
    rows = dense(text_rows(vocabulary, cells([*titles, "acme zulu lamp"]), only_openings), len(vocabulary.frequencies))
    assert 0 < rows[-1] @ rows[0] == pytest.approx(rows[1] @ rows[0])
