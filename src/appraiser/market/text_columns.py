"""Telling titles, descriptions and brands by their cells, where the headings do not say."""

from collections import Counter
from collections.abc import Sequence
from math import hypot

import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.tables import cells

_CODE_OR_LINK = r"^[!-~]*[0-9][!-~]*$|^(?:https?:)?//|^www\."
_SHORTEST_DESCRIPTION, _LONGEST_TITLE, _LONGEST_BRAND = 40, 200, 30
#: So many of the titles start with the brand, even in a shop that often leaves it out.
_BRAND_IN_TITLES = 0.3
#: A column whose words are this much like another shop's titles holds titles.
_LIKE_TITLES = 0.6
_CELLS_COMPARED = 500


def is_worded(column: ColumnProfile) -> bool:
    return column.match_rate(r"\p{L}{2}") > 0.5 and column.match_rate(_CODE_OR_LINK) <= 0.7 and not column.is_money


def is_description(column: ColumnProfile) -> bool:
    return is_worded(column) and column.length > _SHORTEST_DESCRIPTION and column.distinct > len(column.present) / 20


def opens_titles(column: ColumnProfile, titles: pl.Series) -> bool:
    """As a brand does. The titles are in lower case."""
    if not is_worded(column) or column.length > _LONGEST_BRAND:
        return False
    opens = titles.to_frame("title").select(pl.col("title").str.starts_with(pl.lit(column.text.str.to_lowercase())))
    return opens.to_series().sum() > _BRAND_IN_TITLES * len(column.present)


def titles_among(worded: Sequence[ColumnProfile], elsewhere: pl.Series) -> list[str]:
    """The columns that may be the title, likeliest first. `elsewhere` has another shop's titles, or none."""
    own = [column.name for column in worded if not names.words(column.name) & names.OTHER_PARTY]
    if named := names.best_named(own, names.TITLE):
        return [named]
    likeness = {column.name: _likeness(column.present, elsewhere) for column in worded}
    if alike := [name for name in likeness if likeness[name] > _LIKE_TITLES]:
        return sorted(alike, key=lambda name: -likeness[name])
    # A title tells listings apart, as a brand does not, in fewer words than a description.
    varied = [column for column in worded if column.distinct >= max(each.distinct for each in worded) / 2]
    phrases = [each for each in varied if each.match_rate(r"\S\s+\S") > 0.5 and each.length < _LONGEST_TITLE]
    if not phrases:
        return [column.name for column in sorted(varied, key=lambda each: -each.length)]
    shortest = min(max(column.length for column in phrases) / 2, 18)
    phrases.sort(key=lambda each: (each.length <= shortest, each.match_rate(r"\.$|\. ") > 0.5, each.length))
    return [column.name for column in phrases]


def _likeness(texts: pl.Series, titles: pl.Series) -> float:
    """The cosine of their counts of words, lessened if one has longer cells than the other."""
    (one, length), (other, other_length) = _word_counts(texts), _word_counts(titles)
    if not (one and other):
        return 0
    cosine = sum(count * other[word] for word, count in one.items()) / hypot(*one.values()) / hypot(*other.values())
    return cosine * (min(length, other_length) / max(length, other_length)) ** 0.5


def _word_counts(texts: pl.Series) -> tuple[Counter[str], float]:
    """How often each word occurs, and the words to a cell."""
    texts = texts.drop_nulls().gather_every(len(texts) // _CELLS_COMPARED + 1)
    counts = cells.counts(texts.str.to_lowercase().str.extract_all(r"\w+").explode())
    return counts, counts.total() / max(len(texts), 1)
