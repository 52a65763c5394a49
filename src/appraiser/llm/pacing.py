"""When the next request may go. A rate limit is the account's, so one request that meets it pauses them all."""

import threading
from time import monotonic

from appraiser.llm.responses import RequestFailed
from appraiser.runtime.progress import log

_FIRST_DELAY, _LONGEST_DELAY = 0.5, 8.0


def delay(failure: RequestFailed, earlier_tries: int) -> float:
    """What the server asked for, but no less than a delay that doubles with each try."""
    return max(failure.retry_after or 0, min(_FIRST_DELAY * 2 ** min(earlier_tries, 10), _LONGEST_DELAY))


class Pacer:
    """Waits a rate limit out, until `max_wait` seconds would pass without a reply."""

    def __init__(self, max_wait: float) -> None:
        self._max_wait = max_wait
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._resume_at, self._pauses = 0.0, 0
        self._limited_since = 0.0
        #: Why no more requests are sent.
        self.given_up: RequestFailed | None = None

    def wait_for_turn(self) -> None:
        while not self.given_up and (seconds := self._resume_at - monotonic()) > 0:
            self.sleep(seconds)
        if self.given_up:
            raise RequestFailed(self.given_up.cause, self.given_up.message)

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def note_reply(self) -> None:
        with self._lock:
            self._pauses = 0

    def note_limit(self, failure: RequestFailed) -> None:
        with self._lock:
            now = monotonic()
            if not self._pauses:
                self._limited_since = now
            if now < self._resume_at:  # it was in flight when the pause began
                self._resume_at = max(self._resume_at, now + (failure.retry_after or 0))
            else:
                self._resume_at = now + delay(failure, self._pauses)
                self._pauses += 1
            if self._resume_at - self._limited_since > self._max_wait:
                advice = f"The limit outlasts --llm-option max_wait={self._max_wait:g} seconds."
                self.give_up(RequestFailed("rate limit", f"{failure.message} {advice}"))
            else:
                log.info("Pausing all requests to wait out a rate limit.")

    def give_up(self, reason: RequestFailed) -> None:
        """Wake every request that waits, and fail it."""
        self.given_up = self.given_up or reason
        self._stopped.set()
