"""Text as words and figures, and finding known phrases among them."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, count, pairwise
from typing import Generic, TypeVar

from appraiser.tables.columns import ordered_words

Meaning = TypeVar("Meaning")
Phrase = tuple[str, ...]

_TOKEN = re.compile(r"""[0-9]+(?:[.,][0-9]+)*|[^\W0-9_][^\W_]*|[%"]""")
_SYNONYMS = {"mileage": "milage", "odometer": "milage", "interior": "int", "exterior": "ext", "colour": "color"}
_EMPTY_WORDS = frozenset(["the", "per", "num", "number", "count", "name", "type", "has", "total", "item", "product"])


def tokens(text: str) -> Phrase:
    """
    >>> tokens("F150, 12,500km")
    ('f150', '12,500', 'km')
    """
    return tuple(token.lower() for token in _TOKEN.findall(text))


def clauses(text: str) -> set[frozenset[int]]:
    """The places of the tokens in each part of a text that commas or the like set off."""
    ends = accumulate((len(tokens(part)) for part in re.split(r",\s|[;|\n]", text)), initial=0)
    return {frozenset(range(start, end)) for start, end in pairwise(ends)}


def without(text: str, places: frozenset[int]) -> str:
    """
    >>> without("2008 Camry, 9,000 mi., clean", frozenset([0, 2, 3]))
    'Camry clean'
    """
    if not places:
        return text
    place = count()
    rest = _TOKEN.sub(lambda token: "\0" if next(place) in places else token[0], text)
    return " ".join(re.sub(r"\0[\0\s,;:=.)/-]*", " ", re.sub(r"[,;(] ?\0", "\0", rest)).split())


def stem(word: str) -> str:
    return _SYNONYMS.get(word) or (word.removesuffix("s") if len(word) > 3 else word)


class Phrases(Generic[Meaning]):
    """Phrases, each with everything that it may mean."""

    def __init__(self, entries: Iterable[tuple[Phrase, Meaning]]) -> None:
        self._meanings: dict[Phrase, list[Meaning]] = {}
        self._longest: dict[str, int] = {}
        for phrase, meaning in entries:
            if phrase:
                self._meanings.setdefault(phrase, []).append(meaning)
                self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def find(self, words: Phrase) -> Iterator[tuple[range, list[Meaning]]]:
        """From left to right, the longest phrase at each place. No two overlap."""
        end = 0
        for start, word in enumerate(words):
            if start >= end and word in self._longest:
                for stop in range(min(start + self._longest[word], len(words)), start, -1):
                    if meanings := self._meanings.get(words[start:stop]):
                        yield range(start, stop), meanings
                        end = stop
                        break


def column_names(columns: Iterable[str]) -> Phrases[str]:
    """The stems that people call columns by: a whole name, or any telling word of it."""
    entries = []
    for column in columns:
        whole = tuple(map(stem, ordered_words(column)))
        parts = [(word,) for word in whole if len(word) > 2 and word.isalpha() and word not in _EMPTY_WORDS]
        entries += [(phrase, column) for phrase in dict.fromkeys([whole, *parts])]
    return Phrases(entries)
