"""The routes that show something: the screens, their tables, and the files that jobs wrote."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import FileResponse, HTMLResponse, Response

from appraiser.jobs.marking import marks_of
from appraiser.model import FILE_NAME, Model, load
from appraiser.runtime.errors import AppraiserError
from appraiser.server.grid import Format, GridQuery, grid_page
from appraiser.server.workbench import controls
from appraiser.server.workbench.outcomes import Outcome, Results
from appraiser.server.workbench.problems import MOST_UPLOAD_BYTES, TOO_LARGE
from appraiser.server.workbench.steps import COMPARE, FIT, MODEL, READ, RULES, STEPS
from appraiser.server.workbench.summaries import ROW_NUMBER
from appraiser.server.workbench.tasks import MOST_ROWS_SHOWN
from appraiser.server.workbench.visits import Visit, Visiting
from appraiser.server.workbench.work import MARKS, UPLOAD_SUFFIXES, Work
from appraiser.tables.formatting import format_money
from appraiser.views.pages import render

router = APIRouter()

#: A report brings its own scripts and policy. The sandbox keeps those from the workbench.
_REPORT_HEADERS = {"content-security-policy": "sandbox allow-scripts allow-modals; frame-ancestors 'none'"}
_OUT_OF_DATE = "That result is out of date, since your files or choices have changed. Reload the page."
_UPLOADS = {"suffixes": UPLOAD_SUFFIXES, "most_bytes": MOST_UPLOAD_BYTES, "too_large": TOO_LARGE}


@router.get("/")
def home(visit: Visiting, deleted: str = "") -> Response:
    workspace = visit.runner.workspace
    values = {"works": workspace.newest_first(), "folder": workspace.folder, "deleted": deleted}
    return HTMLResponse(render("workbench/home.html", root=visit.root, uploads=_UPLOADS, **values))


@router.get("/work/{id}/{step}")
def screen(visit: Visiting, pair: Annotated[int | None, Query(ge=0)] = None) -> Response:
    with visit.work() as work:
        values = _step_values(visit, work) | {"review": _review(work, pair) if visit.step is COMPARE else None}
    return HTMLResponse(render(f"workbench/steps/{visit.step.name}.html", root=visit.root, uploads=_UPLOADS, **values))


@router.get("/work/{id}/{step}/tables/{name}")
def table(visit: Visiting, name: str, query: Annotated[GridQuery, Query()]) -> dict[str, Any]:
    with visit.work() as work:
        results = Results(work, visit.step)
        rows, outcome = results.table(name), results.outcome()
        if visit.runner.state(work, visit.step) == "stale":
            raise AppraiserError(_OUT_OF_DATE)
    if rows is None or outcome is None:
        raise HTTPException(404)
    numbers = rows.get_column(ROW_NUMBER, default=None)
    formats = dict.fromkeys(outcome.found.get("amounts", ()), _money(outcome))
    formats |= dict.fromkeys(outcome.found.get("percents", ()), "{:+z.1f}".format)
    return grid_page(rows.drop(ROW_NUMBER, strict=False), query, formats=formats, row_numbers=numbers)


@router.get("/work/{id}/{step}/outputs/{name:path}")
def output(visit: Visiting, name: str, download: bool = False, version: str | None = None) -> Response:
    """`version` is that of the result that the page shows. Another tab may have replaced it since."""
    with visit.work() as work:
        outcome = Results(work, visit.step).outcome()
        if outcome is None or name not in outcome.outputs:
            raise HTTPException(404)
        if visit.runner.state(work, visit.step) != "done" or version not in (None, outcome.signature):
            raise AppraiserError(_OUT_OF_DATE)
        path = work.path(name)
    if path.suffix == ".html" and not download:
        return FileResponse(path, headers=_REPORT_HEADERS)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def current_model(visit: Visiting) -> Model:
    with visit.work() as work:
        if visit.runner.state(work, FIT) != "done":
            raise AppraiserError("Your file or choices have changed since it learned. Go to “Learn” again.")
        file = work.path(f"{MODEL}/{FILE_NAME}")
    return _loaded(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _loaded(file: Path, modified: int) -> Model:
    return load(file)


def _step_values(visit: Visit, work: Work) -> dict[str, Any]:
    step, runner = visit.step, visit.runner
    states = {name: runner.state(work, each) for name, each in STEPS.items()}
    reading, outcome = (Results(work, each).outcome() or Outcome("cancelled") for each in (READ, step))
    return {
        "work": work,
        "step": step,
        "steps": STEPS,
        "here": f"{visit.root}/work/{work.id}/{step.name}",
        "states": states,
        "state": states[step.name],
        "job": runner.job(work, step),
        "outcome": outcome,
        "found": outcome.found,
        "is_of_prices": reading.found.get("task", "price") == "price",
        "options": step.settings(work),
        "columns": reading.columns | outcome.columns,
        "controls": controls.CONTROLS,
        "tests": controls.TESTS,
        "rules": RULES,
        "plain": controls.in_page_words,
        "condition_in_words": controls.condition_in_words,
        "most_rows": MOST_ROWS_SHOWN,
        "money": _money(outcome),
        "model_version": FIT.signature(work),
    }


def _money(outcome: Outcome) -> Format:
    return partial(format_money, currency=outcome.found.get("currency"), decimals=2)


def _review(work: Work, position: int | None) -> dict[str, Any] | None:
    """The doubtful match at `position`, or else the first without a mark. Past the last there is none."""
    pairs = Results(work, COMPARE).pairs_to_review()
    if pairs is None or pairs.is_empty():
        return None
    marks = marks_of(pairs, work.path(MARKS))
    position = min([*marks, None].index(None) if position is None else position, len(pairs))
    pair = pairs.row(position, named=True) | {"is_right": marks[position]} if position < len(pairs) else None
    return {"position": position, "total": len(pairs), "open": marks.count(None), "pair": pair}
