"""`appraiser test`: saved models, functions, guesses and language models, scored on one file."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate import Choices, Dataset, Plan, replay
from appraiser.curate.planning import decide
from appraiser.engine.explanation import comparables
from appraiser.evaluation.leaderboard import ENGINE
from appraiser.evaluation.predictors import import_predictor, is_function, with_distinct_names
from appraiser.jobs import files_behind, scores
from appraiser.jobs.finetune import finetuned_answers, finetuned_plan, is_finetuned
from appraiser.jobs.results import OUTPUTS, Results
from appraiser.jobs.tester import Tester
from appraiser.llm import Settings
from appraiser.model import Model, load
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import make_folder
from appraiser.runtime.progress import log
from appraiser.tables import cells, read
from appraiser.tables.money import decimal_mark


def score_file(
    files: Sequence[str],
    choices: Choices,
    *,
    models: Sequence[Path] = (),
    functions: Sequence[str] = (),
    guesses: Sequence[str] = (),
    llm: Settings | None = None,
    size: int | None = None,
    output: Path | None = None,
    **options: Any,
) -> Results:
    """Put every predictor named on one leaderboard. `options` are the Tester's."""
    if not (models or functions or guesses or llm):
        raise AppraiserError("Name something to test: --model, --function, --guesses or --llm.")
    tuned = [folder for folder in models if is_finetuned(folder)]
    engines = {folder: load(folder) for folder in models if folder not in tuned}
    table = read(*files)
    dataset = _test_rows(
        table, choices, [*(model.plan for model in engines.values()), *(finetuned_plan(at, table) for at in tuned)]
    )

    named: list[tuple[str, Any]] = [(ENGINE if len(engines) == 1 else str(at), model) for at, model in engines.items()]
    named += [(reference.rpartition(":")[2], import_predictor(reference)) for reference in functions]
    named += [(column.name, column) for file in guesses for column in _guesses(read(file), table, dataset.plan)]
    if size is None and (llm or any(is_function(predictor) for _, predictor in named)):
        size = scores.SLOW_SIZE
    inputs = files_behind(files, guesses)
    if output is not None:
        make_folder(output, OUTPUTS, inputs)

    dataset = scores.sample(dataset, size, options.get("seed", 0))
    for folder, model in engines.items():
        _warn_if_seen(model, folder, dataset)
    tester = Tester(dataset, **options)
    attempts = scores.ask_llm(llm, dataset, model=next(iter(engines.values()), None)) if llm else []
    attempts += [scores.as_attempt(finetuned_answers(folder, dataset)) for folder in tuned]
    results = replace(tester.run(with_distinct_names(named), attempts), inputs=inputs)
    if output is not None:
        results.save(output)
    return results


def _warn_if_seen(model: Model, folder: Path, dataset: Dataset) -> None:
    """`fit` ends by training on every row, so its own file makes a flattering test."""
    probe = dataset.take(np.arange(0, len(dataset), len(dataset) // 50 + 1))
    nearest = comparables(model.engine, model.plan.features(probe.table), 1)
    same = operator.eq if model.plan.task.has_classes else partial(math.isclose, rel_tol=1e-5)
    seen = sum(
        any(each.similarity > 0.99 and same(each.value, truth) for each in found)
        for found, truth in zip(nearest, probe.targets, strict=True)
    )
    if model.plan.title and 2 * seen > len(probe):
        log.warning(f"Most of these rows are among those that {folder} learned from, which flatters its scores.")


def _test_rows(table: pl.DataFrame, choices: Choices, plans: Sequence[Plan]) -> Dataset:
    """The rows as the first model reads them or, with no model, as `fit` would."""
    if not plans:
        dataset = replay(table, decide(table, choices))
        scores.note_dropped_rows(dataset)
        return dataset
    goals = {f"{plan.target!r} (a {plan.task.name})" for plan in plans}
    if len(goals) > 1:
        raise AppraiserError(f"These models predict different things: {' and '.join(sorted(goals))}.")
    plan = plans[0]
    if (
        choices.target not in (None, plan.target)
        or choices.task not in (None, plan.task.name)
        or choices.keep
        or choices.drop
    ):
        raise AppraiserError(
            f"The model predicts {goals.pop()} from its own columns. Leave out --target, --task, --keep and --drop."
        )
    return scores.replay(table, plan.with_rows(choices.where, choices.group))


def _guesses(guesses: pl.DataFrame, table: pl.DataFrame, plan: Plan) -> list[pl.Series]:
    """A column for each predictor. Copies of the test file's own columns, such as its titles, are not guesses."""
    if len(guesses) != len(table):
        raise AppraiserError(
            f"There are {len(guesses):,} guesses for {len(table):,} rows. Give one a row, in order. "
            "Empty rows are not read, so write n/a where there is no guess."
        )
    columns = [column for column in guesses if not (column.name in table.columns and column.equals(table[column.name]))]
    if not columns:
        raise AppraiserError("The file of guesses holds only columns of the test file. Add one for each predictor.")
    if plan.task.has_classes:
        return columns
    return [cells.numbers(column, decimal_mark(column).mark).alias(column.name) for column in columns]
