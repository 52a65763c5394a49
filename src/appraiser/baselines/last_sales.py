"""What a dealer with a ledger would say: the price at which the same product has lately sold."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl

_LAST_SALES = 5
#: For a product without a sale, the newest rows of any product speak: this share of them, within these bounds.
_NEWEST_SHARE, _NEWEST_ROWS = 0.1, (20, 500)


class LastSales:
    """The median of a product's last five sales up to a listing's date, or else that of the newest rows.

    >>> sales = pl.DataFrame({"title": ["mug", "Mug", "lamp"], "sold": [2023.1, 2023.5, 2023.9]})
    >>> asked = pl.DataFrame({"title": ["mug", "mug", "sofa"], "sold": [2023.2, None, None]})
    >>> LastSales("sold", ["title"]).fit(sales, np.array([4.0, 6.0, 30.0])).predict(asked)
    array([4., 5., 6.])
    """

    def __init__(self, date: str, product: Sequence[str]) -> None:
        """`date` names a column of years, and `product` the text columns that say what was sold."""
        self.date, self.product = date, product

    def fit(self, features: pl.DataFrame, targets: np.ndarray) -> Self:
        sales = self._keyed(features, undated=-np.inf).with_columns(price=targets)
        newest = int(np.clip(_NEWEST_SHARE * len(sales), *_NEWEST_ROWS))
        # Files are often sorted by price, so the last rows of a day may be unlike its others.
        sales = sales.sample(fraction=1, shuffle=True, seed=0).sort("time", maintain_order=True)
        self.sales_ = sales.with_columns(
            own=pl.col("price").rolling_median(_LAST_SALES, min_samples=1).over("product"),
            overall=pl.col("price").rolling_median(newest, min_samples=1),
        )
        return self

    def predict(self, features: pl.DataFrame) -> np.ndarray:
        asked = self._keyed(features, undated=np.inf).with_row_index().sort("time")
        own = self.sales_.select("product", "time", "own")
        asked = asked.join_asof(own, on="time", by="product", check_sortedness=False)
        asked = asked.join_asof(self.sales_.select("time", "overall"), on="time").sort("index")
        return asked.select(pl.coalesce("own", "overall", self.sales_["price"].median())).to_series().to_numpy()

    def _keyed(self, features: pl.DataFrame, undated: float) -> pl.DataFrame:
        names = [pl.col(name).fill_null("").str.to_lowercase() for name in self.product]
        product = pl.concat_str(names, separator="\n") if names else pl.lit("")
        return features.select(product=product.replace("", None), time=pl.col(self.date).fill_null(undated))
