"""Replies kept on disk, so that no request is paid for twice."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from appraiser.runtime.outputs import write_text


@dataclass(frozen=True)
class Reply:
    text: str
    #: None where the server does not count.
    prompt_tokens: int | None
    #: All that is billed as output, thoughts included.
    completion_tokens: int | None
    #: The wait for this reply, shared among the requests that were in flight together.
    seconds: float
    #: Whether it ran into the token limit.
    is_cut_off: bool = False

    def cost(self, rate_in: float, rate_out: float) -> float:
        """Rates are for a million tokens."""
        return ((self.prompt_tokens or 0) * rate_in + (self.completion_tokens or 0) * rate_out) / 1e6


class ReplyCache:
    """One small file a reply, named by a hash of its request. Neither prompts nor keys are stored."""

    def __init__(self, folder: Path, context: Any) -> None:
        """`context` is everything besides the prompt that shapes a reply, in a form that JSON can hold."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._context = folder, context

    def get(self, prompt: str) -> Reply | None:
        try:
            return Reply(**json.loads(self._path(prompt).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def put(self, prompt: str, reply: Reply) -> None:
        write_text(self._path(prompt), json.dumps(asdict(reply)))

    def _path(self, prompt: str) -> Path:
        digest = hashlib.sha256(json.dumps([self._context, prompt], sort_keys=True).encode()).hexdigest()
        return self._folder / digest[:2] / f"{digest[2:]}.json"
