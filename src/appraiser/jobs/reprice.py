"""From a shop's export to the file that updates its prices, with a log and a report of the changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
from msgspec import structs

from appraiser.curate import Choices, Plan, names
from appraiser.curate.planning import decide
from appraiser.jobs.compare import refuse_lost_marks
from appraiser.jobs.pricing_evidence import Sources, gather_evidence
from appraiser.market.pricing.change_log import LogStyle
from appraiser.market.pricing.changes import Repricing, change_prices
from appraiser.market.pricing.price_file import write_prices
from appraiser.market.pricing.price_list import price_list
from appraiser.market.pricing.rules import RuleBook
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.outputs import make_folder, replacing
from appraiser.tables import as_table, cells
from appraiser.tables.places import locate
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import files_behind
from appraiser.tables.uncalculated import as_if_calculated, refuse_uncalculated
from appraiser.tables.writing import check_output
from appraiser.views.origin import Origin, file_names
from appraiser.views.repricing import render_repricing


@dataclass(frozen=True)
class Request:
    """What to reprice, by what evidence and rules, and what to write."""

    data: Any
    sources: Sources = field(default_factory=Sources)
    choices: Choices = field(default_factory=Choices)
    rules: Path | None = None
    #: The rules that are given beside those of the file, by their names there.
    options: Mapping[str, Any] = field(default_factory=dict)
    output: Path | None = None
    whole: bool = False


class Outputs(NamedTuple):
    """In the order in which they are put in place."""

    log: Path
    report: Path
    prices: Path

    @classmethod
    def beside(cls, output: Path) -> Self:
        return cls(output.parent / f"{output.stem}.changes.csv", output.parent / f"{output.stem}.report.html", output)

    @property
    def names(self) -> list[str]:
        return [path.name for path in self]


class Result(NamedTuple):
    repricing: Repricing
    log_style: LogStyle


def reprice(
    data: Any,
    *,
    market: Any = None,
    model: Any = None,
    rules: str | Path | None = None,
    max_change: str | float | None = None,
    min_margin: str | float | None = None,
    position: str | float | None = None,
    round: str | float | None = None,
    only: str | None = None,
    fill: bool | None = None,
    where: str | None = None,
    floor: str | None = None,
    ceiling: str | None = None,
    cost: str | None = None,
    target: str | None = None,
    drop: Sequence[str] = (),
    group: str | None = None,
    decimal: str | None = None,
    rename: Mapping[str, str] | None = None,
    rates: Mapping[str, float] | None = None,
    marks: Any = None,
    seed: int = 0,
    scheduler: str | None = None,
    sep: str | None = None,
    output: str | Path | None = None,
    whole: bool = False,
) -> pl.DataFrame:
    """The change log: `product`, `id`, `row`, `old`, `new`, `percent`, `action`, `evidence` and the binding `rule`.

    The arguments are the options of `appraiser reprice`. A share is "10%" or 0.1, `model` is a model or its folder,
    and `output` also gets the log and the report beside it.
    """
    require_polars_threads()
    options = {"max_change": max_change, "min_margin": min_margin, "position": position, "round": round, "only": only}
    options |= {"fill": fill, "where": where, "floor": floor, "ceiling": ceiling, "cost": cost}
    request = Request(
        data,
        Sources(market, model, rename or {}, rates or {}, marks, seed, scheduler),
        Choices(target=target, drop=drop, group=group, decimal=decimal),
        None if rules is None else Path(rules),
        options,
        None if output is None else Path(output).expanduser(),
        whole,
    )
    with separated_by(sep):
        return reprice_files(request).repricing.log


def reprice_files(request: Request) -> Result:
    files, rules = files_behind(request.data), RuleBook.read(request.rules, request.options)
    if request.output:
        inputs = [*files, *request.sources.files, *filter(None, [request.rules])]
        check_output(request.output)
        make_folder(request.output.parent, Outputs.beside(request.output).names, inputs)
        refuse_lost_marks(request.output)
    table = as_table(request.data)
    plan = _plan(table, request.choices)
    # The condition narrows the change alone: every row still teaches the model.
    prices = price_list(table, structs.replace(plan, where=rules.where), files, rules.floor, rules.ceiling, rules.cost)
    if rules.where and not prices["is_listing"].any():
        raise AppraiserError(f"No listing meets --where {rules.where!r}.")
    fills = rules.general.fill or any(own.get("fill") for named in rules.exceptions.values() for own in named.values())
    prices = locate(request.data, len(table)).hstack(prices)
    evidence = gather_evidence(request.data, table, prices, request.choices, request.sources, fills)
    repricing = change_prices(prices.hstack(evidence), rules, plan.currency)
    log_style = LogStyle.of(files, table)
    if output := request.output:
        # The file to import comes last, so that it never lies beside the log of another run.
        with replacing(output.parent, Outputs.beside(output).names, last_marks_complete=True) as stage:
            staged = Outputs.beside(stage / output.name)
            write_prices(files, table, plan, repricing.rows, staged.prices, request.whole)
            log_style.write(repricing.log, staged.log)
            origin = Origin(file_names(request.data), plan.target, market_files=file_names(request.sources.market))
            staged.report.write_text(render_repricing(repricing, origin), encoding="utf-8")
    return Result(repricing, log_style)


def _plan(table: pl.DataFrame, choices: Choices) -> Plan:
    """A formula without a stored result is left like any other, as long as some price can be read."""
    plan = decide(as_if_calculated(table), replace(choices, task="price") if choices.target else choices)
    prices = table[names.find(plan.target, table.columns, "--target")]
    if not cells.filled(prices).any():
        refuse_uncalculated(prices)
    if not plan.task.is_positive:
        raise AppraiserError(f"{plan.target!r} is no price. Name the price's column with --target.")
    return plan
