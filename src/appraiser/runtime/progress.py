"""Notes and progress bars on stderr. Python callers get the notes through `logging`, and no bars."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Result = TypeVar("Result")

log = logging.getLogger("appraiser")

# C0 and C1 controls other than tab and newline, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_bars: Progress | None = None
_wants_bars = False
_watcher: Callable[[list[Bar]], None] | None = None
_watched: list[Bar] = []


@dataclass(eq=False)
class Bar:
    description: str
    total: float | None
    done: float = 0


def printable(text: str) -> str:
    r"""Replace the characters that a terminal would obey.

    >>> printable("\x1b[2Jlamp")
    '�[2Jlamp'
    """
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because live bars replace it to keep notes above them.
        print(printable(record.getMessage()), file=sys.stderr)


def show_on_terminal() -> None:
    """Print notes from here on, and bars too when stderr is a terminal."""
    global _wants_bars
    _wants_bars = sys.stderr.isatty()
    log.setLevel(logging.INFO)
    log.handlers = [_Stderr()]
    log.propagate = False


def watch_bars(watcher: Callable[[list[Bar]], None]) -> None:
    """From here on, hand the open bars to `watcher` whenever one changes, outermost first."""
    global _watcher
    _watcher = watcher


@contextmanager
def _watched_bar(bar: Bar, watcher: Callable[[list[Bar]], None]) -> Iterator[Callable[..., None]]:
    def advance(steps: float = 1) -> None:
        bar.done += steps
        watcher(list(_watched))

    _watched.append(bar)
    try:
        advance(0)
        yield advance
    finally:
        _watched.remove(bar)
        advance(0)


@contextmanager
def _live_bars() -> Iterator[Progress]:
    """The one live display, which nested bars share."""
    global _bars
    if _bars is not None:
        yield _bars
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    try:
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as _bars:
            yield _bars
    finally:
        _bars = None


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar while the block runs. Yields `advance(steps=1)`."""
    if _watcher:
        with _watched_bar(Bar(description, total), _watcher) as advance:
            yield advance
        return
    if not _wants_bars:
        yield lambda steps=1: None
        return
    with _live_bars() as bars:
        bar = bars.add_task(printable(description), total=total)
        try:
            yield lambda steps=1: bars.advance(bar, steps)
        finally:
            bars.remove_task(bar)


def tracked(results: Iterable[Result], description: str, total: int | None = None) -> Iterator[Result]:
    """Pass on results that are made one by one, with a bar that counts them."""
    with progress(description, total) as advance:
        for result in results:
            yield result
            advance()


def collected(results: Iterable[Result], description: str, total: int | None = None) -> list[Result]:
    return list(tracked(results, description, total))
