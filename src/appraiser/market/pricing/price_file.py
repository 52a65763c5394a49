"""The file that takes new prices back to the shop."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from appraiser.curate import Plan, names
from appraiser.market.pricing.price_cells import spec_of
from appraiser.tables import imports, shops
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import write_back


def write_prices(
    files: Sequence[Path], table: pl.DataFrame, plan: Plan, prices: pl.DataFrame, output: Path, whole: bool
) -> None:
    """Write the `new` price, null where it stays, into the `column` of each row of `table`.

    A shop's export gives the least that its importer needs. Any other file, and any with `whole`, comes back entire.
    """
    changed = prices.filter(pl.col("new").is_not_null())["column"].unique(maintain_order=True).to_list()
    new = pl.col("new").cast(pl.Float64)
    replaced = prices.select(pl.when(pl.col("column") == name).then(new).alias(name) for name in changed)
    if not changed:  # an edit has to span the rows, and an import file shows which column it is for
        replaced = pl.DataFrame(schema={names.find(plan.target, table.columns, "--target"): pl.Float64}).clear(
            len(table)
        )
    edit = Edit(replaced=replaced, mark=_decimal_mark(table, plan, replaced.columns))
    export = shops.recognise(table.columns)
    if export and export.shop.import_columns and not whole:
        imports.write_import(files, table, export, edit, output)
    else:
        write_back(files, table, edit, output)


def _decimal_mark(table: pl.DataFrame, plan: Plan, columns: list[str]) -> str | None:
    """The mark that the columns were read with, if those that show one agree."""
    texts = [name for name in columns if table[name].dtype == pl.String and table[name].str.contains(r"[.,]\d").any()]
    marks = {spec_of(table, name, plan.target_spec).decimal_mark for name in texts}
    return marks.pop() if len(marks) == 1 else None
