"""The options that name a language model and say how to ask it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from appraiser.cli.options import option
from appraiser.runtime.errors import AppraiserError

if TYPE_CHECKING:
    from appraiser.llm import Settings


def _rates(text: str) -> tuple[float, float]:
    rate_in, rate_out = map(float, text.split(","))
    return rate_in, rate_out


_READERS: dict[str, Any] = {
    "rates": _rates,
    "currency": str,
    "hint": str,
    "words": int,
    "concurrency": int,
    "timeout": float,
    "retries": int,
    "max_wait": float,
    "cache": Path,
    "blend_rows": int,
}
_OPTION_HELP = (
    "One of rates=IN,OUT (per million tokens), currency, hint, words, concurrency, timeout, retries, "
    "max_wait, cache and blend_rows. Any other, such as temperature or max_tokens, goes into each request."
)


@dataclass
class LlmOptions:
    llm: Annotated[str | None, option("Send the test rows' text to this language model, and score it too.", "NAME")] = (
        None
    )
    base_url: Annotated[str | None, option("Its OpenAI-compatible endpoint. Default: OPENAI_BASE_URL.", "URL")] = None
    rag: Annotated[bool, typer.Option("--rag", help="Also ask it with similar training rows and their prices.")] = False
    llm_option: Annotated[list[str] | None, option(_OPTION_HELP, "NAME=VALUE")] = None

    def settings(self) -> "Settings | None":
        """None unless a model is named."""
        if self.llm is None:
            if self.base_url or self.rag or self.llm_option:
                raise AppraiserError("--base-url, --rag and --llm-option need a model. Name one with --llm.")
            return None
        from appraiser.llm import Settings

        given = dict(map(_read_option, self.llm_option or []))
        own = {name: given.pop(name) for name in _READERS if name in given}
        return Settings(self.llm, self.base_url, self.rag, parameters=given, **own)


def _read_option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    name = name.strip().replace("-", "_")
    if not (name and equals):
        raise AppraiserError(f"--llm-option takes NAME=VALUE, such as temperature=0, not {text!r}.")
    try:
        return name, _READERS.get(name, _json_or_text)(value)
    except ValueError:
        wanted = "two numbers, as in rates=0.15,0.60" if name == "rates" else f"a number, as in {name}=8"
        raise AppraiserError(f"--llm-option {name} takes {wanted}, not {value!r}.") from None


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
