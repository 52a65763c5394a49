"""What `curate` made, as plain data for the card and for dataset.json."""

from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from appraiser.curate import Plan
from appraiser.curate.dataset import Tally
from appraiser.datasets.export import SPLITS
from appraiser.datasets.recipe import Recipe


@dataclass(frozen=True)
class Curated:
    plan: Plan
    recipe: Recipe
    #: The names of the files read.
    sources: list[str]
    tally: Tally
    #: The `target`, `category`, `characters`, `split` and duplicate `group` of each item written.
    items: pl.DataFrame
    #: A training prompt with its answer.
    example: str

    @property
    def splits(self) -> dict[str, int]:
        return {name: int((self.items["split"] == number).sum()) for number, name in enumerate(SPLITS)}

    def to_json(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "rows_read": self.tally.rows_read,
            "dropped_rows": dict(self.tally.dropped.most_common()),
            "splits": self.splits,
            "recipe": msgspec.to_builtins(self.recipe),
            "plan": self.plan.to_json(),
        }
