"""Getting answers out of whatever a user calls a predictor."""

import asyncio
import inspect
import os
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from appraiser.curate import Item
from appraiser.engine.learners.embedding import encoder_among
from appraiser.evaluation.leaderboard import Predictions
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import free_name


class Reply(NamedTuple):
    answer: Any = None
    #: What the predictor raised, if it did.
    error: str | None = None


def name_of(predictor: Any) -> str:
    """What to call a predictor that was given no name.

    >>> name_of(partial(round, ndigits=2)), name_of(lambda item: 1), name_of([1, 2])
    ('round', 'lambda', 'guesses')
    """
    if isinstance(predictor, partial):
        return name_of(predictor.func)
    if model_of(predictor):
        return "appraiser"
    if callable(predictor) or hasattr(predictor, "predict"):
        return getattr(predictor, "__name__", type(predictor).__name__).strip("<>")
    return "guesses"


def by_name(fn: Any) -> list[tuple[str, Any]]:
    """One predictor, or a list or dict of them, with their names."""
    if isinstance(fn, Mapping):
        return [(str(name), predictor) for name, predictor in fn.items()]
    is_several = isinstance(fn, list | tuple) and any(callable(each) or hasattr(each, "predict") for each in fn)
    return [(name_of(predictor), predictor) for predictor in (fn if is_several else [fn])]


def encoder_names(models: Iterable[Model]) -> str | None:
    """The pretrained encoders that models use. One that was read from a folder goes by the folder's own name."""
    encoders = filter(None, (encoder_among(model.engine.learners) for model in models))
    return ", ".join(sorted({each.name if each.revision else Path(each.name).name for each in encoders})) or None


def with_distinct_names(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Number the names that repeat.

    >>> with_distinct_names([("lambda", min), ("lambda", max)]).keys()
    dict_keys(['lambda', 'lambda 2'])
    """
    distinct: dict[str, Any] = {}
    for name, predictor in named:
        distinct[free_name(name, distinct, " ")] = predictor
    return distinct


def is_function(predictor: Any) -> bool:
    return callable(predictor) and not hasattr(predictor, "predict")


def model_of(predictor: Any) -> Model | None:
    """The model that `fit` or `load` returned, if that is what this is."""
    model = getattr(predictor, "model", predictor)
    return model if isinstance(model, Model) else None


def model_predictions(name: str, model: Model, appraisal: pl.DataFrame) -> Predictions:
    """A model's estimates, with its ranges and the date of its newest row."""
    ranges = appraisal.select("low", "high").cast(pl.Float64).to_numpy() if "low" in appraisal else None
    extras = {"learned_until": str(model.history.newest)} if model.history else {}
    return Predictions(name, appraisal["estimate"].to_numpy(), extras=extras, ranges=ranges)


def import_predictor(reference: str) -> Any:
    """What `module:name` or `path/to/file.py:name` refers to. The current folder is searched first, as by python -m."""
    module, _, name = reference.rpartition(":")
    if not (module and name):
        raise AppraiserError(f"--function takes MODULE:NAME, such as pricers:my_guess, not {reference!r}.")
    folder, module = (Path(module).parent, Path(module).stem) if module.endswith(".py") else (Path(), module)
    sys.path.insert(0, str(folder.resolve()))
    try:
        predictor = pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:
        raise AppraiserError(f"Cannot load {reference}. {type(error).__name__}: {error}") from error
    if not (callable(predictor) or hasattr(predictor, "predict")):
        raise AppraiserError(f"{reference} is a {type(predictor).__name__}, not a function or an estimator.")
    return predictor


def as_listings(items: Sequence[Item]) -> list[Any]:
    return [item.columns or item.text for item in items]


def estimate(estimator: Any, items: Sequence[Item]) -> Any:
    """Show the items to an estimator in the form that it was fitted on: named columns, an array, or texts."""
    from appraiser.baselines.base import items_table  # scikit-learn is slow to import, and only estimators need it

    if model := model_of(estimator):
        return model.appraise(as_listings(items))["estimate"].to_numpy()
    if hasattr(estimator, "feature_names_in_"):
        return estimator.predict(items_table(items)[list(estimator.feature_names_in_)])
    if hasattr(estimator, "n_features_in_") and items[0].columns:
        table = items_table(items)
        if table.width == estimator.n_features_in_ and all(kind.is_numeric() for kind in table.dtypes):
            return estimator.predict(table.to_numpy())
    return estimator.predict([item.text for item in items])


def ask(
    function: Callable[[Item], Any], items: Sequence[Item], workers: int, on_reply: Callable[[int, Reply], None]
) -> dict[int, Reply]:
    """Each item's reply by position, with `on_reply` called in order. After Ctrl-C, the replies that had come."""
    replies: dict[int, Reply] = {}

    def call(position: int) -> None:
        replies[position] = _reply(function, items[position])

    pool = ThreadPoolExecutor(workers)
    # One worker means this thread, since not every function may be called from another.
    spread = map if workers == 1 else pool.map
    try:
        with suppress(KeyboardInterrupt):
            for position, _ in enumerate(spread(call, range(len(items)))):
                on_reply(position, replies[position])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return dict(sorted(replies.copy().items()))


def _reply(function: Callable[[Item], Any], item: Item) -> Reply:
    try:
        answer = function(item)
        if inspect.isawaitable(answer):
            answer = asyncio.run_coroutine_threadsafe(_awaited(answer), _event_loop(os.getpid())).result()
        if isinstance(answer, BaseException):
            raise answer
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        return Reply(error=f"{type(error).__name__}: {error}".removesuffix(": "))
    return Reply(answer)


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop a process: an async client is bound to the first that it meets, and a fork leaves its thread behind.

    It has a thread of its own, because a notebook's thread is already running a loop.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    except (SystemExit, KeyboardInterrupt) as error:  # these would stop the loop, and every caller would wait for ever
        return error
