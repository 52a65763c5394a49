"""Reading the values of columns out of a typed text, such as "2008 Toyota Camry SE 180,000 miles"."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, field

from appraiser.curate import phrases
from appraiser.curate.phrases import Phrase, Phrases, column_names, stem, tokens
from appraiser.tables import booleans, units

#: People type a line or two. What comes later in a pasted page is about other things.
_LONGEST_TEXT = 400
#: A figure beside a column's name may be this many times beyond the training values. "3 year warranty" is further.
_SLACK = 20
_YEARS_BEYOND = 30
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{2,3})*[.,][0-9]{3}")


class Cues(Struct, frozen=True, omit_defaults=True):
    """How a text can name one column's value. Stored as `Plan` describes."""

    #: The categories that speak for themselves, and those that count only beside the column's name.
    values: tuple[str, ...] = field(name="values", default=())
    named_values: tuple[str, ...] = field(name="named_values", default=())
    #: The least and the greatest training number.
    span: tuple[float, float] | None = field(name="span", default=None)
    unit: str = field(name="unit", default="")
    #: The ways in which a figure may be read into the column: by its "unit", by the column's "name", or as a "year".
    signs: tuple[str, ...] = field(name="signs", default=())
    #: The values, or for a number the signs, that training titles show. Any other is taken out of a typed title.
    in_titles: tuple[str, ...] = field(name="in_titles", default=())
    #: Whether so many titles name the column that the model has learned to read it there.
    is_read_in_titles: bool = field(name="is_read_in_titles", default=False)

    def needs_cell(self, value: str | float) -> bool:
        """Whether the engine is given the value as a cell. One that it reads in the title would count twice."""
        is_unusual = self.span is not None and not self.span[0] <= float(value) <= self.span[1]
        return is_unusual or not self.is_read_in_titles


class Mention(NamedTuple):
    column: str
    value: str | float
    #: One of `Cues.signs`, or "value" for a category.
    sign: str
    places: frozenset[int]

    @property
    def cue(self) -> str:
        return self.value if isinstance(self.value, str) else self.sign


