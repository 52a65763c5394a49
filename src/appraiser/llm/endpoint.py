"""Asking a model behind an OpenAI-compatible endpoint. This module needs the `llm` extra."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from typing import Any

import openai
from platformdirs import user_cache_path

from appraiser.llm.cache import Reply, ReplyCache
from appraiser.llm.pacing import Pacer, delay
from appraiser.llm.responses import RequestFailed, ResponseReader
from appraiser.llm.settings import Settings
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log, progress

#: With this many failures and not one reply, the fault is not in single rows.
_HOPELESS = 5
_BYTES_A_TOKEN = 4
# Once polars is loaded, Ctrl-C only wakes a wait that has a time limit.
_FOR_EVER = 30 * 24 * 3600
_STOPPED = RequestFailed("setup", "The run was stopped.")


@dataclass(frozen=True)
class Replies:
    #: One a prompt. Empty where there was no reply.
    texts: list[str]
    #: The positions of the prompts that a rate limit or a failing server kept from the model.
    unreached: list[int]
    seconds: float
    usage: dict[str, Any]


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
            max_retries=0,  # the SDK's retries neither see an error inside a 200 nor pause the other requests
        )
        self._host = self._client.base_url.netloc.decode()
        self._reader = ResponseReader(self._host, self._key, frozenset(settings.parameters))
        self._pacer, self._pool = Pacer(settings.max_wait), ThreadPoolExecutor(settings.concurrency)
        folder = settings.cache or user_cache_path("appraiser") / "replies"
        self._cache = ReplyCache(folder, [str(self._client.base_url), settings.model, dict(settings.parameters)])

    def __enter__(self) -> "Endpoint":
        return self

    def __exit__(self, *error: object) -> None:
        self._pacer.give_up(_STOPPED)
        self._pool.shutdown(wait=False, cancel_futures=True)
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
        fresh, failures = self._send_all(missing, has_answered=bool(cached))
        known = cached | fresh
        usage = {"requests": len(missing), "failed_requests": len(failures), "cached": len(cached)}
        if failures:
            commonest = Counter(failure.message for failure in failures.values()).most_common(1)[0][0]
            log.warning(f"{len(failures):,} requests failed, and a rerun will send only those again. {commonest}")
        if cut_off := sum(reply.is_cut_off for reply in known.values()):
            usage["cut_off_replies"] = cut_off
            log.warning(
                f"{cut_off:,} replies ran into the token limit, which a model's thoughts use up too. "
                "Raise it with --llm-option max_tokens=N."
            )
        return Replies(
            [known[prompt].text if prompt in known else "" for prompt in prompts],
            [row for row, prompt in enumerate(prompts) if prompt in failures and failures[prompt].may_pass],
            sum(reply.seconds for reply in known.values()),
            usage | _bill(list(known.values()), list(fresh.values()), self._settings.rates),
        )

    def _send_all(self, prompts: list[str], *, has_answered: bool) -> tuple[dict[str, Reply], dict[str, RequestFailed]]:
        replies: dict[str, Reply] = {}
        failures: dict[str, RequestFailed] = {}
        with progress(f"Asking {self._settings.model}", len(prompts)) as advance:
            for prompt, outcome in self._outcomes(prompts):
                advance()
                if isinstance(outcome, Reply):
                    replies[prompt], has_answered = outcome, True
                    continue
                failures[prompt] = outcome
                if outcome.cause in ("setup", "connection"):
                    raise AppraiserError(outcome.message)
                has_answered |= outcome.cause == "moderation"
                if not has_answered and len(failures) >= min(_HOPELESS, len(prompts)):
                    raise AppraiserError(f"Every request to {self._host} failed. {outcome.message}")
        return replies, failures

    def _outcomes(self, prompts: list[str]) -> Iterator[tuple[str, Reply | RequestFailed]]:
        """A prompt that meets a rate limit goes to the back of the queue, so that it never holds up the others."""
        at_once = max(1, min(self._settings.concurrency, len(prompts)))
        while prompts:
            requests = {self._pool.submit(self._send, prompt, at_once): prompt for prompt in prompts}
            prompts = []
            try:
                for request in as_completed(requests, _FOR_EVER):
                    prompt, outcome = requests[request], request.result()
                    if isinstance(outcome, Reply) or outcome.cause != "rate limit":
                        yield prompt, outcome
                    elif self._pacer.given_up:
                        yield prompt, self._pacer.given_up
                    else:
                        prompts.append(prompt)
            except KeyboardInterrupt:
                self._pacer.give_up(_STOPPED)
                log.info("Waiting for the requests in flight, so that their replies are kept.")
                wait([request for request in requests if not request.cancel()], self._settings.timeout)
                raise

    def _send(self, prompt: str, at_once: int) -> Reply | RequestFailed:
        tries = 0
        while True:
            try:
                self._pacer.wait_for_turn()
                return self._request(prompt, at_once)
            except RequestFailed as failure:
                if self._pacer.given_up:
                    return failure
                if failure.cause in ("server", "connection") and tries < self._settings.retries:
                    self._pacer.sleep(min(delay(failure, tries), self._settings.max_wait))
                    tries += 1
                    continue
                if failure.cause == "rate limit":
                    self._pacer.note_limit(failure)
                elif failure.cause in ("setup", "connection"):
                    self._pacer.give_up(failure)
                return failure

    def _request(self, prompt: str, at_once: int) -> Reply:
        started = time.perf_counter()
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._settings.model,
                messages=[{"role": "user", "content": prompt}],
                extra_body=dict(self._settings.parameters),
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            raise RequestFailed("server", f"No reply came within {self._settings.timeout:g} seconds.") from None
        except openai.APIError as error:
            cause = f"Cannot reach {self._host}: {self._reader.quote(error.__cause__ or error)}."
            raise RequestFailed("connection", f"{cause} Any replies so far are kept for a rerun.") from None
        reply = self._reader.read(response, (time.perf_counter() - started) / at_once)
        self._pacer.note_reply()
        self._cache.put(prompt, reply)
        return reply


def _bill(replies: list[Reply], fresh: list[Reply], rates: tuple[float, float] | None) -> dict[str, Any]:
    """Tokens and cost per 1,000 cover cached replies too. `paid` is what this run spent."""
    if any(reply.prompt_tokens is None or reply.completion_tokens is None for reply in replies):
        return {}
    bill: dict[str, Any] = {
        "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in replies),
        "completion_tokens": sum(reply.completion_tokens or 0 for reply in replies),
    }
    if rates and replies:
        bill["cost_per_1000"] = 1000 * sum(reply.cost(*rates) for reply in replies) / len(replies)
        bill["paid"] = sum(reply.cost(*rates) for reply in fresh)
    return bill
