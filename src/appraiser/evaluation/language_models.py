"""The predictions of a prompted language model: alone, with retrieval, and blended with the engine."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from appraiser.curate import Dataset, Item, Wording, split
from appraiser.engine.explanation import Comparable, comparables
from appraiser.evaluation.leaderboard import Predictions
from appraiser.llm import Settings
from appraiser.llm.blend import Blend
from appraiser.llm.prompts import Question
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError, import_extra
from appraiser.runtime.progress import log

if TYPE_CHECKING:
    from appraiser.llm.endpoint import Endpoint

_COMPARABLES = 5
#: Comparables' titles are cut short, so only this many characters are compared.
_TITLE_OPENING = 100


def llm_predictions(
    settings: Settings | str, test: Dataset, *, model: Model | None = None, train: Dataset | None = None
) -> list[Predictions]:
    """Ask about every test row. Retrieval needs `model`, and the blend also needs `train`, the rows that it learned."""
    settings = Settings(settings) if isinstance(settings, str) else settings
    if settings.rag and model is None:
        raise AppraiserError("--rag takes similar rows from a fitted model. Add --model DIR, or use it with `fit`.")
    name, question = settings.model.rpartition("/")[2], _question(settings, test, model)
    plain = [question.prompt(item.text) for item in test.items()]
    with import_extra("appraiser.llm.endpoint", "llm").Endpoint(settings) as endpoint:
        if model is None or not settings.rag:
            endpoint.announce(plain)
            return [_ask(endpoint, question, name, plain)]

        informed = _with_comparables(question, test, model)
        validation = _validation(train, settings.blend_rows)
        validation_prompts = _with_comparables(question, *validation) if validation else []
        endpoint.announce(plain + informed + validation_prompts)
        alone = _ask(endpoint, question, name, plain)
        retrieval = _ask(endpoint, question, f"{name} + retrieval", informed)
        if validation is None:
            return [alone, retrieval]
        validated = _ask(endpoint, question, f"{name} on validation rows", validation_prompts)

    rows, validation_model = validation
    weight = Blend(validation_model.engine, rows.features, validated.answers).best_weight(rows.targets.to_numpy())
    log.info(f"On {len(rows):,} validation rows, the best blend gives {name} a weight of {weight:.0%}.")
    started = time.perf_counter()
    guesses = Blend(model.engine, model.plan.features(test.table), retrieval.answers).at(weight)
    seconds = (retrieval.predict_seconds or 0) + time.perf_counter() - started
    # The blend reuses the replies with retrieval, so it costs the same per item, and paid only to find its weight.
    per_item = {key: value for key, value in retrieval.extras.items() if key == "cost_per_1000"}
    usage = validated.extras | per_item | {"weight": weight}
    return [alone, retrieval, Predictions(f"appraiser + {name}", guesses, validated.predict_seconds, seconds, usage)]


def _question(settings: Settings, test: Dataset, model: Model | None) -> Question:
    plan = test.plan
    labels: list[Any] = []
    if plan.task.has_classes:
        learned = model.engine.classes if model else None
        labels = sorted(test.targets.unique()) if learned is None else learned.tolist()
    currency = settings.currency or plan.currency
    if plan.task.is_positive and not currency:
        log.info("The prices name no currency, so the prompts ask for dollars. --llm-option currency=EUR changes that.")
    return Question(Wording.of(plan.task.name, plan.target, currency), labels, settings.hint, settings.words)


def _ask(endpoint: Endpoint, question: Question, name: str, prompts: list[str]) -> Predictions:
    replies = endpoint.ask(prompts)
    guesses = [question.read(text) for text in replies.texts]
    reached = sorted(set(range(len(prompts))).difference(replies.unreached))
    if unread := [replies.texts[row] for row in reached if guesses[row] is None]:
        example = f", such as {max(unread, key=bool)[:80]!r}" if any(unread) else ""
        log.warning(f"{name} gave no usable answer for {len(unread):,} of {len(reached):,} rows{example}.")
    return Predictions(
        name, guesses, predict_seconds=replies.seconds, extras=replies.usage, unreached=replies.unreached
    )


def _with_comparables(question: Question, rows: Dataset, model: Model) -> list[str]:
    found = comparables(model.engine, model.plan.features(rows.table), _COMPARABLES + 1)
    return [question.prompt(item.text, _others(alike, item)) for item, alike in zip(rows.items(), found, strict=True)]


def _others(alike: list[Comparable], item: Item) -> list[Comparable]:
    """A model may have learned the very listing that it is asked about, and that must not show its price."""
    opening = item.title[:_TITLE_OPENING]
    itself = next((other for other in alike if other.title.startswith(opening)), None)
    others = [other for other in alike if other is not itself][:_COMPARABLES]
    return [other if other.value_now is None else replace(other, value=other.value_now) for other in others]


def _validation(train: Dataset | None, rows: int) -> tuple[Dataset, Model] | None:
    """Validation rows, and an engine that never saw them or their duplicates."""
    if train is None:
        log.info("The blend with the engine is weighted on training rows, so only `fit` adds it.")
        return None
    rest, held_out = split(train, test_share=min(0.2, rows / len(train)))
    return held_out.take(np.arange(min(rows, len(held_out)))), Model.train(rest)
