"""Users' text beside our own. Unless it is isolated, right-to-left text reorders the figures that follow it."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

from appraiser.tables.formatting import clip

#: The blocks that Unicode keeps for right-to-left scripts, and the right-to-left mark.
_RIGHT_TO_LEFT = "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_WORDS = re.compile(rf"{_RIGHT_TO_LEFT}(?:[\d ._-]*{_RIGHT_TO_LEFT})*")


def isolated(text: str) -> str:
    """Text that keeps its direction to itself, as in `<bdi>`, but in a chart or on a terminal too."""
    if not _WORDS.search(text):
        return text
    inner = text.strip()
    return text.replace(inner, f"\N{FIRST STRONG ISOLATE}{inner}\N{POP DIRECTIONAL ISOLATE}")


def shown(text: object, width: int = 120) -> str:
    """A title, a label or a name: clipped and isolated. Clip nothing that holds the result, or the marks are lost."""
    return isolated(clip(text, width))


def sentence(text: object, width: int = 200) -> str:
    """Words of ours that already have users' text among them."""
    return _WORDS.sub(lambda words: isolated(words[0]), clip(text, width))


def wrapped(text: object, width: int) -> list[str]:
    """At most two lines. The middle goes, since long names often differ only at their ends.

    >>> wrapped("card_payment_wrong_exchange_rate", 18), wrapped("Home > Garden > Tools > Saws > Blades", 14)
    (['card_payment_wrong_', 'exchange_rate'], ['Home > Garden', '…Saws > Blades'])
    """
    line = clip(text, 500)
    if len(line) <= width:
        return [line]
    first = textwrap.wrap(line.replace("_", " "), width)[0]
    cut = len(first) + (line[len(first)] == "_")
    rest = line[cut:].strip()
    return [line[:cut], rest if len(rest) <= width + 1 else "…" + rest[1 - width :]]


def part_of(drawn: int, total: int, things: str) -> str:
    """How much of a list is shown, or nothing if all of it is.

    >>> part_of(10, 1200, "labels"), part_of(3, 3, "labels")
    ('10 of 1,200 labels', '')
    """
    return f"{drawn:,} of {total:,} {things}" if drawn < total else ""


@dataclass(frozen=True)
class IsolatedCells:
    """A table for a terminal. Its cells are isolated after they are wrapped, so that each line closes its own marks."""

    table: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for segment in console.render(self.table, options):
            yield segment._replace(text=isolated(segment.text))
