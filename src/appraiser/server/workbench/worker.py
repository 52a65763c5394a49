"""A process that does one job at a time, so that a job can be killed at once and a crash takes nothing with it."""

import logging
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import chdir
from multiprocessing.connection import Connection, wait
from pathlib import Path

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import needing_room
from appraiser.runtime.progress import Bar, log, watch_bars
from appraiser.server.workbench.outcomes import Outcome
from appraiser.server.workbench.steps import Order
from appraiser.server.workbench.tasks import TASKS, Task
from appraiser.tables.separators import separated_by

_KILLED = "The job was stopped from outside, perhaps because memory ran out. Your files are safe."


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def run(self, order: Order, folder: Path, stage: Path, show: Callable[[list[Bar]], None]) -> Outcome:
        try:
            self._pipe.send((order, folder, stage))
            while not isinstance(message := self._pipe.recv(), Outcome):
                show(message)
        except (EOFError, OSError):
            return Outcome("failed", message=_KILLED)
        return message

    def kill(self) -> None:
        """Once this returns, the process writes no more."""
        self._process.kill()
        wait([self._process.sentinel])


class _Notes(logging.Handler):
    def __init__(self, notes: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.notes = notes

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self.notes:
            self.notes.append(record.getMessage())


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    watch_bars(send)
    log.propagate = False
    while order := _next_order(pipe):
        send(_carry_out(*order))


def _next_order(pipe: Connection) -> tuple[Order, Path, Path] | None:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        return None


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _carry_out(order: Order, folder: Path, stage: Path) -> Outcome:
    outcome = Outcome()
    log.handlers = [_Notes(outcome.notes)]
    try:
        with chdir(folder), needing_room(folder), separated_by(order.one("sep")):
            TASKS[order.command](Task(order, stage, outcome))
    except AppraiserError as error:
        outcome.ending, outcome.message, outcome.remedies = "refused", str(error), error.options
    except OSError as error:
        outcome.ending, outcome.message = "failed", f"A file could not be read or written: {error}"
    except Exception as error:
        traceback.print_exc()
        outcome.ending, outcome.message = "failed", f"This is a fault in Appraiser, not in your file: {error!r}"
    return outcome
