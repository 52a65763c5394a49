"""Word splitting and token counting, against regular expressions and counters."""

import re
from collections import Counter

import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from appraiser.engine.features.cells import cells_of, folded
from appraiser.engine.features.tokens import BYTES, LONGEST_GRAM, PREFIX, WHOLE, WORDS, Block, count_tokens, scratch_for
from appraiser.engine.features.words import split_words
from appraiser.tables.numbers import number

WHOLE_PART = r"(?:[1-9][0-9]{0,2}(?:G[0-9]{2,3}(?![0-9]))*G[0-9]{3}(?![0-9])|[0-9]+)"
FIGURES = [
    re.compile(WHOLE_PART.replace("G", gap) + f"(?:{mark}[0-9]+)?") for mark, gap in (("[.]", ","), (",", "[.]"))
]
WORD = re.compile(r"(?P<number>[0-9]|(?<![^ (])\.[0-9]+)|[a-z\u00c0-\u1fff]+|[!?\u3000-\U0010ffff]")
ANY_TEXT = st.text(max_size=60) | st.text("0019,,.. aé!中", max_size=30)


@numba.njit
def _split(cells, words, values):
    return split_words(cells, 1, 0, words, values)


@numba.njit
def _scratch(cells):
    return scratch_for(cells)


def split(text, neighbour=b""):
    own, ends = text.encode(), np.cumsum([[len(neighbour)], [len(text.encode())]], axis=0)
    words, values = np.zeros(len(own) + 8, np.uint64), np.zeros(len(own) + 8)
    around = cells([""])._replace(
        text=np.frombuffer(neighbour + own + neighbour, np.uint8), starts=ends - len(own), ends=ends
    )
    count = _split(around, words, values)
    return words[:count].tolist(), values[:count]


def in_a_number_column(figure):
    return pl.select(number(pl.lit(figure))).item()


def plain_words(text):
    """Words as strings, and figures as a column of numbers would have them."""
    words, position = [], 0
    while found := WORD.search(text, position):
        longest = max([found[0], *(each[0] for f in FIGURES if (each := f.match(text, found.start())))], key=len)
        words.append(in_a_number_column(longest) if found["number"] else longest)
        position = found.start() + len(longest)
    return words


def cells(*columns):
    return cells_of([list(column) for column in columns], np.empty((len(columns[0]), 0)))


def frequencies(texts, block, fewest_rows=1):
    return sorted(count_tokens(cells(texts), np.array([block]), 0, fewest_rows, 10**6).frequencies.tolist())


def plain_frequencies(token_lists, fewest_rows=1):
    counts = Counter(token for tokens in token_lists for token in set(tokens))
    return sorted(count for count in counts.values() if count >= fewest_rows)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("51,000 mi.", [51000]),
        ("3.7l v6", [3.7, 6]),
        ("1,5 kg", [1.5]),
        ("12,34,567", [1234567]),
        ("1,234.50", [1234.5]),
        ("1.299,50", [1299.5]),
        ("0,750 l", [0.75]),
        (".5 ct (.25), no.5", [0.5, 0.25, 5]),
        ("1.2.3", [1.2, 3]),
        ("10x20, 30.", [10, 20, 30]),
        ("no digits", []),
    ],
)
def test_numbers_are_read_as_people_write_them(text, numbers):
    values = split(text)[1]
    assert values[~np.isnan(values)].tolist() == pytest.approx(numbers)


@given(st.from_regex(r"[0-9]{1,4}(?:[.,][0-9]{1,4}){0,3}", fullmatch=True))
def test_a_figure_in_text_is_read_as_in_a_column_of_numbers(figure):
    if (expected := in_a_number_column(figure)) is not None:
        assert split(figure)[1].tolist() == pytest.approx([expected])


def test_spellings_of_one_number_are_one_word():
    assert split("1,000 gb")[0] == split("1000gb")[0] == split("1000.0-gb")[0] != split("100 gb")[0]


@given(ANY_TEXT)
@example("1,23,")
@example("café—中文!")
def test_any_text_splits_as_a_regular_expression_does(text):
    expected, (words, values) = plain_words(text), split(text)
    assert values.tolist() == pytest.approx([w if isinstance(w, float) else np.nan for w in expected], nan_ok=True)
    pairs = {(word, hashed) for word, hashed in zip(expected, words, strict=True) if isinstance(word, str)}
    assert len(pairs) == len({word for word, _ in pairs}) == len({hashed for _, hashed in pairs})


@given(ANY_TEXT, st.sampled_from([b"123", b",000", b".5", b"abc", b"\x80\x80"]))
def test_a_cell_is_read_without_its_neighbours(text, neighbour):
    assert split(text, neighbour)[0] == split(text)[0]


@pytest.mark.parametrize("text", ["9" * 900, "0." + "0" * 900 + "1", "1." + "9" * 900])
def test_endless_numbers_stay_finite(text):
    values = split(text)[1]
    assert len(values) == 1 and np.isfinite(values[0])


@given(st.lists(ANY_TEXT, min_size=1, max_size=5), st.integers(1, 2))
def test_tokens_of_any_text_are_counted_once_a_row(texts, fewest_rows):
    texts = texts + texts[:2]
    clean = [folded(text) for text in texts]
    padded = [b" " + text.encode() + b" " if text else b"" for text in clean]
    expected = {
        Block(WHOLE, 0, 0): [[text] if text else [] for text in clean],
        Block(BYTES, 0, 0, 3, 4): [[t[i : i + n] for n in (3, 4) for i in range(len(t) - n + 1)] for t in padded],
        Block(PREFIX, 0, 0, longest=3): [
            [tuple(words[: n + 1]) for n in range(min(3, len(words)))] for words in map(plain_words, clean)
        ],
    }
    for block, token_lists in expected.items():
        assert frequencies(texts, block, fewest_rows) == plain_frequencies(token_lists, fewest_rows)


@given(st.lists(st.lists(st.sampled_from(["red", "oak", "bed", "中", "!"]), max_size=8), min_size=1, max_size=8))
def test_phrases_are_counted_once_a_row(rows):
    phrases = [[tuple(row[i : i + n]) for n in (1, 2, 3) for i in range(len(row) - n + 1)] for row in rows]
    assert frequencies([" ".join(row) for row in rows], Block(WORDS, 0, 0, longest=3)) == plain_frequencies(phrases)


def test_like_sizes_share_a_token():
    block = Block(WORDS, 0, 0)
    assert frequencies(["17 gb", "18 gb"], block, 2) == [2, 2]
    assert frequencies(["17 gb", "512 gb"], block, 2) == [2]


@given(ANY_TEXT)
@example("1a" * 50)
@example("!" * 50)
@example("ﷺ" * 9)
def test_the_scratch_space_holds_the_tokens_of_any_text(text):
    scratch, (words, values) = _scratch(cells([text])), split(folded(text))
    assert len(scratch.words) >= len(words)
    assert len(scratch.tokens) >= LONGEST_GRAM * len(words) + np.count_nonzero(values > 0)
