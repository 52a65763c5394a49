"""The prompt and completion pairs that `curate` writes."""

import json
from pathlib import Path
from typing import NamedTuple

from appraiser.curate.tasks import Task
from appraiser.runtime.errors import AppraiserError


class Pair(NamedTuple):
    prompt: str
    completion: str
    #: What the completion says. None if that is no valid guess, as with a price that was rounded to zero.
    value: float | str | None


def read_pairs(path: Path, task: Task) -> list[Pair]:
    pairs = []
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                pairs.append(_pair(record["prompt"], record["completion"], task))
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise AppraiserError(
                    f'{path}, line {number}: expected JSON with a "prompt", and a {task.name} as the "completion".'
                ) from error
    if not pairs:
        raise AppraiserError(f"{path} has no rows. Curate more rows, or give this part a larger share.")
    return pairs


def _pair(prompt: str, completion: str, task: Task) -> Pair:
    # Tokenizers join a space to the word after it, so a prompt's last space belongs with the answer.
    trimmed = prompt.rstrip(" ")
    completion = prompt[len(trimmed) :] + completion
    if task.has_classes:
        return Pair(trimmed, completion, completion.strip())
    value = float(completion)
    return Pair(trimmed, completion, value if task.is_usable(value) else None)
