"""Columns such as a vintage or a volume, which tell products apart as options do."""

from collections.abc import Collection, Sequence

import polars as pl

from appraiser.market.files import ShopFile
from appraiser.market.headings import TRAITS, headed_as
from appraiser.market.words import UNITS
from appraiser.tables import cells

#: A column tells listings apart if it adds this share to the number of distinct ones.
_NAMESAKE_SHARE = 0.15


def settle_traits(files: Sequence[ShopFile], unused: Collection[str]) -> None:
    """A trait such as a vintage counts as an option if both shops give it: in a column or, for years, in titles."""
    for file in files:
        _add_options(file, _contents(file, unused))
    for trait in TRAITS:
        columns = [headed_as(trait, file.spare(unused))[:1] for file in files]
        is_given = [
            bool(found) or (trait == "year" and _has_years_in_titles(file))
            for file, found in zip(files, columns, strict=True)
        ]
        # Shops weigh a parcel differently, so a weight counts only where nothing else tells listings apart.
        is_telling = trait != "weight" or any(map(_tells_namesakes_apart, files, columns))
        if is_given[0] and any(is_given[1:]) and is_telling:
            for file, found in zip(files, columns, strict=True):
                _add_options(file, found)


def _add_options(file: ShopFile, columns: list[str]) -> None:
    if columns:
        file.roles["options"] = (*(name for name in file.roles.get("options", ()) if name not in columns), *columns)


def _contents(file: ShopFile, unused: Collection[str]) -> list[str]:
    """The column of a figure and that of its unit, as in 500 and ml, if the file has both."""
    spare = file.spare(unused)
    units = [name for name in headed_as("unit", spare) if _holds_units(file.sample[name])]
    if not units:
        return []
    figures = headed_as("amount", [*file.roles.get("options", ()), *spare])
    # A quantity may also be the stock.
    figures += [name for name in headed_as("quantity", spare) if _tells_namesakes_apart(file, [name])]
    return [figures[0], units[0]] if figures else []


def _holds_units(column: pl.Series) -> bool:
    written = cells.text(column).drop_nulls().str.to_lowercase()
    return written.is_in(list(UNITS)).sum() > len(written) / 2


def _tells_namesakes_apart(file: ShopFile, columns: list[str]) -> bool:
    naming = [name for role in ("title", "brand", "options") for name in file.roles.get(role, ())]
    if not (naming and columns):
        return False
    names_alone, with_columns = (file.sample.n_unique(each) for each in (naming, naming + columns))
    return with_columns > (1 + _NAMESAKE_SHARE) * names_alone


def _has_years_in_titles(file: ShopFile) -> bool:
    return file.text("title", file.sample).str.contains(r"\b(?:19|20)\d\d\b").sum() > len(file.sample) / 2
