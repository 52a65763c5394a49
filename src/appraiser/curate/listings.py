"""Rows written out as text, for a language model or a person to read."""

import polars as pl

from appraiser.curate import names
from appraiser.curate.item import Item, Wording
from appraiser.curate.plan import Plan
from appraiser.curate.specs import ColumnSpec
from appraiser.tables import dates
from appraiser.tables.reading import FILE_COLUMN

_NOTHING = pl.lit(None, pl.String)


def write_out(plan: Plan, features: pl.DataFrame) -> pl.DataFrame:
    """Each row's `title`, `category`, `details` as "key: value" lines, and `text`: title, prose, then details."""
    cells = {name: pl.col(name) for name in plan.inputs}
    prose, details = [], []
    for name, role in plan.inputs.items():
        if name in (plan.title, FILE_COLUMN):
            continue
        if plan.columns[name].is_map:
            details.append(cells[name])
        elif role == "text":
            prose.append(cells[name])
        else:
            details.append(f"{name}: " + _spelled(cells[name], plan.columns[name]))
    title = cells[plan.title] if plan.title else _NOTHING
    category = names.best_named([name for name, role in plan.inputs.items() if role == "category"], names.CATEGORY)
    category = category or (FILE_COLUMN if FILE_COLUMN in cells else None)
    return features.select(
        pl.int_range(len(features)).alias("row"),  # gives constant columns their length
        title=title.fill_null(""),
        category=cells[category] if category else _NOTHING,
        details=_lines(details),
        text=_lines([title, *prose, *details]),
    ).drop("row")


def _lines(parts: list[pl.Expr]) -> pl.Expr:
    return pl.concat_str([_NOTHING, *parts], separator="\n", ignore_nulls=True)


def _spelled(cell: pl.Expr, spec: ColumnSpec) -> pl.Expr:
    if spec.role == "date":
        return dates.as_iso(cell)
    if spec.role == "number":
        return cell.cast(pl.String).str.strip_suffix(".0") + f" {spec.unit}".rstrip()
    return cell.str.replace_all("\n", ", ")


def items(plan: Plan, table: pl.DataFrame, features: pl.DataFrame, targets: pl.Series) -> list[Item]:
    """One Item a row. Its columns leave out the target and the leaks, and have money masked in their text."""
    shown = [name for name, spec in plan.columns.items() if _may_be_shown(name, spec)]
    columns = {}
    for name in filter(table.__contains__, shown):
        is_typed = table[name].dtype.is_numeric() or table[name].dtype == pl.Boolean
        is_cleaned = plan.inputs.get(name) in ("text", "category", "number") and not is_typed
        columns[name] = (features if is_cleaned else table)[name]
    answer = "label" if plan.task.has_classes else "price"
    asked = Wording.of(plan.task.name, plan.target, plan.currency)
    known = pl.DataFrame(columns).to_dicts() or [{} for _ in targets]
    rows = zip(write_out(plan, features).iter_rows(), known, targets, strict=True)
    return [
        Item(
            title, category=category, details=_pairs(details), text=text, columns=row, wording=asked, **{answer: value}
        )
        for (title, category, details, text), row, value in rows
    ]


def _may_be_shown(name: str, spec: ColumnSpec) -> bool:
    if spec.role == "empty":  # a list price that was empty in training may be filled in a test file
        return not names.words(name) & (names.PRICE | names.MONEY)
    return spec.role not in ("target", "leak") and not spec.is_dropped


def _pairs(lines: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition(": ") for line in lines.splitlines()) if value}
