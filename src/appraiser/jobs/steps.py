"""The separate fits inside `fit`. Each is a function of the split, so it runs the same here and on a cluster."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import polars as pl

from appraiser import curate
from appraiser.curate import Dataset
from appraiser.evaluation.ladder import Exam, climb
from appraiser.evaluation.leaderboard import ENGINE, Attempt
from appraiser.evaluation.metrics import measure
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor

Learn = Callable[[Dataset], Model]


class Split(NamedTuple):
    train: Dataset
    test: Dataset


Step = Callable[[Split], Any]


class Trial(NamedTuple):
    model: Model
    appraisal: pl.DataFrame
    attempt: Attempt


def run(cluster: Executor | None, split: Split, description: str, steps: Sequence[Step]) -> list[Any]:
    """The steps' results in order."""
    # On one machine they take turns: a step may use every core, and its seconds go on the leaderboard.
    pending = cluster.map(_take, steps, split) if cluster and steps else (step(split) for step in steps)
    return collected(pending, description, len(steps))


def _take(split: Split, step: Step) -> Any:
    return step(split)


def try_engine(learn: Learn, split: Split) -> Trial:
    start = perf_counter()
    model = learn(split.train)
    fitted = perf_counter()
    appraisal = model.engine.appraise(split.test.features)
    return Trial(
        model, appraisal, Attempt(ENGINE, appraisal["estimate"].to_numpy(), fitted - start, perf_counter() - fitted)
    )


def try_rung(name: str, rung: Any, time_limit: float | None, split: Split) -> Attempt:
    return climb(
        name, rung, Exam(split.train.features, split.train.targets.to_numpy(), split.test.features), time_limit
    )


def try_fewer_rows(learn: Learn, share: float, seed: int, split: Split) -> tuple[int, float] | None:
    """A point of the learning curve: a count of training rows, and the test loss with that many. None if too few."""
    try:
        _, part = curate.split(split.train, test_share=share, seed=seed)
        estimates = learn(part).engine.estimates(split.test.features)
    except AppraiserError:
        return None
    return len(part), float(measure(part.plan.task, split.test.targets.to_numpy(), estimates).losses.mean())
