"""A table's cells as the String and Float64 columns that a model reads."""

import polars as pl

from appraiser.curate.specs import ColumnSpec
from appraiser.tables import booleans, cells, dates, money
from appraiser.tables.details import MEASURES
from appraiser.tables.text import as_text


class FeatureReader:
    def __init__(self, inputs: dict[str, ColumnSpec], amounts: str | None) -> None:
        """`amounts` is the pattern of the money to mask in text, if any is to be."""
        self._inputs = inputs
        # Built once, since that takes longer than running it on a row.
        self._cleaning = _cleaning(inputs, amounts)

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        found = set(table.columns)
        columns = {}
        for name, spec in self._inputs.items():
            if name not in found:
                columns[name] = pl.Series(dtype=pl.Float64 if spec.role == "number" else pl.String).clear(len(table))
            elif spec.role == "number":
                columns[name] = spec.parse(table.get_column(name))
            else:
                text = as_text(table.get_column(name))
                columns[name] = booleans.respelled(text, spec.truths) if spec.truths else text
        if not columns:
            return pl.DataFrame(height=len(table))
        return pl.DataFrame(columns).select(self._cleaning)


def _cleaning(inputs: dict[str, ColumnSpec], amounts: str | None) -> list[pl.Expr]:
    cleaning = {}
    for name, spec in inputs.items():
        cell = pl.col(name)
        if spec.role == "number":
            cleaning[name] = cells.finite(cell)
        elif spec.role == "date":
            cleaning[name] = dates.years(cell, spec.date_format)
        else:
            cleaning[name] = cells.tidy(cell if amounts is None else money.mask(cell, amounts))
        cleaning |= {f"{name}: {measure}": MEASURES[measure](cell) for measure in spec.measures}
    return [rule.alias(name) for name, rule in cleaning.items()]
