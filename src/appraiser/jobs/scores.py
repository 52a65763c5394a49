"""What `fit` and `test` share: choosing the rows to score, and getting attempts from language models."""

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Dataset, Plan
from appraiser.evaluation.leaderboard import Attempt
from appraiser.jobs.llm import llm_answers
from appraiser.llm import Answers, Settings
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log

#: How many rows are scored by default when each guess may cost a second or a cent.
SLOW_SIZE = 250


def check_count(name: str, count: int | None) -> None:
    if count is not None and not (isinstance(count, int | np.integer) and count > 0):
        raise AppraiserError(f"The {name} must be a whole number above zero, not {count!r}.")


def replay(table: pl.DataFrame, plan: Plan) -> Dataset:
    """A test file's rows under a model's plan, with notes on what it lacks."""
    dataset = curate.replay(table, plan)
    plan.note_missing(table, "The test table")
    note_dropped_rows(dataset, "test rows")
    return dataset


def note_dropped_rows(dataset: Dataset, rows: str = "rows") -> None:
    if counts := [f"{count:,} ({reason})" for reason, count in dataset.dropped_rows.items() if count]:
        log.info(f"Left out {rows}: {', '.join(counts)}.")


def sample(dataset: Dataset, size: int | None, seed: int) -> Dataset:
    """At most `size` rows, in order. They are drawn at random, since files are often sorted by price or label."""
    if size is None or size >= len(dataset):
        return dataset
    log.info(f"Scoring a random {size:,} of the {len(dataset):,} test rows. --size changes that.")
    return dataset.take(np.sort(np.random.default_rng(seed).permutation(len(dataset))[:size]))


def ask_llm(llm: Settings | str, test: Dataset, *, model: Model | None, train: Dataset | None = None) -> list[Attempt]:
    settings = Settings(llm) if isinstance(llm, str) else llm
    return list(map(as_attempt, llm_answers(settings, test, model=model, train=train)))


def as_attempt(answers: Answers) -> Attempt:
    return Attempt(answers.name, answers.guesses, answers.fit_seconds, answers.seconds, answers.usage)
