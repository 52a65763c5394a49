"""Deciding a plan from a table and the user's choices."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from appraiser.curate import names, target
from appraiser.curate.choices import Choices, matching
from appraiser.curate.date_choice import with_date
from appraiser.curate.leaks import find_leaks
from appraiser.curate.masking import learn_amounts
from appraiser.curate.plan import Plan
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.roles import choose_title, product_key, role_of
from appraiser.curate.snapshots import recurring_ids
from appraiser.curate.specs import ColumnSpec
from appraiser.curate.target_choice import choose_column
from appraiser.curate.tasks import PRICE
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, layouts, shops
from appraiser.tables.uncalculated import as_if_calculated, refuse_uncalculated

# Roles and leaks show in a few thousand rows, so deciding takes no longer on a larger table.
_SAMPLE_ROWS = 6000
_SAMPLE_CELLS = 1_000_000
_SAMPLE_BYTES = 20_000_000
_LEAST_WEIGHT = 1 / 3


def decide(table: pl.DataFrame, choices: Choices) -> Plan:
    """Choose the target and each column's role."""
    if table.is_empty():
        raise AppraiserError("The table has no rows.")
    table = layouts.inherit(table)
    keep = {names.find(name, table.columns, "--keep") for name in choices.keep}
    drop = {names.find(name, table.columns, "--drop") for name in choices.drop}
    export = shops.recognise(table.columns)
    shop_key = export.column(export.shop.product_key) if export else None
    group = names.find(choices.group, table.columns, "--group") if choices.group else shop_key
    if both := keep & drop:
        raise AppraiserError(f"{both.pop()!r} is given to both --keep and --drop.")
    if choices.where and (table := table.filter(matching(table, choices.where))).is_empty():
        raise AppraiserError(f"No row meets --where {choices.where!r}.")

    if choices.target:
        name, why = names.find(choices.target, table.columns, "--target"), "chosen with --target"
    else:
        name, why = choose_column(as_if_calculated(table), drop)
    refuse_uncalculated(table[name])
    if name in keep | drop:
        raise AppraiserError(f"{name!r} is the target, so it cannot be given to --keep or --drop.")
    target_spec = target.describe(table, name, choices.task, is_chosen=bool(choices.target), decimal=choices.decimal)
    sample = _usable_sample(table, target_spec)
    target_spec = target_spec.with_currency(sample)

    specs, title = _assign_roles(sample, target_spec, keep, drop)
    if not group and (group := product_key(sample.drop(name))) and group not in keep:
        specs[group] = ColumnSpec("id", "names the product, whose rows stay together")
    for dropped in drop:
        specs[dropped] = replace(specs[dropped], reason="dropped with --drop", is_dropped=True)
    specs[name] = ColumnSpec("target", why)
    in_order = {column: specs[column] for column in table.columns}
    plan = Plan(target_spec, in_order, title, group, choices.where, least_weight=_LEAST_WEIGHT)
    plan = with_date(plan, sample, choices.date, keep)
    if title and title not in plan.inputs:  # a date that is spelled out at length passes for text
        specs, title = _assign_roles(sample.select(*plan.inputs, name), target_spec, keep, drop)
        plan = replace(plan, columns=plan.columns | ({title: specs[title]} if title else {}), title=title)
    if plan.date and plan.title:
        plan = _with_recurring_ids(plan, sample, plan.columns[plan.date].parse(sample[plan.date]).to_numpy(), keep)
    return _with_money(plan, sample) if plan.task == PRICE else plan


def _with_recurring_ids(plan: Plan, sample: pl.DataFrame, times: np.ndarray, keep: set[str]) -> Plan:
    """What would be an id in a single export is one in several too, although its values then repeat."""
    worded = [name for name, role in plan.inputs.items() if role in ("text", "category")]
    description = [name for name in worded if name == plan.title or not names.is_identifier(name)]
    ids = set(recurring_ids(sample[list(plan.inputs)], times, description)) - keep - {plan.title}
    return replace(plan, columns=plan.columns | dict.fromkeys(ids, ColumnSpec("id", "names the product on each date")))


def _with_money(plan: Plan, sample: pl.DataFrame) -> Plan:
    """The plan with how the table writes its prices, and amounts in its text."""
    prices = plan.targets(sample)
    texts = [sample[name] for name, role in plan.inputs.items() if role in ("text", "category")]
    amounts = learn_amounts(pl.DataFrame([text for text in texts if text.dtype == pl.String]), prices)
    return replace(plan, target_spec=replace(plan.target_spec, decimals=target.decimals_of(prices)), amounts=amounts)


def _assign_roles(
    sample: pl.DataFrame, target_spec: target.TargetSpec, keep: set[str], drop: set[str]
) -> tuple[dict[str, ColumnSpec], str | None]:
    """The spec of each column but the target, and the title."""
    task = target_spec.task
    columns = [
        ColumnProfile(column, task == PRICE, target_spec.usual_mark)
        for column in sample
        if column.name != target_spec.column
    ]
    first = sample.columns[0]
    specs = {each.name: role_of(each, is_first=each.name == first, is_kept=each.name in keep) for each in columns}
    export = shops.recognise(sample.columns)
    for name in set(export.columns(export.shop.identifiers) if export else ()) - keep:
        if name in specs and specs[name].is_input:
            specs[name] = ColumnSpec("id", "the shop's bookkeeping")
    inputs = [column for column in columns if specs[column.name].is_input]
    wanted = [column for column in inputs if column.name not in drop]
    shop_title = export.column(export.shop.title) if export else None

    targets = target_spec.read(sample)
    leaks = find_leaks(inputs, targets, task, choose_title(wanted, specs, task, shop_title))
    for name, reason in leaks.items():
        kept = replace(specs[name], reason=f"kept with --keep, although it looks like a leak ({reason})")
        specs[name] = kept if name in keep else ColumnSpec("leak", reason)
    title = choose_title(wanted, specs, task, shop_title)
    if title and specs[title].role != "text":
        specs[title] = ColumnSpec("text")
    return specs, title


def _usable_sample(table: pl.DataFrame, target_spec: target.TargetSpec) -> pl.DataFrame:
    """Rows that have a target, in their order."""
    column = table[target_spec.column]
    rows = target_spec.values(column).is_not_null().arg_true().to_numpy()
    if not len(rows):
        counts = cells.counts(target_spec.faults(column))
        faults = ", ".join(f"{fault} in {count:,}" for fault, count in counts.most_common())
        filled = cells.text(column).filter(cells.filled(column))
        example = f", such as {filled[0][:40]!r}" if len(filled) else ""
        raise AppraiserError(
            f"No row has a usable {target_spec.task.name} in {target_spec.column!r}: of {len(table):,} rows examined, "
            f"there is {faults}{example}. Use a file that has them, or choose another --target."
        )
    affordable = min(_SAMPLE_CELLS // table.width, int(_SAMPLE_BYTES * len(table) // max(table.estimated_size(), 1)))
    size = int(np.clip(affordable, 200, _SAMPLE_ROWS))
    return table[np.sort(np.random.default_rng(0).permutation(rows)[:size])]
