"""Reading an endpoint's HTTP response as a reply, or as the reason why there is none."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from appraiser.llm.cache import Reply

#: `setup` is a fault that every request would meet. `moderation` and `prompt` are those of one listing.
#: `rate limit`, `server` and `connection` say nothing about the listing or the model, and may pass.
Cause = Literal["setup", "moderation", "prompt", "rate limit", "server", "connection"]

_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    402: "Check the account's credit.",
    403: "Check what OPENAI_API_KEY is allowed to use.",
    404: "Check the model's name, and that the address ends in /v1 or its like.",
    "model_not_found": "Check the model's name.",
    "insufficient_quota": "Check the account's credit.",
}
_MODERATED = re.compile(r'(?i)moderat|flagged|content.?(?:policy|filter)|guardrail|"reasons"')
_RATE_LIMITED = re.compile(r"(?i)rate.?limit|resource.exhausted")
_LONGEST_MESSAGE = 300


@dataclass(eq=False)
class RequestFailed(Exception):
    cause: Cause
    message: str
    #: The seconds that the server asks to be left alone.
    retry_after: float | None = None

    @property
    def may_pass(self) -> bool:
        return self.cause in ("rate limit", "server", "connection")


@dataclass(frozen=True)
class ResponseReader:
    host: str
    #: A server may quote it, and no message may.
    key: str
    parameters: frozenset[str]

    def read(self, response: Any, seconds: float) -> Reply:
        """The reply, or `RequestFailed`. A status of 200 proves nothing: it is sent before the model starts."""
        try:
            body = response.json()
        except ValueError:
            body = response.text
        try:
            error = _error_in(body) if response.is_success else _error_of_status(body)
            if error is None:
                return _reply(body, seconds)
        except (AttributeError, LookupError, TypeError):
            raise RequestFailed("server", "The reply is not a chat completion. Check the address.") from None
        raise self._failure(response, error if isinstance(error, dict) else {"message": error})

    def quote(self, said: object) -> str:
        return (str(said).replace(self.key, "[key]") if self.key else str(said))[:_LONGEST_MESSAGE].rstrip(". \n")

    def _failure(self, response: Any, error: dict[str, Any]) -> RequestFailed:
        status, code, kind = response.status_code, str(error.get("code")), str(error.get("type"))
        if response.is_success and re.fullmatch("[45][0-9]{2}", code):
            status = int(code)
        message = f"{self.host} answered {status}: {self.quote(error.get('message', error))}."
        if str(error.get("param")) in self.parameters:
            return RequestFailed("setup", f"{message} Leave out the parameter {error['param']}.")
        if status in (200, 400, 403) and _MODERATED.search(json.dumps(error)):
            return RequestFailed("moderation", message)
        if advice := _ADVICE.get(code) or _ADVICE.get(kind) or _ADVICE.get(status):
            return RequestFailed("setup", f"{message} {advice}")
        if status == 429 or _RATE_LIMITED.search(f"{code} {kind}"):
            return RequestFailed("rate limit", message, _retry_after(response.headers))
        if 400 <= status < 500 and status not in (408, 409):
            return RequestFailed("prompt", message)
        return RequestFailed("server", message, _retry_after(response.headers))


def _error_of_status(body: Any) -> Any:
    first = body[0] if isinstance(body, list) and body else body  # Gemini puts its error in a list
    return (first.get("error") if isinstance(first, dict) else None) or first or "no reason given"


def _error_in(completion: Any) -> Any:
    if completion.get("error"):
        return completion["error"]
    choice = completion["choices"][0]
    return choice.get("error") or ("the reply broke off" if choice.get("finish_reason") == "error" else None)


def _reply(completion: Any, seconds: float) -> Reply:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    text = choice["message"].get("content") or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text if part.get("type") not in ("thinking", "reasoning"))
    if is_cut_off := choice.get("finish_reason") == "length":
        text = re.sub(r"[0-9][0-9.,]*\Z", "", text)  # a reply cut off at "$12" may have meant $125
    tokens_in, tokens_out = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if tokens_in is not None and usage.get("total_tokens"):
        tokens_out = max(tokens_out or 0, usage["total_tokens"] - tokens_in)  # Gemini counts thoughts only there
    return Reply(text.strip(), tokens_in, tokens_out, seconds, is_cut_off)


def _retry_after(headers: Any) -> float | None:
    """The header holds seconds or a date."""
    value = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
