"""What `fit` and `test` share: choosing the rows to score, asking language models, and writing the result."""

import json
import tempfile
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Dataset, Plan
from appraiser.errors import AppraiserError
from appraiser.jobs.llm import llm_answers
from appraiser.jobs.model import Model
from appraiser.llm import Answers, Settings
from appraiser.outputs import atomic, refuse_overwrite
from appraiser.progress import log
from appraiser.scoring.leaderboard import Attempt, Leaderboard
from appraiser.tables import paths

#: How many rows are scored by default when each guess may cost a second or a cent.
SLOW_SIZE = 250


def check_count(name: str, count: int | None) -> None:
    if count is not None and not (isinstance(count, int | np.integer) and count > 0):
        raise AppraiserError(f"The {name} must be a whole number above zero, not {count!r}.")


def replay(table: pl.DataFrame, plan: Plan) -> Dataset:
    """A test file's rows under a model's plan, with notes on what it lacks."""
    dataset = curate.replay(table, plan)
    if missing := plan.missing(table):
        if len(missing) == len(plan.inputs):
            raise AppraiserError(f"The test rows have none of the model's columns: {', '.join(missing[:20])}.")
        log.warning(f"The test rows lack columns that the model reads: {', '.join(missing[:20])}.")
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


def files_behind(*data: Any) -> list[Path]:
    """The files among arguments that may also be frames or records."""
    sources = [each for given in data for each in (given if isinstance(given, list | tuple) else [given])]
    return [path for source in sources if isinstance(source, str | PathLike) for path in paths(source)]


def make_folder(folder: str | Path, outputs: Iterable[str], inputs: Sequence[Path]) -> Path:
    """Create the output folder, and find out before the work, not after it, if the outputs cannot go there."""
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise AppraiserError(f"{folder} is a file. The output is a folder, so choose another name.")
    for name in outputs:
        refuse_overwrite(folder / name, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def to_json(board: Leaderboard) -> str:
    return json.dumps(board.to_json(), indent=2, allow_nan=False)


def write_json(board: Leaderboard, folder: Path) -> None:
    with atomic(folder / "leaderboard.json") as scratch:
        scratch.write_text(to_json(board) + "\n", encoding="utf-8")
