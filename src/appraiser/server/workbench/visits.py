"""The piece of work and the step that a request's path names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse

from appraiser.server.workbench.runner import Runner
from appraiser.server.workbench.steps import READ, STEPS, Step
from appraiser.server.workbench.work import Work


@dataclass
class Visit:
    request: Request

    @property
    def runner(self) -> Runner:
        return self.request.app.state.runner

    @property
    def root(self) -> str:
        return self.request.scope["root_path"]

    @property
    def step(self) -> Step:
        if step := STEPS.get(self.request.path_params.get("step", READ.name)):
            return step
        raise HTTPException(404)

    @contextmanager
    def work(self) -> Iterator[Work]:
        """Nothing else changes it while the block runs."""
        with self.runner.lock:
            yield self.runner.workspace.open(self.request.path_params["id"])

    def show(self, work: Work, query: str = "") -> RedirectResponse:
        return RedirectResponse(f"{self.root}/work/{work.id}/{self.step.name}{query}", 303)


Visiting = Annotated[Visit, Depends()]
