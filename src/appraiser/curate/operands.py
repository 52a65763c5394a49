"""What an SQL condition takes each column for. Files hold text, and text does not compare as numbers or dates do."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.tables import cells, dates, units
from appraiser.tables.prices import Prices

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\.?\d[\d.]*(?:[eE][-+]?\d+)?|\w+|\s+|::|.""", re.DOTALL)
_CONNECTIVES = {"and", "or", "case", "when", "then"}
_TEXT_WORDS = {"like", "ilike", "rlike", "regexp", "~", "|", "varchar", "text"}
_DATE_WORDS = {"date", "extract", "date_part", "interval", "strftime"}
_TEXT_FUNCTION = re.compile(
    r"(?i)\w*length|lower|upper|[lr]?trim|substr(?:ing)?|left|right|replace|concat\w*|strpos|position|split_part"
    r"|(?:starts|ends)_with|regexp_like|initcap|reverse"
)
_ISO_DATE = re.compile(r"'\d{4}-\d\d-\d\d'")
_FUNCTIONS_WITH_FROM = {"extract", "substr", "substring", "trim", "overlay"}
# Comments and special literals, after which SQL may end a word or a quotation elsewhere than `_TOKEN` does.
_UNCLEAR_TOKENS = re.compile(r"--|/\*|\$|[\w&]'|\d[a-z]")
_SAMPLE_CELLS = 1000


def typed(condition: str, columns: Mapping[str, pl.Series]) -> tuple[str, dict[str, pl.Series]]:
    """The condition with an operand of its own for each mention of a column, and those operands.

    So `price > 5 AND price LIKE '%€%'` reads one column both ways.
    """
    operands: dict[str, pl.Series] = {}
    written: list[str] = []
    for comparison in _comparisons(_TOKEN.findall(condition)):
        mentions = dict(_mentions(comparison, columns))
        compared = {place: column for place, column in mentions.items() if not _is_in_text_function(comparison, place)}
        others = [token.lower() for place, token in enumerate(comparison) if place not in mentions]
        read = dict(zip(compared, _read(list(compared.values()), others), strict=True))
        for place, column in mentions.items():
            name = f"operand {len(operands)}"
            comparison[place], operands[name] = f'"{name}"', read.get(place, column)
        written += comparison
    return "".join(written), operands


def may_name_a_table(condition: str) -> bool:
    """Whether it has a FROM that could be a subquery's.

    >>> may_name_a_table("a IN (SELECT a FROM 'b.csv')"), may_name_a_table("EXTRACT(year FROM d) > 1 OR a = 'from'")
    (True, False)
    """
    tokens = ["'" if token[0] in "'\"`" else token for token in _TOKEN.findall(condition.lower())]
    if _UNCLEAR_TOKENS.search("".join(tokens)):
        return "from" in condition.lower()
    return any(
        _FUNCTIONS_WITH_FROM.isdisjoint(_open_calls(tokens, place)[-1:])
        and not re.search(r"\bis\s+(?:not\s+)?distinct\s+$", "".join(tokens[:place]))
        for place, token in enumerate(tokens)
        if token == "from"
    )


def _comparisons(tokens: list[str]) -> Iterator[list[str]]:
    comparison: list[str] = []
    is_in_between = False
    for token in tokens:
        comparison.append(token)
        if token.lower() == "between" or (is_in_between and token.lower() == "and"):
            is_in_between = not is_in_between
        elif token.lower() in _CONNECTIVES:
            yield comparison
            comparison = []
    yield comparison


def _mentions(tokens: list[str], columns: Mapping[str, pl.Series]) -> Iterator[tuple[int, pl.Series]]:
    """A column may be named as a function or a keyword is: `length(title)`, `EXTRACT(year FROM`, `DATE '…'`."""
    for place, token in enumerate(tokens):
        name = token[1:-1].replace('""', '"') if token[0] in '"`' else token
        if name in columns and not re.match(r"(?i)\s*(?:\(|'|from\b)", "".join(tokens[place + 1 :])):
            yield place, columns[name]


def _is_in_text_function(tokens: list[str], place: int) -> bool:
    return any(map(_TEXT_FUNCTION.fullmatch, _open_calls(tokens, place)))


def _open_calls(tokens: list[str], place: int) -> list[str]:
    """The word before each bracket that is open at `place`."""
    calls: list[str] = []
    for position, token in enumerate(tokens[:place]):
        if token == "(":
            calls.append("".join(re.findall(r"\w+$", "".join(tokens[:position]).rstrip())))
        elif token == ")":
            calls = calls[:-1]
    return calls


def _read(columns: list[pl.Series], tokens: list[str]) -> list[pl.Series]:
    """The columns of one comparison, as its other tokens ask for them or, failing that, as their cells do."""
    strings = [token for token in tokens if token.startswith("'")]
    if _DATE_WORDS.intersection(tokens):
        return [_iso_dates(column).str.to_date() for column in columns]
    if _TEXT_WORDS.intersection(tokens):
        return columns
    if strings:
        return list(map(_iso_dates, columns)) if all(map(_ISO_DATE.fullmatch, strings)) else columns
    has_arithmetic = any(re.match(r"\.?\d|[-+*/%]", token) for token in tokens)
    if not has_arithmetic and len(columns) < 2:
        return columns
    profiles = [ColumnProfile(column.drop_nulls().head(_SAMPLE_CELLS)) for column in columns]
    if len(columns) > 1 and any(profile.date_formats for profile in profiles if not profile.is_numeric):
        return [_iso_dates(column).str.to_date().cast(pl.Int32) for column in columns]  # differences are in days
    numbers = [_numbers(column, profile, profiles) for column, profile in zip(columns, profiles, strict=True)]
    with_figures = sum(cells.filled(column).sum() for column in columns) if not has_arithmetic else 0
    return numbers if 2 * sum(each.count() for each in numbers) >= with_figures else columns


def _numbers(column: pl.Series, profile: ColumnProfile, compared: list[ColumnProfile]) -> pl.Series:
    """In the unit of the first compared column that has one of the same kind."""
    unit = next((each.unit for each in compared if profile.unit.lower() in units.worth_in(each.unit)), profile.unit)
    values = cells.quantities(column, profile.decimal_mark, unit if profile.unit else "")
    if values.count() == column.count() or units.is_known(profile.unit):
        return values
    amounts = Prices(column).amounts(profile.decimal_mark)
    return amounts.fill_null(values)


def _iso_dates(column: pl.Series) -> pl.Series:
    """Only in this spelling does the order of text follow that of time."""
    text = cells.text(column)
    spelling = next(iter(dates.formats(text, bool(names.words(text.name) & names.DATE))), dates.ISO)
    return pl.select(dates.as_iso(dates.years(pl.lit(text), spelling))).to_series()
