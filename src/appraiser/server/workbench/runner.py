"""Running the steps off the request threads, a few at a time."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import Bar
from appraiser.server.workbench.outcomes import Outcome, Results, State
from appraiser.server.workbench.steps import FIT, PRICE, STEPS, Order, Step
from appraiser.server.workbench.work import Work
from appraiser.server.workbench.worker import Worker
from appraiser.server.workbench.workspace import NoSuchWorkError, Workspace

#: Of the live steps and of the others, so that a click never waits for a fit.
MOST_AT_ONCE = 2


@dataclass
class Job:
    order: Order
    signature: str
    signature_without_marks: str
    #: None while it waits for its turn.
    worker: Worker | None = None
    bars: list[Bar] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.started)


class Runner:
    """Hold `lock` from opening a work to saving it, and around every call here."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.lock = threading.RLock()
        self._jobs: dict[tuple[str, str], Job] = {}
        self._turns = {is_live: threading.Semaphore(MOST_AT_ONCE) for is_live in (True, False)}
        # One worker waits with its imports done.
        self._spare: Worker | None = Worker()

    def job(self, work: Work, step: Step) -> Job | None:
        return self._jobs.get((work.id, step.name))

    def state(self, work: Work, step: Step) -> State:
        return "running" if self.job(work, step) else Results(work, step).state()

    def start(self, work: Work, step: Step) -> None:
        """Unless it is under way or done, or lacks what it needs."""
        lacks_model = step is PRICE and self.state(work, FIT) != "done"
        if lacks_model or not step.can_run(work) or self.state(work, step) in ("running", "done"):
            return
        Results(work, step).begin()
        job = Job(step.order(work), step.signature(work), step.signature(work, with_marks=False))
        self._jobs[work.id, step.name] = job
        threading.Thread(target=self._run, args=(work, step, job), daemon=True).start()

    def cancel(self, work: Work, step: Step) -> None:
        if job := self._jobs.pop((work.id, step.name), None):
            if job.worker:
                job.worker.kill()
            Results(work, step).end(Outcome("cancelled", job.signature))

    def cancel_outdated(self, work: Work) -> None:
        """After a change. A live step runs on, since its next run reuses what it finds."""
        for step in STEPS.values():
            job = self.job(work, step)
            if job and not step.is_live and job.signature != step.signature(work):
                self.cancel(work, step)

    def close(self) -> None:
        """The jobs that are under way will show as interrupted."""
        with self.lock:
            workers = [self._spare, *(job.worker for job in self._jobs.values())]
            self._jobs.clear()
            for worker in filter(None, workers):
                worker.kill()

    def _run(self, work: Work, step: Step, job: Job) -> None:
        with self._turns[step.is_live]:
            with self.lock:
                if self.job(work, step) is not job:
                    return
                spare, self._spare = self._spare, None
                job.worker = spare if spare and spare.is_alive else Worker()
            outcome = job.worker.run(job.order, work.folder, Results(work, step).stage, partial(setattr, job, "bars"))
        with self.lock:
            if self.job(work, step) is job:
                del self._jobs[work.id, step.name]
                if self._spare:
                    job.worker.kill()
                else:
                    self._spare = job.worker
                with suppress(NoSuchWorkError, AppraiserError):  # the folder was changed by hand meanwhile
                    self._finish(self.workspace.open(work.id), step, job, outcome)

    def _finish(self, work: Work, step: Step, job: Job, outcome: Outcome) -> None:
        results = Results(work, step)
        try:
            outcome.outputs = results.publish() if outcome.ending == "done" else []
        except (AppraiserError, OSError) as error:
            outcome = Outcome("failed", message=str(error))
        outcome.signature, outcome.signature_without_marks = job.signature, job.signature_without_marks
        results.end(outcome)
        if step.is_live and job.signature != step.signature(work):
            self.start(work, step)
