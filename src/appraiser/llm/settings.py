"""The user's choices for prompting and for fine-tuning."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from appraiser.runtime.errors import AppraiserError


@dataclass(frozen=True)
class Settings:
    """How to ask a model behind an OpenAI-compatible endpoint. The key comes from OPENAI_API_KEY alone."""

    model: str
    #: Default: OPENAI_BASE_URL, else OpenAI's.
    base_url: str | None = None
    #: Also ask with the engine's comparables in the prompt, and blend that answer with the engine's.
    rag: bool = False
    #: The currency that prompts name. Default: the data's, else dollars.
    currency: str | None = None
    #: Added to every prompt, such as "These are second-hand prices from 2019."
    hint: str = ""
    #: Fields for every request, such as temperature or max_tokens. Some models refuse those, so none is a default.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    concurrency: int = 4
    #: Seconds to wait for each attempt at a request.
    timeout: float = 120.0
    retries: int = 4
    #: Seconds without a reply after which a rate limit is no longer waited out.
    max_wait: float = 120.0
    #: The cost of a million tokens in, and of a million out.
    rates: tuple[float, float] | None = None
    #: The folder that keeps replies. Default: the user's cache folder.
    cache: Path | None = None
    #: Each listing is cut to this many words, which bounds the bill.
    words: int = 200
    #: How many training rows are held out, and asked about, to weigh the blend.
    blend_rows: int = 100

    def __post_init__(self) -> None:
        _require_positive(self, "concurrency", "timeout", "words", "blend_rows")
        if not all(0 <= value < float("inf") for value in (self.retries, self.max_wait, *(self.rates or ()))):
            raise AppraiserError(
                "The settings 'retries', 'max_wait' and 'rates' must be numbers that are zero or more."
            )
        if fixed := sorted(self.parameters.keys() & {"model", "messages", "stream"}):
            raise AppraiserError(f"The request's {fixed[0]!r} cannot be set as a parameter.")


@dataclass(frozen=True)
class Tuning:
    """How to fine-tune `base`, which is a Hub name or a folder."""

    base: str
    epochs: float = 1.0
    batch_size: int = 16
    learning_rate: float = 2e-4
    rank: int = 16
    #: How many times during the run the validation loss is measured, and on how many rows at most.
    checks: int = 10
    validation_rows: int = 500
    #: Default: on a GPU that has bfloat16 instructions, since hardware without them is many times slower with it.
    bfloat16: bool | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _require_positive(self, "epochs", "batch_size", "learning_rate", "rank", "checks", "validation_rows")


def _require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not 0 < (value := getattr(settings, name)) < float("inf"):
            raise AppraiserError(f"The setting '{name.replace('_', ' ')}' must be a number above zero, not {value}.")
