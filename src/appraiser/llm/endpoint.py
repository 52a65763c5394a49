"""Asking a model behind an OpenAI-compatible endpoint. This module needs the `llm` extra."""

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from typing import Any

import openai
from platformdirs import user_cache_path

from appraiser.llm.cache import Reply, ReplyCache
from appraiser.llm.settings import Settings
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log, progress

#: With this many failures and not one reply, the fault is not in single rows.
_HOPELESS = 5
_BYTES_A_TOKEN = 4
# Once polars is loaded, Ctrl-C only wakes a wait that has a time limit.
_FOR_EVER = 30 * 24 * 3600
_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    402: "Check the account's credit.",
    403: "Check what OPENAI_API_KEY is allowed to use.",
    404: "Check the model's name, and that the address ends in /v1 or its like.",
    "model_not_found": "Check the model's name.",
    "insufficient_quota": "Check the account's credit.",
}


@dataclass(frozen=True)
class Replies:
    #: One a prompt. Empty where there was no reply.
    texts: list[str]
    seconds: float
    usage: dict[str, Any]


class _RequestFailed(Exception):
    """One request came to nothing, though others may not."""


class Endpoint:
    """Use it in a `with` block: closing it stops the retries of any request still in flight."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._key = settings, os.environ.get("OPENAI_API_KEY", "").strip()
        base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or None
        if not base_url and not self._key:
            raise AppraiserError("Set OPENAI_API_KEY, or give --base-url or OPENAI_BASE_URL for a server of your own.")
        if base_url and not re.fullmatch(r"https?://[^\s/]*?[^\s/:](?::[0-9]+)?(?:/\S*)?", base_url):
            raise AppraiserError("The endpoint's address must look like http://localhost:11434/v1.")
        if not re.fullmatch("[ -~]*", self._key):
            raise AppraiserError("OPENAI_API_KEY has a character in it that no key has. Copy it again.")
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=self._key or "none",  # local servers need no key, but the SDK does
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=openai.DefaultHttpx2Client(event_hooks={"response": [_never_retry_without_credit]}),
        )
        self._fatal: AppraiserError | None = None
        self._host = self._client.base_url.netloc.decode()
        folder = settings.cache or user_cache_path("appraiser") / "replies"
        self._cache = ReplyCache(folder, [str(self._client.base_url), settings.model, dict(settings.parameters)])

    def __enter__(self) -> "Endpoint":
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def announce(self, prompts: Sequence[str]) -> None:
        """Say what asking will send, and where."""
        distinct = set(prompts)
        new = [prompt for prompt in distinct if self._cache.get(prompt) is None]
        tokens = sum(len(prompt.encode()) for prompt in new) // _BYTES_A_TOKEN
        rates = self._settings.rates
        cost = f", which cost about {tokens * rates[0] / 1e6:,.4f} before the replies" if rates else ""
        log.info(
            f"Asking {self._settings.model} at {self._host}: {len(new):,} requests with about {tokens:,} tokens{cost}. "
            f"{len(distinct) - len(new):,} replies are already in the cache."
        )

    def ask(self, prompts: Sequence[str]) -> Replies:
        """Ask once for each distinct prompt that the cache lacks. Failed requests are not cached."""
        cached = {prompt: reply for prompt in set(prompts) if (reply := self._cache.get(prompt))}
        missing = [prompt for prompt in dict.fromkeys(prompts) if prompt not in cached]
        fresh = self._send_all(missing, has_answered=bool(cached))
        known = cached | fresh
        usage = {"requests": len(missing), "failed_requests": len(missing) - len(fresh), "cached": len(cached)}
        return Replies(
            [known[prompt].text if prompt in known else "" for prompt in prompts],
            sum(reply.seconds for reply in known.values()),
            usage | _bill(list(known.values()), list(fresh.values()), self._settings.rates),
        )

    def _send_all(self, prompts: list[str], *, has_answered: bool) -> dict[str, Reply]:
        replies: dict[str, Reply] = {}
        failures: Counter[str] = Counter()
        at_once = max(1, min(self._settings.concurrency, len(prompts)))
        requests: dict[Future[Reply], str] = {}
        pool = ThreadPoolExecutor(at_once)
        try:
            with progress(f"Asking {self._settings.model}", len(prompts)) as advance:
                requests = {pool.submit(self._send, prompt, at_once): prompt for prompt in prompts}
                for request in as_completed(requests, _FOR_EVER):
                    try:
                        replies[requests[request]] = request.result()
                    except _RequestFailed as failure:
                        failures[str(failure)] += 1
                        if not (replies or has_answered) and failures.total() >= min(_HOPELESS, len(prompts)):
                            raise AppraiserError(f"Every request to {self._host} failed. {failure}") from None
                    advance()
        except KeyboardInterrupt:
            in_flight = [request for request in requests if not request.cancel()]
            log.info("Waiting for the requests in flight, so that their replies are kept.")
            wait(in_flight, self._settings.timeout)
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failures:
            commonest = failures.most_common(1)[0][0]
            log.warning(f"{failures.total():,} requests failed, and a rerun will send only those again. {commonest}")
        return replies

    def _send(self, prompt: str, at_once: int) -> Reply:
        if self._fatal:
            raise self._fatal
        started = time.perf_counter()
        try:
            completion = self._client.chat.completions.create(
                model=self._settings.model,
                messages=[{"role": "user", "content": prompt}],
                extra_body=dict(self._settings.parameters),
            )
            reply = _reply(completion, (time.perf_counter() - started) / at_once)
        except openai.APIError as error:
            explained = self._explain(error)
            if isinstance(explained, AppraiserError):
                self._fatal = explained
            raise explained from None  # the SDK's error may quote the key
        except (AttributeError, LookupError, TypeError, ValueError):
            raise _RequestFailed("The reply is not a chat completion. Check the address.") from None
        self._cache.put(prompt, reply)
        return reply

    def _explain(self, error: openai.APIError) -> Exception:
        """An AppraiserError where no other request could do better."""
        if isinstance(error, openai.APITimeoutError):
            return _RequestFailed(f"No reply came within {self._settings.timeout:g} seconds.")
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = said if isinstance(error, openai.APIStatusError) else str(error.__cause__ or error)
        said = (said.replace(self._key, "[key]") if self._key else said)[:300].rstrip(". \n")
        if not isinstance(error, openai.APIStatusError):
            return AppraiserError(f"Cannot reach {self._host}: {said}. Any replies so far are kept for a rerun.")
        cause = f"{self._host} answered {error.status_code}: {said}."
        if error.param in self._settings.parameters:
            return AppraiserError(f"{cause} Leave out the parameter {error.param}.")
        if advice := _ADVICE.get(error.code) or _ADVICE.get(error.type) or _ADVICE.get(error.status_code):
            return AppraiserError(f"{cause} {advice}")
        return _RequestFailed(cause)


def _never_retry_without_credit(response: Any) -> None:
    """An empty account answers 429, as a rate limit does, so the SDK would wait and try again."""
    if response.status_code == 429 and b"insufficient_quota" in response.read():
        response.headers["x-should-retry"] = "false"


def _reply(completion: Any, seconds: float) -> Reply:
    choice, usage = completion.choices[0], completion.usage
    text = choice.message.content or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    if choice.finish_reason == "length":
        text = re.sub(r"[0-9][0-9.,]*\Z", "", text)  # a reply cut off at "$12" may have meant $125
    return Reply(text.strip(), usage and usage.prompt_tokens, usage and usage.completion_tokens, seconds)


def _bill(replies: list[Reply], fresh: list[Reply], rates: tuple[float, float] | None) -> dict[str, Any]:
    """Tokens and cost per 1,000 cover cached replies too. `paid` is what this run spent."""
    if any(reply.prompt_tokens is None or reply.completion_tokens is None for reply in replies):
        return {}
    bill: dict[str, Any] = {
        "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in replies),
        "completion_tokens": sum(reply.completion_tokens or 0 for reply in replies),
    }
    if rates:
        bill["cost_per_1000"] = 1000 * sum(reply.cost(*rates) for reply in replies) / len(replies)
        bill["paid"] = sum(reply.cost(*rates) for reply in fresh)
    return bill
