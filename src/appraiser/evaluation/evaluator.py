"""Score any predictor on the same rows as any other."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Choices, Dataset, Item
from appraiser.evaluation.leaderboard import Leaderboard, Predictions
from appraiser.evaluation.metrics import GREEN, YELLOW, Margin
from appraiser.evaluation.pairing import on_rows, reached_by_all
from appraiser.evaluation.predictors import (
    Reply,
    as_listings,
    ask,
    estimate,
    is_function,
    model_of,
    model_predictions,
    with_distinct_names,
)
from appraiser.evaluation.products import LEVEL
from appraiser.evaluation.rows import RowScorer
from appraiser.evaluation.test_set import INTERRUPTED, SLOW_PREDICTOR_ROWS, UNREACHED, UNSAMPLED, TestSet, sample_rows
from appraiser.runtime.errors import AppraiserError, check_count
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.progress import log, progress
from appraiser.tables import as_table

#: Called with a row's position, the answer to it, and what the predictor raised.
ShowRow = Callable[[int, Any, str | None], None]
#: Called with a predictor's name before it starts.
Watcher = Callable[[str, RowScorer], ShowRow]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`scores` and `failures` are those of the first predictor given."""

    leaderboard: Leaderboard
    test_set: TestSet
    scorer: RowScorer
    replies: Mapping[str, Mapping[int, Reply]]
    #: Whether Ctrl-C cut the run short, so that only the rows that every predictor had done were scored.
    interrupted: bool

    @property
    def name(self) -> str:
        return next(iter(self.replies))

    @property
    def scores(self) -> dict[str, float]:
        return self.leaderboard[self.name].scores

    @property
    def failures(self) -> int:
        return self.leaderboard[self.name].failures

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each predictor and item. `row` counts from 1 among the rows that were given."""
        table = as_table(
            [
                {"model": name, "row": int(self.test_set.positions[row]) + 1, **self.scorer(row, *reply)._asdict()}
                for name, replies in self.replies.items()
                for row, reply in replies.items()
            ]
        )
        return table.rename({"error": "loss"}).drop("sle") if self.test_set.task.has_classes else table


class Evaluator:
    """Holds the test rows, and gets each predictor's answers to them. `Tester` describes the options."""

    def __init__(
        self,
        items: Any,
        *,
        size: int | None = None,
        workers: int = 1,
        green: tuple[float, float] = (GREEN.amount, GREEN.share),
        yellow: tuple[float, float] = (YELLOW.amount, YELLOW.share),
        constant: Any = None,
        target: str | None = None,
        seed: int = 0,
    ) -> None:
        check_count("size", size)
        check_count("number of workers", workers)
        self.workers, self.constant, self.seed = workers, constant, seed
        self.green, self.yellow = Margin(*green), Margin(*yellow)
        self.dataset: Dataset | None = None
        if isinstance(items, Sequence) and all(isinstance(item, Item) for item in items):
            if not items:
                raise AppraiserError("There are no items to test on.")
            self.test_set = TestSet.of_items(items).take(slice(size))
            self._given = [items[position] for position in self.test_set.positions]
        else:
            require_polars_threads()
            whole = items if isinstance(items, Dataset) else curate.prepare(as_table(items), Choices(target))
            self.dataset = sample_rows(whole, size, seed)
            self.test_set = TestSet.of_dataset(self.dataset)

    def evaluate(self, given: Mapping[str, Any], watcher: Watcher | None = None) -> Evaluation:
        """Score predictors by name. The `watcher` hears of a function's replies, or of a lone predictor's."""
        if not given:
            raise AppraiserError("There is no predictor to test.")
        made: dict[str, Predictions] = {}
        replies: dict[str, dict[int, Reply]] = {}
        rows = list(range(len(self.test_set)))
        # Functions go last, so that Ctrl-C in one loses nothing that the quick predictors have to say.
        for name, predictor in sorted(given.items(), key=lambda pair: is_function(pair[1])):
            show = watcher(name, self.scorer) if watcher and (is_function(predictor) or len(given) == 1) else None
            predictions, answered = self._predict(name, predictor, show)
            if answered:
                made[name], replies[name], rows = predictions, answered, list(answered)
            if interrupted := len(answered) < len(self.test_set):
                if not made:
                    raise KeyboardInterrupt
                log.warning(f"Interrupted. Scoring the {len(rows):,} rows that were done.")
                break

        whole = [
            replace(made[name], answers=_answers(replies[name], len(self.test_set))) for name in given if name in made
        ]
        scored = reached_by_all(whole, rows)
        board = self._rank(self.test_set.take(scored), [on_rows(each, scored) for each in whole], len(rows))
        left_out = set(rows).difference(scored)
        replies = {
            each.name: {row: reply for row, reply in replies[each.name].items() if row not in left_out}
            for each in whole
        }
        return Evaluation(board, self.test_set, self.scorer, replies, interrupted)

    @cached_property
    def _blind_items(self) -> list[Item]:
        return [item.blind() for item in (self.dataset.items() if self.dataset else self._given)]

    @cached_property
    def scorer(self) -> RowScorer:
        rows = self.test_set
        return RowScorer(rows.task, rows.truth.tolist(), rows.titles.tolist(), self.green, self.yellow)

    def _predict(self, name: str, predictor: Any, show: ShowRow | None) -> tuple[Predictions, dict[int, Reply]]:
        """The predictor's timings, and its reply to each row. Rows are missing only after Ctrl-C."""
        if is_function(predictor):
            return self._one_by_one(name, predictor, show)
        if isinstance(predictor, Predictions):
            predictions = replace(predictor, name=name)
        elif hasattr(predictor, "predict"):
            try:
                predictions = self._all_at_once(name, predictor)
            except Exception:
                # One odd item can fail a whole batch. Asking about each finds out which, and why.
                return self._one_by_one(name, lambda item: estimate(predictor, [item]), show)
        else:
            predictions = Predictions(name, self._guesses_for_test_rows(name, predictor))
        replies = dict(enumerate(map(Reply, predictions.answers)))
        if show:
            for row in range(min(len(replies), SLOW_PREDICTOR_ROWS)):
                if row not in predictions.unreached:
                    show(row, *replies[row])
            if len(replies) > SLOW_PREDICTOR_ROWS:
                log.info(f"These are the first {SLOW_PREDICTOR_ROWS} of {len(replies):,} rows. All are scored.")
        return predictions, replies

    def _one_by_one(self, name: str, function: Any, show: ShowRow | None) -> tuple[Predictions, dict[int, Reply]]:
        items = self._blind_items
        start = perf_counter()
        if show:
            replies = ask(function, items, self.workers, lambda row, reply: show(row, *reply))
        else:
            with progress(name, len(items)) as advance:
                replies = ask(function, items, self.workers, lambda row, reply: advance())
        for error, count in Counter(reply.error for reply in replies.values() if reply.error).most_common(3):
            log.warning(f"{name} raised on {count:,} of {len(replies):,} items: {error:.200}")
        return Predictions(name, predict_seconds=perf_counter() - start), replies

    def _all_at_once(self, name: str, estimator: Any) -> Predictions:
        start = perf_counter()
        if model := model_of(estimator):
            appraisal = model.appraise(self.dataset.table if self.dataset else as_listings(self._blind_items), LEVEL)
            predictions = model_predictions(name, model, appraisal)
        else:
            answers = np.asarray(estimate(estimator, self._blind_items))
            predictions = Predictions(name, answers.reshape(len(self.test_set)))
        return replace(predictions, predict_seconds=perf_counter() - start)

    def _guesses_for_test_rows(self, name: str, guesses: Any) -> list[Any]:
        if isinstance(guesses, str | Path) or not isinstance(guesses, Iterable):
            raise AppraiserError(f"A predictor is a function, an estimator or a list of guesses, not {guesses!r:.60}.")
        guesses, rows = list(guesses), self.test_set.rows_given
        if len(guesses) != rows:
            raise AppraiserError(f"{name!r} has {len(guesses):,} guesses for {rows:,} rows. Give one a row, in order.")
        return [guesses[position] for position in self.test_set.positions]

    def _rank(self, rows: TestSet, predictions: list[Predictions], done: int) -> Leaderboard:
        """`done` counts the rows that every predictor was asked about."""
        name, value = "constant", self.constant
        if value is None:
            name, value = rows.task.constant_name, rows.task.constant(rows.truth.tolist())
        *_, name = with_distinct_names([*((each.name, each) for each in predictions), (name, value)])
        constant = Predictions(name, [value] * len(rows))
        asked, usable = len(self.test_set), rows.rows_given - sum(rows.unusable.values())
        left_out = {**rows.unusable, UNSAMPLED: usable - asked, INTERRUPTED: asked - done, UNREACHED: done - len(rows)}
        return rows.rank([*predictions, constant], constant=name, hit=self.green, left_out=left_out, seed=self.seed)


def _answers(replies: Mapping[int, Reply], count: int) -> list[Any]:
    return [replies[row].answer if row in replies else None for row in range(count)]
