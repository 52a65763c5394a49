"""The reasons to distrust an estimate that show only in the table as it was given."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from appraiser.curate import Plan
from appraiser.curate.target import names_currency
from appraiser.engine.stack.engine import Engine
from appraiser.model.listings import Listings
from appraiser.tables import currencies


def cautions(listings: Listings, plan: Plan, engine: Engine) -> pl.Series | None:
    """Each row's cause in words, null where it has none. None stands for no cause in any row."""
    causes = dict(_too_little(listings.features, plan, engine)) | dict(_other_currency(listings.aligned, plan))
    if not causes:
        return None
    return pl.Series([causes.get(row) for row in range(len(listings.features))], dtype=pl.String)


def _too_little(features: pl.DataFrame, plan: Plan, engine: Engine) -> Iterator[tuple[int, str]]:
    if not plan.least_weight or (plan.title and not features.get_column(plan.title).has_nulls()):
        return
    is_empty = np.column_stack([features.get_column(name).is_null().to_numpy() for name in engine.columns.names])
    is_short = is_empty @ engine.column_weights > max(1 - plan.least_weight, engine.most_missing)
    if plan.title:
        is_short &= features.get_column(plan.title).is_null().to_numpy()
    lacks = f"no {plan.title}, and little else" if plan.title else "the columns that matter are empty"
    for row in np.flatnonzero(is_short | is_empty.all(axis=1)).tolist():
        yield row, f"too little to go on: {lacks}"


def _other_currency(table: pl.DataFrame, plan: Plan) -> Iterator[tuple[int, str]]:
    """A currency column or the price settles a row's currency. Failing those, the amounts in its text do."""
    amounts = plan.amounts
    own_name = plan.currency or (amounts and amounts.price_currency) or ""
    if not (own := currencies.codes(own_name)):
        return
    usual = own.union(*map(currencies.codes, amounts.currencies if amounts else ()))
    stated = _stated(table, plan)
    quoted = {row: named for row, named in _quoted(table, plan) if row not in stated}
    for rows, accepted in (stated, own), (quoted, usual):
        for row, named in rows.items():
            if not any(currencies.codes(name) & accepted for name in named):
                yield row, f"in another currency: {named[0]}, and the model's prices are in {own_name}"


def _stated(table: pl.DataFrame, plan: Plan) -> dict[int, list[str]]:
    stated: dict[int, list[str]] = {}
    for name in plan.target, *filter(names_currency, table.columns):
        if name in table and table.get_column(name).dtype in (pl.String, pl.Categorical, pl.Enum):
            named = (currencies.named_in(cell or "") for cell in table.get_column(name).to_list())
            stated |= {row: [each] for row, each in enumerate(named) if each and currencies.codes(each)}
    return stated


def _quoted(table: pl.DataFrame, plan: Plan) -> Iterator[tuple[int, list[str]]]:
    amounts: dict[int, list[str]] = {}
    for name, role in plan.inputs.items():
        is_prose = role == "text" and not plan.columns[name].is_map
        if is_prose and name in table and (column := table.get_column(name)).dtype == pl.String:
            for row, found in currencies.amounts_in(column):
                amounts.setdefault(row, []).extend(found)
    for row, found in amounts.items():
        if named := [name for name in map(currencies.named_in, found) if currencies.codes(name)]:
            yield row, named
