"""Naming columns, and joining tables whose columns differ."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

import polars as pl

from appraiser.tables.nested import lossless_text

#: Says of a column's name whether the column is needed.
ColumnFilter = Callable[[str], bool]
#: Reads some rows. It may leave out the columns that are not wanted, where that saves time.
ShardReader = Callable[[ColumnFilter], pl.DataFrame]


def distinct_names(names: Iterable[str]) -> list[str]:
    """A header's names, trimmed, with a name for each blank and a number on each repeat.

    >>> distinct_names(["", " price ", "price"])
    ['column_1', 'price', 'price_2']
    """
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column_{position}"
        taken[free_name(f"({name})" if _is_pattern(name) else name, taken)] = None
    return list(taken)


def _is_pattern(name: str) -> bool:
    """Whether polars would take a name for a selection of columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def without_patterns(table: pl.DataFrame) -> pl.DataFrame:
    """A table whose columns were named elsewhere, with names that polars can work with."""
    if any(map(_is_pattern, table.columns)):
        table = table.clone()
        table.columns = distinct_names(table.columns)
    return table


def free_name(stem: str, taken: Collection[str], gap: str = "_") -> str:
    """`stem`, numbered if it is taken."""
    name, count = stem, 1
    while name in taken:
        count += 1
        name = f"{stem}{gap}{count}"
    return name


def folded(name: str) -> str:
    """What is left of a name when letter case, spaces, hyphens and underscores do not count."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def ordered_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _respellings(present: Collection[str], wanted: Iterable[str]) -> dict[str, str]:
    wanted = dict.fromkeys(wanted)
    absent = {folded(name): name for name in wanted if name not in present}
    spare = {folded(name): name for name in present if name not in wanted} if absent else {}
    return {name: absent[key] for key, name in spare.items() if key in absent}


def match_columns(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Rename the columns that differ from one of `names` only in letter case or spacing."""
    respellings = _respellings(set(table.columns), names)
    return table.rename(respellings) if respellings else table


def names_out_of_the_way(names: Collection[str], added: Collection[str]) -> dict[str, str]:
    return {name: free_name(f"input_{name}", {*names, *added}) for name in added if name in names}


def append_columns(table: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """`table` and then `added`. A column of `table` that is in the way, such as `low`, becomes `input_low`."""
    if not (table.width and added.width):
        return table if table.width else added
    in_the_way = names_out_of_the_way(table.columns, added.columns)
    return (table.rename(in_the_way) if in_the_way else table).hstack(added)


def shared_names(schemas: Iterable[Collection[str]]) -> list[str]:
    """The columns that all have, in the order of the first."""
    first, *others = schemas
    return [name for name in first if all(name in other for other in others)]


def common_schema(schemas: Iterable[Mapping[str, pl.DataType]]) -> dict[str, pl.DataType]:
    """Every column in order of first appearance, in a type that holds all of its values: text, if no other does."""
    common: dict[str, pl.DataType] = {}
    for schema in schemas:
        respellings = _respellings(schema, common)
        for name, dtype in schema.items():
            name = respellings.get(name, name)
            common[name] = _common_type(common.get(name, dtype), dtype)
    return common


def _common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    if other in (one, pl.Null):
        return one
    if one == pl.Null:
        return other
    if one.is_signed_integer() and other.is_signed_integer():
        return pl.Int64()
    if one.is_numeric() and other.is_numeric() and (one.is_float() or other.is_float()):
        return pl.Float64()
    return pl.String()


def conform(table: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """`table` with the columns and types of a `common_schema`."""
    table = match_columns(table, schema)
    if list(table.schema.items()) == list(schema.items()):
        return table

    def column(name: str, dtype: pl.DataType) -> pl.Series:
        if name not in table:
            return pl.Series(name, dtype=dtype).extend_constant(None, table.height)
        return lossless_text(table[name]) if dtype == pl.String else table[name].cast(dtype)

    return pl.DataFrame(map(column, schema, schema.values()))


def concat(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The rows of all tables in order, under all of their columns."""
    tables = list(tables)
    schema = common_schema(table.schema for table in tables)
    return pl.concat([conform(table, schema) for table in tables]) if tables else pl.DataFrame()
