"""The routes that change something. Each ends by sending the browser to a screen."""

from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, UploadFile
from fastapi.responses import RedirectResponse, Response

from appraiser.jobs import demo, marking
from appraiser.runtime.errors import AppraiserError
from appraiser.server.workbench.controls import edited
from appraiser.server.workbench.outcomes import Results
from appraiser.server.workbench.problems import MOST_UPLOAD_BYTES
from appraiser.server.workbench.steps import COMPARE, READ, REPRICE, STEPS
from appraiser.server.workbench.visits import Visit, Visiting
from appraiser.server.workbench.work import MARKS, Work, stem_and_suffix

router = APIRouter()


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


@router.post("/work", max_body_size=MOST_UPLOAD_BYTES)
def create(visit: Visiting, files: list[UploadFile]) -> Response:
    (first, _), *others = uploads = _uploads(files)
    with visit.runner.lock:
        with visit.runner.workspace.creating(first + f" and {len(others)} more" * bool(others)) as work:
            work.store("listings", uploads)
        return _changed(visit, work)


@router.post("/demo")
def create_demo(visit: Visiting) -> Response:
    with visit.runner.lock:
        with visit.runner.workspace.creating("Demo: a synthetic shop") as work:
            markets = (work.place_for("competitors", name) for name in (demo.COMPETITOR, demo.MARKETPLACE))
            demo.write_samples(work.place_for("listings", demo.SAMPLE), *markets)
        visit.runner.start(work, READ)
        return visit.show(work)


@router.post("/work/{id}/delete")
def delete(visit: Visiting) -> Response:
    with visit.work() as work:
        for step in STEPS.values():
            visit.runner.cancel(work, step)
        work.delete()
    return RedirectResponse(f"{visit.root}/?deleted={'partly' if work.folder.exists() else 'wholly'}", 303)


@router.post("/work/{id}/{step}/files", max_body_size=MOST_UPLOAD_BYTES)
def add_files(visit: Visiting, files: list[UploadFile]) -> Response:
    uploads = _uploads(files)
    with visit.work() as work:
        kind = visit.step.needs[-1]
        stored = work.store(kind, uploads)
        if kind == "new-listings":  # each upload is priced on its own
            work.remove(set(work.files(kind)).difference(stored))
        return _changed(visit, work)


@router.post("/work/{id}/{step}/files/remove")
def remove_file(visit: Visiting, name: Annotated[str, Form()]) -> Response:
    with visit.work() as work:
        work.remove({name}.intersection(work.files(visit.step.needs[-1])))
        return _changed(visit, work)


@router.post("/work/{id}/{step}/options/{option}")
def set_option(visit: Visiting, option: str, form: Annotated[dict[str, str], Depends(_fields)]) -> Response:
    if not (owner := visit.step.owners.get(option)):
        raise HTTPException(404)
    with visit.work() as work:
        was_refused = visit.runner.state(work, visit.step) == "refused"
        work.record.options[owner] = edited(work.record.options.get(owner, {}), option, form)
        work.save()
        return _changed(visit, work, runs=was_refused or visit.step.is_live)


@router.post("/work/{id}/{step}/start")
def start(visit: Visiting) -> Response:
    with visit.work() as work:
        visit.runner.start(work, visit.step)
        return visit.show(work)


@router.post("/work/{id}/{step}/cancel")
def cancel(visit: Visiting) -> Response:
    with visit.work() as work:
        visit.runner.cancel(work, visit.step)
        return visit.show(work)


@router.post("/work/{id}/{step}/marks")
def mark_pair(
    visit: Visiting,
    pair: Annotated[int, Form(ge=0)],
    version: Annotated[str, Form()],
    mark: Annotated[Literal["right", "wrong", "none"], Form()],
) -> Response:
    with visit.work() as work:
        results = Results(work, COMPARE)
        pairs, outcome = results.pairs_to_review(), results.outcome()
        if pairs is None or outcome is None or outcome.signature != version or pair >= len(pairs):
            raise AppraiserError("The matches have changed since this page was drawn. Reload it.")
        if not work.path(MARKS).exists():
            work.claim([MARKS])
        marking.mark(pairs[pair], None if mark == "none" else mark == "right", work.path(MARKS))
        visit.runner.cancel(work, REPRICE)  # it might read a mark that is undone before it ends
        visit.runner.cancel_outdated(work)
        return visit.show(work, f"?pair={pair + (mark != 'none')}")


def _uploads(files: list[UploadFile]) -> list[tuple[str, BinaryIO]]:
    """Every name is checked before any file is stored."""
    return [("".join(stem_and_suffix(file.filename or "")), file.file) for file in files]


def _changed(visit: Visit, work: Work, runs: bool = True) -> Response:
    visit.runner.cancel_outdated(work)
    visit.runner.start(work, READ)
    if runs:
        visit.runner.start(work, visit.step)
    return visit.show(work)
