"""Everything that a fit found out, as the report needs it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from appraiser.evaluation.products import ProductScores, product_scores
from appraiser.evaluation.recurrence import by_product

if TYPE_CHECKING:
    import polars as pl

    from appraiser.curate import Dataset
    from appraiser.engine.explanation import Summary
    from appraiser.evaluation.leaderboard import Leaderboard
    from appraiser.market.history import PriceHistory
    from appraiser.views.origin import Origin


@dataclass(frozen=True)
class Findings:
    leaderboard: Leaderboard
    train: Dataset
    test: Dataset
    #: The engine's outputs on `test`, row for row.
    appraisal: pl.DataFrame
    summary: Summary
    rows_read: int
    dropped_rows: dict[str, int]
    #: How the test rows were chosen: "group", "random", "time", "file" when the user gave them, "folds" when
    #: each row had its turn and `train` is the whole table, or "rolling" when each recent period had its turn and
    #: `train` is what came before the first.
    split: str
    origin: Origin
    #: Where each row of `test` is in its file, in words.
    places: list[str]
    #: Test rows that duplicate a training row.
    overlap: int | None = None
    #: How the engine did on further variants of products that it had learned, where variants are common.
    new_variants: ProductScores | None = None
    #: In a test on later rows, how it did on the products with a row in training, and on the others.
    known_products: ProductScores | None = None
    new_products: ProductScores | None = None
    #: Training rows, and the leaderboard's ranking score with that many.
    learning_curve: list[tuple[int, float]] = field(default_factory=list)
    synthetic: bool = False
    #: Whether the model starts from the market's prices. None if no market was given.
    uses_market: bool | None = None
    #: The saved model's price index, for a table with dates.
    history: PriceHistory | None = None

    @cached_property
    def scores(self) -> ProductScores:
        """How the engine did on the test rows."""
        return product_scores(by_product(self.test), self.appraisal)
