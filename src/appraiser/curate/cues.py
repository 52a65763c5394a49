"""Learning how typed text names a table's columns, and which of those signs the training titles contradict."""

import math
from collections import Counter
from itertools import pairwise

import polars as pl
from msgspec.structs import replace

from appraiser.curate import names
from appraiser.curate.phrases import tokens
from appraiser.curate.plan import Plan
from appraiser.curate.typed import Cues, Mention, TextReader
from appraiser.tables import booleans, units
from appraiser.tables.columns import ordered_words
from appraiser.tables.reading import FILE_COLUMN

_MOST_COLUMNS, _MOST_VALUES, _LONGEST_VALUE = 60, 1000, 60
_SAMPLE_ROWS = 2000
#: A sign is trusted if titles that show it have the value that it gives at least this often.
_PRECISION = 0.7
#: Each row that has a value speaks a little for it, so that one odd title does not rule out a common brand.
_PRIOR_PER_ROW = 0.03
#: Shares of the rows whose title names a column: for it to be there at all, and for the model to learn it from there.
_IN_TITLES, _CATEGORY_LEARNED, _NUMBER_LEARNED = 0.02, 0.2, 0.5
_DISTANCES = names.vocabulary("mileage milage")


def learn_cues(plan: Plan, features: pl.DataFrame) -> dict[str, Cues]:
    """The cues of each number and category column, from the training rows' features."""
    columns = [name for name, role in plan.inputs.items() if role in ("number", "category") and name != FILE_COLUMN]
    columns = columns[:_MOST_COLUMNS]
    if plan.title is None or not columns:  # no text is read, but a form lists the categories
        return {name: _category_cues(features[name]) for name in columns if plan.inputs[name] == "category"}
    sample = features.drop_nulls(plan.title).gather_every(len(features) // _SAMPLE_ROWS + 1)
    titles = sample[plan.title].to_list()
    cues = {
        name: _number_cues(features[name], plan.columns[name].unit or _unit(sample[name], sample[plan.title]))
        if plan.inputs[name] == "number"
        else _category_cues(features[name])
        for name in columns
        if features[name].count()
    }
    reader = TextReader(cues, plan.inputs)
    mentions: dict[str, list[tuple[int, Mention]]] = {name: [] for name in cues}
    for row, title in enumerate(titles):
        for mention in reader.mentions(title):
            mentions[mention.column].append((row, mention))
    return {name: _trusted(cue, sample[name].to_list(), mentions[name]) for name, cue in cues.items()}


def _category_cues(column: pl.Series) -> Cues:
    counts = column.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
    known = [value for value in counts["value"].head(_MOST_VALUES) if len(value) <= _LONGEST_VALUE]
    return Cues(tuple(filter(_is_telling, known)), tuple(value for value in known if not _is_telling(value)))


def _is_telling(value: str) -> bool:
    """A letter, a small number or a yes could belong to anything."""
    if not any(map(str.isalpha, value)):
        return len(value) >= 4 and value.isdigit()
    return len(value) > 1 and value.lower() not in booleans.TRUTH


def _number_cues(column: pl.Series, unit: str) -> Cues:
    values = column.drop_nulls().to_numpy()
    is_year = not unit and 1800 <= values.min() <= values.max() <= 2100 and not (values % 1).any()
    signs = ("name", *["unit"] * bool(unit), *["year"] * bool(is_year))
    return Cues(span=(float(values.min()), float(values.max())), unit=unit, signs=signs)


def _unit(column: pl.Series, titles: pl.Series) -> str:
    """The unit in the column's name, else the one that titles put after its value, as "375ML" does."""
    words = ordered_words(column.name)
    if named := [word for word in words if units.is_known(word) and (len(word) > 2 or word in (words[-1], "km"))]:
        return named[-1]
    if _DISTANCES.intersection(words):
        return "mi"
    found: Counter[str] = Counter()
    figures = column.cast(pl.String).str.strip_suffix(".0")
    has_figure = titles.str.contains(pl.lit(figures), literal=True)
    for title, figure in zip(titles.filter(has_figure), figures.filter(has_figure), strict=True):
        found.update(unit for word, unit in pairwise(tokens(title)) if word == figure and units.is_known(unit))
    return next((unit for unit, count in found.most_common(1) if count >= 3), "")


def _trusted(cue: Cues, cells: list[str | float | None], mentions: list[tuple[int, Mention]]) -> Cues:
    """The cues that are left when the titles' mentions have been checked against the column's own cells."""
    shown, right, rows_with = Counter[str](), Counter[str](), Counter(cells)
    for row, mention in mentions:
        if (cell := cells[row]) is not None:
            shown[mention.cue] += 1
            right[mention.cue] += _agree(cell, mention.value)

    def is_trusted(sign: str) -> bool:
        prior = 1 + _PRIOR_PER_ROW * (min(len(cells), 300) if cue.span else rows_with[sign])
        return right[sign] + prior >= _PRECISION * (shown[sign] + prior)

    # Titles leave out the usual value, such as a bottle's 750 ml.
    usual = rows_with.most_common(1)[0][0] if cells else None
    unusual = {row for row, cell in enumerate(cells) if cell not in (None, usual)}
    named = {row for row, mention in mentions if row in unusual and _agree(cells[row], mention.value)}
    is_learned = len(named) > (_NUMBER_LEARNED if cue.span else _CATEGORY_LEARNED) * len(unusual)
    is_common = right.total() > _IN_TITLES * len(cells)
    return replace(
        cue,
        values=tuple(filter(is_trusted, cue.values)),
        named_values=(*cue.named_values, *(value for value in cue.values if not is_trusted(value))),
        signs=tuple(filter(is_trusted, cue.signs)),
        in_titles=tuple(+right) if is_common or not cue.span else (),
        is_read_in_titles=is_common and is_learned and "year" not in cue.signs,
    )


def _agree(cell: str | float | None, value: str | float) -> bool:
    if not isinstance(cell, float) or isinstance(value, str):
        return tokens(str(cell)) == tokens(str(value))
    return cell == value or (not 1800 <= cell <= 2100 and math.isclose(cell, value, rel_tol=0.05))
