"""Saying when a pretrained encoder would probably help. docs/encoder.md has the measurements behind the limits."""

import polars as pl

from appraiser.curate import Dataset
from appraiser.runtime.progress import log

#: In the table or, for labels, in the average class.
_MOST_ROWS = 1000
#: Of three or more Latin letters, in the average cell. The default encoder knows no other script.
_FEWEST_WORDS = 3


def advise_on_encoder(dataset: Dataset) -> None:
    plan = dataset.plan
    if len(dataset) > _MOST_ROWS * (dataset.targets.n_unique() if plan.task.has_classes else 1):
        return
    texts = (dataset.features[name] for name, role in plan.inputs.items() if role == "text")
    if any(_word_count(column) >= _FEWEST_WORDS * len(column) for column in texts):
        log.info("A pretrained encoder would probably lower the error: add --encoder, which downloads 90 MB once.")


def _word_count(column: pl.Series) -> int:
    return int(column.str.count_matches(r"\b[A-Za-z]{3,}\b").sum())
