"""What a repricing goes by: a comparison with the market, and an audit or a model for the products that it lacks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Choices
from appraiser.jobs import compare
from appraiser.jobs.audit import audit_files, judge
from appraiser.market.alignment import Shop
from appraiser.market.columns import Roles, find_roles
from appraiser.market.comparison import full_title
from appraiser.market.files import ShopFile
from appraiser.market.pricing.proposals import MARKET_SCHEMA, MODEL_SCHEMA, has_offers, product_has_offers
from appraiser.market.products import products_of
from appraiser.model import FILE_NAME, Model, load
from appraiser.runtime.checkpoints import kept_table
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import as_table, currencies, dates
from appraiser.tables.separators import chosen_separator
from appraiser.tables.sources import files_behind
from appraiser.tables.uncalculated import UNCALCULATED


@dataclass(frozen=True)
class Sources:
    market: Any = None
    #: A model or its folder, to judge in place of an audit.
    model: Any = None
    rename: Mapping[str, str] = field(default_factory=dict)
    rates: Mapping[str, float | str] = field(default_factory=dict)
    marks: Any = None
    seed: int = 0
    scheduler: str | None = None
    #: A folder that keeps the evidence from files, so that a run with other rules need not gather it again.
    cache: Path | None = None

    @property
    def files(self) -> list[Path]:
        model = [Path(self.model), Path(self.model, FILE_NAME)] if isinstance(self.model, str | PathLike) else []
        return [*files_behind(self.market, self.marks), *model]


def gather_evidence(
    data: Any, table: pl.DataFrame, prices: pl.DataFrame, choices: Choices, sources: Sources, fills: bool
) -> pl.DataFrame:
    """Each row's `name`, `id`, `brand`, `category` and `product`, and the columns that `propose` takes.

    `prices` is the table's price list with each row's `place`. `fills` says whether an empty price needs an estimate.
    """
    model = sources.model if isinstance(sources.model, Model | None) else load(sources.model)

    def kept(name: str, gather: Callable[[], pl.DataFrame], files: Any, *settings: object) -> pl.DataFrame:
        if sources.cache is None:
            return gather()
        settings += choices, sources.seed, chosen_separator.get(), date.today()  # a sale may have ended
        return kept_table(sources.cache / name, files_behind(data, *files), settings, gather)

    def offers() -> pl.DataFrame:
        mine, offered = _offers(data, table, prices["place"], choices, sources)
        labels = mine.listings.select("brand", "category", name=full_title(), id=pl.when("has_id").then("id"))
        return labels.hstack(offered).with_columns(product=products_of(mine))

    if uncalculated := [each for each in table.select(pl.selectors.string()) if UNCALCULATED in each]:
        table = table.with_columns(each.replace(UNCALCULATED, None) for each in uncalculated)
    rows = kept("offers", offers, [sources.market, sources.marks], sources.rename, sources.rates)
    price, is_listing = pl.lit(prices["price"]), pl.lit(prices["is_listing"])
    needs_verdict = (price > 0) & ~product_has_offers()
    needs_estimate = price.is_null() & ~has_offers() & fills
    verdicts = _no_verdicts(table)
    if model:
        verdicts = _judged_by(model, table, choices, _repricing_date(model, data, table))
    elif len(rows.filter(is_listing, needs_verdict | needs_estimate)):
        verdicts = kept("audit", lambda: _audited(table, choices, sources), [], sources.market is None)
    return rows.hstack(verdicts.select(list(MODEL_SCHEMA)))


def _no_verdicts(table: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(schema=MODEL_SCHEMA).clear(len(table))


def _audited(table: pl.DataFrame, choices: Choices, sources: Sources) -> pl.DataFrame:
    """Empty verdicts if the file is too small or too uniform to learn from, and there is a market to go by."""
    try:
        return audit_files(table, None, choices, None, sources.seed, sources.scheduler, is_for_now=True).added
    except AppraiserError as error:
        if sources.market is None:
            remedy = "Give competitors' prices with --market, or a --model."
            raise AppraiserError(
                f"The prices cannot be audited: {error} {remedy}", suggested=error.suggested
            ) from error
        log.info(f"Only products that the market has can move, since the prices cannot be audited: {error}")
        return _no_verdicts(table)


def _offers(
    data: Any, table: pl.DataFrame, places: pl.Series, choices: Choices, sources: Sources
) -> tuple[Shop, pl.DataFrame]:
    if sources.market is not None:
        request = compare.Request(
            data,
            sources.market,
            choices,
            sources.rename,
            sources.rates,
            sources.marks,
            scheduler=sources.scheduler,
            estimates=False,
        )
        comparison = compare.compare_table(request, table, places)
        return comparison.mine, comparison.added.select(list(MARKET_SCHEMA))
    if sources.rename or sources.rates or sources.marks is not None:
        raise AppraiserError("--map, --rates and --marks are about competitors' files. Give those with --market.")
    file = ShopFile("mine", table, {})
    given: Roles = {"price": ()}
    if choices.group:
        given["product"] = (curate.names.find(choices.group, table.columns, "--group"),)
    file.roles = find_roles(file.sample, given, file.label)
    no_offers = pl.DataFrame(schema=MARKET_SCHEMA).clear(len(table))
    return Shop(table, file.listings(), {file.label: file.roles}, None), no_offers


def _repricing_date(model: Model, data: Any, table: pl.DataFrame) -> date | None:
    """The newest date of a dated model or, if that is later and not in the future, of the file."""
    if model.history is None:
        return None
    plan = model.plan
    times = plan.times(plan.align(as_table(data, True) if plan.is_dated_by_files else table))
    days = map(dates.as_date, np.unique(times[~np.isnan(times)]))
    newest = max([model.history.newest, *(day for day in days if day <= date.today())])
    log.info(f"The model judges the prices as of {newest}.")
    return newest


def _judged_by(model: Model, table: pl.DataFrame, choices: Choices, as_of: date | None) -> pl.DataFrame:
    if not model.plan.task.is_positive:
        raise AppraiserError(f"The model predicts {model.plan.target!r}, which is no price.")
    dataset = curate.prepare(table, choices)
    theirs, mine = model.plan.currency, dataset.plan.currency
    if theirs and mine and not currencies.are_alike(theirs, mine):
        raise AppraiserError(f"The model's prices are in {theirs}, and the file's in {mine}.")
    return judge(table, dataset, model.appraise(table, as_of=as_of)).added
