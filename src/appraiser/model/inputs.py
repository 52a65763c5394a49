"""What scikit-learn estimators accept as listings, turned into a frame of String and Float64 columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.utils import Tags, check_array, column_or_1d

from appraiser.curate import names
from appraiser.curate.roles import likely_title
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.progress import log
from appraiser.tables import as_table, booleans
from appraiser.tables.columns import match_columns
from appraiser.tables.dates import DAYS_A_YEAR
from appraiser.tables.text import as_text

_SECONDS_A_YEAR = DAYS_A_YEAR * 86400
_FEW_ROWS = 100


def as_frame(X: Any) -> pl.DataFrame:
    """Frames and lists of dicts keep their names. An array's columns are x0, x1 and so on."""
    return pl.DataFrame([_typed(column) for column in _table(X)[0].get_columns()])


def _table(X: Any, fitted: Collection[str] = ()) -> tuple[pl.DataFrame, bool]:
    """A table, and whether its names are the user's. A pandas index is no feature unless it names a `fitted` one."""
    if issparse(X):
        raise TypeError("Sparse matrices are not supported. Give the listings themselves, as a frame or as strings.")
    if isinstance(X, str):
        raise AppraiserError("Give a list of strings, not one string.")
    if hasattr(X, "iloc") and X.ndim == 2 and any(X.index.names):
        X = X.rename_axis(index=[name if name in fitted else None for name in X.index.names])
    if hasattr(X, "columns") or (isinstance(X, list) and X and isinstance(X[0], dict)):
        return as_table(X), not hasattr(X, "columns") or all(isinstance(name, str) for name in X.columns)
    X = X.to_list() if isinstance(X, pl.Series) else X
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim == 1 and len(array) and all(isinstance(cell, str) or cell is None or cell != cell for cell in array):
        return pl.DataFrame(
            [pl.Series("x0", [cell if isinstance(cell, str) else None for cell in array], pl.String)]
        ), False
    if array.ndim == 2 and array.dtype.kind in "OU" and any(isinstance(cell, str) for cell in array.flat):
        return as_table([{f"x{place}": cell for place, cell in enumerate(row)} for row in array.tolist()]), False
    numbers = check_array(array, dtype=np.float64, ensure_all_finite=False)
    return pl.DataFrame(numbers, [f"x{place}" for place in range(numbers.shape[1])], orient="row"), False


def _text(column: pl.Series) -> pl.Series:
    return column if column.dtype == pl.String else as_text(column).cast(pl.String)


def _with_whole_codes(text: pl.Series) -> pl.Series:
    """The code 205.0 is the code 205. For a few rows, a query would take longer than the estimate."""
    if len(text) <= _FEW_ROWS and not any(cell and cell.endswith(".0") for cell in text.to_list()):
        return text
    return text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")


def _typed(column: pl.Series, is_text: bool | None = None) -> pl.Series:
    dtype = column.dtype
    if is_text is not False or not dtype.is_numeric():  # predicting from plain numbers runs no query
        require_polars_threads()
    if is_text is None:
        is_text = not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime))
        is_text = is_text and not booleans.spellings(_text(column))
    if is_text:
        return _with_whole_codes(_text(column))
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        column = booleans.respelled(_text(column))
    if dtype in (pl.Date, pl.Datetime):
        return 1970 + column.cast(pl.Datetime("ms")).cast(pl.Int64) / (1000 * _SECONDS_A_YEAR)
    try:
        return column if dtype == pl.Float64 else column.cast(pl.Float64)
    except pl.exceptions.PolarsError:
        raise AppraiserError(
            f"The column {column.name!r} held numbers in training, and now holds other values."
        ) from None


class ListingsMixin:
    """Reads X at fit, and at predict gives it the same columns: by name where it has names, else by place."""

    n_features_in_: int
    feature_names_in_: np.ndarray
    _is_text: dict[str, bool]

    def _read(self, X: Any, *, reset: bool) -> pl.DataFrame:
        table, has_names = _table(X, () if reset else self._is_text)
        if reset:
            frame = as_frame(table)
            self._is_text = {name: dtype == pl.String for name, dtype in frame.schema.items()}
            self.n_features_in_ = frame.width
            vars(self).pop("feature_names_in_", None)
            if has_names:
                self.feature_names_in_ = np.array(frame.columns, object)
            return frame
        is_by_name = has_names and hasattr(self, "feature_names_in_")
        found = self._by_name(table) if is_by_name else self._by_place(table)
        found |= {name: pl.Series([None] * table.height) for name in self._is_text if name not in found}
        return pl.DataFrame({name: _typed(found[name], is_text) for name, is_text in self._is_text.items()})

    def _by_name(self, table: pl.DataFrame) -> dict[str, pl.Series]:
        table = match_columns(table, self._is_text)
        found = {column.name: column for column in table.get_columns() if column.name in self._is_text}
        texts = [name for name, is_text in self._is_text.items() if is_text]
        if len(found) < len(self._is_text) and texts:
            title = names.best_named(texts, names.TITLE) or texts[0]
            if title not in found and (stray := likely_title(table.drop(found))):
                fault = f"lacks {title!r}" if found else "has none of the columns that were seen at fit"
                raise AppraiserError(f"X {fault}. If {stray!r} holds the titles, rename it to {title!r}.")
        missing = ", ".join(repr(name) for name in self._is_text if name not in found)
        if not found:
            raise AppraiserError(f"X has none of the columns that were seen at fit: {missing}.")
        if missing:
            log.warning(f"X lacks columns that were seen at fit, so they count as empty: {missing}.")
        return found

    def _by_place(self, table: pl.DataFrame) -> dict[str, pl.Series]:
        texts = [name for name, is_text in self._is_text.items() if is_text]
        if table.dtypes == [pl.String] and texts:  # bare strings are titles
            return {texts[0]: table.to_series()}
        if table.width != self.n_features_in_:
            raise AppraiserError(
                f"X has {table.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return dict(zip(self._is_text, table.get_columns(), strict=True))

    def _targets(self, y: Any, dtype: type | None) -> np.ndarray:
        if y is None:
            raise AppraiserError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags
