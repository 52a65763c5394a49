"""Each command as a call of its job, and what the step's screen keeps of the result. These run in a worker."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.curate import Choices
from appraiser.jobs import compare, predict, reprice
from appraiser.jobs.audit import audit_files
from appraiser.jobs.fit import fit
from appraiser.jobs.inspect import first_rows, inspect, reasons_to_leave_out
from appraiser.jobs.marking import pairs_to_review
from appraiser.jobs.pricing_evidence import Sources
from appraiser.model import load
from appraiser.model.options import pairs, rates
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic
from appraiser.server.workbench import summaries
from appraiser.server.workbench.outcomes import Outcome
from appraiser.server.workbench.steps import MODEL, RULES, Order
from appraiser.server.workbench.work import PRIVATE

#: A screen's table holds at most this many rows of a file. The download has them all.
MOST_ROWS_SHOWN = 200_000


@dataclass(frozen=True)
class Task:
    order: Order
    stage: Path
    #: Filled as the task goes on, so that a refusal keeps what was known by then.
    outcome: Outcome

    @property
    def output(self) -> Path:
        return self.stage / "files" / str(self.order.output)

    def choices(self, *without: str) -> Choices:
        given: dict[str, Any] = {
            field.name: self.order.every(field.name) if field.name in ("keep", "drop") else self.order.one(field.name)
            for field in fields(Choices)
            if field.name in self.order.options and field.name not in without
        }
        return Choices(**given)

    def keep_table(self, name: str, table: pl.DataFrame) -> None:
        with atomic(self.stage / f"{name}.arrow") as scratch:
            table.head(MOST_ROWS_SHOWN).write_ipc(scratch, compression="lz4")
        self.outcome.found.setdefault("tables", {})[name] = len(table)

    def offer_columns(self, side: str, files: Sequence[str]) -> None:
        """The job itself says what is wrong with a file that cannot be read."""
        with suppress(AppraiserError):
            names = (name for file in files for name in first_rows([file], 1).columns)
            self.outcome.columns[side] = list(dict.fromkeys(names))


def _inspect(task: Task) -> None:
    rows = first_rows(task.order.files, MOST_ROWS_SHOWN)
    task.outcome.columns["ours"] = rows.columns
    shown = summaries.numbered(rows, task.order.files)
    task.keep_table("rows", shown)
    found = inspect(task.order.files, task.choices())
    task.outcome.columns["ours"] = list(dict.fromkeys([*found.plan.columns, *rows.columns]))
    task.outcome.found |= summaries.of_inspection(found, rows)
    task.keep_table("rows", summaries.with_reasons(shown, reasons_to_leave_out(rows, found.plan)))


def _fit(task: Task) -> None:
    result = fit(
        task.order.files,
        **vars(task.choices()),
        split=task.order.one("split"),
        output=task.output,
        sep=task.order.one("sep"),
    )
    task.outcome.found |= summaries.of_fit(result.findings)


def _predict(task: Task) -> None:
    order, plan = task.order, load(MODEL).plan
    task.offer_columns("ours", order.files)
    task.outcome.columns["theirs"] = list(plan.inputs)
    values, rename = pairs(order.every("set"), "--set"), pairs(order.every("map"), "--map")
    request = predict.Request(Path(MODEL), order.files, values=values, rename=rename, as_of=order.one("as-of"))
    predict.predict_to_file(request, task.output)
    rows = summaries.answers_first(first_rows([task.output], MOST_ROWS_SHOWN), plan)
    task.keep_table("rows", summaries.numbered(rows, order.files))


def _audit(task: Task) -> None:
    audit = audit_files(task.order.files, None, task.choices(), task.output, seed=0, scheduler=None)
    rows = summaries.numbered(summaries.audited_rows(audit), task.order.files)
    task.keep_table("flagged", rows[audit.flagged])
    task.keep_table("rows", rows)
    task.outcome.found |= summaries.of_audit(audit)


def _market_options(task: Task) -> dict[str, Any]:
    order = task.order
    task.offer_columns("theirs", order.market)
    return {"rename": pairs(order.every("map"), "--map"), "rates": rates(order.every("rates")), "marks": order.marks}


def _compare(task: Task) -> None:
    report = task.output.with_suffix(".report.html")
    request = compare.Request(
        task.order.files, task.order.market, task.choices(), **_market_options(task), output=task.output, report=report
    )
    comparison = compare.compare_files(request)
    task.keep_table("rows", summaries.compared_rows(comparison, task.order.files))
    task.keep_table("pairs", pairs_to_review(comparison))
    task.outcome.found |= summaries.of_comparison(comparison)


def _reprice(task: Task) -> None:
    order = task.order
    sources = Sources(order.market or None, **_market_options(task), cache=Path(PRIVATE, "evidence"))
    rules: dict[str, Any] = {name.replace("-", "_"): order.one(name) for name in (*RULES, "where")}
    rules["fill"] = "fill" in order.options or None
    request = reprice.Request(
        order.files, sources, task.choices("where"), None, rules, task.output, "whole" in order.options
    )
    repricing, _ = reprice.reprice_files(request)
    task.keep_table("rows", summaries.changed_rows(repricing))
    task.outcome.found |= summaries.of_repricing(repricing)


TASKS: dict[str, Callable[[Task], None]] = {
    "inspect": _inspect,
    "fit": _fit,
    "predict": _predict,
    "audit": _audit,
    "compare": _compare,
    "reprice": _reprice,
}
