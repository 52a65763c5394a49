"""Score any predictor on the same rows as any other."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from appraiser import curate
from appraiser.curate import Choices, Dataset, Item
from appraiser.evaluation.leaderboard import Attempt, Leaderboard, constant_name
from appraiser.evaluation.metrics import GREEN, YELLOW, Margin
from appraiser.evaluation.predictors import Reply, ask, estimate, is_function, model_of, name_of, with_distinct_names
from appraiser.evaluation.test_set import AnswerKey
from appraiser.evaluation.trials import Judge
from appraiser.jobs import files_behind, scores
from appraiser.jobs.results import Results
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log, progress
from appraiser.tables import as_table
from appraiser.views.leaderboard import print_leaderboard, print_scores
from appraiser.views.trials import line_printer


class Tester:
    """Scores predictors against the known prices or labels of `items`.

    `items` is a list of `Item`, of which the first `size` are used, or files or a frame, of which a seeded sample
    is. `green` and `yellow` are (amount, share) margins. Gains are measured from `constant`, which defaults to the
    median or majority of the rows scored.

    >>> items = [Item("Mug", 8), Item("Lamp", 30), Item("Piano", 900)]
    >>> Tester.test(lambda item: 10 * len(item.title), items, quiet=True).table["colour"].to_list()
    ['green', 'green', 'red']
    """

    __test__ = False  # or pytest collects it from every test that imports it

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
        quiet: bool = False,
    ) -> None:
        scores.check_count("size", size)
        scores.check_count("number of workers", workers)
        self.workers, self.constant, self.seed, self.quiet = workers, constant, seed, quiet
        self.green, self.yellow = Margin(*green), Margin(*yellow)
        items = list(items) if isinstance(items, Iterator) else items
        self._inputs = files_behind(items)
        self.dataset: Dataset | None = None
        if isinstance(items, Sequence) and all(isinstance(item, Item) for item in items):
            if not items:
                raise AppraiserError("There are no items to test on.")
            self.key = AnswerKey.of_items(items).take(slice(size))
            self._given = [items[position] for position in self.key.positions]
        else:
            whole = items if isinstance(items, Dataset) else curate.prepare(as_table(items), Choices(target))
            self.dataset = scores.sample(whole, size, seed)
            self.key = AnswerKey.of_dataset(self.dataset)

    @classmethod
    def test(cls, fn: Any, items: Any, *, size: int | None = None, **options: Any) -> Results:
        """Score one predictor, or a list or dict of them, print how it did, and return the `Results`.

        A predictor is a function of an `Item` (async or not), a fitted estimator, a model from `fit` or `load`, or
        guesses row for row. With a function, `size` defaults to 250.
        """
        predictors = [predictor for _, predictor in _by_name(fn)]
        if size is None and any(map(is_function, predictors)):
            size = scores.SLOW_SIZE
        for model in filter(None, map(model_of, predictors)):
            options.setdefault("target", model.plan.target)
        return cls(items, size=size, **options).run(fn)

    def run(self, fn: Any, attempts: Sequence[Attempt] = ()) -> Results:
        """Score predictors as `test` does, together with any `attempts` already made on these rows."""
        given = with_distinct_names([*_by_name(fn), *((attempt.name, attempt) for attempt in attempts)])
        if not given:
            raise AppraiserError("There is no predictor to test.")
        made: dict[str, Attempt] = {}
        replies: dict[str, dict[int, Reply]] = {}
        rows = list(range(len(self.key)))
        # Functions go last, so that Ctrl-C in one loses nothing that the quick predictors have to say.
        for name, predictor in sorted(given.items(), key=lambda pair: is_function(pair[1])):
            attempt, answered = self._attempt(name, predictor, shown=is_function(predictor) or len(given) == 1)
            if answered:
                made[name], replies[name], rows = attempt, answered, list(answered)
            if interrupted := len(answered) < len(self.key):
                if not made:
                    raise KeyboardInterrupt
                log.warning(f"Interrupted. Scoring the {len(rows):,} rows that were done.")
                break

        replies = {name: replies[name] for name in given if name in replies}
        answered_by_all = [replace(made[name], answers=[replies[name][row].answer for row in rows]) for name in replies]
        board = self._rank(self.key.take(rows), answered_by_all)
        results = Results(board, self.key, self._judge, replies, interrupted, self._inputs)
        if not self.quiet:
            if len(replies) == 1:
                print_scores(board, results.name)
            print_leaderboard(board)
        return results

    @cached_property
    def _blind_items(self) -> list[Item]:
        return [item.blind() for item in (self.dataset.items() if self.dataset else self._given)]

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.key.task, self.key.truth.tolist(), self.key.titles.tolist(), self.green, self.yellow)

    def _attempt(self, name: str, predictor: Any, *, shown: bool) -> tuple[Attempt, dict[int, Reply]]:
        """The predictor's timings, and its reply to each row. Rows are missing only after Ctrl-C."""
        show = line_printer(name, self._judge) if shown and not self.quiet else None
        if is_function(predictor):
            return self._one_by_one(name, predictor, show)
        if isinstance(predictor, Attempt):
            attempt = replace(predictor, name=name)
        elif hasattr(predictor, "predict"):
            try:
                attempt = self._all_at_once(name, predictor)
            except Exception:
                # One odd item can fail a whole batch. Asking about each finds out which, and why.
                return self._one_by_one(name, lambda item: estimate(predictor, [item]), show)
        else:
            attempt = Attempt(name, self._guesses_for_key(name, predictor))
        replies = dict(enumerate(map(Reply, attempt.answers if attempt.answers is not None else ())))
        if show:
            for row in range(min(len(replies), scores.SLOW_SIZE)):
                show(row, *replies[row])
        return attempt, replies

    def _one_by_one(
        self, name: str, function: Any, show: Callable[..., None] | None
    ) -> tuple[Attempt, dict[int, Reply]]:
        items = self._blind_items
        start = perf_counter()
        if show:
            replies = ask(function, items, self.workers, lambda row, reply: show(row, *reply))
        else:
            with progress(name, len(items)) as advance:
                replies = ask(function, items, self.workers, lambda row, reply: advance())
        for error, count in Counter(reply.error for reply in replies.values() if reply.error).most_common(3):
            log.warning(f"{name} raised on {count:,} of {len(replies):,} items: {error:.200}")
        return Attempt(name, predict_seconds=perf_counter() - start), replies

    def _all_at_once(self, name: str, estimator: Any) -> Attempt:
        start = perf_counter()
        if (model := model_of(estimator)) and self.dataset:
            answers = model.appraise(self.dataset.table)["estimate"].to_numpy()
        else:
            answers = np.asarray(estimate(estimator, self._blind_items))
        return Attempt(name, answers.reshape(len(self.key)), predict_seconds=perf_counter() - start)

    def _guesses_for_key(self, name: str, guesses: Any) -> list[Any]:
        if isinstance(guesses, str | Path) or not isinstance(guesses, Iterable):
            raise AppraiserError(f"A predictor is a function, an estimator or a list of guesses, not {guesses!r:.60}.")
        guesses = list(guesses)
        if len(guesses) != self.key.rows_given:
            raise AppraiserError(
                f"{name!r} has {len(guesses):,} guesses for {self.key.rows_given:,} rows. Give one a row, in order."
            )
        return [guesses[position] for position in self.key.positions]

    def _rank(self, key: AnswerKey, attempts: list[Attempt]) -> Leaderboard:
        name, value = "constant", self.constant
        if value is None:
            name = constant_name(key.task)
            value = statistics.mode(key.truth.tolist()) if key.task.has_classes else np.median(key.truth)
        *_, name = with_distinct_names([*((attempt.name, attempt) for attempt in attempts), (name, value)])
        return key.rank([*attempts, Attempt(name, [value] * len(key))], constant=name, hit=self.green, seed=self.seed)


def _by_name(fn: Any) -> list[tuple[str, Any]]:
    if isinstance(fn, Mapping):
        return [(str(name), predictor) for name, predictor in fn.items()]
    is_several = isinstance(fn, list | tuple) and any(callable(each) or hasattr(each, "predict") for each in fn)
    return [(name_of(predictor), predictor) for predictor in (fn if is_several else [fn])]
