"""What a dated table's prices may depend on: the date, a product's age, its segments, its numbers and its words."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from appraiser.curate.fingerprints import WORD
from appraiser.market.history.index import Clock, level_names
from appraiser.market.history.walks import Factor
from appraiser.tables.dates import DAYS_A_YEAR

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DAY = 1 / DAYS_A_YEAR
_MOST_PERIODS = 700
#: Of categories, and of numbers. Those that say most about the price are taken.
_MOST_COLUMNS = 12
_NUMBER_TICKS = 32
#: Titles are products whose prices can be followed if this share of the rows repeats one.
_RECURRING_SHARE = 0.05
_TEXT_COLUMNS, _TEXT_CHARACTERS, _FEWEST_ROWS_A_WORD = 2, 120, 3


class Term(NamedTuple):
    factor: Factor
    #: None for a curve in a number, which does not move with time.
    clock: Clock | None = None
    columns: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


def date_clock(times: np.ndarray) -> Clock:
    return Clock(_DAY * np.ceil(np.ptp(times) / _DAY / _MOST_PERIODS + 1e-6))


def terms_of(features: pl.DataFrame, roles: dict[str, str], times: np.ndarray, targets: np.ndarray) -> list[Term]:
    """The market first, and then from the broad to the narrow, so that what many rows share is found as shared."""
    clock, everything = date_clock(times), np.zeros(len(times), int)
    ticks = clock.ticks(features, times, times.max()).round().astype(int)
    numbers = [column for column in features.select(pl.col(pl.Float64)) if column.drop_nulls().n_unique() > 1]
    terms = [Term(Factor(everything, ticks), clock)]
    terms += [_age(features, own, times) for column in numbers if (own := _age_clock(column, roles))]
    curves = [Term(_curve(column)) for column in numbers]
    terms += sorted(curves, key=lambda term: -_explained(term.factor.ticks, targets))[:_MOST_COLUMNS]

    def segments(columns: list[str]) -> Term:
        cells = level_names(features, columns)
        levels = cells.rank("dense").to_numpy().astype(int) - 1
        return Term(Factor(levels, ticks), clock, tuple(columns), tuple(cells.unique().sort()))

    categories = [segments([name]) for name, role in roles.items() if role == "category"]
    categories = sorted(categories, key=lambda term: -_explained(term.factor.levels, targets))[:_MOST_COLUMNS]
    titles = [name for name, role in roles.items() if role == "text"][:1]
    narrow = sorted(categories, key=lambda term: len(term.names)) + [segments([title]) for title in titles]
    if len(narrow) > 1:
        narrow.append(segments([name for term in narrow for name in term.columns]))
        narrow = narrow[: -1 if len(narrow[-1].names) == len(narrow[-2].names) else None]
    return terms + [term for term in narrow if 1 < len(term.names) <= (1 - _RECURRING_SHARE) * len(times)]


def _age_clock(column: pl.Series, roles: dict[str, str]) -> Clock | None:
    if roles.get(column.name) == "date":
        return Clock(7 * _DAY, column.name)
    is_year = column.is_between(1800, 2100) & (column % 1 == 0)
    return Clock(1.0, column.name) if is_year.sum() >= 0.95 * column.count() else None


def _age(features: pl.DataFrame, clock: Clock, times: np.ndarray) -> Term:
    ticks = clock.ticks(features, times, times.max())
    return Term(Factor(np.isnan(ticks).astype(int), np.nan_to_num(ticks).round().astype(int)), clock)


def _curve(column: pl.Series) -> Factor:
    ticks = (column.rank() / column.count() * _NUMBER_TICKS).fill_null(0).to_numpy().astype(int)
    return Factor(column.is_null().to_numpy().astype(int), ticks)


def _explained(levels: np.ndarray, targets: np.ndarray) -> float:
    """The sum of squares that the levels' means explain beyond chance. The targets are standardised."""
    counts = np.bincount(levels)
    return float((np.bincount(levels, targets) ** 2 / counts.clip(1)).sum() - np.count_nonzero(counts))


def word_matrix(features: pl.DataFrame, roles: dict[str, str]) -> "csr_array":
    """As [row, word], for the first words of the first texts. Each row has length 1."""
    from scipy.sparse import csr_array

    texts = [pl.col(name).str.head(_TEXT_CHARACTERS) for name, role in roles.items() if role == "text"]
    if not texts:
        return csr_array((len(features), 0))
    text = pl.concat_str(texts[:_TEXT_COLUMNS], separator=" ", ignore_nulls=True).str.to_lowercase()
    found = (
        features.select(word=text.str.extract_all(WORD).list.unique(maintain_order=True))
        .with_row_index("row")
        .explode("word")
        .filter(pl.col("word").is_not_null() & (pl.len().over("word") >= _FEWEST_ROWS_A_WORD))
        .select("row", word=pl.col("word").rank("dense") - 1, value=pl.len().over("row") ** -0.5)
    )
    rows, words, values = (column.to_numpy() for column in found)
    return csr_array((values, (rows, words)), shape=(len(features), found["word"].n_unique()))
