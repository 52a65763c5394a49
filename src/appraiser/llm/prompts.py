"""What a prompted model is asked, and how its reply is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from appraiser.curate.item import Wording
from appraiser.engine.explanation import Comparable
from appraiser.llm.replies import read_label, read_number, read_price

# Runs without spaces, as in Chinese or a long link, count as a word every so many characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]{1,20}")
_COMPARABLE_WORDS = 30


@dataclass(frozen=True)
class Question:
    wording: Wording
    #: The answers to choose from, where the target is a label.
    labels: Sequence[Any] = ()
    hint: str = ""
    words: int = 200

    def prompt(self, text: str, comparables: Sequence[Comparable] = ()) -> str:
        """It is given a listing's text and never its row, so the listing's own answer cannot slip in."""
        examples = [
            f"{_first_words(other.title, min(self.words, _COMPARABLE_WORDS))}\n{self._statement(other.value)}"
            for other in comparables
        ]
        reference = ["Similar items, for reference:", *examples] if examples else []
        parts = [*reference, self.wording.question, _first_words(text, self.words), self.hint, self._instruction()]
        return "\n\n".join(filter(None, parts))

    def read(self, reply: str) -> Any:
        if self.labels:
            return read_label(reply, self.labels)
        return read_price(reply) if self.wording.task == "price" else read_number(reply)

    def _statement(self, value: Any) -> str:
        shown = value if self.labels else f"{value:.2f}" if self.wording.task == "price" else f"{value:.7g}"
        return f"{self.wording.lead_in}{shown}"

    def _instruction(self) -> str:
        if self.labels:
            return f"Reply with exactly one of these and nothing else: {', '.join(map(str, self.labels))}"
        return f"Reply with your best estimate of the {self.wording.task} and nothing else."


def _first_words(text: str, count: int) -> str:
    """
    >>> _first_words("Brass lamp\\nwith a shade", 3)
    'Brass lamp\\nwith'
    """
    return text[: max((word.end() for word in islice(_WORD.finditer(text), count)), default=0)]