class TextReader:
    def __init__(self, cues: dict[str, Cues], columns: Iterable[str]) -> None:
        self._cues, self._names = cues, column_names(columns)
        self._spans = {column: cue.span for column, cue in cues.items() if cue.span}
        self._worth = {column: units.worth_in(cue.unit) for column, cue in cues.items() if cue.unit}
        self._values = Phrases(
            (spelling, (column, value, needs_name))
            for column, cue in cues.items()
            for needs_name, values in enumerate([cue.values, cue.named_values])
            for value in values
            for spelling in _spellings(value)
        )

    def read(self, text: str, given: Iterable[str] = ()) -> tuple[dict[str, str | float], str]:
        """The values that a text names beyond doubt for columns other than `given`, and the title that is left."""
        mentions = self.mentions(text)
        found = {mention.column: mention.value for mention in mentions}
        in_doubt = {mention.column for mention in mentions if mention.value != found[mention.column]}
        clauses = phrases.clauses(text)
        sure = [each for each in mentions if each.column not in in_doubt]
        spent = [each.places for each in sure if not self._stays(each, clauses)]
        left_out = in_doubt.union(given)
        values = {column: value for column, value in found.items() if column not in left_out}
        return values, phrases.without(text, frozenset().union(*spent))

    def _stays(self, mention: Mention, clauses: set[frozenset[int]]) -> bool:
        """Whether the words are part of the title, as they are of training titles, and not a remark after it."""
        cues = self._cues[mention.column]
        return cues.is_read_in_titles or (mention.cue in cues.in_titles and mention.places not in clauses)

    def mentions(self, text: str) -> list[Mention]:
        words = tokens(text[:_LONGEST_TEXT])
        named = self._names.find(tuple(map(stem, words)))
        names = {place: (found[0], places) for places, found in named if len(found) == 1 for place in places}
        categories = list(self._categories(words, names))
        # A figure inside a longer category, as in "3.5L V6", is part of that.
        taken = {place for each in categories if len(each.places) > 1 for place in each.places}
        figures = []
        for place, word in enumerate(words):
            if word[0].isascii() and word[0].isdigit() and place not in taken:
                free = {at: name for at, name in names.items() if at not in taken}
                if mention := self._figure(words, place, free):
                    figures.append(mention)
                    taken |= mention.places
        in_figures = {place for each in figures for place in each.places}
        return figures + [each for each in categories if not each.places & in_figures]

    def _categories(self, words: Phrase, names: dict[int, tuple[str, range]]) -> Iterator[Mention]:
        for places, meanings in self._values.find(words):
            beside = dict(names[at] for at in (places.stop, places.start - 1) if at in names)
            named = [meaning for meaning in meanings if meaning[0] in beside]
            likely = named or [meaning for meaning in meanings if not meaning[2]]
            if len({column for column, _, _ in likely}) == 1:
                column, value, _ = likely[0]
                yield Mention(
                    column, value, "name" if named else "value", frozenset([*places, *beside.get(column, ())])
                )

    def _figure(self, words: Phrase, place: int, names: dict[int, tuple[str, range]]) -> Mention | None:
        """What one figure says, by the surest sign that leaves a single column."""
        in_thousands = words[place + 1 : place + 2] == ("k",)
        end = place + 1 + in_thousands
        unit_words = _unit_at(words, end)
        unit, scale = " ".join(unit_words), 1000 if in_thousands else 1
        by_unit = [column for column, worth in self._worth.items() if unit in worth]
        has_unit = bool(by_unit) or unit == "%" or (bool(unit) and units.is_known(unit))
        end += len(unit_words) * has_unit

        def mention(column: str, sign: str, name: Iterable[int] = ()) -> Mention | None:
            if sign not in self._cues[column].signs or (has_unit and column in self._worth and column not in by_unit):
                return None
            least, most = self._spans[column]
            worth = scale * (self._worth[column][unit] if column in by_unit else 1)
            size, start = _size(words, place, most / worth)
            value = float(f"{size * worth:.6g}") if worth != 1 else size
            is_plausible = (
                math.isfinite(value)
                and {
                    "unit": value >= 0,
                    "name": (least <= 0 or value >= least / _SLACK) and (column in by_unit or value <= most * _SLACK),
                    "year": least - _YEARS_BEYOND <= value <= most + _YEARS_BEYOND and len(words[place]) == 4,
                }[sign]
            )
            return Mention(column, value, sign, frozenset([*range(start, end), *name])) if is_plausible else None

        def beside(at: int) -> list[Mention | None]:
            column, name = names.get(at, ("", range(0)))
            fits = column in self._spans and (column in by_unit or not by_unit)
            return [mention(column, "name", name)] if fits else []

        years = [] if has_unit or in_thousands else [mention(column, "year") for column in self._spans]
        for candidates in beside(place - 1), years, beside(end), [mention(column, "unit") for column in by_unit]:
            if len(found := [each for each in candidates if each]) == 1:
                return found[0]
        return None


def _spellings(value: str) -> list[Phrase]:
    truth = booleans.TRUTH.get(value.lower()) if len(value) > 1 and value.isalpha() else None
    if truth is None:
        return [tokens(value)]
    return [(spelling,) for spelling, means in booleans.TRUTH.items() if means == truth]


def _unit_at(words: Phrase, place: int) -> Phrase:
    """The words that would be a figure's unit. "2 in 1" has none."""
    following = words[place : place + 2]
    if len(following) == 2 and following[0] == "in" and following[1].isdigit():
        return ()
    return following if following[:1] == ("sq",) else following[:1]


def _size(words: Phrase, place: int, most: float) -> tuple[float, int]:
    """A figure's value, or NaN, and its first place. The column's greatest value settles "120.000" and "120 000"."""
    figure, before = words[place], words[place - 1] if place else ""
    if len(figure) == 3 and len(before) <= 3 and (before + figure).isdecimal() and before:
        is_one_figure = figure[0] == "0" or int(before + figure) <= most
        return (float(before + figure), place - 1) if is_one_figure else (float(figure), place)
    digits = figure.replace(",", "").replace(".", "")
    is_usual_grouping = "." not in figure and most >= 100
    if _GROUPED.fullmatch(figure) and (is_usual_grouping or int(digits) <= 3 * most):
        return float(digits), place
    whole, _, decimals = figure.replace(",", ".").rpartition(".")
    if "." in whole and not _GROUPED.fullmatch(whole):  # a date or a version
        return float("nan"), place
    return float(f"{whole.replace('.', '')}.{decimals}" if whole else figure), place
