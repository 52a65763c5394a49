"""From a shop's export to the file that updates its prices, with a log of the changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import structs

from appraiser.curate import Choices, Plan
from appraiser.curate.planning import decide
from appraiser.jobs.pricing_evidence import Sources, gather_evidence
from appraiser.market.comparison import full_title
from appraiser.market.pricing.changes import Repricing, change_prices
from appraiser.market.pricing.price_file import write_prices
from appraiser.market.pricing.price_list import price_list
from appraiser.market.pricing.rules import RuleBook
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.tables import as_table, write
from appraiser.tables.rewriting import check_target
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import files_behind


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

    def beside_output(self, ending: str) -> Path:
        assert self.output
        return self.output.with_name(f"{self.output.stem}.{ending}")

    @property
    def log(self) -> Path:
        return self.beside_output("changes.csv")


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
    """The change log: `product`, `row`, `old`, `new`, `percent`, `action`, the `evidence` and the `rule` that bound it.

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
        None if output is None else Path(output),
        whole,
    )
    with separated_by(sep):
        return reprice_files(request).log


def reprice_files(request: Request) -> Repricing:
    files, rules = files_behind(request.data), RuleBook.read(request.rules, request.options)
    if request.output:
        inputs = [*files, *request.sources.files, *filter(None, [request.rules])]
        for path in (request.output, request.log):
            check_target(path, inputs)
    table = as_table(request.data)
    plan = _plan(table, request.choices)
    # The condition narrows the change alone: every row still teaches the model.
    prices = price_list(table, structs.replace(plan, where=rules.where), files, rules.floor, rules.ceiling, rules.cost)
    if rules.where and not prices["is_listing"].any():
        raise AppraiserError(f"No listing meets --where {rules.where!r}.")
    mine, evidence = gather_evidence(request.data, table, prices, request.choices, request.sources)
    names = mine.listings.select("brand", "category", name=full_title())
    repricing = change_prices(pl.concat([names, prices, evidence], how="horizontal"), rules, plan.currency)
    if request.output:
        write_prices(files, table, plan, repricing.rows, request.output, request.whole)
        write(repricing.log, request.log)
    return repricing


def _plan(table: pl.DataFrame, choices: Choices) -> Plan:
    plan = decide(table, replace(choices, task="price") if choices.target else choices)
    if not plan.task.is_positive:
        raise AppraiserError(f"{plan.target!r} is no price. Name the price's column with --target.")
    return plan
