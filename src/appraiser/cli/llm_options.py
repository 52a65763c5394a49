"""The options that name a language model and say how to ask it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from appraiser.runtime.errors import AppraiserError

if TYPE_CHECKING:
    from appraiser.llm import Settings

Llm = Annotated[
    str | None,
    typer.Option("--llm", metavar="NAME", help="Send the test rows' text to this language model, and score it too."),
]
BaseUrl = Annotated[
    str | None,
    typer.Option("--base-url", metavar="URL", help="Its OpenAI-compatible endpoint. Default: OPENAI_BASE_URL."),
]
Rag = Annotated[bool, typer.Option("--rag", help="Also ask it with similar training rows and their prices.")]
LlmOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--llm-option",
        metavar="NAME=VALUE",
        help="One of rates=IN,OUT (per million tokens), currency, hint, words, concurrency, timeout, retries, "
        "cache and blend_rows. Any other, such as temperature or max_tokens, goes into each request.",
    ),
]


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
    "cache": Path,
    "blend_rows": int,
}


def llm_settings(llm: str | None, base_url: str | None, rag: bool, options: list[str] | None) -> "Settings | None":
    """None unless a model is named."""
    if llm is None:
        if base_url or rag or options:
            raise AppraiserError("--base-url, --rag and --llm-option need a model. Name one with --llm.")
        return None
    from appraiser.llm import Settings

    own, parameters = {}, {}
    for option in options or []:
        name, equals, value = option.partition("=")
        name = name.strip().replace("-", "_")
        if not (name and equals):
            raise AppraiserError(f"--llm-option takes NAME=VALUE, such as temperature=0, not {option!r}.")
        if name not in _READERS:
            parameters[name] = _json_or_text(value)
            continue
        try:
            own[name] = _READERS[name](value)
        except ValueError:
            wanted = "two numbers, as in rates=0.15,0.60" if name == "rates" else f"a number, as in {name}=8"
            raise AppraiserError(f"--llm-option {name} takes {wanted}, not {value!r}.") from None
    return Settings(llm, base_url, rag, parameters=parameters, **own)


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
