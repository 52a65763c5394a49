"""Linear regression on features that a person thought of."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from appraiser.baselines.base import NumberBaseline, are_items, items_table
from appraiser.baselines.words import documents
from appraiser.curate import Item
from appraiser.model.inputs import as_frame
from appraiser.tables import details
from appraiser.tables.text import as_text

TOP_ELECTRONICS_BRANDS = ("HP", "Dell", "Lenovo", "Samsung", "Asus", "Sony", "Canon", "Apple", "Intel")


class HandMadeRegressor(NumberBaseline):
    """Linear regression on weight, best-seller rank, text length, top brands and the table's numeric columns.

    `features` adds functions from an `Item` to a number (None if unknown), and `brands` adds lists of brands, each
    by the name of its feature. Gaps take the training mean.

    >>> model = HandMadeRegressor({"words": lambda item: len(item.title.split())})
    >>> round(model.fit(["big oak table", "a b", "wardrobes"], [30, 20, 10]).coefficients_["words"], 6)
    10.0
    """

    def __init__(
        self,
        features: Mapping[str, Callable[[Item], float | None]] | None = None,
        brands: Mapping[str, Collection[str]] | None = None,
        log_target: bool = False,
    ) -> None:
        self.features = features
        self.brands = brands
        self.log_target = log_target

    @property
    def coefficients_(self) -> dict[str, float]:
        """What one more unit of each feature adds to the target or, with `log_target`, to its logarithm."""
        _, scaler, line = self.model_
        return dict(zip(self.feature_names_, (line.coef_ / scaler.scale_).tolist(), strict=True))

    def feature_table(self, X: Any) -> pl.DataFrame:
        """The value of every feature for each listing, before gaps are filled."""
        check_is_fitted(self)
        return self._features(X, reset=False)

    def effects(self, X: Any, y: Any) -> pl.DataFrame:
        """Each feature's coefficient, and whether it helped on these rows.

        `error_without` is how much the cross-validated mean error rises when the feature is left out, on the scale
        of the coefficients. A feature `helped` if that rise is more than noise.
        """
        check_is_fitted(self)
        values, y = self._view(X, reset=False), self._targets(y, float)
        y = np.log(y) if self.learned_log_ else y
        folds = KFold(min(5, len(y)), shuffle=True, random_state=0)

        def errors(values: np.ndarray) -> np.ndarray:
            return np.abs(cross_val_predict(self._model(len(y)), values, y, cv=folds) - y)

        columns, with_all = np.arange(values.shape[1]), errors(values)
        rises = np.array([errors(np.where(columns == column, 0, values)) - with_all for column in columns])
        noise = stats.t.ppf(0.975, len(y) - 1) * stats.sem(rises, axis=1)
        return pl.DataFrame(
            {
                "feature": self.feature_names_,
                "coefficient": list(self.coefficients_.values()),
                "error_without": rises.mean(axis=1),
                "helped": rises.mean(axis=1) > np.maximum(noise, 1e-9 * y.std()),
            }
        )

    def _model(self, rows: int) -> Pipeline:
        return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), LinearRegression())

    def _view(self, X: Any, *, reset: bool) -> np.ndarray:
        table = self._features(X, reset=reset)
        if reset:
            # A feature that never varies, or repeats another, has no coefficient of its own to show.
            varied = {
                column.to_numpy().tobytes(): column.name
                for column in reversed(table.get_columns())
                if column.drop_nulls().n_unique() > 1
            }
            self.feature_names_ = list(reversed(varied.values())) or ["text_length"]
        return np.column_stack([table[name].to_numpy() for name in self.feature_names_])

    def _features(self, X: Any, *, reset: bool) -> pl.DataFrame:
        frame = super()._view(X, reset=reset)
        texts = _plain_texts(frame)
        ranks = _ranks(pl.col("lines"))
        brand_lists = {"is_top_electronics_brand": TOP_ELECTRONICS_BRANDS, **(self.brands or {})}
        table = _lines(texts, frame.height).select(
            weight=details.weight(pl.col("lines")),
            rank=ranks.list.mean(),
            rank_min=ranks.list.min(),
            rank_max=ranks.list.max(),
            text_length=pl.Series(documents(texts) or [""] * frame.height).str.len_chars(),
            **{
                name: _brand(pl.col("lines"))
                .str.to_lowercase()
                .is_in([each.lower() for each in brands])
                .fill_null(False)
                for name, brands in brand_lists.items()
            },
        )
        columns = table.cast(pl.Float64).to_dict()
        for column in frame.select(cs.numeric()):
            columns[f"{column.name} (column)" if column.name in columns else column.name] = column
        if self.features:
            items = [item.blind() for item in X] if are_items(X) else _items(frame, texts)
            for name, feature in self.features.items():
                columns[name] = pl.Series(np.array([feature(item) for item in items], dtype=float), nan_to_null=True)
        return pl.DataFrame(columns)


def commonest_brands(X: Any, count: int = 40) -> list[tuple[str, int]]:
    """The commonest brands with their counts, from a brand column or from the details.

    >>> commonest_brands([Item("Laptop", details={"Brand": brand}) for brand in ("Dell", "HP", "Dell")])
    [('Dell', 2), ('HP', 1)]
    """
    frame = as_frame(items_table(X) if are_items(X) else X)
    brands = _lines(_plain_texts(frame), frame.height).select(brand=_brand(pl.col("lines")))["brand"].drop_nulls()
    return brands.value_counts().sort("count", "brand", descending=[True, False]).head(count).rows()


def _plain_texts(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([as_text(column) for column in frame.select(cs.string())])


def _lines(texts: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Cells as "column: value" lines, so that a weight or a brand reads alike in a column and in a detail map."""
    named = pl.DataFrame({column.name: f"{column.name}: " + column for column in texts})
    return pl.DataFrame({"lines": documents(named) or [""] * rows})


def _brand(lines: pl.Expr) -> pl.Expr:
    return lines.str.extract(r"(?i-u:brand(?:[ _]?name)?): ([^\n]+)").str.strip_chars()


def _ranks(lines: pl.Expr) -> pl.Expr:
    """The place in each best-seller list, whether written "Toys: 1204, Kites: 7" or "#1,204 in Toys #7 in Kites"."""
    places = lines.str.extract(r"(?:Rank|rank)[^:\n]{0,3}(: [^\n]*)").str.extract_all(
        r"(?:: |#)[0-9]+(?:[.,][0-9]{3})*(?-u:\b)"
    )
    return places.list.eval(pl.element().str.replace_all("[^0-9]", "").cast(pl.Float64))


def _items(frame: pl.DataFrame, texts: pl.DataFrame) -> list[Item]:
    """A frame's rows as items, whose title is the first text column."""
    items = []
    for row in frame.with_columns(texts).iter_rows(named=True):
        cells = [row[name] or "" for name in texts.columns]
        pairs = (line.partition(": ") for line in str(row.get("details") or "").splitlines())
        items.append(
            Item(
                title=cells[0] if cells else "",
                category=row.get("category"),
                details={key: value for key, _, value in pairs},
                text="\n".join(filter(None, cells)),
                columns=row,
            )
        )
    return items
