"""How a step's last job ended. It is kept in the work's folder, so that it survives a restart."""

import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec
import polars as pl

from appraiser.runtime.outputs import write_text
from appraiser.runtime.progress import log
from appraiser.server.workbench.steps import Step
from appraiser.server.workbench.work import PRIVATE, Options, Work

Ending = Literal["done", "refused", "failed", "cancelled"]
State = Ending | Literal["new", "running", "interrupted", "stale"]


class Outcome(msgspec.Struct):
    ending: Ending = "done"
    signature: str = ""
    signature_without_marks: str = ""
    message: str = ""
    #: The options that settle a refusal, with any values that it suggests.
    remedies: Options = {}
    notes: list[str] = []
    #: What the step's screen shows.
    found: dict[str, Any] = {}
    #: The columns that its controls offer, as "ours" and "theirs".
    columns: dict[str, list[str]] = {}
    outputs: list[str] = []


@dataclass(frozen=True)
class Results:
    """One step's part of a work's folder."""

    work: Work
    step: Step

    @property
    def stage(self) -> Path:
        """Where a job writes. Only one that finishes has its files moved out, so no half of a result is ever seen."""
        return self._private("stage")

    def table(self, name: str) -> pl.DataFrame | None:
        if (outcome := self.outcome()) is None or name not in outcome.found.get("tables", ()):
            return None
        file = self._private(f"{name}.arrow")
        try:
            return _table(file, file.stat().st_mtime_ns)
        except (OSError, pl.exceptions.PolarsError):
            file.unlink(missing_ok=True)  # so the step is out of date, and can be run again
            return None

    def pairs_to_review(self) -> pl.DataFrame | None:
        """They stay in use while marks are given, though each mark outdates the rest of a comparison."""
        outcome, now = self.outcome(), self.step.signature(self.work, with_marks=False)
        return self.table("pairs") if outcome and outcome.signature_without_marks == now else None

    def outcome(self) -> Outcome | None:
        try:
            return msgspec.json.decode(self._private("outcome.json").read_bytes(), type=Outcome)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return None

    def state(self) -> State:
        """With no job under way."""
        if self.stage.exists():
            return "interrupted"
        if (outcome := self.outcome()) is None:
            return "new"
        tables = [self._private(f"{name}.arrow") for name in outcome.found.get("tables", ())]
        is_whole = all(file.is_file() for file in [*tables, *(self.work.folder / name for name in outcome.outputs)])
        return outcome.ending if is_whole and outcome.signature == self.step.signature(self.work) else "stale"

    def begin(self) -> None:
        shutil.rmtree(self.stage, ignore_errors=True)
        (self.stage / "files").mkdir(parents=True)

    def publish(self) -> list[str]:
        """Move the job's files into the work's folder, in place of all that its last run left, and name them."""
        staged = self.stage / "files"
        names = sorted(file.relative_to(staged).as_posix() for file in staged.rglob("*") if file.is_file())
        self.work.claim(names)
        if output := self.step.output:
            self.work.remove([name for name in self.work.record.made if name.startswith(output) and name not in names])
        for name in names:
            self.work.path(name).parent.mkdir(exist_ok=True)
            (staged / name).replace(self.work.path(name))
        return names

    def end(self, outcome: Outcome) -> None:
        """The stage goes first, since it may be what fills the disk. No outcome ever stands beside another's tables."""
        self._private("outcome.json").unlink(missing_ok=True)
        for name in outcome.found.get("tables", ()):
            (self.stage / f"{name}.arrow").replace(self._private(f"{name}.arrow"))
        shutil.rmtree(self.stage, ignore_errors=True)
        try:
            write_text(self._private("outcome.json"), msgspec.json.encode(outcome).decode())
        except OSError as error:
            log.warning(f"The result of “{self.step.title}” could not be kept in {self.work.folder}: {error}")

    def _private(self, name: str) -> Path:
        return self.work.path(f"{PRIVATE}/{self.step.name}/{name}")


@lru_cache(maxsize=3)
def _table(file: Path, modified: int) -> pl.DataFrame:
    return pl.read_ipc(file.read_bytes())
