"""`Tester` and `appraiser test`: models, functions, guesses and language models, scored on the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.curate import Choices, Dataset, Plan, replay
from appraiser.curate.planning import decide
from appraiser.evaluation.evaluator import Evaluator
from appraiser.evaluation.language_models import llm_predictions
from appraiser.evaluation.leaderboard import ENGINE
from appraiser.evaluation.predictors import (
    by_name,
    encoder_names,
    import_predictor,
    is_function,
    model_of,
    with_distinct_names,
)
from appraiser.evaluation.test_set import SLOW_PREDICTOR_ROWS, note_dropped_rows, read_test_table, sample_rows
from appraiser.jobs.finetune import finetuned_plan, finetuned_predictions, is_finetuned
from appraiser.llm import Settings
from appraiser.model import FILE_NAME, Model, load
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import make_folder
from appraiser.runtime.progress import log
from appraiser.tables import as_table, cells, read
from appraiser.tables.layouts import inherit
from appraiser.tables.money import decimal_mark
from appraiser.tables.places import locate
from appraiser.tables.sources import files_behind
from appraiser.views.drift import remarks_on_test
from appraiser.views.leaderboard import print_leaderboard, print_remarks, print_scores
from appraiser.views.origin import Origin, file_names, whereabouts_of
from appraiser.views.results import OUTPUTS, Results
from appraiser.views.scored_rows import line_printer


class Tester(Evaluator):
    """Scores predictors against the known prices or labels of `items`.

    `items` is a list of `Item`, of which the first `size` are used, or files or a frame, of which a seeded sample
    is. `green` and `yellow` are (amount, share) margins. Gains are measured from `constant`, which defaults to the
    median or majority of the rows scored.

    >>> from appraiser import Item
    >>> items = [Item("Mug", 8), Item("Lamp", 30), Item("Piano", 900)]
    >>> Tester.test(lambda item: 10 * len(item.title), items, quiet=True).table["colour"].to_list()
    ['green', 'green', 'red']
    """

    __test__ = False  # or pytest collects it from every test that imports it

    def __init__(self, items: Any, *, quiet: bool = False, source: Any = None, **options: Any) -> None:
        """`source` names the files that `items` were read from, where they come as a `Dataset`."""
        items = list(items) if isinstance(items, Iterator) else items
        super().__init__(items, **options)
        self.quiet, self._inputs = quiet, files_behind(source or items)
        self._places: list[str] = []
        if self._inputs and (rows := self.dataset):
            self._places = whereabouts_of(locate(self._inputs, rows.rows_read), rows.rows, rows.table, rows.plan)

    @classmethod
    def test(cls, fn: Any, items: Any, *, size: int | None = None, **options: Any) -> Results:
        """Score one predictor, or a list or dict of them, print how it did, and return the `Results`.

        A predictor is a function of an `Item` (async or not), a fitted estimator, a model from `fit` or `load`, or
        guesses row for row. With a function, `size` defaults to 250.
        """
        predictors = [predictor for _, predictor in by_name(fn)]
        if size is None and any(map(is_function, predictors)):
            size = SLOW_PREDICTOR_ROWS
        for model in filter(None, map(model_of, predictors)):
            options.setdefault("target", model.plan.target)
        return cls(items, size=size, **options).run(fn)

    def run(self, fn: Any) -> Results:
        """Score predictors as `test` does."""
        watcher = None if self.quiet else partial(line_printer, places=self._places)
        named = by_name(fn)
        evaluation = self.evaluate(with_distinct_names(named), watcher)
        if not self.quiet:
            if len(evaluation.replies) == 1:
                print_scores(evaluation.leaderboard, evaluation.name)
            print_leaderboard(evaluation.leaderboard)
            print_remarks(remarks_on_test(evaluation.leaderboard))
        models = filter(None, (model_of(predictor) for _, predictor in named))
        origin = Origin(file_names(self._inputs), self.test_set.target, encoder=encoder_names(models))
        return Results(**vars(evaluation), inputs=self._inputs, origin=origin, places=self._places)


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
    table = inherit(as_table(files, name_file=any(model.plan.is_dated_by_files for model in engines.values())))
    dataset = _test_rows(
        table, choices, [*(model.plan for model in engines.values()), *(finetuned_plan(at, table) for at in tuned)]
    )

    named: list[tuple[str, Any]] = [(ENGINE if len(engines) == 1 else str(at), model) for at, model in engines.items()]
    named += [(reference.rpartition(":")[2], import_predictor(reference)) for reference in functions]
    named += [(column.name, column) for file in guesses for column in _guesses(read(file), table, dataset.plan)]
    if size is None and (llm or any(is_function(predictor) for _, predictor in named)):
        size = SLOW_PREDICTOR_ROWS
    inputs = files_behind(files, guesses) + [at / FILE_NAME if at.is_dir() else at for at in engines]
    if output is not None:
        make_folder(output, OUTPUTS, inputs)

    dataset = sample_rows(dataset, size, options.get("seed", 0))
    for folder, model in engines.items():
        _warn_if_seen(model, folder, dataset)
    tester = Tester(dataset, source=files, **options)
    made = llm_predictions(llm, dataset, model=next(iter(engines.values()), None)) if llm else []
    made += [finetuned_predictions(folder, dataset) for folder in tuned]
    named += [(predictions.name, predictions) for predictions in made]
    results = replace(tester.run(with_distinct_names(named)), inputs=inputs)
    if output is not None:
        results.save(output)
    return results


def _warn_if_seen(model: Model, folder: Path, dataset: Dataset) -> None:
    """`fit` ends by training on every row, so its own file makes a flattering test."""
    if model.has_seen(dataset.table).mean() > 0.5:
        log.warning(f"Most of these rows are among those that {folder} learned from, which flatters its scores.")


def _test_rows(table: pl.DataFrame, choices: Choices, plans: Sequence[Plan]) -> Dataset:
    """The rows as the first model reads them or, with no model, as `fit` would."""
    if not plans:
        dataset = replay(table, decide(table, choices))
        note_dropped_rows(dataset)
        return dataset
    goals = {f"{plan.target!r} (a {plan.task.name})" for plan in plans}
    if len(goals) > 1:
        raise AppraiserError(f"These models predict different things: {' and '.join(sorted(goals))}.")
    plan = plans[0]
    if (
        choices.target not in (None, plan.target)
        or choices.task not in (None, plan.task.name)
        or choices.date not in (None, plan.date or "none")
        or choices.keep
        or choices.drop
    ):
        raise AppraiserError(
            f"The model predicts {goals.pop()} from its own columns. "
            "Leave out --target, --task, --date, --keep and --drop."
        )
    return read_test_table(table, plan.with_rows(choices.where, choices.group))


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
