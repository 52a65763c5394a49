"""One shop's file, and its rows as listings."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import polars as pl

from appraiser.market.columns import Roles
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import as_table, cells, concat, layouts, shards
from appraiser.tables.columns import folded
from appraiser.tables.files import File, files_in
from appraiser.tables.places import file_and_row, places_in, short_names
from appraiser.tables.reading import SHARD_BYTES
from appraiser.tables.sources import files_behind

_SAMPLE_ROWS = 2000
#: What a shop writes where a product has no options, no brand or no code.
_NO_OPTION = r"(?i)^(?:default(?: title)?|regular|new|neu|one size)$"
_NO_VALUE = r"(?i)^(?:[-–—?.0]*|none|n/?a|unknown|unbranded|generic|does not apply)$"


@dataclass
class ShopFile:
    label: str
    table: pl.DataFrame
    roles: Roles
    #: Where the table was read from, unless it was given as a frame.
    file: File | None = None
    #: Each row's place in words, for a table that was read elsewhere.
    places: pl.Series | None = None

    @property
    def path(self) -> str | None:
        return str(self.file) if self.file else None

    @cached_property
    def filled(self) -> pl.DataFrame:
        """With each variant's empty cells taken from its product."""
        return layouts.inherit(self.table)

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.filled.sample(min(len(self.filled), _SAMPLE_ROWS), seed=0)

    def column(self, name: str) -> str | None:
        """The file's own spelling of a name, if it has that column."""
        alike = [column for column in self.table.columns if folded(column) == folded(name)]
        return name if name in alike else next(iter(alike), None)

    def spare(self, unused: Collection[str]) -> list[str]:
        """The columns that play no role and may yet be given one."""
        taken = {*unused, *(name for columns in self.roles.values() for name in columns)}
        return [name for name in self.table.columns if name not in taken]

    def text(self, role: str, rows: pl.DataFrame | None = None) -> pl.Series:
        """Each row's first filled cell in a role's columns, as text. Null where the file has no such column."""
        rows = self.filled if rows is None else rows
        if role not in self.roles:
            return pl.Series(role, dtype=pl.String).clear(len(rows))
        return reduce(pl.Series.fill_null, (cells.text(rows[name]) for name in self.roles[role])).alias(role)

    def listings(self) -> pl.DataFrame:
        """Row for row, every column of `Shop.listings` but the price."""
        texts = pl.DataFrame([self.text(role) for role in ("title", "description", "category", "id", "source")])
        codes = [self._code(role) for role in ("brand", "part_number", "barcode")]
        row, product = pl.col("row"), pl.col("product")
        rows = texts.hstack(codes).with_columns(self.text("product"), row=pl.int_range(pl.len()))
        listings = rows.with_columns(
            options=self._options(),
            id=pl.coalesce("id", self._ids_by_place()),
            has_id=pl.col("id").is_not_null(),
            source=pl.col("source").fill_null(self.label),
            product=pl.when(product.is_null()).then(row).otherwise(row.min().over(product)),
            is_listing=layouts.is_listing(self.filled),
        )
        return listings.drop("row")

    def _code(self, role: str) -> pl.Series:
        text = self.text(role)
        return text.set(text.str.contains(_NO_VALUE), None).str.strip_prefix("'") if text.count() else text

    def _ids_by_place(self) -> pl.Series:
        places = places_in(self.file, len(self.table))["place"] if self.places is None else self.places
        return file_and_row(places).select(pl.format("{}:{}", pl.col("file").fill_null(self.label), "row")).to_series()

    def _options(self) -> pl.Series:
        values = pl.DataFrame([cells.text(self.filled[name]) for name in self.roles.get("options", ())])
        values = values.select(pl.when(~pl.all().str.contains(_NO_OPTION)).then(pl.all()))
        pack = self.text("pack").replace("1", None).str.replace(r"^([0-9]+)$", "${1}-pack")
        joined = pl.concat_str(*values, pack, separator=" ", ignore_nulls=True)
        return pl.select(joined.replace("", None)).to_series()


def read_files(data: Any, name: str) -> list[ShopFile]:
    """Each of the files or frames in `data` on its own. `name` labels a frame."""
    is_several = isinstance(data, list | tuple) and data and not all(isinstance(each, dict) for each in data)
    given = list(data) if is_several else [data]
    paths = files_behind(given)
    paths = list({path.resolve(): path for path in paths}.values())
    stored = [(file, path) for path in paths for file in files_in(path)]
    labels = short_names([str(file) for file, _ in stored])
    tables = {
        label: concat(shard.read() for shard in shards(path, size=16 * SHARD_BYTES) if str(shard.file) == str(file))
        for label, (file, path) in zip(labels, stored, strict=True)
    }
    frames = [each for each in given if not files_behind(each)]
    tables |= {f"{name} {at}" if len(given) > 1 else name: as_table(each) for at, each in enumerate(frames, 1)}
    if empty := next((label for label, table in tables.items() if table.is_empty()), None):
        raise AppraiserError(f"There are no rows in {empty}.")
    files = {label: file for label, (file, _) in zip(labels, stored, strict=True)}
    return [ShopFile(label, table, {}, files.get(label)) for label, table in tables.items()]
