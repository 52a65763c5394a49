"""Whether a file's 10.400 is ten thousand four hundred, from all that the files show."""

import numpy as np
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, currencies
from appraiser.tables.numbers import OTHER_MARK, is_ambiguous, proofs
from appraiser.tables.prices import Prices
from appraiser.tables.reading import FILE_COLUMN

_SAMPLE_CELLS = 20_000
_OTHER_CELLS = 500
_MOST_COLUMNS = 200
_STRAY_SHARE = 0.05
#: Prices to a tenth of a cent, as fuel has, lie within this factor of each other.
_NARROW = 3
#: The two readings are a thousand times apart, so one at most is within this factor of other prices.
_NEAR = 15


def marks_by_file(
    table: pl.DataFrame, name: str, currency_column: str | None, given: str | None, usual: str | None = None
) -> dict[str, str]:
    """The decimal mark of a column in each file. A table from one file has the key "".

    `given` is the user's choice. `usual` is for a file that shows nothing; without it, such a file is refused.
    """
    files = _files(table) if table[name].dtype == pl.String else {}
    marks = {label: _mark_of(rows, name, currency_column, given) for label, rows in files.items()}
    known = [_amounts(files[label][name], mark) for label, mark in marks.items() if mark]
    for label in [label for label, mark in marks.items() if not mark]:
        marks[label] = _nearest(files[label][name], known) or usual
        if not marks[label]:
            raise _ambiguity(files[label][name], label)
    return {label: mark for label, mark in marks.items() if mark}


def _files(table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    parts = table.partition_by(FILE_COLUMN, as_dict=True) if FILE_COLUMN in table else {("",): table}
    return {str(label): rows.gather_every(len(rows) // _SAMPLE_CELLS + 1) for (label,), rows in parts.items()}


def _mark_of(rows: pl.DataFrame, name: str, currency_column: str | None, given: str | None) -> str | None:
    """The strongest evidence first: the cells, their currency, and then the file's other columns."""
    prices = Prices(rows[name])
    figures = prices.figures
    proven, ambiguous = proofs(figures), figures.filter(is_ambiguous(figures))
    mark = max(proven, key=proven.__getitem__)
    if ambiguous.is_empty():
        return mark if proven[mark] else given or "."
    if given:
        return mark if proven[mark] > len(ambiguous) else given
    sign = ambiguous[0][-4]
    # One 12.50 among a hundred like 1.250 does not give them all three decimals.
    if proven[mark] and (mark != sign or proven[mark] > _STRAY_SHARE * len(ambiguous)):
        return mark

    in_cells = _commonest(prices.currencies)
    stated = _commonest(cells.text(rows[currency_column]).str.to_uppercase()) if currency_column else None
    decimals = currencies.decimals(stated or in_cells or currencies.in_heading(name) or "")
    if decimals == {0} or _has_whole_neighbours(figures, ambiguous, decimals):
        return OTHER_MARK[sign]
    if decimals == {3}:
        return "." if sign == "." else _of_other_columns(rows.drop(name))
    # Beside a currency the figure was written for people, who see a third decimal on little but fuel.
    if in_cells and (_look_like_thousands(ambiguous) or (sign == "," and _writes_points(in_cells))):
        return OTHER_MARK[sign]
    if proven[mark]:
        return mark
    return _of_other_columns(rows.drop(name)) or ("." if sign == "," and _look_like_thousands(ambiguous) else None)


def _commonest(names: pl.Series) -> str | None:
    return next((name for name, _ in cells.counts(names).most_common(1)), None)


def _writes_points(currency: str) -> bool:
    return bool(currencies.codes(currency) & {"USD", "GBP", "INR", "CNY", "CAD", "AUD"})


def _has_whole_neighbours(figures: pl.Series, ambiguous: pl.Series, decimals: set[int]) -> bool:
    """850 beside 1.250. A column that kept the zero of 1.250 as a decimal would have written 850.000."""
    fewest_digits = 1 if ambiguous.str.ends_with("0").any() else 3
    return 3 not in decimals and bool(figures.str.contains(f"^[1-9][0-9]{{{fewest_digits - 1},}}$").any())


def _look_like_thousands(ambiguous: pl.Series) -> bool:
    sizes = ambiguous.str.replace("[.,]", "").cast(pl.Int64).unique().to_numpy()
    return bool(sizes.max() > _NARROW * sizes.min() or (len(sizes) >= 3 and not (sizes % 10).any()))


def _of_other_columns(rows: pl.DataFrame) -> str | None:
    """The mark of the columns of figures, if they agree."""
    marks = set()
    for column in rows.head(_OTHER_CELLS).select(pl.col(pl.String)).get_columns()[:_MOST_COLUMNS]:
        filled = column.drop_nulls()
        figures = filled.str.extract(r"^\D{0,4}?([0-9][0-9.,]*[0-9]|[0-9])\D{0,8}$").drop_nulls()
        proven = proofs(figures)
        if len(figures) >= 0.8 * len(filled):
            marks |= {mark for mark, count in proven.items() if count > 4 * proven[OTHER_MARK[mark]]}
    return marks.pop() if len(marks) == 1 else None


def _amounts(column: pl.Series, mark: str) -> np.ndarray:
    return Prices(column).amounts(mark).drop_nulls().abs().to_numpy()


def _nearest(column: pl.Series, known: list[np.ndarray]) -> str | None:
    """The mark that makes a file's prices of the size of those in the other files."""
    if not sum(map(len, known)):
        return None
    typical = np.median(np.concatenate(known))
    medians = {mark: np.median(_amounts(column, mark)) for mark in OTHER_MARK}
    return next((mark for mark, median in medians.items() if typical / _NEAR <= median <= typical * _NEAR), None)


def _ambiguity(column: pl.Series, label: str) -> AppraiserError:
    figures = Prices(column).figures
    figure = figures.filter(is_ambiguous(figures))[0]
    sign, place = figure[-4], f"{column.name!r} of {label}" if label else repr(column.name)
    return AppraiserError(
        f"In {place}, {figure} is ambiguous: its separator may group thousands or be the decimal mark, and nothing "
        f"else in the file says which. Give --decimal '{OTHER_MARK[sign]}' if it means {figure.replace(sign, '')}, "
        f"or --decimal '{sign}' if it has three decimals."
    )
