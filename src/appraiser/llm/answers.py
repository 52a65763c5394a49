"""What a language model made of the test rows."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Answers:
    name: str
    #: One a test row. None is a failure: no reply, a refusal, or a reply without an answer in it.
    guesses: list[Any]
    #: How long the guesses took. A cached reply counts as long as it took at first.
    seconds: float
    #: Requests, tokens, cost and the like, ready for JSON.
    usage: dict[str, Any] = field(default_factory=dict)
    #: How long the model took to learn, where it did.
    fit_seconds: float | None = None
