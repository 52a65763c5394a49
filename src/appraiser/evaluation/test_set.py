"""The rows that predictors are scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from appraiser.curate import Dataset, Item, Plan, replay
from appraiser.curate.listings import write_out
from appraiser.curate.tasks import LABEL, NUMBER, PRICE, Task
from appraiser.evaluation.guesses import read_numbers
from appraiser.evaluation.leaderboard import Leaderboard, Predictions
from appraiser.evaluation.recurrence import by_product
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log

#: How many rows are scored by default when each guess may cost a second or a cent.
SLOW_PREDICTOR_ROWS = 250
#: Why a usable test row was not scored.
UNSAMPLED, UNREACHED, INTERRUPTED = "beyond the sample size", "never reached the language model", "interrupted"


@dataclass(frozen=True)
class TestSet:
    __test__ = False  # or pytest, going by the name, collects it

    target: str
    task: Task
    truth: np.ndarray
    titles: np.ndarray
    #: Duplicates share a value.
    groups: np.ndarray
    #: So do the rows of one product, which in a dated table may be several groups.
    products: np.ndarray
    #: Each row's position among the `rows_given` that the user gave.
    positions: np.ndarray
    rows_given: int
    currency: str | None = None
    categories: pl.DataFrame | None = None
    #: How many of the rows given could not be used, by the reason.
    unusable: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        plan = dataset.plan
        titles = (
            write_out(plan, dataset.features)
            .select(pl.coalesce(pl.col("title").replace("", None), "text"))["title"]
            .to_numpy()
        )
        truth = dataset.targets.to_numpy()
        names = [name for name, role in plan.inputs.items() if role == "category"]
        rows = truth, titles, dataset.groups, by_product(dataset).groups, dataset.rows, dataset.rows_read
        categories = dataset.features.select(names) if names else None
        return cls(plan.target, plan.task, *rows, plan.currency, categories, dataset.dropped_rows)

    @classmethod
    def of_items(cls, items: Sequence[Item]) -> Self:
        """The items that have an answer. Those with the same text count as duplicates."""
        if any(item.label is not None for item in items):
            task, truth = LABEL, np.array([item.label for item in items], dtype=object)
            known = np.flatnonzero([item.label is not None for item in items])
        else:
            truth = read_numbers((item.price for item in items), NUMBER)
            task = NUMBER if (truth < 0).any() or items[0].wording.task == NUMBER.name else PRICE
            known = np.flatnonzero(task.is_usable(truth))
        if not len(known):
            raise AppraiserError("None of the items has a price or a label to score against.")
        if len(known) < len(items):
            log.warning(f"Left out {len(items) - len(known):,} items that have no {task.name}.")
        titles = np.array([item.title or item.text or str(item.columns) for item in items], dtype=object)
        first_with: dict[str, int] = {}
        groups = np.array(
            [first_with.setdefault(item.text, row) if item.text else row for row, item in enumerate(items)]
        )
        rows = truth, titles, groups, groups, np.arange(len(items)), len(items)
        return cls(task.name, task, *rows, unusable={f"no {task.name}": len(items) - len(known)}).take(known)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray | list[int] | slice) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("truth", "titles", "groups", "products", "positions")}
        categories = None if self.categories is None else self.categories[np.arange(len(self))[rows]]
        return replace(self, **arrays, categories=categories)

    def rank(self, predictions: Sequence[Predictions], **options: Any) -> Leaderboard:
        rows = {"titles": self.titles.tolist(), "groups": self.groups, "products": self.products}
        options |= {"categories": self.categories, "currency": self.currency}
        return Leaderboard(self.target, self.task, self.truth, predictions, **rows, **options)


def read_test_table(table: pl.DataFrame, plan: Plan) -> Dataset:
    """A test file's rows under a model's plan, with notes on what it lacks."""
    dataset = replay(table, plan)
    plan.note_missing(table, "The test table")
    note_dropped_rows(dataset, "test rows")
    return dataset


def note_dropped_rows(dataset: Dataset, rows: str = "rows") -> None:
    if counts := [f"{count:,} ({reason})" for reason, count in dataset.dropped_rows.items() if count]:
        log.info(f"Left out {rows}: {', '.join(counts)}.")


def sample_rows(dataset: Dataset, size: int | None, seed: int) -> Dataset:
    """At most `size` rows, in order. They are drawn at random, since files are often sorted by price or label."""
    if size is None or size >= len(dataset):
        return dataset
    log.info(f"Scoring a random {size:,} of the {len(dataset):,} test rows. --size changes that.")
    return dataset.take(np.sort(np.random.default_rng(seed).permutation(len(dataset))[:size]))
