"""Text as words and figures, and finding known phrases among them."""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from appraiser.tables.columns import ordered_words

Meaning = TypeVar("Meaning")
Phrase = tuple[str, ...]

TOKEN = re.compile(r"""[0-9]+(?:[.,][0-9]+)*|[^\W0-9_][^\W_]*|[%"]""")
_SYNONYMS = {"mileage": "milage", "odometer": "milage", "interior": "int", "exterior": "ext", "colour": "color"}
_EMPTY_WORDS = frozenset(["the", "per", "num", "number", "count", "name", "type", "has", "total", "item", "product"])


def tokens(text: str) -> Phrase:
    """
    >>> tokens("F150, 12,500km")
    ('f150', '12,500', 'km')
    """
    return tuple(token.lower() for token in TOKEN.findall(text))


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
